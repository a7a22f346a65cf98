rgb:
  status: 200
  headers: {content-type: application/geo+json}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: null
    imagery:
    - {layer: day, source: the uploaded image, year: null}
    census_year: null
    credits: ['USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified Copernicus Sentinel
        data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains modified Copernicus
        Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      properties: {score: 1961.7575, population: 1961.7575, population_low: 62.370776, population_high: 14640.155, jobs: null,
        age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null, area_km2: 14.616375,
        density_km2: 134.21641, coverage: 1.0, basis: imagery, age_basis: null, is_census_count: false, population_unlocated: null}
      geometry: Polygon, 129 vertices, -34.916309 -7.980918 -34.877398 -7.949822
reflectance:
  status: 200
  headers: {content-type: application/geo+json}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: null
    imagery:
    - {layer: day, source: the uploaded image, year: null}
    census_year: null
    credits: ['USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified Copernicus Sentinel
        data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains modified Copernicus
        Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>, <text>]
    features:
    - type: Feature
      properties: {score: 1899.3813, population: 1899.3813, population_low: 59.975641, population_high: 14384.498, jobs: null,
        age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null, area_km2: 14.616375,
        density_km2: 129.94886, coverage: 1.0, basis: imagery, age_basis: null, is_census_count: false, population_unlocated: null}
      geometry: Polygon, 129 vertices, -34.916309 -7.980918 -34.877398 -7.949822
no-data:
  status: 200
  headers: {content-type: application/geo+json}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: null
    imagery:
    - {layer: day, source: the uploaded image, year: null}
    census_year: null
    credits: ['USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified Copernicus Sentinel
        data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains modified Copernicus
        Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>, <text>]
    features:
    - type: Feature
      properties: {score: 1713.8339, population: 1713.8339, population_low: 51.995875, population_high: null, jobs: null,
        age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null, area_km2: 14.616375,
        density_km2: 175.94824, coverage: 0.66641399, basis: imagery, age_basis: null, is_census_count: false, population_unlocated: null}
      geometry: Polygon, 129 vertices, -34.916309 -7.980918 -34.877398 -7.949822
validated region:
  status: 200
  headers: {content-type: application/geo+json}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: null
    imagery:
    - {layer: day, source: the uploaded image, year: null}
    census_year: null
    credits: ['USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified Copernicus Sentinel
        data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains modified Copernicus
        Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>]
    features:
    - type: Feature
      properties: {score: 2168.3612, population: 2168.3612, population_low: 171.06522, population_high: 8381.1694, jobs: null,
        age_0_14: 234.67744, age_15_64: 1229.0848, age_65_plus: 704.59898, share_0_14: 0.10822802, share_15_64: 0.56682658,
        share_65_plus: 0.32494539, area_km2: 14.627418, density_km2: 148.2395, coverage: 1.0, basis: imagery, age_basis: model,
        is_census_count: false, population_unlocated: null}
      geometry: Polygon, 129 vertices, 139.700000 35.869173 139.747847 35.900503
by district:
  status: 200
  headers: {content-type: application/geo+json}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: null
    imagery:
    - {layer: day, source: the uploaded image, year: null}
    census_year: null
    credits: ['USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified Copernicus Sentinel
        data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains modified Copernicus
        Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      id: '01'
      properties: {code: '01', name: Olinda, district: '01', score: 75060.724, population: 75060.724, population_low: 6658.8154,
        population_high: 251061.43, jobs: null, age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null,
        share_65_plus: null, area_km2: 41.64461, density_km2: 1802.4115, coverage: 1.0, basis: imagery, age_basis: null, is_census_count: false,
        population_unlocated: null}
      geometry: null
      bbox: [-34.916344, -8.0407589, -34.827789, -7.954672]
cells:
  status: 200
  headers: {content-type: application/geo+json}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: null
    imagery:
    - {layer: day, source: the uploaded image, year: null}
    census_year: null
    credits: ['USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified Copernicus Sentinel
        data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains modified Copernicus
        Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      id: 1041_-58_113_81
      properties: {score: 20.005547}
      geometry: Polygon, 5 vertices, -34.880878 -8.001312 -34.879789 -8.000232
    - type: Feature
      id: 1041_-58_113_82
      properties: {score: 3.3118498}
      geometry: Polygon, 5 vertices, -34.879789 -8.001312 -34.878701 -8.000232
    - type: Feature
      id: 1041_-58_112_81
      properties: {score: 21.472855}
      geometry: Polygon, 5 vertices, -34.880878 -8.000232 -34.879789 -7.999152
    - type: Feature
      id: 1041_-58_112_82
      properties: {score: 20.312517}
      geometry: Polygon, 5 vertices, -34.879789 -8.000232 -34.878701 -7.999152
png:
  status: 200
  headers: {content-type: application/geo+json}
  body:
    type: FeatureCollection
    model: {name: rgb-30m, version: '2'}
    year: null
    imagery:
    - {layer: day, source: the uploaded image, year: null}
    census_year: null
    credits: ['USGS and NASA, public domain', Contains modified Copernicus Sentinel data, 'Contains modified Copernicus Sentinel
        data, from So2Sat POP (Doda et al.)', 'Helber, Bischke, Dengel and Borth (MIT licence); contains modified Copernicus
        Sentinel data', Statistics Bureau of Japan (e-Stat), Eurostat, Census credit]
    notes: [<text>, <text>]
    features:
    - type: Feature
      properties: {score: 2239.6088, population: 2239.6088, population_low: 73.241139, population_high: 15765.642, jobs: null,
        age_0_14: null, age_15_64: null, age_65_plus: null, share_0_14: null, share_15_64: null, share_65_plus: null, area_km2: 14.630756,
        density_km2: 153.0754, coverage: 1.0, basis: imagery, age_basis: null, is_census_count: false, population_unlocated: null}
      geometry: Polygon, 5 vertices, -34.890000 -8.020000 -34.850000 -7.990000
png without a box:
  status: 400
  headers: {content-type: application/problem+json}
  body: {type: 'about:blank', title: <text>, status: 400, detail: <text>}
missing band:
  status: 422
  headers: {content-type: application/problem+json}
  body: {type: 'about:blank', title: <text>, status: 422, detail: <text>}
