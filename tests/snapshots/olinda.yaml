box:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>, <text>]
    features:
    - type: Feature
      properties: {score: 33823.987, population: 143087.54, population_low: 32831.843, population_high: 301638.83, jobs: null,
        age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null, area_km2: 19.507908,
        density_km2: 7334.8483, coverage: 1.0, basis: mixed, age_basis: null, is_census_count: false, population_unlocated: null}
      geometry: Polygon, 5 vertices, -34.890000 -8.020000 -34.850000 -7.980000
box, unscaled:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: null
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: null
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      properties: {score: 33823.987, population: 33823.987, population_low: 2271.3354, population_high: 120437.81, jobs: null,
        age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null, area_km2: 19.507908,
        density_km2: 1733.8603, coverage: 1.0, basis: imagery, age_basis: null, is_census_count: false, population_unlocated: null}
      geometry: Polygon, 5 vertices, -34.890000 -8.020000 -34.850000 -7.980000
box inside the district:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      properties: {score: 3583.6189, population: 17915.679, population_low: 1076.4729, population_high: 83769.609, jobs: null,
        age_0_14: 3943.4706, age_15_64: 12540.724, age_65_plus: 1431.4845, share_0_14: 0.22011282, share_15_64: 0.69998597,
        share_65_plus: 0.079901212, area_km2: 1.2192588, density_km2: 14693.91, coverage: 1.0, basis: census, age_basis: district,
        is_census_count: false, population_unlocated: null}
      geometry: Polygon, 5 vertices, -34.860000 -8.000000 -34.850000 -7.990000
box partly outside the imagery:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>, <text>, <text>]
    features:
    - type: Feature
      properties: {score: 14005.84, population: 35680.582, population_low: 9383.026, population_high: null, jobs: null, age_0_14: null,
        age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null, area_km2: 29.261862,
        density_km2: 2769.2942, coverage: 0.43998714, basis: mixed, age_basis: null, is_census_count: false, population_unlocated: null}
      geometry: Polygon, 5 vertices, -34.950000 -8.020000 -34.890000 -7.980000
box outside the imagery:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      properties: {score: null, population: null, population_low: null, population_high: null, jobs: null, age_0_14: null,
        age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null, area_km2: 12108.189,
        density_km2: null, coverage: 0.0, basis: null, age_basis: null, is_census_count: false, population_unlocated: null}
      geometry: Polygon, 5 vertices, 10.000000 10.000000 11.000000 11.000000
box across the antimeridian:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      properties: {score: null, population: null, population_low: null, population_high: null, jobs: null, age_0_14: null,
        age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null, area_km2: 23629.581,
        density_km2: null, coverage: 0.0, basis: null, age_basis: null, is_census_count: false, population_unlocated: null}
      geometry: MultiPolygon, 10 vertices, -180.000000 -17.000000 180.000000 -16.000000
world:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>, <text>, <text>]
    features:
    - type: Feature
      properties: {score: 147509.26, population: 449788.98, population_low: 384182.12, population_high: null, jobs: null,
        age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null, area_km2: 510065620.0,
        density_km2: 4507.1373, coverage: 1.9557881e-07, basis: mixed, age_basis: null, is_census_count: false, population_unlocated: null}
      geometry: Polygon, 5 vertices, -180.000000 -90.000000 180.000000 90.000000
tile:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>, <text>]
    features:
    - type: Feature
      properties: {score: 13889.537, population: 51239.42, population_low: 8831.6147, population_high: 172950.27, jobs: null,
        age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null, area_km2: 5.8290589,
        density_km2: 8790.3418, coverage: 1.0, basis: mixed, age_basis: null, is_census_count: false, population_unlocated: null}
      geometry: Polygon, 5 vertices, -34.892578 -8.015716 -34.870605 -7.993957
mesh:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      properties: {score: null, population: null, population_low: null, population_high: null, jobs: null, age_0_14: null,
        age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null, area_km2: 1.0464959,
        density_km2: null, coverage: 0.0, basis: null, age_basis: null, is_census_count: false, population_unlocated: null}
      geometry: Polygon, 5 vertices, 139.737500 35.658333 139.750000 35.666667
municipality:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      id: '012'
      properties: {code: '012', name: Carmo, district: '01', score: 341.12395, population: 1705.3898, population_low: 50.989438,
        population_high: 13116.719, jobs: null, age_0_14: 375.37816, age_15_64: 1193.749, age_65_plus: 136.26271, share_0_14: 0.22011282,
        share_15_64: 0.69998597, share_65_plus: 0.079901212, area_km2: 0.516056, density_km2: 3304.6604, coverage: 1.0, basis: census,
        age_basis: district, is_census_count: false, population_unlocated: null}
      geometry: MultiPolygon, 64 vertices, -34.853561 -8.021121 -34.843191 -8.012166
municipality, simplified:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      id: '012'
      properties: {name: Carmo}
      geometry: MultiPolygon, 12 vertices, -34.853543 -8.021121 -34.843191 -8.012166
district:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      id: '01'
      properties: {code: '01', name: Olinda, district: '01', score: 75499.275, population: 377779.0, population_low: 377779.0,
        population_high: 377779.0, jobs: null, age_0_14: 83154.0, age_15_64: 264440.0, age_65_plus: 30185.0, share_0_14: 0.22011282,
        share_15_64: 0.69998597, share_65_plus: 0.079901212, area_km2: 41.681408, density_km2: 9063.4895, coverage: 0.99911718,
        basis: census, age_basis: census, is_census_count: true, population_unlocated: 0.0}
      geometry: MultiPolygon, 1225 vertices, -34.916923 -8.044467 -34.827789 -7.954672
all municipalities:
  status: 200
  headers: {content-type: text/csv; charset=utf-8, content-disposition: attachment; filename=estimates.csv, cache-control: 'private,
      max-age=60'}
  body:
  - [id, code, population, population_low, population_high, model, model_version, year, imagery, census_year, credits, notes]
  - ['001', '001', 5016.5969, 195.71491, 30409.334, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, 'Imagery credit; USGS
      and NASA, public domain; Contains modified Copernicus Sentinel data; Contains modified Copernicus Sentinel data, from
      So2Sat POP (Doda et al.); Helber, Bischke, Dengel and Borth (MIT licence); contains modified Copernicus Sentinel data;
      Statistics Bureau of Japan (e-Stat); Eurostat; Census credit', <text>]
  - ['002', '002', 831.98912, 23.575615, 8730.1088, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['003', '003', 1243.7613, 36.843119, 11027.815, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['004', '004', 2207.3197, 64.645472, 15062.945, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['005', '005', 321.08084, 7.6836998, 4152.5284, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['006', '006', 1517.8876, 42.380009, 11519.464, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['007', '007', 1207.4406, 31.594216, 9476.2186, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - [008, 008, 29988.731, 2225.914, 122869.93, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - [009, 009, 2156.8607, 66.106578, 15355.018, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['010', '010', 7662.1075, 322.95253, 41839.916, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['011', '011', 9267.398, 433.8933, 49598.254, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['012', '012', 1705.3898, 50.989438, 13116.719, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['013', '013', 21571.101, 1419.3397, 96872.809, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['014', '014', 25510.253, 1848.291, 110361.3, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['015', '015', 3023.2348, 95.948719, 19448.598, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['016', '016', 58423.108, 6218.5425, 191569.55, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['017', '017', 11995.331, 629.44328, 61480.855, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - [018, 018, 4749.3925, 176.83108, 28622.027, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - [019, 019, 17770.839, 1129.2584, 84673.004, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['020', '020', 1422.4918, 40.987047, 11485.45, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['021', '021', 50804.13, 4997.0659, 175826.23, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['022', '022', 44221.357, 4092.4915, 161191.29, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['023', '023', 22665.041, 1544.8239, 100921.62, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['024', '024', 1494.754, 44.409914, 12132.53, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['025', '025', 6432.9755, 273.17061, 37313.091, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['026', '026', 2277.6533, 66.566733, 15348.97, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['027', '027', 9423.7045, 419.35559, 49301.274, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - [028, 028, 4146.4852, 158.0411, 26628.729, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - [029, 029, 4787.13, 184.16842, 29283.149, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['030', '030', 12938.136, 657.17232, 64097.188, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['031', '031', 3757.2895, 158.30721, 27443.31, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
  - ['032', '032', 7238.0308, 327.15409, 41515.808, rgb-30m, 2.0, 2010.0, day landsat7.tif, 2010.0, '', '']
ranking:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    numberMatched: 32
    numberReturned: 3
    features:
    - type: Feature
      id: '030'
      properties: {code: '030', population: 12938.136, population_low: 657.17232, population_high: 64097.188, coverage: 1.0,
        basis: census}
      geometry: null
      bbox: [-34.867278, -8.018804, -34.859033, -8.00931]
    - type: Feature
      id: 008
      properties: {code: 008, population: 29988.731, population_low: 2225.914, population_high: 122869.93, coverage: 1.0,
        basis: census}
      geometry: null
      bbox: [-34.846788, -8.01354, -34.837265, -7.993205]
    - type: Feature
      id: '021'
      properties: {code: '021', population: 50804.13, population_low: 4997.0659, population_high: 175826.23, coverage: 1.0,
        basis: census}
      geometry: null
      bbox: [-34.886075, -8.024141, -34.860794, -8.000462]
intersected municipalities:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      id: '004'
      properties: {code: '004', name: Alto da Nação, district: '01', fraction_inside: 0.65227998, score: 441.52345, population: 2207.3197,
        population_low: 64.645472, population_high: 15062.945, jobs: null, age_0_14: 485.85935, age_15_64: 1545.0928, age_65_plus: 176.36752,
        share_0_14: 0.22011282, share_15_64: 0.69998597, share_65_plus: 0.079901212, area_km2: 0.21656308, density_km2: 10192.502,
        coverage: 1.0, basis: census, age_basis: district, is_census_count: false, population_unlocated: null}
      geometry: MultiPolygon, 45 vertices, -34.856622 -8.003890 -34.850777 -7.998548
    - type: Feature
      id: '015'
      properties: {code: '015', name: Guadalupe, district: '01', fraction_inside: 0.16785218, score: 604.72849, population: 3023.2348,
        population_low: 95.948719, population_high: 19448.598, jobs: null, age_0_14: 665.45274, age_15_64: 2116.222, age_65_plus: 241.56013,
        share_0_14: 0.22011282, share_15_64: 0.69998597, share_65_plus: 0.079901212, area_km2: 0.2625017, density_km2: 11517.011,
        coverage: 1.0, basis: census, age_basis: district, is_census_count: false, population_unlocated: null}
      geometry: MultiPolygon, 67 vertices, -34.857921 -8.011552 -34.853583 -8.002519
    - type: Feature
      id: 018
      properties: {code: 018, name: Monte, district: '01', fraction_inside: 0.11470928, score: 950.00657, population: 4749.3925,
        population_low: 176.83108, population_high: 28622.027, jobs: null, age_0_14: 1045.4022, age_15_64: 3324.5081, age_65_plus: 379.48222,
        share_0_14: 0.22011282, share_15_64: 0.69998597, share_65_plus: 0.079901212, area_km2: 0.51021218, density_km2: 9308.6615,
        coverage: 1.0, basis: census, age_basis: district, is_census_count: false, population_unlocated: null}
      geometry: MultiPolygon, 72 vertices, -34.854848 -8.010000 -34.846914 -7.999978
clipped municipalities:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      id: '004'
      properties: {code: '004', name: Alto da Nação, district: '01', fraction_inside: 0.65227998, score: 267.94912, population: 1339.565,
        population_low: 34.834972, population_high: 10041.48, jobs: null, age_0_14: 294.85542, age_15_64: 937.6767, age_65_plus: 107.03287,
        share_0_14: 0.22011282, share_15_64: 0.69998597, share_65_plus: 0.079901212, area_km2: 0.14125976, density_km2: 9482.9906,
        coverage: 1.0, basis: census, age_basis: district, is_census_count: false, population_unlocated: null}
      geometry: MultiPolygon, 23 vertices, -34.856000 -8.003890 -34.852000 -8.000000
    - type: Feature
      id: '015'
      properties: {code: '015', name: Guadalupe, district: '01', fraction_inside: 0.16785218, score: 119.83587, population: 599.09859,
        population_low: 13.016561, population_high: 5113.8319, jobs: null, age_0_14: 131.86928, age_15_64: 419.36061, age_65_plus: 47.868704,
        share_0_14: 0.22011282, share_15_64: 0.69998597, share_65_plus: 0.079901212, area_km2: 0.044061482, density_km2: 13596.878,
        coverage: 1.0, basis: census, age_basis: district, is_census_count: false, population_unlocated: null}
      geometry: MultiPolygon, 17 vertices, -34.856000 -8.005000 -34.853962 -8.002666
    - type: Feature
      id: 018
      properties: {code: 018, name: Monte, district: '01', fraction_inside: 0.11470928, score: 61.891424, population: 309.4154,
        population_low: 6.7265995, population_high: 3385.5744, jobs: null, age_0_14: 68.106296, age_15_64: 216.58644, age_65_plus: 24.722666,
        share_0_14: 0.22011282, share_15_64: 0.69998597, share_65_plus: 0.079901212, area_km2: 0.058526073, density_km2: 5286.7959,
        coverage: 1.0, basis: census, age_basis: district, is_census_count: false, population_unlocated: null}
      geometry: MultiPolygon, 21 vertices, -34.854848 -8.005000 -34.852000 -8.001938
cells:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      id: 1041_-58_113_81
      properties: {score: 19.628613, population: 98.129831, population_low: 2.0564766, population_high: 1420.305, jobs: null,
        age_0_14: 21.599633, age_15_64: 68.689505, age_65_plus: 7.8406924, share_0_14: 0.22011282, share_15_64: 0.69998597,
        share_65_plus: 0.079901212, area_km2: 0.014329562, density_km2: 6848.0689, coverage: 1.0, basis: census, age_basis: district,
        is_census_count: false, population_unlocated: null}
      geometry: Polygon, 5 vertices, -34.880878 -8.001312 -34.879789 -8.000232
    - type: Feature
      id: 1041_-58_113_82
      properties: {score: 3.3257368, population: 16.626442, population_low: 0.45339156, population_high: 635.41819, jobs: null,
        age_0_14: 3.6596931, age_15_64: 11.638276, age_65_plus: 1.3284729, share_0_14: 0.22011282, share_15_64: 0.69998597,
        share_65_plus: 0.079901212, area_km2: 0.014329562, density_km2: 1160.2896, coverage: 1.0, basis: census, age_basis: district,
        is_census_count: false, population_unlocated: null}
      geometry: Polygon, 5 vertices, -34.879789 -8.001312 -34.878701 -8.000232
    - type: Feature
      id: 1041_-58_112_81
      properties: {score: 21.613407, population: 108.05247, population_low: 2.2407255, population_high: 1499.5123, jobs: null,
        age_0_14: 23.783733, age_15_64: 75.635212, age_65_plus: 8.6335231, share_0_14: 0.22011282, share_15_64: 0.69998597,
        share_65_plus: 0.079901212, area_km2: 0.014329599, density_km2: 7540.5086, coverage: 1.0, basis: census, age_basis: district,
        is_census_count: false, population_unlocated: null}
      geometry: Polygon, 5 vertices, -34.880878 -8.000232 -34.879789 -7.999152
    - type: Feature
      id: 1041_-58_112_82
      properties: {score: 20.39802, population: 101.97635, population_low: 2.1279597, population_high: 1451.2173, jobs: null,
        age_0_14: 22.446302, age_15_64: 71.382014, age_65_plus: 8.148034, share_0_14: 0.22011282, share_15_64: 0.69998597,
        share_65_plus: 0.079901212, area_km2: 0.014329599, density_km2: 7116.483, coverage: 1.0, basis: census, age_basis: district,
        is_census_count: false, population_unlocated: null}
      geometry: Polygon, 5 vertices, -34.879789 -8.000232 -34.878701 -7.999152
posted areas:
  status: 200
  headers: {content-type: application/geo+json}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>, <text>]
    features:
    - type: Feature
      properties: {name: A, input_population: 5, score: 9553.2008, population: 40688.337, population_low: 5366.1055, population_high: 152800.51,
        jobs: null, age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null,
        area_km2: 13.412021, density_km2: 3033.7214, coverage: 1.0, basis: mixed, age_basis: null, is_census_count: false,
        population_unlocated: null}
      geometry: Polygon, 10 vertices, -34.895000 -8.010000 -34.865000 -7.970000
    - type: Feature
      properties:
        nested:
          a: [1]
        score: 41218.101
        population: 141372.44
        population_low: 37790.148
        population_high: 306543.62
        jobs: null
        age_0_14: null
        age_15_64: null
        age_65_plus: null
        share_0_14: null
        share_15_64: null
        share_65_plus: null
        area_km2: 27.890101
        density_km2: 5285.1646
        coverage: 0.95908293
        basis: mixed
        age_basis: null
        is_census_count: false
        population_unlocated: null
      geometry: Polygon, 4 vertices, -34.930000 -8.030000 -34.855000 -7.965000
catchments:
  status: 200
  headers: {content-type: application/geo+json}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      properties: {score: 1114.2312, population: 5570.4051, population_low: 229.43676, population_high: 33490.496, jobs: null,
        age_0_14: 1226.1176, age_15_64: 3899.2054, age_65_plus: 445.08212, share_0_14: 0.22011282, share_15_64: 0.69998597,
        share_65_plus: 0.079901212, area_km2: 1.1309734, density_km2: 4925.3195, coverage: 1.0, basis: census, age_basis: district,
        is_census_count: false, population_unlocated: null}
      geometry: Polygon, 65 vertices, -34.880447 -8.005430 -34.869553 -7.994570
    - type: Feature
      properties: {radius_m: 400, score: 162.03742, population: 810.07789, population_low: 21.779549, population_high: 7884.2081,
        jobs: null, age_0_14: 178.30853, age_15_64: 567.04316, age_65_plus: 64.726206, share_0_14: 0.22011282, share_15_64: 0.69998597,
        share_65_plus: 0.079901212, area_km2: 0.50265482, density_km2: 1611.5988, coverage: 1.0, basis: census, age_basis: district,
        is_census_count: false, population_unlocated: null}
      geometry: Polygon, 65 vertices, -34.873631 -8.000620 -34.866369 -7.993380
    - type: Feature
      properties: {score: 674.22805, population: 3344.7281, population_low: 138.48126, population_high: 24393.803, jobs: null,
        age_0_14: 736.21753, age_15_64: 2341.2628, age_65_plus: 267.24783, share_0_14: 0.22011282, share_15_64: 0.69998597,
        share_65_plus: 0.079901212, area_km2: 4.0892752, density_km2: 817.92689, coverage: 1.0, basis: mixed, age_basis: district,
        is_census_count: false, population_unlocated: null}
      geometry: Polygon, 69 vertices, -34.895441 -7.995423 -34.864560 -7.974577
geotiff:
  status: 200
  headers: {content-type: image/tiff; application=geotiff, content-disposition: attachment; filename=estimates.tif, cache-control: 'private,
      max-age=60'}
  body:
    crs: EPSG:4326
    size: [9, 11]
    bounds: Polygon, 5 vertices, -34.854094 -8.021828 -34.842117 -8.012110
    tags: {model: rgb-30m, model_version: '2', year: '2010', imagery: day landsat7.tif, census_year: '2010', credits: 'Imagery
        credit; USGS and NASA, public domain; Contains modified Copernicus Sentinel data; Contains modified Copernicus Sentinel
        data, from So2Sat POP (Doda et al.); Helber, Bischke, Dengel and Borth (MIT licence); contains modified Copernicus
        Sentinel data; Statistics Bureau of Japan (e-Stat); Eurostat; Census credit', notes: <text>, AREA_OR_POINT: Area}
    bands:
    - [population, 59, 1705.3898, 492.65923]
    - [score, 59, 341.12395, 98.545129]
    - [jobs, 0, 0.0, 0.0]
    - [age_0_14, 59, 375.37815, 108.44061]
    - [age_15_64, 59, 1193.7489, 344.85455]
    - [age_65_plus, 59, 136.26271, 39.36407]
    - [share_0_14, 59, 12.986656, 4.891895]
    - [share_15_64, 59, 41.299173, 15.556831]
    - [share_65_plus, 59, 4.7141714, 1.7757636]
    - [area_km2, 59, 0.516056, 0.19610154]
    - [density_km2, 59, 160352.11, 45008.777]
    - [coverage, 59, 59.0, 22.22449]
models:
  status: 200
  headers: {content-type: application/json}
  body:
    models:
    - format: 1
      name: rgb-30m
      version: '2'
      description: <text>
      input:
        layers:
        - name: day
          bands: [red, green, blue]
          values:
            reflectance: {white: 0.275}
          coarsest_pixel_m: 45.0
        channels:
        - band: {layer: day, band: red}
        - band: {layer: day, band: green}
        - band: {layer: day, band: blue}
      grid: {pixel_m: 30.0, block_pixels: 512, halo_pixels: 48, cell_pixels: 4}
      outputs:
      - {quantity: age_0_14, transform: identity, scale: 1.0}
      - {quantity: age_15_64, transform: identity, scale: 1.0}
      - {quantity: age_65_plus, transform: identity, scale: 1.0}
      - {quantity: cloud, transform: identity, scale: 1.0}
      people_per_score: 1.0
      validated_region:
      - name: Kanto, Japan
        bbox: [138.8, 34.9, 141.0, 37.1]
      intervals:
        validated:
          shared: 0.166
          below: [0.984, 0.797, -1.406, -0.145]
          above: [0.266, 0.668, -0.82, -0.488]
        elsewhere:
          shared: 1.099
          below: [1.266, -0.117, 0.0, -0.375]
          above: [0.758, 0.453, -1.438, -0.262]
      false_change:
        calibration:
          shared: 0.157
          below: [0.469, -0.359, -0.125, -0.773]
          above: [0.297, 1.809, -1.609, -1.184]
        figures:
        - data: 'Kanto: Landsat 9 against Landsat 8'
          values: {areas: 1951.0, falsely_detected: 0.059, median_factor: 1.436, total_ratio: 0.894}
        - data: 'Gdańsk: spring against autumn'
          values: {areas: 259.0, falsely_detected: 0.112, median_factor: 1.536, total_ratio: 1.04}
        - data: 'Gdańsk: summer against autumn'
          values: {areas: 259.0, falsely_detected: 0.042, median_factor: 1.204, total_ratio: 1.006}
        - data: 'Gdańsk: summer against spring'
          values: {areas: 259.0, falsely_detected: 0.116, median_factor: 1.592, total_ratio: 0.967}
        - data: 'Gdańsk: winter against autumn'
          values: {areas: 259.0, falsely_detected: 0.181, median_factor: 1.745, total_ratio: 1.169}
        - data: 'Gdańsk: winter against spring'
          values: {areas: 259.0, falsely_detected: 0.1, median_factor: 1.412, total_ratio: 1.124}
        - data: 'Gdańsk: winter against summer'
          values: {areas: 259.0, falsely_detected: 0.174, median_factor: 1.726, total_ratio: 1.162}
      training_data:
      - {name: 'Landsat 8 and 9, Kanto, 2021', credit: 'USGS and NASA, public domain'}
      - {name: 'Sentinel-2, Kanto, 2017', credit: Contains modified Copernicus Sentinel data}
      - {name: 'Sentinel-2, Gdańsk, four seasons', credit: 'Contains modified Copernicus Sentinel data, from So2Sat POP (Doda
          et al.)'}
      - {name: EuroSAT, credit: 'Helber, Bischke, Dengel and Borth (MIT licence); contains modified Copernicus Sentinel data'}
      - {name: '2020 census of Japan, 500 m mesh', credit: Statistics Bureau of Japan (e-Stat)}
      - {name: '2021 census grid of Europe, 1 km', credit: Eurostat}
      figures:
      - data: Kanto, Landsat 8, val
        values: {interval_high_over_low: 33.276, interval_holds: 0.92, log_r2_age_0_14: 0.842, log_r2_age_15_64: 0.844, log_r2_age_65_plus: 0.868,
          overall_r2: 0.881, people_scored: 0.989, share_65_error_points: 5.252, share_65_error_points_if_constant: 5.77,
          share_65_within_district_correlation: 0.349, units: 2036.0, unscaled_r2: 0.827, unscaled_total_ratio: 0.977, within_district_r2: 0.419}
      - data: Kanto, Landsat 8, test
        values: {interval_high_over_low: 37.435, interval_holds: 0.938, log_r2_age_0_14: 0.715, log_r2_age_15_64: 0.753, log_r2_age_65_plus: 0.765,
          overall_r2: 0.932, people_scored: 1.0, share_65_error_points: 4.034, share_65_error_points_if_constant: 5.323, share_65_within_district_correlation: 0.4,
          units: 2345.0, unscaled_r2: 0.784, unscaled_total_ratio: 0.908, within_district_r2: 0.564}
      - data: Kanto, Landsat 9, val
        values: {interval_high_over_low: 31.212, interval_holds: 0.922, log_r2_age_0_14: 0.725, log_r2_age_15_64: 0.74, log_r2_age_65_plus: 0.78,
          overall_r2: 0.867, people_scored: 0.991, share_65_error_points: 5.189, share_65_error_points_if_constant: 5.759,
          share_65_within_district_correlation: 0.259, units: 2127.0, unscaled_r2: 0.762, unscaled_total_ratio: 0.987, within_district_r2: 0.361}
      - data: Kanto, Landsat 9, test
        values: {interval_high_over_low: 42.079, interval_holds: 0.907, log_r2_age_0_14: 0.751, log_r2_age_15_64: 0.78, log_r2_age_65_plus: 0.78,
          overall_r2: 0.902, people_scored: 0.936, share_65_error_points: 4.647, share_65_error_points_if_constant: 5.327,
          share_65_within_district_correlation: 0.304, units: 2112.0, unscaled_r2: 0.701, unscaled_total_ratio: 0.809, within_district_r2: 0.431}
      - data: Kanto, Sentinel-2, val
        values: {interval_high_over_low: 23.402, interval_holds: 0.939, log_r2_age_0_14: 0.794, log_r2_age_15_64: 0.844, log_r2_age_65_plus: 0.918,
          overall_r2: 0.855, people_scored: 0.316, share_65_error_points: 6.486, share_65_error_points_if_constant: 6.999,
          share_65_within_district_correlation: 0.273, units: 500.0, unscaled_r2: 0.695, unscaled_total_ratio: 0.841, within_district_r2: 0.435}
      - data: Kanto, Sentinel-2, test
        values: {interval_high_over_low: 47.646, interval_holds: 0.95, log_r2_age_0_14: 0.492, log_r2_age_15_64: 0.623, log_r2_age_65_plus: 0.706,
          overall_r2: 0.599, people_scored: 0.069, share_65_error_points: 8.525, share_65_error_points_if_constant: 8.411,
          share_65_within_district_correlation: 0.332, units: 597.0, unscaled_r2: 0.263, unscaled_total_ratio: 1.386, within_district_r2: 0.419}
      - data: Gdańsk, spring, trained on
        values: {interval_high_over_low: 218.032, interval_holds: 0.989, overall_r2: 0.467, people_scored: 0.995, units: 259.0,
          unscaled_r2: 0.432, unscaled_total_ratio: 0.807, within_district_r2: 0.467}
      - data: Gdańsk, summer, trained on
        values: {interval_high_over_low: 221.909, interval_holds: 0.994, overall_r2: 0.664, people_scored: 0.995, units: 259.0,
          unscaled_r2: 0.597, unscaled_total_ratio: 0.781, within_district_r2: 0.664}
      - data: Gdańsk, autumn, trained on
        values: {interval_high_over_low: 217.058, interval_holds: 0.994, overall_r2: 0.639, people_scored: 0.995, units: 259.0,
          unscaled_r2: 0.566, unscaled_total_ratio: 0.776, within_district_r2: 0.639}
      - data: Gdańsk, winter, trained on
        values: {interval_high_over_low: 182.516, interval_holds: 0.994, overall_r2: 0.39, people_scored: 0.995, units: 259.0,
          unscaled_r2: 0.38, unscaled_total_ratio: 0.907, within_district_r2: 0.39}
      - data: Gdańsk, spring, left out, before finish-2
        values: {overall_r2: 0.175, people_scored: 0.995, units: 259.0, unscaled_r2: 0.187, unscaled_total_ratio: 0.778, within_district_r2: 0.175}
      - data: Gdańsk, summer, left out, before finish-2
        values: {overall_r2: 0.48, people_scored: 0.995, units: 259.0, unscaled_r2: 0.358, unscaled_total_ratio: 0.617, within_district_r2: 0.48}
      - data: Gdańsk, autumn, left out, before finish-2
        values: {overall_r2: 0.366, people_scored: 0.995, units: 259.0, unscaled_r2: 0.229, unscaled_total_ratio: 0.558, within_district_r2: 0.366}
      - data: Gdańsk, winter, left out, before finish-2
        values: {overall_r2: 0.022, people_scored: 0.995, units: 259.0, unscaled_r2: 0.046, unscaled_total_ratio: 0.489, within_district_r2: 0.022}
      limits: ['Trained on Kanto, Gdańsk and European chips. Elsewhere its total can be wrong by a factor of five: load census
          totals.', 'In an unfamiliar city its pattern is rough: it can take ports and works for dense housing, and counts
          too few on hills.', Hard JPEG compression or a dithered palette can change its total by up to a quarter., 'Mountain
          forest can get 200 people a km², and the countryside comes out too full beside the cities.', 'It takes snow and
          other featureless bright ground for cloud. Thin cloud and cloud shadow are not masked, and lower its count.']
      device: cpu
      precision: fp32
      default: true
      uploads_only: null
      years: []
      census_years: [2010]
      default_year: 2010
      extra_columns: []
landing page:
  status: 200
  headers: {content-type: application/json}
  body:
    title: <text>
    description: <text>
    links:
    - {href: 'http://HOST/', rel: self, type: application/json}
    - {href: 'http://HOST/?f=html', rel: alternate, type: text/html}
    - {href: 'http://HOST/openapi.json', rel: service-desc, type: application/vnd.oai.openapi+json;version=3.0}
    - {href: 'http://HOST/docs/', rel: service-doc, type: text/html}
    - {href: 'http://HOST/conformance', rel: conformance, type: application/json}
    - {href: 'http://HOST/conformance', rel: 'http://www.opengis.net/def/rel/ogc/1.0/conformance', type: application/json}
    - {href: 'http://HOST/collections', rel: data, type: application/json}
    - {href: 'http://HOST/processes', rel: 'http://www.opengis.net/def/rel/ogc/1.0/processes', type: application/json}
    - {href: 'http://HOST/jobs', rel: 'http://www.opengis.net/def/rel/ogc/1.0/job-list', type: application/json}
conformance:
  status: 200
  headers: {content-type: application/json}
  body:
    conformsTo: ['http://www.opengis.net/spec/ogcapi-features-1/1.0/conf/core', 'http://www.opengis.net/spec/ogcapi-features-1/1.0/conf/geojson',
      'http://www.opengis.net/spec/ogcapi-processes-1/1.0/conf/core', 'http://www.opengis.net/spec/ogcapi-processes-1/1.0/conf/ogc-process-description',
      'http://www.opengis.net/spec/ogcapi-processes-1/1.0/conf/json', 'http://www.opengis.net/spec/ogcapi-processes-1/1.0/conf/dismiss']
collections:
  status: 200
  headers: {content-type: application/json, cache-control: 'private, max-age=60'}
  body:
    links:
    - {href: 'http://HOST/collections', rel: self, type: application/json}
    collections:
    - id: municipalities
      title: <text>
      description: <text>
      attribution: Imagery credit; USGS and NASA, public domain; Contains modified Copernicus Sentinel data; Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.); Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data; Statistics Bureau of Japan (e-Stat); Eurostat; Census credit
      itemType: feature
      crs: ['http://www.opengis.net/def/crs/OGC/1.3/CRS84']
      extent:
        spatial:
          bbox:
          - [-34.916923, -8.044467, -34.827789, -7.954672]
          crs: http://www.opengis.net/def/crs/OGC/1.3/CRS84
      links:
      - {href: 'http://HOST/collections/municipalities', rel: self, type: application/json}
      - {href: 'http://HOST/collections/municipalities/items', rel: items, type: application/geo+json}
      - {href: 'http://HOST/collections/municipalities/schema', rel: describedBy, type: application/schema+json}
    - id: districts
      title: <text>
      description: <text>
      attribution: Imagery credit; USGS and NASA, public domain; Contains modified Copernicus Sentinel data; Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.); Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data; Statistics Bureau of Japan (e-Stat); Eurostat; Census credit
      itemType: feature
      crs: ['http://www.opengis.net/def/crs/OGC/1.3/CRS84']
      extent:
        spatial:
          bbox:
          - [-34.916923, -8.044467, -34.827789, -7.954672]
          crs: http://www.opengis.net/def/crs/OGC/1.3/CRS84
      links:
      - {href: 'http://HOST/collections/districts', rel: self, type: application/json}
      - {href: 'http://HOST/collections/districts/items', rel: items, type: application/geo+json}
      - {href: 'http://HOST/collections/districts/schema', rel: describedBy, type: application/schema+json}
    - id: cells
      title: <text>
      description: <text>
      attribution: Imagery credit; USGS and NASA, public domain; Contains modified Copernicus Sentinel data; Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.); Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data; Statistics Bureau of Japan (e-Stat); Eurostat; Census credit
      itemType: feature
      crs: ['http://www.opengis.net/def/crs/OGC/1.3/CRS84']
      extent:
        spatial:
          bbox:
          - [-34.916589, -8.040927, -34.825966, -7.9498221]
          crs: http://www.opengis.net/def/crs/OGC/1.3/CRS84
      links:
      - {href: 'http://HOST/collections/cells', rel: self, type: application/json}
      - {href: 'http://HOST/collections/cells/items', rel: items, type: application/geo+json}
      - {href: 'http://HOST/collections/cells/schema', rel: describedBy, type: application/schema+json}
collection schema:
  status: 200
  headers: {content-type: application/schema+json, cache-control: 'private, max-age=60'}
  body:
    $schema: https://json-schema.org/draft/2020-12/schema
    description: <text>
    type: object
    properties:
      properties:
        type: object
        properties:
          code: {type: string}
          name: {type: string}
          district: {type: string}
          score: {type: number}
          population: {type: number}
          population_low: {type: number}
          population_high: {type: number}
          jobs: {type: number}
          age_0_14: {type: number}
          age_15_64: {type: number}
          age_65_plus: {type: number}
          share_0_14: {type: number}
          share_15_64: {type: number}
          share_65_plus: {type: number}
          area_km2: {type: number}
          density_km2: {type: number}
          coverage: {type: number}
          basis: {type: string}
          age_basis: {type: string}
          is_census_count: {type: boolean}
          population_unlocated: {type: number}
municipality items:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60', link: '<http://HOST/collections/municipalities/items?limit=2&offset=5>;
      rel="next"'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    numberMatched: 32
    numberReturned: 2
    links:
    - {href: 'http://HOST/collections/municipalities/items?limit=2&offset=3', rel: self, type: application/geo+json}
    - {href: 'http://HOST/collections/municipalities', rel: collection, type: application/json}
    - {href: 'http://HOST/collections/municipalities/items?limit=2&offset=5', rel: next, type: application/geo+json}
    features:
    - type: Feature
      id: '004'
      properties: {code: '004', name: Alto da Nação, district: '01', score: 441.52345, population: 2207.3197, population_low: 64.645472,
        population_high: 15062.945, jobs: null, age_0_14: 485.85935, age_15_64: 1545.0928, age_65_plus: 176.36752, share_0_14: 0.22011282,
        share_15_64: 0.69998597, share_65_plus: 0.079901212, area_km2: 0.21656308, density_km2: 10192.502, coverage: 1.0,
        basis: census, age_basis: district, is_census_count: false, population_unlocated: null}
      geometry: MultiPolygon, 45 vertices, -34.856622 -8.003890 -34.850777 -7.998548
    - type: Feature
      id: '005'
      properties: {code: '005', name: Alto do Sol Nascente, district: '01', score: 64.224827, population: 321.08084, population_low: 7.6836998,
        population_high: 4152.5284, jobs: null, age_0_14: 70.674009, age_15_64: 224.75209, age_65_plus: 25.654749, share_0_14: 0.22011282,
        share_15_64: 0.69998597, share_65_plus: 0.079901212, area_km2: 0.2401806, density_km2: 1336.8309, coverage: 1.0, basis: census,
        age_basis: district, is_census_count: false, population_unlocated: null}
      geometry: MultiPolygon, 32 vertices, -34.910885 -7.982830 -34.903585 -7.978573
cell items:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60', link: '<http://HOST/collections/cells/items?bbox=-34.89,-8.02,-34.85,-7.98&limit=2&from=1041_-58_117_93>;
      rel="next"'}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    numberMatched: 1440
    numberReturned: 2
    links:
    - {href: 'http://HOST/collections/cells/items?bbox=-34.89,-8.02,-34.85,-7.98&limit=2', rel: self, type: application/geo+json}
    - {href: 'http://HOST/collections/cells', rel: collection, type: application/json}
    - {href: 'http://HOST/collections/cells/items?bbox=-34.89,-8.02,-34.85,-7.98&limit=2&from=1041_-58_117_93', rel: next,
      type: application/geo+json}
    features:
    - type: Feature
      id: 1041_-58_117_91
      properties: {score: 24.226233, population: 121.11483, population_low: 2.4827201, population_high: 1601.3429, jobs: null,
        age_0_14: 26.658927, age_15_64: 84.778684, age_65_plus: 9.677222, share_0_14: 0.22011282, share_15_64: 0.69998597,
        share_65_plus: 0.079901212, area_km2: 0.014329415, density_km2: 8452.183, coverage: 1.0, basis: census, age_basis: district,
        is_census_count: false, population_unlocated: null}
      geometry: Polygon, 5 vertices, -34.869993 -8.005631 -34.868905 -8.004551
    - type: Feature
      id: 1041_-58_117_92
      properties: {score: 2.7718015, population: 13.857139, population_low: 0.38769337, population_high: 597.15296, jobs: null,
        age_0_14: 3.0501339, age_15_64: 9.699803, age_65_plus: 1.1072022, share_0_14: 0.22011282, share_15_64: 0.69998597,
        share_65_plus: 0.079901212, area_km2: 0.014329415, density_km2: 967.04154, coverage: 1.0, basis: census, age_basis: district,
        is_census_count: false, population_unlocated: null}
      geometry: Polygon, 5 vertices, -34.868905 -8.005631 -34.867816 -8.004551
district item:
  status: 200
  headers: {content-type: application/geo+json, cache-control: 'private, max-age=60'}
  body:
    type: Feature
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    links:
    - {href: 'http://HOST/collections/districts/items/01', rel: self, type: application/geo+json}
    - {href: 'http://HOST/collections/districts', rel: collection, type: application/json}
    id: '01'
    properties: {code: '01', name: Olinda, district: '01', score: 75499.275, population: 377779.0, population_low: 377779.0,
      population_high: 377779.0, jobs: null, age_0_14: 83154.0, age_15_64: 264440.0, age_65_plus: 30185.0, share_0_14: 0.22011282,
      share_15_64: 0.69998597, share_65_plus: 0.079901212, area_km2: 41.681408, density_km2: 9063.4895, coverage: 0.99911718,
      basis: census, age_basis: census, is_census_count: true, population_unlocated: 0.0}
    geometry: MultiPolygon, 1225 vertices, -34.916923 -8.044467 -34.827789 -7.954672
items as csv:
  status: 200
  headers: {content-type: text/csv; charset=utf-8, content-disposition: attachment; filename=estimates.csv, cache-control: 'private,
      max-age=60', link: '<http://HOST/collections/municipalities/items?limit=1&f=csv&offset=1>; rel="next"'}
  body:
  - [id, code, name, district, score, population, population_low, population_high, jobs, age_0_14, age_15_64, age_65_plus,
    share_0_14, share_15_64, share_65_plus, area_km2, density_km2, coverage, basis, age_basis, is_census_count, population_unlocated,
    model, model_version, year, imagery, census_year, credits, notes]
  - ['001', '001', Aguazinha, '01', 1003.4547, 5016.5969, 195.71491, 30409.334, '', 1104.2173, 3511.5475, 400.83218, 0.22011282,
    0.69998597, 0.079901212, 0.78883179, 6359.5269, 1.0, census, district, 'false', '', rgb-30m, 2.0, 2010.0, day landsat7.tif,
    2010.0, 'Imagery credit; USGS and NASA, public domain; Contains modified Copernicus Sentinel data; Contains modified Copernicus
      Sentinel data, from So2Sat POP (Doda et al.); Helber, Bischke, Dengel and Borth (MIT licence); contains modified Copernicus
      Sentinel data; Statistics Bureau of Japan (e-Stat); Eurostat; Census credit', <text>]
tilejson:
  status: 200
  headers: {content-type: application/json, cache-control: 'private, max-age=60'}
  body:
    tilejson: 3.0.0
    name: skycensus
    description: <text>
    attribution: Imagery credit; USGS and NASA, public domain; Contains modified Copernicus Sentinel data; Contains modified
      Copernicus Sentinel data, from So2Sat POP (Doda et al.); Helber, Bischke, Dengel and Borth (MIT licence); contains modified
      Copernicus Sentinel data; Statistics Bureau of Japan (e-Stat); Eurostat; Census credit
    tiles: ['http://HOST/tiles/{z}/{x}/{y}.mvt']
    minzoom: 0
    maxzoom: 14
    bounds: [-34.916923, -8.044467, -34.825966, -7.9498221]
    center: [-34.872356, -7.9995695, 11]
    vector_layers:
    - id: municipalities
      minzoom: 0
      maxzoom: 14
      fields: {age_0_14: Number, age_15_64: Number, age_65_plus: Number, age_basis: String, area_km2: Number, basis: String,
        code: String, coverage: Number, density_km2: Number, district: String, is_census_count: Boolean, jobs: Number, name: String,
        population: Number, population_high: Number, population_low: Number, population_unlocated: Number, score: Number,
        share_0_14: Number, share_15_64: Number, share_65_plus: Number}
    - id: districts
      minzoom: 0
      maxzoom: 14
      fields: {age_0_14: Number, age_15_64: Number, age_65_plus: Number, age_basis: String, area_km2: Number, basis: String,
        code: String, coverage: Number, density_km2: Number, district: String, is_census_count: Boolean, jobs: Number, name: String,
        population: Number, population_high: Number, population_low: Number, population_unlocated: Number, score: Number,
        share_0_14: Number, share_15_64: Number, share_65_plus: Number}
    - id: cells
      minzoom: 0
      maxzoom: 14
      fields: {age_0_14: Number, age_15_64: Number, age_65_plus: Number, age_basis: String, area_km2: Number, basis: String,
        coverage: Number, density_km2: Number, id: String, is_census_count: Boolean, jobs: Number, population: Number, population_high: Number,
        population_low: Number, population_unlocated: Number, score: Number, share_0_14: Number, share_15_64: Number, share_65_plus: Number}
imagery tilejson:
  status: 200
  headers: {content-type: application/json, cache-control: 'private, max-age=60'}
  body:
    tilejson: 3.0.0
    attribution: Imagery credit
    tiles: ['http://HOST/imagery/{z}/{x}/{y}']
    minzoom: 7
    maxzoom: 14
    bounds: [-34.916589, -8.040927, -34.825966, -7.9498221]
vector tile:
  status: 200
  headers: {content-type: application/vnd.mapbox-vector-tile, cache-control: 'private, max-age=60'}
  body:
  - {mvt_id: 1, code: '01', name: Olinda, district: '01', score: 75499.273, population: 377779.0, population_low: 377779.0,
    population_high: 377779.0, age_0_14: 83154.0, age_15_64: 264440.0, age_65_plus: 30185.0, share_0_14: 0.22011282, share_15_64: 0.69998598,
    share_65_plus: 0.079901211, area_km2: 41.681408, density_km2: 9063.4893, coverage: 0.9991172, basis: census, age_basis: census,
    is_census_count: true, population_unlocated: 0.0}
empty vector tile:
  status: 204
  headers: {cache-control: 'private, max-age=60'}
  body: null
process:
  status: 200
  headers: {content-type: application/json}
  body:
    id: estimate
    title: <text>
    version: 0.1.0
    jobControlOptions: [sync-execute, async-execute, dismiss]
    outputTransmission: [value]
    links:
    - {href: 'http://HOST/processes/estimate', rel: self, type: application/json}
    - {href: 'http://HOST/processes/estimate/execution', rel: 'http://www.opengis.net/def/rel/ogc/1.0/execute', type: application/json}
    inputs:
      areas:
        description: <text>
        schema: {type: object, format: geojson-feature-collection}
        minOccurs: 0
      bbox:
        description: <text>
        schema: {type: string}
        minOccurs: 0
      tile:
        description: <text>
        schema: {type: string}
        minOccurs: 0
      mesh:
        description: <text>
        schema: {type: string}
        minOccurs: 0
      municipality:
        description: <text>
        schema: {type: string}
        minOccurs: 0
      district:
        description: <text>
        schema: {type: string}
        minOccurs: 0
      by:
        description: <text>
        schema:
          type: string
          description: <text>
          enum: [area, municipality, district, cell]
        minOccurs: 0
      clip:
        description: <text>
        schema: {type: boolean}
        minOccurs: 0
      scale:
        description: <text>
        schema: {type: boolean}
        minOccurs: 0
      year:
        description: <text>
        schema: {type: integer, format: int32}
        minOccurs: 0
      compare:
        description: <text>
        schema: {type: integer, format: int32}
        minOccurs: 0
      model:
        description: <text>
        schema: {type: string}
        minOccurs: 0
      radius_m:
        description: <text>
        schema: {type: number, format: double, maximum: 300000, minimum: 1}
        minOccurs: 0
      overlap:
        description: <text>
        schema:
          type: string
          description: <text>
          enum: [both, nearest]
        minOccurs: 0
      sortby:
        description: <text>
        schema: {type: string}
        minOccurs: 0
      limit:
        description: <text>
        schema: {type: integer, minimum: 1}
        minOccurs: 0
      offset:
        description: <text>
        schema: {type: integer, minimum: 0}
        minOccurs: 0
      properties:
        description: <text>
        schema: {type: string}
        minOccurs: 0
      simplify:
        description: <text>
        schema: {type: number, format: double, maximum: 1000000, minimum: 0}
        minOccurs: 0
      geometry:
        description: <text>
        schema: {type: boolean}
        minOccurs: 0
      f:
        description: <text>
        schema: {type: string}
        minOccurs: 0
    outputs:
      estimates:
        description: <text>
        schema:
          oneOf:
          - {contentMediaType: application/geo+json}
          - {contentMediaType: text/csv; charset=utf-8}
          - {contentMediaType: image/tiff; application=geotiff}
process execution:
  status: 200
  headers: {content-type: application/geo+json}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: 2010
    imagery:
    - {layer: day, source: landsat7.tif, year: null}
    census_year: 2010
    credits: [Imagery credit, 'USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified
        Copernicus Sentinel data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains
        modified Copernicus Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      id: '012'
      properties: {score: 341.12395}
      geometry: MultiPolygon, 64 vertices, -34.853561 -8.021121 -34.843191 -8.012166
readiness:
  status: 200
  headers: {content-type: application/json}
  body: {status: ready}
