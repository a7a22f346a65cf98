openapi:
  openapi: 3.1.0
  info:
    license: {name: Apache-2.0, identifier: Apache-2.0}
  servers:
  - {url: .}
  paths:
    /:
      get:
        tags: [features]
        operationId: getLandingPage
        parameters:
        - name: f
          in: query
          required: false
          schema: {type: string}
        responses:
          '200':
            content:
              application/json:
                schema: {$ref: '#/components/schemas/Landing'}
              text/html:
                schema: {type: string}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /collections:
      get:
        tags: [features]
        operationId: getCollections
        parameters:
        - name: f
          in: query
          required: false
          schema:
            oneOf:
            - type: string
              enum: [json]
            - {type: 'null'}
        - name: scale
          in: query
          required: false
          schema: {type: boolean}
        - name: year
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: compare
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: model
          in: query
          required: false
          schema: {type: string}
        responses:
          '200':
            content:
              application/json:
                schema: {$ref: '#/components/schemas/Collections'}
          '304': {}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /collections/{collectionId}:
      get:
        tags: [features]
        operationId: getCollection
        parameters:
        - name: collectionId
          in: path
          required: true
          schema: {type: string}
          example: municipalities
        - name: f
          in: query
          required: false
          schema:
            oneOf:
            - type: string
              enum: [json]
            - {type: 'null'}
        - name: scale
          in: query
          required: false
          schema: {type: boolean}
        - name: year
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: compare
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: model
          in: query
          required: false
          schema: {type: string}
        responses:
          '200':
            content:
              application/json:
                schema: {$ref: '#/components/schemas/Collection'}
          '304': {}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /collections/{collectionId}/items:
      get:
        tags: [features]
        operationId: getFeatures
        parameters:
        - name: collectionId
          in: path
          required: true
          schema: {type: string}
          example: municipalities
        - name: bbox
          in: query
          required: false
          schema:
            type: [string, 'null']
        - name: limit
          in: query
          required: false
          schema: {type: integer, format: int32, default: 1000, maximum: 10000, minimum: 1}
        - name: from
          in: query
          required: false
          schema:
            type: [string, 'null']
        - name: datetime
          in: query
          required: false
          schema:
            type: [string, 'null']
        - name: scale
          in: query
          required: false
          schema: {type: boolean}
        - name: year
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: compare
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: model
          in: query
          required: false
          schema: {type: string}
        - name: sortby
          in: query
          required: false
          schema: {type: string}
        - name: offset
          in: query
          required: false
          schema: {type: integer, minimum: 0}
        - name: properties
          in: query
          required: false
          schema: {type: string}
        - name: simplify
          in: query
          required: false
          schema: {type: number, format: double, maximum: 1000000, minimum: 0}
        - name: geometry
          in: query
          required: false
          schema: {type: boolean}
        - name: f
          in: query
          required: false
          schema: {type: string}
        responses:
          '200':
            content:
              application/geo+json:
                schema: {$ref: '#/components/schemas/FeatureCollection'}
              text/csv:
                schema: {type: string}
              image/tiff; application=geotiff:
                schema: {$ref: '#/components/schemas/Binary'}
          '304': {}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /collections/{collectionId}/items/{featureId}:
      get:
        tags: [features]
        operationId: getFeature
        parameters:
        - name: collectionId
          in: path
          required: true
          schema: {type: string}
          example: municipalities
        - name: featureId
          in: path
          required: true
          schema: {type: string}
          example: '012'
        - name: f
          in: query
          required: false
          schema:
            oneOf:
            - type: string
              enum: [json]
            - {type: 'null'}
        - name: scale
          in: query
          required: false
          schema: {type: boolean}
        - name: year
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: compare
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: model
          in: query
          required: false
          schema: {type: string}
        responses:
          '200':
            content:
              application/geo+json:
                schema: {$ref: '#/components/schemas/Feature'}
          '304': {}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /collections/{collectionId}/schema:
      get:
        tags: [features]
        operationId: getSchema
        parameters:
        - name: collectionId
          in: path
          required: true
          schema: {type: string}
          example: municipalities
        - name: f
          in: query
          required: false
          schema:
            oneOf:
            - type: string
              enum: [json]
            - {type: 'null'}
        - name: scale
          in: query
          required: false
          schema: {type: boolean}
        - name: year
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: compare
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: model
          in: query
          required: false
          schema: {type: string}
        responses:
          '200':
            content:
              application/schema+json:
                schema: {type: object}
          '304': {}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /conformance:
      get:
        tags: [features]
        operationId: getConformance
        responses:
          '200':
            content:
              application/json:
                schema: {$ref: '#/components/schemas/Conformance'}
    /health/live:
      get:
        tags: [service]
        operationId: live
        responses:
          '200':
            content:
              application/json:
                schema: {$ref: '#/components/schemas/Health'}
        security:
        - {}
    /health/ready:
      get:
        tags: [service]
        operationId: ready
        responses:
          '200':
            content:
              application/json:
                schema: {$ref: '#/components/schemas/Health'}
          '503':
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
        security:
        - {}
    /imagery.json:
      get:
        tags: [tiles]
        operationId: getImageryTileJson
        parameters:
        - name: model
          in: query
          required: false
          schema: {type: string}
        - name: year
          in: query
          required: false
          schema: {type: integer, format: int32}
        responses:
          '200':
            content:
              application/json:
                schema: {$ref: '#/components/schemas/ImageryTileJson'}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /imagery/{z}/{x}/{y}:
      get:
        tags: [tiles]
        operationId: getImageryTile
        parameters:
        - name: z
          in: path
          required: true
          schema: {type: integer, format: int32, minimum: 0}
        - name: x
          in: path
          required: true
          schema: {type: integer, format: int32, minimum: 0}
        - name: y
          in: path
          required: true
          schema: {type: integer, format: int32, minimum: 0}
        - name: model
          in: query
          required: false
          schema: {type: string}
        - name: year
          in: query
          required: false
          schema: {type: integer, format: int32}
        responses:
          '200':
            content:
              image/jpeg:
                schema: {$ref: '#/components/schemas/Binary'}
              image/png:
                schema: {$ref: '#/components/schemas/Binary'}
          '204': {}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /jobs:
      get:
        tags: [jobs]
        operationId: getJobs
        responses:
          '200':
            content:
              application/json:
                schema: {$ref: '#/components/schemas/Jobs'}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /jobs/{jobID}:
      get:
        tags: [jobs]
        operationId: getJob
        parameters:
        - name: jobID
          in: path
          required: true
          schema: {type: string}
        responses:
          '200':
            content:
              application/json:
                schema: {$ref: '#/components/schemas/JobStatus'}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
      delete:
        tags: [jobs]
        operationId: dismissJob
        parameters:
        - name: jobID
          in: path
          required: true
          schema: {type: string}
        responses:
          '200':
            content:
              application/json:
                schema: {$ref: '#/components/schemas/JobStatus'}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /jobs/{jobID}/results:
      get:
        tags: [jobs]
        operationId: getResults
        parameters:
        - name: jobID
          in: path
          required: true
          schema: {type: string}
        responses:
          '200':
            content:
              application/geo+json:
                schema: {$ref: '#/components/schemas/FeatureCollection'}
              text/csv:
                schema: {type: string}
              image/tiff; application=geotiff:
                schema: {$ref: '#/components/schemas/Binary'}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /jobs/{jobID}/results/estimates:
      get:
        tags: [jobs]
        operationId: getOutput
        parameters:
        - name: jobID
          in: path
          required: true
          schema: {type: string}
        responses:
          '200':
            content:
              application/geo+json:
                schema: {$ref: '#/components/schemas/FeatureCollection'}
              text/csv:
                schema: {type: string}
              image/tiff; application=geotiff:
                schema: {$ref: '#/components/schemas/Binary'}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /metrics:
      get:
        tags: [service]
        operationId: getMetrics
        responses:
          '200':
            content:
              text/plain:
                schema: {type: string}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /processes:
      get:
        tags: [jobs]
        operationId: getProcesses
        responses:
          '200':
            content:
              application/json:
                schema: {$ref: '#/components/schemas/Processes'}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /processes/{processID}:
      get:
        tags: [jobs]
        operationId: getProcess
        parameters:
        - name: processID
          in: path
          required: true
          schema: {type: string}
          example: estimate
        responses:
          '200':
            content:
              application/json:
                schema: {$ref: '#/components/schemas/Process'}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /processes/{processID}/execution:
      post:
        tags: [jobs]
        operationId: execute
        parameters:
        - name: processID
          in: path
          required: true
          schema: {type: string}
          example: estimate
        - name: Prefer
          in: header
          required: false
          schema:
            type: [string, 'null']
          example: respond-async
        requestBody:
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Execute'}
          required: true
        responses:
          '200':
            content:
              application/geo+json:
                schema: {$ref: '#/components/schemas/FeatureCollection'}
              text/csv:
                schema: {type: string}
              image/tiff; application=geotiff:
                schema: {$ref: '#/components/schemas/Binary'}
          '201':
            content:
              application/json:
                schema: {$ref: '#/components/schemas/JobStatus'}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /tiles.json:
      get:
        tags: [tiles]
        operationId: getTileJson
        parameters:
        - name: layers
          in: query
          required: false
          schema:
            type: [string, 'null']
        - name: scale
          in: query
          required: false
          schema: {type: boolean}
        - name: year
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: compare
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: model
          in: query
          required: false
          schema: {type: string}
        - name: properties
          in: query
          required: false
          schema: {type: string}
        responses:
          '200':
            content:
              application/json:
                schema: {$ref: '#/components/schemas/TileJson'}
          '304': {}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /tiles/{z}/{x}/{y}.mvt:
      get:
        tags: [tiles]
        operationId: getTile
        parameters:
        - name: z
          in: path
          required: true
          schema: {type: integer, format: int32, minimum: 0}
        - name: x
          in: path
          required: true
          schema: {type: integer, format: int32, minimum: 0}
        - name: y
          in: path
          required: true
          schema: {type: integer, format: int32, minimum: 0}
        - name: layers
          in: query
          required: false
          schema:
            type: [string, 'null']
        - name: scale
          in: query
          required: false
          schema: {type: boolean}
        - name: year
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: compare
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: model
          in: query
          required: false
          schema: {type: string}
        - name: properties
          in: query
          required: false
          schema: {type: string}
        responses:
          '200':
            content:
              application/vnd.mapbox-vector-tile:
                schema: {$ref: '#/components/schemas/Binary'}
          '204': {}
          '304': {}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /v1/estimates:
      get:
        tags: [estimates]
        operationId: getEstimates
        parameters:
        - name: bbox
          in: query
          required: false
          schema: {type: string}
          example: -34.87,-8.02,-34.84,-7.99
        - name: tile
          in: query
          required: false
          schema: {type: string}
        - name: mesh
          in: query
          required: false
          schema: {type: string}
        - name: municipality
          in: query
          required: false
          schema: {type: string}
        - name: district
          in: query
          required: false
          schema: {type: string}
        - name: by
          in: query
          required: false
          schema:
            type: string
            enum: [area, municipality, district, cell]
        - name: clip
          in: query
          required: false
          schema: {type: boolean}
        - name: scale
          in: query
          required: false
          schema: {type: boolean}
        - name: year
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: compare
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: model
          in: query
          required: false
          schema: {type: string}
        - name: bands
          in: query
          required: false
          schema: {type: string}
        - name: stretch
          in: query
          required: false
          schema: {type: string}
        - name: value_scale
          in: query
          required: false
          schema: {type: number, format: float}
        - name: value_offset
          in: query
          required: false
          schema: {type: number, format: float}
        - name: nodata
          in: query
          required: false
          schema: {type: number, format: double}
        - name: radius_m
          in: query
          required: false
          schema: {type: number, format: double, maximum: 300000, minimum: 1}
        - name: overlap
          in: query
          required: false
          schema:
            type: string
            enum: [both, nearest]
        - name: sortby
          in: query
          required: false
          schema: {type: string}
        - name: limit
          in: query
          required: false
          schema: {type: integer, minimum: 1}
        - name: offset
          in: query
          required: false
          schema: {type: integer, minimum: 0}
        - name: properties
          in: query
          required: false
          schema: {type: string}
        - name: simplify
          in: query
          required: false
          schema: {type: number, format: double, maximum: 1000000, minimum: 0}
        - name: geometry
          in: query
          required: false
          schema: {type: boolean}
        - name: f
          in: query
          required: false
          schema: {type: string}
        responses:
          '200':
            content:
              application/geo+json:
                schema: {$ref: '#/components/schemas/FeatureCollection'}
              text/csv:
                schema: {type: string}
              image/tiff; application=geotiff:
                schema: {$ref: '#/components/schemas/Binary'}
          '304': {}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
      post:
        tags: [estimates]
        operationId: postEstimates
        parameters:
        - name: bbox
          in: query
          required: false
          schema: {type: string}
          example: -34.87,-8.02,-34.84,-7.99
        - name: tile
          in: query
          required: false
          schema: {type: string}
        - name: mesh
          in: query
          required: false
          schema: {type: string}
        - name: municipality
          in: query
          required: false
          schema: {type: string}
        - name: district
          in: query
          required: false
          schema: {type: string}
        - name: by
          in: query
          required: false
          schema:
            type: string
            enum: [area, municipality, district, cell]
        - name: clip
          in: query
          required: false
          schema: {type: boolean}
        - name: scale
          in: query
          required: false
          schema: {type: boolean}
        - name: year
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: compare
          in: query
          required: false
          schema: {type: integer, format: int32}
        - name: model
          in: query
          required: false
          schema: {type: string}
        - name: bands
          in: query
          required: false
          schema: {type: string}
        - name: stretch
          in: query
          required: false
          schema: {type: string}
        - name: value_scale
          in: query
          required: false
          schema: {type: number, format: float}
        - name: value_offset
          in: query
          required: false
          schema: {type: number, format: float}
        - name: nodata
          in: query
          required: false
          schema: {type: number, format: double}
        - name: radius_m
          in: query
          required: false
          schema: {type: number, format: double, maximum: 300000, minimum: 1}
        - name: overlap
          in: query
          required: false
          schema:
            type: string
            enum: [both, nearest]
        - name: sortby
          in: query
          required: false
          schema: {type: string}
        - name: limit
          in: query
          required: false
          schema: {type: integer, minimum: 1}
        - name: offset
          in: query
          required: false
          schema: {type: integer, minimum: 0}
        - name: properties
          in: query
          required: false
          schema: {type: string}
        - name: simplify
          in: query
          required: false
          schema: {type: number, format: double, maximum: 1000000, minimum: 0}
        - name: geometry
          in: query
          required: false
          schema: {type: boolean}
        - name: f
          in: query
          required: false
          schema: {type: string}
        requestBody:
          content:
            application/geo+json:
              schema: {$ref: '#/components/schemas/Areas'}
            application/json:
              schema: {$ref: '#/components/schemas/Areas'}
            image/jpeg:
              schema: {$ref: '#/components/schemas/Binary'}
            image/png:
              schema: {$ref: '#/components/schemas/Binary'}
            image/tiff:
              schema: {$ref: '#/components/schemas/Binary'}
            multipart/form-data:
              schema: {$ref: '#/components/schemas/Layers'}
          required: true
        responses:
          '200':
            content:
              application/geo+json:
                schema: {$ref: '#/components/schemas/FeatureCollection'}
              text/csv:
                schema: {type: string}
              image/tiff; application=geotiff:
                schema: {$ref: '#/components/schemas/Binary'}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
    /v1/models:
      get:
        tags: [service]
        operationId: getModels
        responses:
          '200':
            content:
              application/json:
                schema: {$ref: '#/components/schemas/Models'}
          4XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
          5XX:
            content:
              application/problem+json:
                schema: {$ref: '#/components/schemas/Problem'}
  components:
    schemas:
      AgeBasis:
        type: string
        enum: [census, prorated, model, district]
      Areas:
        oneOf:
        - {$ref: '#/components/schemas/BoxBody'}
        - {$ref: '#/components/schemas/GeoJson'}
      Basis:
        type: string
        enum: [census, imagery, mixed]
      Binary: {type: string, format: binary}
      BoxBody:
        type: object
        required: [bbox]
        properties:
          bbox:
            type: array
            items: {type: number, format: double}
            example: [-34.87, -8.02, -34.84, -7.99]
            maxItems: 6
            minItems: 4
        additionalProperties: false
      Change:
        type: object
        properties:
          population_change:
            type: [number, 'null']
            format: double
          population_change_low:
            type: [number, 'null']
            format: double
          population_change_high:
            type: [number, 'null']
            format: double
          change_detectable:
            type: [boolean, 'null']
      Collection:
        type: object
        required: [id, title, description, attribution, itemType, crs, extent, links]
        properties:
          id: {type: string}
          title: {type: string}
          description: {type: string}
          attribution: {type: string}
          itemType: {type: string}
          crs:
            type: array
            items: {type: string}
          extent: {type: object}
          links:
            type: array
            items: {$ref: '#/components/schemas/Link'}
      Collections:
        type: object
        required: [links, collections]
        properties:
          links:
            type: array
            items: {$ref: '#/components/schemas/Link'}
          collections:
            type: array
            items: {$ref: '#/components/schemas/Collection'}
      Compared:
        type: object
        required: [imagery]
        properties:
          year:
            type: [integer, 'null']
            format: int32
          imagery:
            type: array
            items: {$ref: '#/components/schemas/ImageryUsed'}
          census_year:
            type: [integer, 'null']
            format: int32
      Conformance:
        type: object
        required: [conformsTo]
        properties:
          conformsTo:
            type: array
            items: {type: string}
      Estimate:
        allOf:
        - {$ref: '#/components/schemas/Change'}
        - type: object
          properties:
            score:
              type: [number, 'null']
              format: double
            population:
              type: [number, 'null']
              format: double
            population_low:
              type: [number, 'null']
              format: double
            population_high:
              type: [number, 'null']
              format: double
            jobs:
              type: [number, 'null']
              format: double
            age_0_14:
              type: [number, 'null']
              format: double
            age_15_64:
              type: [number, 'null']
              format: double
            age_65_plus:
              type: [number, 'null']
              format: double
            share_0_14:
              type: [number, 'null']
              format: double
            share_15_64:
              type: [number, 'null']
              format: double
            share_65_plus:
              type: [number, 'null']
              format: double
            area_km2: {type: number, format: double}
            density_km2:
              type: [number, 'null']
              format: double
            coverage: {type: number, format: double}
            basis:
              oneOf:
              - {$ref: '#/components/schemas/Basis'}
              - {type: 'null'}
            age_basis:
              oneOf:
              - {$ref: '#/components/schemas/AgeBasis'}
              - {type: 'null'}
            is_census_count: {type: boolean}
            population_unlocated:
              type: [number, 'null']
              format: double
      Execute:
        type: object
        properties:
          inputs: {type: object}
          outputs: {type: object}
          response:
            type: string
            enum: [raw, document]
        additionalProperties: false
      Feature:
        type: object
        required: [type, properties, geometry]
        properties:
          type: {type: string, pattern: ^Feature$}
          properties: {$ref: '#/components/schemas/Estimate'}
          geometry:
            type: [object, 'null']
      FeatureCollection:
        allOf:
        - {$ref: '#/components/schemas/Provenance'}
        - type: object
          required: [type, features]
          properties:
            type: {type: string, pattern: ^FeatureCollection$}
            numberMatched: {type: integer, minimum: 0}
            numberReturned: {type: integer, minimum: 0}
            features:
              type: array
              items: {$ref: '#/components/schemas/Feature'}
      GeoJson:
        type: object
        required: [type]
        properties:
          type: {type: string}
      Health:
        type: object
        required: [status]
        properties:
          status: {type: string}
      ImageryTileJson:
        type: object
        required: [tilejson, attribution, tiles, minzoom, maxzoom, bounds]
        properties:
          tilejson: {type: string}
          attribution: {type: string}
          tiles:
            type: array
            items: {type: string}
          minzoom: {type: integer, format: int32, minimum: 0}
          maxzoom: {type: integer, format: int32, minimum: 0}
          bounds:
            type: array
            items: {type: number, format: double}
      ImageryUsed:
        type: object
        required: [layer, source]
        properties:
          layer: {type: string}
          source: {type: string}
          year:
            type: [integer, 'null']
            format: int32
      JobStatus:
        type: object
        required: [type, processID, jobID, status, progress, created, links]
        properties:
          type: {type: string}
          processID: {type: string}
          jobID: {type: string}
          status: {type: string}
          message:
            type: [string, 'null']
          progress: {type: integer, minimum: 0}
          created: {type: string, format: date-time}
          started:
            type: [string, 'null']
            format: date-time
          finished:
            type: [string, 'null']
            format: date-time
          links:
            type: array
            items: {$ref: '#/components/schemas/Link'}
      Jobs:
        type: object
        required: [jobs, links]
        properties:
          jobs:
            type: array
            items: {$ref: '#/components/schemas/JobStatus'}
          links:
            type: array
            items: {$ref: '#/components/schemas/Link'}
      Landing:
        type: object
        required: [title, description, links]
        properties:
          title: {type: string}
          description: {type: string}
          links:
            type: array
            items: {$ref: '#/components/schemas/Link'}
      Layers:
        type: object
        required: [day]
        properties:
          day: {$ref: '#/components/schemas/Binary'}
          night:
            oneOf:
            - {$ref: '#/components/schemas/Binary'}
            - {type: 'null'}
      Link:
        type: object
        required: [href, rel, type]
        properties:
          href: {type: string}
          rel: {type: string}
          type: {type: string}
      ModelCard:
        allOf:
        - {type: object}
        - type: object
          required: [device, precision, default, years, census_years, extra_columns]
          properties:
            device: {type: string}
            precision: {type: string}
            default: {type: boolean}
            uploads_only:
              type: [string, 'null']
            years:
              type: array
              items: {type: integer, format: int32}
            census_years:
              type: array
              items: {type: integer, format: int32}
            default_year:
              type: [integer, 'null']
              format: int32
            extra_columns:
              type: array
              items: {type: string}
      ModelUsed:
        type: object
        required: [name, version]
        properties:
          name: {type: string}
          version: {type: string}
      Models:
        type: object
        required: [models]
        properties:
          models:
            type: array
            items: {$ref: '#/components/schemas/ModelCard'}
      Problem:
        type: object
        required: [type, title, status, detail]
        properties:
          type: {type: string}
          title: {type: string}
          status: {type: integer, format: int32, minimum: 0}
          detail: {type: string}
      Process:
        type: object
        required: [id, title, version, jobControlOptions, outputTransmission, links]
        properties:
          id: {type: string}
          title: {type: string}
          version: {type: string}
          jobControlOptions:
            type: array
            items: {type: string}
          outputTransmission:
            type: array
            items: {type: string}
          links:
            type: array
            items: {$ref: '#/components/schemas/Link'}
          inputs:
            type: [object, 'null']
          outputs:
            type: [object, 'null']
      Processes:
        type: object
        required: [processes, links]
        properties:
          processes:
            type: array
            items: {$ref: '#/components/schemas/Process'}
          links:
            type: array
            items: {$ref: '#/components/schemas/Link'}
      Provenance:
        type: object
        required: [model, imagery, credits, notes]
        properties:
          model: {$ref: '#/components/schemas/ModelUsed'}
          ages_from:
            oneOf:
            - {$ref: '#/components/schemas/ModelUsed'}
            - {type: 'null'}
          jobs_from:
            oneOf:
            - {$ref: '#/components/schemas/ModelUsed'}
            - {type: 'null'}
          year:
            type: [integer, 'null']
            format: int32
          imagery:
            type: array
            items: {$ref: '#/components/schemas/ImageryUsed'}
          census_year:
            type: [integer, 'null']
            format: int32
          compared:
            oneOf:
            - {$ref: '#/components/schemas/Compared'}
            - {type: 'null'}
          credits:
            type: array
            items: {type: string}
          notes:
            type: array
            items: {type: string}
      TileJson:
        type: object
        required: [tilejson, name, description, attribution, tiles, minzoom, maxzoom, bounds, center, vector_layers]
        properties:
          tilejson: {type: string}
          name: {type: string}
          description: {type: string}
          attribution: {type: string}
          tiles:
            type: array
            items: {type: string}
          minzoom: {type: integer, format: int32, minimum: 0}
          maxzoom: {type: integer, format: int32, minimum: 0}
          bounds:
            type: array
            items: {type: number, format: double}
          center:
            type: array
            items: false
            prefixItems:
            - {type: number, format: double}
            - {type: number, format: double}
            - {type: integer, format: int32, minimum: 0}
          vector_layers:
            type: array
            items: {$ref: '#/components/schemas/VectorLayer'}
      VectorLayer:
        type: object
        required: [id, minzoom, maxzoom, fields]
        properties:
          id: {type: string}
          minzoom: {type: integer, format: int32, minimum: 0}
          maxzoom: {type: integer, format: int32, minimum: 0}
          fields:
            type: object
            additionalProperties: {type: string}
            propertyNames: {type: string}
    parameters:
      limit:
        name: limit
        in: query
        required: false
        schema: {type: integer, format: int32, default: 1000, maximum: 10000, minimum: 1}
    securitySchemes:
      key: {type: http, scheme: bearer}
  security:
  - {}
  - key: []
