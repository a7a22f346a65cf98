models:
  status: 200
  headers: {content-type: application/json}
  body:
    models:
    - format: 1
      name: ages
      version: '0'
      description: <text>
      input:
        layers:
        - name: day
          bands: [red, green, blue]
          values:
            reflectance: {white: 0.25}
          coarsest_pixel_m: 45.0
        channels:
        - band: {layer: day, band: red}
        - band: {layer: day, band: green}
        - band: {layer: day, band: blue}
      grid: {pixel_m: 30.0, block_pixels: 128, halo_pixels: 8, cell_pixels: 4}
      outputs:
      - {quantity: age_0_14, transform: identity, scale: 1.0}
      - {quantity: age_15_64, transform: identity, scale: 1.0}
      - {quantity: age_65_plus, transform: identity, scale: 1.0}
      - {quantity: jobs, transform: identity, scale: 1.0}
      people_per_score: 1.0
      validated_region:
      - name: the test's region
        bbox: [-180.0, -90.0, 180.0, 90.0]
      intervals:
        validated:
          shared: 0.2
          below: [-1.2039728, -0.05, 0.0, 0.0]
          above: [-0.91629073, -0.05, 0.0, 0.0]
        elsewhere:
          shared: 0.6
          below: [-1.2039728, -0.05, 0.0, 0.0]
          above: [-0.91629073, -0.05, 0.0, 0.0]
      false_change:
        calibration:
          shared: 0.05
          below: [-1.2039728, -0.05, 0.0, 0.0]
          above: [-0.91629073, -0.05, 0.0, 0.0]
        figures: []
      training_data: []
      figures: []
      limits: []
      device: cpu
      precision: fp32
      default: true
      uploads_only: null
      years: [2010, 2012, 2015]
      census_years: [2010, 2030]
      default_year: 2015
      extra_columns: [girls, households]
    - format: 1
      name: score
      version: '0'
      description: <text>
      input:
        layers:
        - name: day
          bands: [red, green, blue]
          values:
            reflectance: {white: 0.25}
          coarsest_pixel_m: 45.0
        channels:
        - band: {layer: day, band: red}
        - band: {layer: day, band: green}
        - band: {layer: day, band: blue}
      grid: {pixel_m: 30.0, block_pixels: 128, halo_pixels: 8, cell_pixels: 4}
      outputs:
      - {quantity: score, transform: identity, scale: 1.0}
      people_per_score: 2.0
      validated_region:
      - name: the test's region
        bbox: [-180.0, -90.0, 180.0, 90.0]
      intervals: {validated: null, elsewhere: null}
      training_data: []
      figures: []
      limits: []
      device: cpu
      precision: fp32
      default: false
      uploads_only: null
      years: [2010, 2012, 2015]
      census_years: [2010, 2030]
      default_year: 2015
      extra_columns: [girls, households]
    - format: 1
      name: unvalidated
      version: '0'
      description: <text>
      input:
        layers:
        - name: day
          bands: [red, green, blue]
          values:
            reflectance: {white: 0.25}
          coarsest_pixel_m: 45.0
        channels:
        - band: {layer: day, band: red}
        - band: {layer: day, band: green}
        - band: {layer: day, band: blue}
      grid: {pixel_m: 30.0, block_pixels: 128, halo_pixels: 8, cell_pixels: 4}
      outputs:
      - {quantity: age_0_14, transform: identity, scale: 1.0}
      - {quantity: age_15_64, transform: identity, scale: 1.0}
      - {quantity: age_65_plus, transform: identity, scale: 1.0}
      people_per_score: 1.0
      validated_region:
      - name: the test's region
        bbox: [0.0, 0.0, 1.0, 1.0]
      intervals:
        validated:
          shared: 0.2
          below: [-1.2039728, -0.05, 0.0, 0.0]
          above: [-0.91629073, -0.05, 0.0, 0.0]
        elsewhere:
          shared: 0.6
          below: [-1.2039728, -0.05, 0.0, 0.0]
          above: [-0.91629073, -0.05, 0.0, 0.0]
      training_data: []
      figures: []
      limits: []
      device: cpu
      precision: fp32
      default: false
      uploads_only: null
      years: [2010, 2012, 2015]
      census_years: [2010, 2030]
      default_year: 2015
      extra_columns: [girls, households]
municipalities, census year:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: ages, version: '0'}
    year: 2010
    imagery:
    - {layer: day, source: 2010.tif, year: 2010}
    census_year: 2010
    credits: []
    notes: [<text>, <text>, <text>, <text>]
    features:
    - type: Feature
      id: '011'
      properties: {code: '011', name: Unit 011, district: '01', score: 1114.89, population: 3000.0, population_low: 3000.0,
        population_high: 3000.0, jobs: 1214.1446, age_0_14: 614.8644, age_15_64: 2083.0827, age_65_plus: 302.05288, share_0_14: 0.2049548,
        share_15_64: 0.69436091, share_65_plus: 0.10068429, area_km2: 9.753954, density_km2: 307.56758, coverage: 1.0, basis: census,
        age_basis: model, is_census_count: true, population_unlocated: 0.0, girls: 276.68898, households: 1100.0}
      geometry: MultiPolygon, 5 vertices, -34.900000 -8.020000 -34.880000 -7.980000
    - type: Feature
      id: '012'
      properties: {code: '012', name: Unit 012, district: '01', score: 1255.7355, population: 7000.0, population_low: 7000.0,
        population_high: 7000.0, jobs: 2785.8554, age_0_14: 1385.1356, age_15_64: 4916.9173, age_65_plus: 697.94712, share_0_14: 0.19787651,
        share_15_64: 0.70241675, share_65_plus: 0.099706731, area_km2: 9.753954, density_km2: 717.65768, coverage: 1.0, basis: census,
        age_basis: model, is_census_count: false, population_unlocated: null, girls: 623.31102, households: 1900.0}
      geometry: MultiPolygon, 5 vertices, -34.880000 -8.020000 -34.860000 -7.980000
    - type: Feature
      id: '021'
      properties: {code: '021', name: Unit 021, district: '02', score: 886.98067, population: 3000.0, population_low: 3000.0,
        population_high: 3000.0, jobs: 810.98074, age_0_14: 500.0, age_15_64: 2000.0, age_65_plus: 500.0, share_0_14: 0.16666667,
        share_15_64: 0.66666667, share_65_plus: 0.16666667, area_km2: 9.7546517, density_km2: 307.54558, coverage: 1.0, basis: census,
        age_basis: model, is_census_count: false, population_unlocated: null, girls: null, households: 1000.0}
      geometry: MultiPolygon, 5 vertices, -34.900000 -7.980000 -34.860000 -7.960000
    - type: Feature
      id: '031'
      properties: {code: '031', name: Unit 031, district: '03', score: 808.92732, population: 1476.9251, population_low: 1034.284,
        population_high: null, jobs: 236.30802, age_0_14: 350.85264, age_15_64: 868.25932, age_65_plus: 257.81314, share_0_14: 0.23755615,
        share_15_64: 0.58788311, share_65_plus: 0.17456074, area_km2: 19.507908, density_km2: 184.6649, coverage: 0.40998072,
        basis: mixed, age_basis: model, is_census_count: false, population_unlocated: null, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.940000 -8.020000 -34.900000 -7.980000
    - type: Feature
      id: '041'
      properties: {code: '041', name: Unit 041, district: '04', score: 335.83899, population: 335.83899, population_low: 234.22517,
        population_high: 524.44431, jobs: 99.65423, age_0_14: 77.156181, age_15_64: 197.60667, age_65_plus: 61.076139, share_0_14: 0.22974158,
        share_15_64: 0.58839705, share_65_plus: 0.18186137, area_km2: 2.4384302, density_km2: 137.72754, coverage: 1.0, basis: imagery,
        age_basis: model, is_census_count: false, population_unlocated: null, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.860000 -8.020000 -34.850000 -8.000000
municipalities, no-data:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: ages, version: '0'}
    year: 2012
    imagery:
    - {layer: day, source: 2012.tif, year: 2012}
    census_year: 2010
    credits: []
    notes: [<text>, <text>, <text>, <text>, <text>, <text>]
    features:
    - type: Feature
      id: '011'
      properties: {code: '011', name: Unit 011, district: '01', score: 1114.89, population: 3000.0, population_low: 2227.2669,
        population_high: 4450.995, jobs: 1225.9765, age_0_14: 617.43495, age_15_64: 2075.6787, age_65_plus: 306.88638, share_0_14: 0.20581165,
        share_15_64: 0.69189289, share_65_plus: 0.10229546, area_km2: 9.753954, density_km2: 307.56758, coverage: 1.0, basis: mixed,
        age_basis: model, is_census_count: false, population_unlocated: 0.0, girls: 277.84573, households: 1100.0}
      geometry: MultiPolygon, 5 vertices, -34.900000 -8.020000 -34.880000 -7.980000
    - type: Feature
      id: '012'
      properties: {code: '012', name: Unit 012, district: '01', score: 286.7873, population: 352.13881, population_low: 245.61569,
        population_high: null, jobs: 139.54876, age_0_14: 69.550687, age_15_64: 247.72066, age_65_plus: 34.867458, share_0_14: 0.19750929,
        share_15_64: 0.70347448, share_65_plus: 0.099016231, area_km2: 9.753954, density_km2: 144.54206, coverage: 0.24976924,
        basis: mixed, age_basis: model, is_census_count: false, population_unlocated: null, girls: 31.297809, households: 95.580534}
      geometry: MultiPolygon, 5 vertices, -34.880000 -8.020000 -34.860000 -7.980000
    - type: Feature
      id: '021'
      properties: {code: '021', name: Unit 021, district: '02', score: 432.13066, population: 530.60221, population_low: 370.89934,
        population_high: null, jobs: 139.98536, age_0_14: 88.433702, age_15_64: 353.73481, age_65_plus: 88.433702, share_0_14: 0.16666667,
        share_15_64: 0.66666667, share_65_plus: 0.16666667, area_km2: 9.7546517, density_km2: 86.654392, coverage: 0.62772107,
        basis: mixed, age_basis: model, is_census_count: false, population_unlocated: null, girls: null, households: 176.8674}
      geometry: MultiPolygon, 5 vertices, -34.900000 -7.980000 -34.860000 -7.960000
    - type: Feature
      id: '031'
      properties: {code: '031', name: Unit 031, district: '03', score: 808.92732, population: 993.26122, population_low: 695.29935,
        population_high: null, jobs: 158.92179, age_0_14: 235.95531, age_15_64: 583.92149, age_65_plus: 173.38441, share_0_14: 0.23755615,
        share_15_64: 0.58788311, share_65_plus: 0.17456074, area_km2: 19.507908, density_km2: 124.19078, coverage: 0.40998072,
        basis: mixed, age_basis: model, is_census_count: false, population_unlocated: null, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.940000 -8.020000 -34.900000 -7.980000
    - type: Feature
      id: '041'
      properties: {code: '041', name: Unit 041, district: '04', score: null, population: null, population_low: null, population_high: null,
        jobs: null, age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null,
        area_km2: 2.4384302, density_km2: null, coverage: 0.0, basis: null, age_basis: null, is_census_count: false, population_unlocated: null,
        girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.860000 -8.020000 -34.850000 -8.000000
municipalities, extrapolated:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: ages, version: '0'}
    year: 2015
    imagery:
    - {layer: day, source: 2015.tif, year: 2015}
    census_year: 2010
    credits: []
    notes: [<text>, <text>, <text>, <text>, <text>, <text>]
    features:
    - type: Feature
      id: '011'
      properties: {code: '011', name: Unit 011, district: '01', score: 1114.89, population: 3000.0, population_low: 2227.2669,
        population_high: 4450.995, jobs: 1214.1446, age_0_14: 614.8644, age_15_64: 2083.0827, age_65_plus: 302.05288, share_0_14: 0.2049548,
        share_15_64: 0.69436091, share_65_plus: 0.10068429, area_km2: 9.753954, density_km2: 307.56758, coverage: 1.0, basis: mixed,
        age_basis: model, is_census_count: false, population_unlocated: 0.0, girls: 276.68898, households: 1100.0}
      geometry: MultiPolygon, 5 vertices, -34.900000 -8.020000 -34.880000 -7.980000
    - type: Feature
      id: '012'
      properties: {code: '012', name: Unit 012, district: '01', score: 1741.7397, population: 7000.0, population_low: 5198.0275,
        population_high: 10383.643, jobs: 2785.8554, age_0_14: 1385.1356, age_15_64: 4916.9173, age_65_plus: 697.94712, share_0_14: 0.19787651,
        share_15_64: 0.70241675, share_65_plus: 0.099706731, area_km2: 9.753954, density_km2: 717.65768, coverage: 1.0, basis: mixed,
        age_basis: model, is_census_count: false, population_unlocated: null, girls: 623.31102, households: 1900.0}
      geometry: MultiPolygon, 5 vertices, -34.880000 -8.020000 -34.860000 -7.980000
    - type: Feature
      id: '021'
      properties: {code: '021', name: Unit 021, district: '02', score: 1114.517, population: 3000.0, population_low: 2227.2673,
        population_high: 4450.9939, jobs: 810.98074, age_0_14: 500.0, age_15_64: 2000.0, age_65_plus: 500.0, share_0_14: 0.16666667,
        share_15_64: 0.66666667, share_65_plus: 0.16666667, area_km2: 9.7546517, density_km2: 307.54558, coverage: 1.0, basis: mixed,
        age_basis: model, is_census_count: false, population_unlocated: null, girls: null, households: 1000.0}
      geometry: MultiPolygon, 5 vertices, -34.900000 -7.980000 -34.860000 -7.960000
    - type: Feature
      id: '031'
      properties: {code: '031', name: Unit 031, district: '03', score: 808.92732, population: 1343.519, population_low: 940.78393,
        population_high: null, jobs: 214.96304, age_0_14: 319.1612, age_15_64: 789.83213, age_65_plus: 234.52567, share_0_14: 0.23755615,
        share_15_64: 0.58788311, share_65_plus: 0.17456074, area_km2: 19.507908, density_km2: 167.98468, coverage: 0.40998072,
        basis: mixed, age_basis: model, is_census_count: false, population_unlocated: null, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.940000 -8.020000 -34.900000 -7.980000
    - type: Feature
      id: '041'
      properties: {code: '041', name: Unit 041, district: '04', score: 503.75849, population: 503.75849, population_low: 351.5729,
        population_high: 786.23003, jobs: 149.48134, age_0_14: 115.73427, age_15_64: 296.41001, age_65_plus: 91.614209, share_0_14: 0.22974158,
        share_15_64: 0.58839705, share_65_plus: 0.18186137, area_km2: 2.4384302, density_km2: 206.5913, coverage: 1.0, basis: imagery,
        age_basis: model, is_census_count: false, population_unlocated: null, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.860000 -8.020000 -34.850000 -8.000000
municipalities, projection:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: ages, version: '0'}
    year: 2030
    imagery:
    - {layer: day, source: 2015.tif, year: 2015}
    census_year: 2030
    credits: []
    notes: [<text>, <text>, <text>, <text>, <text>]
    features:
    - type: Feature
      id: '011'
      properties: {code: '011', name: Unit 011, district: '01', score: 1114.89, population: 4200.0, population_low: 3000.0,
        population_high: 5400.0, jobs: 1516.4515, age_0_14: 614.8272, age_15_64: 2679.9156, age_65_plus: 905.25718, share_0_14: 0.14638743,
        share_15_64: 0.63807515, share_65_plus: 0.21553742, area_km2: 9.753954, density_km2: 430.59461, coverage: 1.0, basis: census,
        age_basis: model, is_census_count: false, population_unlocated: 0.0, girls: 292.04292, households: 1833.3333}
      geometry: MultiPolygon, 5 vertices, -34.900000 -8.020000 -34.880000 -7.980000
    - type: Feature
      id: '012'
      properties: {code: '012', name: Unit 012, district: '01', score: 1741.7397, population: 9800.0, population_low: 9800.0,
        population_high: 9800.0, jobs: 3483.5485, age_0_14: 1385.1728, age_15_64: 6320.0844, age_65_plus: 2094.7428, share_0_14: 0.14134416,
        share_15_64: 0.64490657, share_65_plus: 0.21374927, area_km2: 9.753954, density_km2: 1004.7208, coverage: 1.0, basis: census,
        age_basis: model, is_census_count: false, population_unlocated: null, girls: 657.95708, households: 3166.6667}
      geometry: MultiPolygon, 5 vertices, -34.880000 -8.020000 -34.860000 -7.980000
    - type: Feature
      id: '021'
      properties: {code: '021', name: Unit 021, district: '02', score: 1114.517, population: 2500.0, population_low: 2500.0,
        population_high: 2500.0, jobs: 678.9678, age_0_14: 300.0, age_15_64: 1500.0, age_65_plus: 700.0, share_0_14: 0.12,
        share_15_64: 0.6, share_65_plus: 0.28, area_km2: 9.7546517, density_km2: 256.28798, coverage: 1.0, basis: census,
        age_basis: model, is_census_count: false, population_unlocated: null, girls: null, households: 900.0}
      geometry: MultiPolygon, 5 vertices, -34.900000 -7.980000 -34.860000 -7.960000
    - type: Feature
      id: '031'
      properties: {code: '031', name: Unit 031, district: '03', score: 808.92732, population: 1487.783, population_low: 1041.894,
        population_high: null, jobs: 436.42451, age_0_14: 353.43201, age_15_64: 874.64251, age_65_plus: 259.70851, share_0_14: 0.23755615,
        share_15_64: 0.58788311, share_65_plus: 0.17456074, area_km2: 19.507908, density_km2: 186.0225, coverage: 0.40998072,
        basis: mixed, age_basis: model, is_census_count: false, population_unlocated: null, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.940000 -8.020000 -34.900000 -7.980000
    - type: Feature
      id: '041'
      properties: {code: '041', name: Unit 041, district: '04', score: 503.75849, population: 503.75849, population_low: 351.5729,
        population_high: 786.23003, jobs: 149.48134, age_0_14: 115.73427, age_15_64: 296.41001, age_65_plus: 91.614209, share_0_14: 0.22974158,
        share_15_64: 0.58839705, share_65_plus: 0.18186137, area_km2: 2.4384302, density_km2: 206.5913, coverage: 1.0, basis: imagery,
        age_basis: model, is_census_count: false, population_unlocated: null, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.860000 -8.020000 -34.850000 -8.000000
municipalities, fallback model:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: score, version: '0'}
    ages_from: {name: unvalidated, version: '0'}
    jobs_from: {name: ages, version: '0'}
    year: 2010
    imagery:
    - {layer: day, source: 2010.tif, year: 2010}
    census_year: 2010
    credits: []
    notes: [<text>, <text>, <text>, <text>, <text>, <text>]
    features:
    - type: Feature
      id: '011'
      properties: {code: '011', name: Unit 011, district: '01', score: 1275.0141, population: 3000.0, population_low: null,
        population_high: null, jobs: 1213.8546, age_0_14: 600.0, age_15_64: 2100.0, age_65_plus: 300.0, share_0_14: 0.2, share_15_64: 0.7,
        share_65_plus: 0.1, area_km2: 9.753954, density_km2: 307.56758, coverage: 1.0, basis: census, age_basis: district,
        is_census_count: true, population_unlocated: 0.0, girls: 270.0, households: 1100.0}
      geometry: MultiPolygon, 5 vertices, -34.900000 -8.020000 -34.880000 -7.980000
    - type: Feature
      id: '012'
      properties: {code: '012', name: Unit 012, district: '01', score: 1396.2516, population: 7000.0, population_low: null,
        population_high: null, jobs: 2786.1454, age_0_14: 1400.0, age_15_64: 4900.0, age_65_plus: 700.0, share_0_14: 0.2,
        share_15_64: 0.7, share_65_plus: 0.1, area_km2: 9.753954, density_km2: 717.65768, coverage: 1.0, basis: census, age_basis: district,
        is_census_count: false, population_unlocated: null, girls: 630.0, households: 1900.0}
      geometry: MultiPolygon, 5 vertices, -34.880000 -8.020000 -34.860000 -7.980000
    - type: Feature
      id: '021'
      properties: {code: '021', name: Unit 021, district: '02', score: 983.06848, population: 3000.0, population_low: null,
        population_high: null, jobs: 813.172, age_0_14: 500.0, age_15_64: 2000.0, age_65_plus: 500.0, share_0_14: 0.16666667,
        share_15_64: 0.66666667, share_65_plus: 0.16666667, area_km2: 9.7546517, density_km2: 307.54558, coverage: 1.0, basis: census,
        age_basis: district, is_census_count: false, population_unlocated: null, girls: null, households: 1000.0}
      geometry: MultiPolygon, 5 vertices, -34.900000 -7.980000 -34.860000 -7.960000
    - type: Feature
      id: '031'
      properties: {code: '031', name: Unit 031, district: '03', score: 944.00458, population: 3358.2204, population_low: null,
        population_high: null, jobs: 537.31526, age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null,
        share_65_plus: null, area_km2: 19.507908, density_km2: 419.88955, coverage: 0.40998072, basis: mixed, age_basis: null,
        is_census_count: false, population_unlocated: null, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.940000 -8.020000 -34.900000 -7.980000
    - type: Feature
      id: '041'
      properties: {code: '041', name: Unit 041, district: '04', score: 380.13726, population: 760.27452, population_low: null,
        population_high: null, jobs: 225.86418, age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null,
        share_65_plus: null, area_km2: 2.4384302, density_km2: 311.7885, coverage: 1.0, basis: imagery, age_basis: null, is_census_count: false,
        population_unlocated: null, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.860000 -8.020000 -34.850000 -8.000000
municipalities, unvalidated model:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: unvalidated, version: '0'}
    jobs_from: {name: ages, version: '0'}
    year: 2010
    imagery:
    - {layer: day, source: 2010.tif, year: 2010}
    census_year: 2010
    credits: []
    notes: [<text>, <text>, <text>, <text>, <text>]
    features:
    - type: Feature
      id: '011'
      properties: {code: '011', name: Unit 011, district: '01', score: 338.35616, population: 3000.0, population_low: 3000.0,
        population_high: 3000.0, jobs: 1213.9678, age_0_14: 600.0, age_15_64: 2100.0, age_65_plus: 300.0, share_0_14: 0.2,
        share_15_64: 0.7, share_65_plus: 0.1, area_km2: 9.753954, density_km2: 307.56758, coverage: 1.0, basis: census, age_basis: district,
        is_census_count: true, population_unlocated: 0.0, girls: 270.0, households: 1100.0}
      geometry: MultiPolygon, 5 vertices, -34.900000 -8.020000 -34.880000 -7.980000
    - type: Feature
      id: '012'
      properties: {code: '012', name: Unit 012, district: '01', score: 377.50892, population: 7000.0, population_low: 7000.0,
        population_high: 7000.0, jobs: 2786.0322, age_0_14: 1400.0, age_15_64: 4900.0, age_65_plus: 700.0, share_0_14: 0.2,
        share_15_64: 0.7, share_65_plus: 0.1, area_km2: 9.753954, density_km2: 717.65768, coverage: 1.0, basis: census, age_basis: district,
        is_census_count: false, population_unlocated: null, girls: 630.0, households: 1900.0}
      geometry: MultiPolygon, 5 vertices, -34.880000 -8.020000 -34.860000 -7.980000
    - type: Feature
      id: '021'
      properties: {code: '021', name: Unit 021, district: '02', score: 260.78147, population: 3000.0, population_low: 3000.0,
        population_high: 3000.0, jobs: 812.17339, age_0_14: 500.0, age_15_64: 2000.0, age_65_plus: 500.0, share_0_14: 0.16666667,
        share_15_64: 0.66666667, share_65_plus: 0.16666667, area_km2: 9.7546517, density_km2: 307.54558, coverage: 1.0, basis: census,
        age_basis: district, is_census_count: false, population_unlocated: null, girls: null, households: 1000.0}
      geometry: MultiPolygon, 5 vertices, -34.900000 -7.980000 -34.860000 -7.960000
    - type: Feature
      id: '031'
      properties: {code: '031', name: Unit 031, district: '03', score: 245.94542, population: 3273.7437, population_low: 1677.0399,
        population_high: null, jobs: 523.79899, age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null,
        share_65_plus: null, area_km2: 19.507908, density_km2: 409.32715, coverage: 0.40998072, basis: mixed, age_basis: null,
        is_census_count: false, population_unlocated: null, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.940000 -8.020000 -34.900000 -7.980000
    - type: Feature
      id: '041'
      properties: {code: '041', name: Unit 041, district: '04', score: 102.0506, population: 102.0506, population_low: 51.477085,
        population_high: 211.12128, jobs: 30.301961, age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null,
        share_15_64: null, share_65_plus: null, area_km2: 2.4384302, density_km2: 41.850943, coverage: 1.0, basis: imagery,
        age_basis: null, is_census_count: false, population_unlocated: null, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.860000 -8.020000 -34.850000 -8.000000
districts, census year:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: ages, version: '0'}
    year: 2010
    imagery:
    - {layer: day, source: 2010.tif, year: 2010}
    census_year: 2010
    credits: []
    notes: [<text>, <text>, <text>, <text>, <text>]
    features:
    - type: Feature
      id: '01'
      properties: {code: '01', name: null, district: '01', score: 2370.6255, population: 10000.0, population_low: 10000.0,
        population_high: 10000.0, jobs: 4000.0, age_0_14: 2000.0, age_15_64: 7000.0, age_65_plus: 1000.0, share_0_14: 0.2,
        share_15_64: 0.7, share_65_plus: 0.1, area_km2: 19.507908, density_km2: 512.61263, coverage: 1.0, basis: census, age_basis: census,
        is_census_count: true, population_unlocated: 0.0, girls: 900.0, households: 3000.0}
      geometry: MultiPolygon, 5 vertices, -34.900000 -8.020000 -34.860000 -7.980000
    - type: Feature
      id: '02'
      properties: {code: '02', name: null, district: '02', score: 886.98067, population: 3000.0, population_low: 3000.0, population_high: 3000.0,
        jobs: 810.98074, age_0_14: 500.0, age_15_64: 2000.0, age_65_plus: 500.0, share_0_14: 0.16666667, share_15_64: 0.66666667,
        share_65_plus: 0.16666667, area_km2: 9.7546517, density_km2: 307.54558, coverage: 1.0, basis: census, age_basis: census,
        is_census_count: true, population_unlocated: 0.0, girls: null, households: 1000.0}
      geometry: MultiPolygon, 5 vertices, -34.900000 -7.980000 -34.860000 -7.960000
    - type: Feature
      id: '03'
      properties: {code: '03', name: null, district: '03', score: 808.92732, population: 5000.0, population_low: 5000.0, population_high: 5000.0,
        jobs: 800.0, age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null,
        area_km2: 19.507908, density_km2: 256.30632, coverage: 0.40998072, basis: census, age_basis: null, is_census_count: true,
        population_unlocated: 3523.0749, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.940000 -8.020000 -34.900000 -7.980000
    - type: Feature
      id: '04'
      properties: {code: '04', name: null, district: '04', score: 335.83899, population: 335.83899, population_low: 234.22517,
        population_high: 524.44431, jobs: 99.65423, age_0_14: 77.156181, age_15_64: 197.60667, age_65_plus: 61.076139, share_0_14: 0.22974158,
        share_15_64: 0.58839705, share_65_plus: 0.18186137, area_km2: 2.4384302, density_km2: 137.72754, coverage: 1.0, basis: imagery,
        age_basis: model, is_census_count: false, population_unlocated: null, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.860000 -8.020000 -34.850000 -8.000000
districts, change between imagery years:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: ages, version: '0'}
    year: 2015
    imagery:
    - {layer: day, source: 2015.tif, year: 2015}
    census_year: 2010
    compared:
      year: 2010
      imagery:
      - {layer: day, source: 2010.tif, year: 2010}
      census_year: 2010
    credits: []
    notes: [<text>, <text>, <text>, <text>, <text>, <text>, <text>, <text>, <text>]
    features:
    - type: Feature
      id: '01'
      properties: {code: '01', name: null, district: '01', score: 2856.6296, population: 10000.0, population_low: 7440.6149,
        population_high: 14794.059, jobs: 4000.0, age_0_14: 2000.0, age_15_64: 7000.0, age_65_plus: 1000.0, share_0_14: 0.2,
        share_15_64: 0.7, share_65_plus: 0.1, area_km2: 19.507908, density_km2: 512.61263, coverage: 1.0, basis: mixed, age_basis: model,
        is_census_count: false, population_unlocated: 0.0, population_change: 0.0, population_change_low: -2559.3851, population_change_high: 4794.0587,
        change_detectable: false, girls: 900.0, households: 3000.0}
      geometry: MultiPolygon, 5 vertices, -34.900000 -8.020000 -34.860000 -7.980000
    - type: Feature
      id: '02'
      properties: {code: '02', name: null, district: '02', score: 1114.517, population: 3000.0, population_low: 2227.2673,
        population_high: 4450.9939, jobs: 810.98074, age_0_14: 500.0, age_15_64: 2000.0, age_65_plus: 500.0, share_0_14: 0.16666667,
        share_15_64: 0.66666667, share_65_plus: 0.16666667, area_km2: 9.7546517, density_km2: 307.54558, coverage: 1.0, basis: mixed,
        age_basis: model, is_census_count: false, population_unlocated: 0.0, population_change: 0.0, population_change_low: -772.73269,
        population_change_high: 1450.9939, change_detectable: false, girls: null, households: 1000.0}
      geometry: MultiPolygon, 5 vertices, -34.900000 -7.980000 -34.860000 -7.960000
    - type: Feature
      id: '03'
      properties: {code: '03', name: null, district: '03', score: 808.92732, population: 5000.0, population_low: 5000.0, population_high: 5000.0,
        jobs: 800.0, age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null,
        area_km2: 19.507908, density_km2: 256.30632, coverage: 0.40998072, basis: census, age_basis: null, is_census_count: true,
        population_unlocated: 3656.481, population_change: null, population_change_low: null, population_change_high: null,
        change_detectable: null, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.940000 -8.020000 -34.900000 -7.980000
    - type: Feature
      id: '04'
      properties: {code: '04', name: null, district: '04', score: 503.75849, population: 503.75849, population_low: 351.5729,
        population_high: 786.23003, jobs: 149.48134, age_0_14: 115.73427, age_15_64: 296.41001, age_65_plus: 91.614209, share_0_14: 0.22974158,
        share_15_64: 0.58839705, share_65_plus: 0.18186137, area_km2: 2.4384302, density_km2: 206.5913, coverage: 1.0, basis: imagery,
        age_basis: model, is_census_count: false, population_unlocated: null, population_change: 167.9195, population_change_low: 36.383981,
        population_change_high: 416.14008, change_detectable: true, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.860000 -8.020000 -34.850000 -8.000000
municipalities, change between totals:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: ages, version: '0'}
    year: 2030
    imagery:
    - {layer: day, source: 2015.tif, year: 2015}
    census_year: 2030
    compared:
      year: 2010
      imagery:
      - {layer: day, source: 2010.tif, year: 2010}
      census_year: 2010
    credits: []
    notes: [<text>, <text>, <text>, <text>, <text>, <text>, <text>]
    features:
    - type: Feature
      id: '011'
      properties: {code: '011', name: Unit 011, district: '01', score: 1114.89, population: 4200.0, population_low: 3000.0,
        population_high: 5400.0, jobs: 1516.4515, age_0_14: 614.8272, age_15_64: 2679.9156, age_65_plus: 905.25718, share_0_14: 0.14638743,
        share_15_64: 0.63807515, share_65_plus: 0.21553742, area_km2: 9.753954, density_km2: 430.59461, coverage: 1.0, basis: census,
        age_basis: model, is_census_count: false, population_unlocated: 0.0, population_change: 1200.0, population_change_low: 6.8212103e-13,
        population_change_high: 2400.0, change_detectable: false, girls: 292.04292, households: 1833.3333}
      geometry: MultiPolygon, 5 vertices, -34.900000 -8.020000 -34.880000 -7.980000
    - type: Feature
      id: '012'
      properties: {code: '012', name: Unit 012, district: '01', score: 1741.7397, population: 9800.0, population_low: 9800.0,
        population_high: 9800.0, jobs: 3483.5485, age_0_14: 1385.1728, age_15_64: 6320.0844, age_65_plus: 2094.7428, share_0_14: 0.14134416,
        share_15_64: 0.64490657, share_65_plus: 0.21374927, area_km2: 9.753954, density_km2: 1004.7208, coverage: 1.0, basis: census,
        age_basis: model, is_census_count: false, population_unlocated: null, population_change: 2800.0, population_change_low: 2800.0,
        population_change_high: 2800.0, change_detectable: true, girls: 657.95708, households: 3166.6667}
      geometry: MultiPolygon, 5 vertices, -34.880000 -8.020000 -34.860000 -7.980000
    - type: Feature
      id: '021'
      properties: {code: '021', name: Unit 021, district: '02', score: 1114.517, population: 2500.0, population_low: 2500.0,
        population_high: 2500.0, jobs: 678.9678, age_0_14: 300.0, age_15_64: 1500.0, age_65_plus: 700.0, share_0_14: 0.12,
        share_15_64: 0.6, share_65_plus: 0.28, area_km2: 9.7546517, density_km2: 256.28798, coverage: 1.0, basis: census,
        age_basis: model, is_census_count: false, population_unlocated: null, population_change: -500.0, population_change_low: -500.0,
        population_change_high: -500.0, change_detectable: true, girls: null, households: 900.0}
      geometry: MultiPolygon, 5 vertices, -34.900000 -7.980000 -34.860000 -7.960000
    - type: Feature
      id: '031'
      properties: {code: '031', name: Unit 031, district: '03', score: 808.92732, population: 1487.783, population_low: 1041.894,
        population_high: null, jobs: 436.42451, age_0_14: 353.43201, age_15_64: 874.64251, age_65_plus: 259.70851, share_0_14: 0.23755615,
        share_15_64: 0.58788311, share_65_plus: 0.17456074, area_km2: 19.507908, density_km2: 186.0225, coverage: 0.40998072,
        basis: mixed, age_basis: model, is_census_count: false, population_unlocated: null, population_change: null, population_change_low: null,
        population_change_high: null, change_detectable: null, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.940000 -8.020000 -34.900000 -7.980000
    - type: Feature
      id: '041'
      properties: {code: '041', name: Unit 041, district: '04', score: 503.75849, population: 503.75849, population_low: 351.5729,
        population_high: 786.23003, jobs: 149.48134, age_0_14: 115.73427, age_15_64: 296.41001, age_65_plus: 91.614209, share_0_14: 0.22974158,
        share_15_64: 0.58839705, share_65_plus: 0.18186137, area_km2: 2.4384302, density_km2: 206.5913, coverage: 1.0, basis: imagery,
        age_basis: model, is_census_count: false, population_unlocated: null, population_change: 167.9195, population_change_low: 36.383981,
        population_change_high: 416.14008, change_detectable: true, girls: null, households: null}
      geometry: MultiPolygon, 5 vertices, -34.860000 -8.020000 -34.850000 -8.000000
box, change:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: ages, version: '0'}
    year: 2015
    imagery:
    - {layer: day, source: 2015.tif, year: 2015}
    census_year: 2010
    compared:
      year: 2010
      imagery:
      - {layer: day, source: 2010.tif, year: 2010}
      census_year: 2010
    credits: []
    notes: [<text>, <text>, <text>]
    features:
    - type: Feature
      properties: {score: 495.46662, population: 1865.0183, population_low: 1138.4932, population_high: 3023.304, jobs: 757.95413,
        age_0_14: 370.82595, age_15_64: 1302.2521, age_65_plus: 191.94027, share_0_14: 0.19883234, share_15_64: 0.69825164,
        share_65_plus: 0.10291602, area_km2: 2.4384594, density_km2: 764.83468, coverage: 1.0, basis: mixed, age_basis: model,
        is_census_count: false, population_unlocated: null, population_change: -68.756055, population_change_low: -554.62938,
        population_change_high: 848.13513, change_detectable: false, girls: 166.87168, households: 529.53319}
      geometry: Polygon, 5 vertices, -34.885000 -8.010000 -34.865000 -8.000000
box, unscaled change:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: ages, version: '0'}
    year: 2015
    imagery:
    - {layer: day, source: 2015.tif, year: 2015}
    census_year: null
    compared:
      year: 2010
      imagery:
      - {layer: day, source: 2010.tif, year: 2010}
      census_year: null
    credits: []
    notes: [<text>, <text>]
    features:
    - type: Feature
      properties: {score: 495.46662, population: 495.46662, population_low: 345.77828, population_high: 773.30302, jobs: 146.17336,
        age_0_14: 111.74684, age_15_64: 293.41984, age_65_plus: 90.299936, share_0_14: 0.22553858, share_15_64: 0.59220911,
        share_65_plus: 0.18225231, area_km2: 2.4384594, density_km2: 203.18838, coverage: 1.0, basis: imagery, age_basis: model,
        is_census_count: false, population_unlocated: null, population_change: 100.51345, population_change_low: -28.863667,
        population_change_high: 344.66092, change_detectable: false, girls: null, households: null}
      geometry: Polygon, 5 vertices, -34.885000 -8.010000 -34.865000 -8.000000
box, partial no-data:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: ages, version: '0'}
    year: 2012
    imagery:
    - {layer: day, source: 2012.tif, year: 2012}
    census_year: 2010
    compared:
      year: 2010
      imagery:
      - {layer: day, source: 2010.tif, year: 2010}
      census_year: 2010
    credits: []
    notes: [<text>, <text>, <text>, <text>, <text>, <text>, <text>]
    features:
    - type: Feature
      properties: {score: 195.40879, population: 372.5786, population_low: 254.47898, population_high: null, jobs: 152.11264,
        age_0_14: 74.165392, age_15_64: 259.65619, age_65_plus: 38.757015, share_0_14: 0.19905972, share_15_64: 0.69691655,
        share_65_plus: 0.10402373, area_km2: 2.4384594, density_km2: 305.58524, coverage: 0.5, basis: mixed, age_basis: model,
        is_census_count: false, population_unlocated: null, population_change: null, population_change_low: null, population_change_high: null,
        change_detectable: null, girls: 33.374426, households: 124.44262}
      geometry: Polygon, 5 vertices, -34.885000 -8.010000 -34.865000 -8.000000
box, no-data in a unit:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: ages, version: '0'}
    year: 2010
    imagery:
    - {layer: day, source: 2010.tif, year: 2010}
    census_year: 2010
    credits: []
    notes: [<text>, <text>, <text>, <text>]
    features:
    - type: Feature
      properties: {score: null, population: null, population_low: null, population_high: null, jobs: null, age_0_14: null,
        age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null, area_km2: 1.2192588,
        density_km2: null, coverage: 0.0, basis: null, age_basis: null, is_census_count: false, population_unlocated: null,
        girls: null, households: null}
      geometry: Polygon, 5 vertices, -34.935000 -8.000000 -34.925000 -7.990000
box, unscaled fallback model:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: score, version: '0'}
    ages_from: {name: unvalidated, version: '0'}
    jobs_from: {name: ages, version: '0'}
    year: 2015
    imagery:
    - {layer: day, source: 2015.tif, year: 2015}
    census_year: null
    credits: []
    notes: [<text>, <text>, <text>]
    features:
    - type: Feature
      properties: {score: 3806.021, population: 7612.042, population_low: null, population_high: null, jobs: 2222.3073, age_0_14: null,
        age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null, area_km2: 19.507908,
        density_km2: 390.20289, coverage: 1.0, basis: imagery, age_basis: null, is_census_count: false, population_unlocated: null,
        girls: null, households: null}
      geometry: Polygon, 5 vertices, -34.890000 -8.020000 -34.850000 -7.980000
clipped cells:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: ages, version: '0'}
    year: 2010
    imagery:
    - {layer: day, source: 2010.tif, year: 2010}
    census_year: 2010
    credits: []
    notes: [<text>]
    features:
    - type: Feature
      id: 4166_-232_17_4
      properties: {score: 0.48155282, population: 1.4578567, population_low: 0.96571696, population_high: 2.2903647, jobs: 0.5728901,
        age_0_14: 0.28610921, age_15_64: 1.0280826, age_65_plus: 0.14366489, share_0_14: 0.19625332, share_15_64: 0.70520141,
        share_65_plus: 0.098545276, area_km2: 0.0029462179, density_km2: 494.8231, coverage: 1.0, basis: census, age_basis: model,
        is_census_count: false, population_unlocated: null, girls: 0.12874914, households: 0.50569462}
      geometry: Polygon, 5 vertices, -34.880800 -8.000500 -34.879898 -8.000232
    - type: Feature
      id: 4166_-232_17_5
      properties: {score: 0.29776468, population: 1.6693211, population_low: 0.99217833, population_high: 2.8149435, jobs: 0.63885833,
        age_0_14: 0.31206262, age_15_64: 1.1954167, age_65_plus: 0.16184171, share_0_14: 0.18693984, share_15_64: 0.71610954,
        share_65_plus: 0.09695062, area_km2: 0.002282228, density_km2: 731.4436, coverage: 1.0, basis: census, age_basis: model,
        is_census_count: false, population_unlocated: null, girls: 0.14042818, households: 0.45310143}
      geometry: Polygon, 5 vertices, -34.879898 -8.000500 -34.879200 -8.000232
    - type: Feature
      id: 4166_-232_16_4
      properties: {score: 0.72716711, population: 2.2019064, population_low: 1.4638131, population_high: 3.450221, jobs: 0.86418548,
        age_0_14: 0.43795008, age_15_64: 1.5492808, age_65_plus: 0.21467548, share_0_14: 0.19889587, share_15_64: 0.70360885,
        share_65_plus: 0.097495281, area_km2: 0.0047486441, density_km2: 463.6916, coverage: 1.0, basis: census, age_basis: model,
        is_census_count: false, population_unlocated: null, girls: 0.19707754, households: 0.76378716}
      geometry: Polygon, 5 vertices, -34.880800 -8.000232 -34.879898 -7.999800
    - type: Feature
      id: 4166_-232_16_5
      properties: {score: 0.53006617, population: 2.9520615, population_low: 1.764119, population_high: 4.9614845, jobs: 1.1816296,
        age_0_14: 0.56588622, age_15_64: 2.0832134, age_65_plus: 0.30296188, share_0_14: 0.19169188, share_15_64: 0.70568089,
        share_65_plus: 0.10262723, area_km2: 0.003678441, density_km2: 802.53062, coverage: 1.0, basis: census, age_basis: model,
        is_census_count: false, population_unlocated: null, girls: 0.2546488, households: 0.80127384}
      geometry: Polygon, 5 vertices, -34.879898 -8.000232 -34.879200 -7.999800
posted areas:
  status: 200
  headers: {content-type: application/geo+json}
  body:
    type: FeatureCollection
    model: {name: ages, version: '0'}
    year: 2010
    imagery:
    - {layer: day, source: 2010.tif, year: 2010}
    census_year: 2010
    credits: []
    notes: [<text>, <text>, <text>]
    features:
    - type: Feature
      properties: {name: A, input_population: 5, score: 1415.0747, population: 5688.2118, population_low: 4740.4034, population_high: 6685.3652,
        jobs: 2097.1342, age_0_14: 1086.2088, age_15_64: 3974.8334, age_65_plus: 627.16959, share_0_14: 0.19095786, share_15_64: 0.69878436,
        share_65_plus: 0.11025778, area_km2: 13.412021, density_km2: 424.11294, coverage: 1.0, basis: census, age_basis: model,
        is_census_count: false, population_unlocated: null, girls: null, households: 1745.6871}
      geometry: Polygon, 10 vertices, -34.895000 -8.010000 -34.865000 -7.970000
    - type: Feature
      properties:
        nested:
          a: [1]
        score: 3162.4657
        population: 10869.227
        population_low: 10322.333
        population_high: 11512.76
        jobs: 4038.1877
        age_0_14: 2189.7688
        age_15_64: 7457.2377
        age_65_plus: 1222.2206
        share_0_14: 0.201465
        share_15_64: 0.68608721
        share_65_plus: 0.11244779
        area_km2: 27.890101
        density_km2: 406.34266
        coverage: 0.95908293
        basis: mixed
        age_basis: model
        is_census_count: false
        population_unlocated: null
        girls: null
        households: null
      geometry: Polygon, 4 vertices, -34.930000 -8.030000 -34.855000 -7.965000
posted areas by clipped district:
  status: 200
  headers: {content-type: application/geo+json}
  body:
    type: FeatureCollection
    model: {name: ages, version: '0'}
    year: 2010
    imagery:
    - {layer: day, source: 2010.tif, year: 2010}
    census_year: 2010
    credits: []
    notes: [<text>, <text>, <text>, <text>]
    features:
    - type: Feature
      id: '01'
      properties: {code: '01', name: null, district: '01', fraction_inside: 0.92304505, score: 2196.6321, population: 9138.981,
        population_low: 8728.0144, population_high: 9416.6748, jobs: 3661.3716, age_0_14: 1827.6842, age_15_64: 6394.9187,
        age_65_plus: 916.37816, share_0_14: 0.19998774, share_15_64: 0.69974089, share_65_plus: 0.10027137, area_km2: 18.006678,
        density_km2: 507.53288, coverage: 1.0, basis: census, age_basis: model, is_census_count: false, population_unlocated: null,
        girls: 822.45787, households: 2756.4232}
      geometry: MultiPolygon, 10 vertices, -34.900000 -8.020000 -34.860000 -7.980000
    - type: Feature
      id: '02'
      properties: {code: '02', name: null, district: '02', fraction_inside: 0.39943474, score: 337.4612, population: 1141.258,
        population_low: 818.3156, population_high: 1504.1155, jobs: 307.85299, age_0_14: 190.56563, age_15_64: 761.4266, age_65_plus: 189.26577,
        share_0_14: 0.16697858, share_15_64: 0.66718183, share_65_plus: 0.1658396, area_km2: 3.8963467, density_km2: 292.90463,
        coverage: 1.0, basis: census, age_basis: model, is_census_count: false, population_unlocated: null, girls: null, households: 380.41933}
      geometry: MultiPolygon, 8 vertices, -34.895000 -7.980000 -34.865000 -7.965000
    - type: Feature
      id: '03'
      properties: {code: '03', name: null, district: '03', fraction_inside: 0.28593397, score: 457.9423, population: 836.1029,
        population_low: 584.52446, population_high: null, jobs: 134.10702, age_0_14: 197.9089, age_15_64: 491.281, age_65_plus: 146.91301,
        share_0_14: 0.236704, share_15_64: 0.58758437, share_65_plus: 0.17571163, area_km2: 5.5779736, density_km2: 188.44761,
        coverage: 0.79541294, basis: mixed, age_basis: model, is_census_count: false, population_unlocated: null, girls: null,
        households: null}
      geometry: MultiPolygon, 4 vertices, -34.930000 -8.018000 -34.900000 -7.987500
    - type: Feature
      id: '04'
      properties: {code: '04', name: null, district: '04', fraction_inside: 0.078524492, score: 26.816236, population: 26.816236,
        population_low: 18.487111, population_high: 42.441327, jobs: 7.836934, age_0_14: 5.5659512, age_15_64: 16.196326,
        age_65_plus: 5.0539584, share_0_14: 0.207559, share_15_64: 0.60397463, share_65_plus: 0.18846636, area_km2: 0.1914765,
        density_km2: 140.04975, coverage: 1.0, basis: imagery, age_basis: model, is_census_count: false, population_unlocated: null,
        girls: null, households: null}
      geometry: MultiPolygon, 4 vertices, -34.860000 -8.020000 -34.857308 -8.008333
nearest catchments:
  status: 200
  headers: {content-type: application/geo+json}
  body:
    type: FeatureCollection
    model: {name: ages, version: '0'}
    year: 2010
    imagery:
    - {layer: day, source: 2010.tif, year: 2010}
    census_year: 2010
    credits: []
    notes: [<text>, <text>]
    features:
    - type: Feature
      properties: {score: 145.11322, population: 803.11572, population_low: 515.12164, population_high: 1226.4031, jobs: 317.03235,
        age_0_14: 159.49838, age_15_64: 564.78601, age_65_plus: 78.831325, share_0_14: 0.1985995, share_15_64: 0.70324363,
        share_65_plus: 0.09815687, area_km2: 0.97311386, density_km2: 825.30498, coverage: 1.0, basis: census, age_basis: model,
        is_census_count: false, population_unlocated: null, girls: 71.774269, households: 218.59608}
      geometry: Polygon, 66 vertices, -34.880447 -8.005430 -34.869589 -7.994570
    - type: Feature
      properties: {radius_m: 400, score: 58.560652, population: 327.697, population_low: 203.34881, population_high: 523.99924,
        jobs: 127.06447, age_0_14: 63.608182, age_15_64: 232.3932, age_65_plus: 31.695625, share_0_14: 0.19410669, share_15_64: 0.70917096,
        share_65_plus: 0.096722351, area_km2: 0.47729967, density_km2: 686.56448, coverage: 1.0, basis: census, age_basis: model,
        is_census_count: false, population_unlocated: null, girls: 28.623682, households: 88.946329}
      geometry: Polygon, 54 vertices, -34.873614 -8.000620 -34.866369 -7.993380
    - type: Feature
      properties: {score: 322.05089, population: 1216.5549, population_low: 946.39961, population_high: 1619.7853, jobs: 417.85601,
        age_0_14: 228.13229, age_15_64: 863.84577, age_65_plus: 124.57684, share_0_14: 0.18752322, share_15_64: 0.71007545,
        share_65_plus: 0.10240133, area_km2: 4.0892752, density_km2: 297.49891, coverage: 1.0, basis: census, age_basis: model,
        is_census_count: false, population_unlocated: null, girls: null, households: 384.39738}
      geometry: Polygon, 69 vertices, -34.895441 -7.995423 -34.864560 -7.974577
csv:
  status: 200
  headers: {content-type: text/csv; charset=utf-8, content-disposition: attachment; filename=estimates.csv, cache-control: 'private,
      max-age=60'}
  body:
  - [id, code, name, district, score, population, population_low, population_high, jobs, age_0_14, age_15_64, age_65_plus,
    share_0_14, share_15_64, share_65_plus, area_km2, density_km2, coverage, basis, age_basis, is_census_count, population_unlocated,
    population_change, population_change_low, population_change_high, change_detectable, girls, households, model, model_version,
    year, imagery, census_year, compared, credits, notes, WKT]
  - ['011', '011', Unit 011, '01', 1114.89, 3000.0, 2227.2669, 4450.995, 1214.1446, 614.8644, 2083.0827, 302.05288, 0.2049548,
    0.69436091, 0.10068429, 9.753954, 307.56758, 1.0, mixed, model, 'false', 0.0, 0.0, -772.73313, 1450.995, 'false', 276.68898,
    1100.0, ages, '0', 2015.0, day 2015.tif 2015, 2010.0, 2010 day 2010.tif 2010 2010, '', <text>, 'MULTIPOLYGON (((-34.88
      -8.02,-34.88 -7.98,-34.9 -7.98,-34.9 -8.02,-34.88 -8.02)))']
  - ['012', '012', Unit 012, '01', 1741.7397, 7000.0, 5198.0275, 10383.643, 2785.8554, 1385.1356, 4916.9173, 697.94712, 0.19787651,
    0.70241675, 0.099706731, 9.753954, 717.65768, 1.0, mixed, model, 'false', '', 0.0, -1801.9725, 3383.6431, 'false', 623.31102,
    1900.0, ages, '0', 2015.0, day 2015.tif 2015, 2010.0, 2010 day 2010.tif 2010 2010, '', '', 'MULTIPOLYGON (((-34.86 -8.02,-34.86
      -7.98,-34.88 -7.98,-34.88 -8.02,-34.86 -8.02)))']
cells as csv:
  status: 200
  headers: {content-type: text/csv; charset=utf-8, content-disposition: attachment; filename=estimates.csv, cache-control: 'private,
      max-age=60'}
  body:
  - [id, score, population, population_low, population_high, jobs, age_0_14, age_15_64, age_65_plus, share_0_14, share_15_64,
    share_65_plus, area_km2, density_km2, coverage, basis, age_basis, is_census_count, population_unlocated, girls, households,
    longitude, latitude, model, model_version, year, imagery, census_year, credits, notes]
  - [4166_-232_17_4, 2.3423643, 6.6203458, 3.6549654, 11.900137, 2.6005356, 1.2991691, 4.668937, 0.65223977, 0.19623885, 0.70524065,
    0.098520499, 0.014330949, 461.96144, 1.0, mixed, model, 'false', '', 0.58462608, 2.3436348, -34.880443, -8.0007719, ages,
    '0', 2015.0, day 2015.tif 2015, 2010.0, '', <text>]
  - [4166_-232_17_5, 1.8697758, 7.5590597, 3.885947, 14.048088, 2.8888875, 1.4122881, 5.4153114, 0.73146027, 0.18683383, 0.71640013,
    0.096766039, 0.014330949, 527.464, 1.0, mixed, model, 'false', '', 0.63552963, 2.0517448, -34.879354, -8.0007719, ages,
    '0', 2015.0, day 2015.tif 2015, 2010.0, '', '']
  - [4166_-232_16_4, 2.194524, 6.2038358, 3.4213275, 11.158302, 2.4338514, 1.2338264, 4.3653167, 0.60469265, 0.19888121, 0.70364802,
    0.09747077, 0.014330986, 432.89665, 1.0, mixed, model, 'false', '', 0.55522188, 2.1961882, -34.880443, -7.9996921, ages,
    '0', 2015.0, day 2015.tif 2015, 2010.0, '', '']
  - [4166_-232_16_5, 2.0651045, 8.2935641, 4.2692774, 15.402526, 3.3151488, 1.5889355, 5.8550886, 0.84954008, 0.19158657,
    0.70597978, 0.10243365, 0.014330986, 578.71553, 1.0, mixed, model, 'false', '', 0.71502097, 2.2511103, -34.879354, -7.9996921,
    ages, '0', 2015.0, day 2015.tif 2015, 2010.0, '', '']
geotiff:
  status: 200
  headers: {content-type: image/tiff; application=geotiff, content-disposition: attachment; filename=estimates.tif, cache-control: 'private,
      max-age=60'}
  body:
    crs: EPSG:4326
    size: [11, 19]
    bounds: Polygon, 5 vertices, -34.885341 -8.011030 -34.864659 -7.999152
    tags: {model: ages, model_version: '0', year: '2012', imagery: day 2012.tif 2012, census_year: '2010', notes: <text>,
      AREA_OR_POINT: Area}
    bands:
    - [population, 110, 372.5786, 175.37485]
    - [score, 110, 195.40879, 93.048359]
    - [jobs, 110, 152.11264, 71.927085]
    - [age_0_14, 110, 74.165392, 34.664104]
    - [age_15_64, 110, 259.65619, 122.25501]
    - [age_65_plus, 110, 38.757015, 18.455727]
    - [share_0_14, 110, 21.900043, 10.398352]
    - [share_15_64, 110, 76.75667, 36.705277]
    - [share_65_plus, 110, 11.343288, 5.5165624]
    - [area_km2, 209, 2.4384594, 1.1989383]
    - [density_km2, 110, 33314.419, 16170.395]
    - [coverage, 209, 104.5, 49.870192]
    - [girls, 110, 33.374427, 15.598847]
    - [households, 110, 124.44262, 58.36246]
vector tile:
  status: 200
  headers: {content-type: application/vnd.mapbox-vector-tile, cache-control: 'private, max-age=60'}
  body:
  - {population: 0.71259636, coverage: 1.0}
  - {population: 18.289677, coverage: 1.0}
  - {population: 10.982513, coverage: 1.0}
  - {population: 23.789785, coverage: 1.0}
  - {population: 7.8996935, coverage: 1.0}
  - {population: 0.81192529, coverage: 1.0}
  - {population: 39.424679, coverage: 1.0}
  - {population: 538.27393, coverage: 1.0}
  - {population: 1069.7129, coverage: 1.0}
  - {population: 1648.0569, coverage: 1.0}
  - {population: 1266.0773, coverage: 1.0}
  - {population: 42.744167, coverage: 1.0}
  - {population: 62.031685, coverage: 1.0}
  - {population: 958.27466, coverage: 1.0}
  - {population: 1365.8551, coverage: 1.0}
  - {population: 2406.0291, coverage: 1.0}
  - {population: 1650.6704, coverage: 1.0}
  - {population: 43.931484, coverage: 1.0}
  - {population: 80.502357, coverage: 1.0}
  - {population: 1285.8419, coverage: 1.0}
  - {population: 3158.2683, coverage: 1.0}
  - {population: 3138.4792, coverage: 1.0}
  - {population: 1671.7599, coverage: 1.0}
  - {population: 42.373611, coverage: 1.0}
  - {population: 72.776642, coverage: 1.0}
  - {population: 867.15009, coverage: 1.0}
  - {population: 1414.8042, coverage: 1.0}
  - {population: 1844.1075, coverage: 1.0}
  - {population: 1804.2805, coverage: 1.0}
  - {population: 32.154503, coverage: 1.0}
  - {population: 7.4823146, coverage: 1.0}
  - {population: 108.76543, coverage: 1.0}
  - {population: 162.97247, coverage: 1.0}
  - {population: 200.80637, coverage: 1.0}
  - {population: 285.49246, coverage: 1.0}
  - {population: 4.0440359, coverage: 1.0}
tilejson:
  status: 200
  headers: {content-type: application/json, cache-control: 'private, max-age=60'}
  body:
    tilejson: 3.0.0
    name: skycensus
    description: <text>
    attribution: ''
    tiles: ['http://HOST/tiles/{z}/{x}/{y}.mvt?layers=districts&compare=2010']
    minzoom: 0
    maxzoom: 14
    bounds: [-34.94, -8.02, -34.85, -7.96]
    center: [-34.895, -7.99, 11]
    vector_layers:
    - id: districts
      minzoom: 0
      maxzoom: 14
      fields: {age_0_14: Number, age_15_64: Number, age_65_plus: Number, age_basis: String, area_km2: Number, basis: String,
        change_detectable: Boolean, code: String, coverage: Number, density_km2: Number, district: String, girls: Number,
        households: Number, is_census_count: Boolean, jobs: Number, name: String, population: Number, population_change: Number,
        population_change_high: Number, population_change_low: Number, population_high: Number, population_low: Number, population_unlocated: Number,
        score: Number, share_0_14: Number, share_15_64: Number, share_65_plus: Number}
