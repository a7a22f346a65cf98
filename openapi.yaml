openapi: 3.1.0
info:
  title: skycensus
  description: People, jobs and age groups for any area, from satellite imagery
  license:
    name: Apache-2.0
    identifier: Apache-2.0
  version: 0.1.0
servers:
- url: .
paths:
  /:
    get:
      tags:
      - features
      summary: Get the landing page
      description: Returns the map for a browser, or with `f=html`.
      operationId: getLandingPage
      parameters:
      - name: f
        in: query
        description: '`json` or `html`. By default, `Accept` selects the format'
        required: false
        schema:
          type: string
      responses:
        '200':
          description: Links
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Landing'
            text/html:
              schema:
                type: string
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /collections:
    get:
      tags:
      - features
      summary: List the collections
      description: '`cells`, and `municipalities` and `districts` if boundaries are loaded. Without imagery, the list is empty.'
      operationId: getCollections
      parameters:
      - name: f
        in: query
        description: '`json`'
        required: false
        schema:
          oneOf:
          - type: string
            enum:
            - json
          - type: 'null'
      - name: scale
        in: query
        description: '`false` ignores the census totals. `true` applies them to an uploaded image too'
        required: false
        schema:
          type: boolean
      - name: year
        in: query
        description: A year that has imagery or totals; the year of the latest imagery by default
        required: false
        schema:
          type: integer
          format: int32
      - name: compare
        in: query
        description: Another such year, from which the change in population is measured
        required: false
        schema:
          type: integer
          format: int32
      - name: model
        in: query
        description: A loaded model; the first by default
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The collections
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Collections'
        '304':
          description: '`If-None-Match` matches the `ETag` of the response'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /collections/{collectionId}:
    get:
      tags:
      - features
      summary: Describe a collection
      operationId: getCollection
      parameters:
      - name: collectionId
        in: path
        required: true
        schema:
          type: string
        example: municipalities
      - name: f
        in: query
        description: '`json`'
        required: false
        schema:
          oneOf:
          - type: string
            enum:
            - json
          - type: 'null'
      - name: scale
        in: query
        description: '`false` ignores the census totals. `true` applies them to an uploaded image too'
        required: false
        schema:
          type: boolean
      - name: year
        in: query
        description: A year that has imagery or totals; the year of the latest imagery by default
        required: false
        schema:
          type: integer
          format: int32
      - name: compare
        in: query
        description: Another such year, from which the change in population is measured
        required: false
        schema:
          type: integer
          format: int32
      - name: model
        in: query
        description: A loaded model; the first by default
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The collection
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Collection'
        '304':
          description: '`If-None-Match` matches the `ETag` of the response'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /collections/{collectionId}/items:
    get:
      tags:
      - features
      summary: List a collection's features
      description: |-
        Returns the units that intersect the imagery, unclipped. Only the features on the page are estimated, unless they
        are sorted. `cells` cannot be sorted, and has `numberMatched` only on its first page.
      operationId: getFeatures
      parameters:
      - name: collectionId
        in: path
        required: true
        schema:
          type: string
        example: municipalities
      - name: bbox
        in: query
        description: 'Only features that intersect this box: west,south,east,north. With west > east it crosses the antimeridian'
        required: false
        schema:
          type:
          - string
          - 'null'
      - name: limit
        in: query
        description: The maximum number of features on a page. A value above the maximum is clamped
        required: false
        schema:
          type: integer
          format: int32
          default: 1000
          maximum: 10000
          minimum: 1
      - name: from
        in: query
        description: The id of the first cell of the page, from a `next` link
        required: false
        schema:
          type:
          - string
          - 'null'
      - name: datetime
        in: query
        description: Features have no timestamp, so all of them match. `year` selects the imagery
        required: false
        schema:
          type:
          - string
          - 'null'
      - name: scale
        in: query
        description: '`false` ignores the census totals. `true` applies them to an uploaded image too'
        required: false
        schema:
          type: boolean
      - name: year
        in: query
        description: A year that has imagery or totals; the year of the latest imagery by default
        required: false
        schema:
          type: integer
          format: int32
      - name: compare
        in: query
        description: Another such year, from which the change in population is measured
        required: false
        schema:
          type: integer
          format: int32
      - name: model
        in: query
        description: A loaded model; the first by default
        required: false
        schema:
          type: string
      - name: sortby
        in: query
        description: Comma-separated properties to sort by. A minus sorts in descending order, as in -population
        required: false
        schema:
          type: string
      - name: offset
        in: query
        description: The number of features to skip
        required: false
        schema:
          type: integer
          minimum: 0
      - name: properties
        in: query
        description: Comma-separated properties to return; all by default
        required: false
        schema:
          type: string
      - name: simplify
        in: query
        description: Simplify geometries with this tolerance in metres. The estimates do not change
        required: false
        schema:
          type: number
          format: double
          maximum: 1000000
          minimum: 0
      - name: geometry
        in: query
        description: '`false` replaces each geometry with a bbox. `true` adds a WKT column to a CSV'
        required: false
        schema:
          type: boolean
      - name: f
        in: query
        description: '`geojson`, `csv` or `geotiff`; otherwise `Accept`, or the output file''s extension, selects the format'
        required: false
        schema:
          type: string
      responses:
        '200':
          description: One feature for each area, unit or cell
          content:
            application/geo+json:
              schema:
                $ref: '#/components/schemas/FeatureCollection'
            text/csv:
              schema:
                type: string
            image/tiff; application=geotiff:
              schema:
                $ref: '#/components/schemas/Binary'
        '304':
          description: '`If-None-Match` matches the `ETag` of the response'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /collections/{collectionId}/items/{featureId}:
    get:
      tags:
      - features
      summary: Get one feature
      operationId: getFeature
      parameters:
      - name: collectionId
        in: path
        required: true
        schema:
          type: string
        example: municipalities
      - name: featureId
        in: path
        description: A unit's code, or a cell's id
        required: true
        schema:
          type: string
        example: '012'
      - name: f
        in: query
        description: '`json`'
        required: false
        schema:
          oneOf:
          - type: string
            enum:
            - json
          - type: 'null'
      - name: scale
        in: query
        description: '`false` ignores the census totals. `true` applies them to an uploaded image too'
        required: false
        schema:
          type: boolean
      - name: year
        in: query
        description: A year that has imagery or totals; the year of the latest imagery by default
        required: false
        schema:
          type: integer
          format: int32
      - name: compare
        in: query
        description: Another such year, from which the change in population is measured
        required: false
        schema:
          type: integer
          format: int32
      - name: model
        in: query
        description: A loaded model; the first by default
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The feature
          content:
            application/geo+json:
              schema:
                $ref: '#/components/schemas/Feature'
        '304':
          description: '`If-None-Match` matches the `ETag` of the response'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /collections/{collectionId}/schema:
    get:
      tags:
      - features
      summary: Get the schema of a collection's features
      description: GDAL reads the field types from this schema, so a numeric field whose first values are null is still a number.
      operationId: getSchema
      parameters:
      - name: collectionId
        in: path
        required: true
        schema:
          type: string
        example: municipalities
      - name: f
        in: query
        description: '`json`'
        required: false
        schema:
          oneOf:
          - type: string
            enum:
            - json
          - type: 'null'
      - name: scale
        in: query
        description: '`false` ignores the census totals. `true` applies them to an uploaded image too'
        required: false
        schema:
          type: boolean
      - name: year
        in: query
        description: A year that has imagery or totals; the year of the latest imagery by default
        required: false
        schema:
          type: integer
          format: int32
      - name: compare
        in: query
        description: Another such year, from which the change in population is measured
        required: false
        schema:
          type: integer
          format: int32
      - name: model
        in: query
        description: A loaded model; the first by default
        required: false
        schema:
          type: string
      responses:
        '200':
          description: A JSON Schema
          content:
            application/schema+json:
              schema:
                type: object
        '304':
          description: '`If-None-Match` matches the `ETag` of the response'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /conformance:
    get:
      tags:
      - features
      summary: List the OGC conformance classes
      operationId: getConformance
      responses:
        '200':
          description: The URIs of the conformance classes
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Conformance'
  /health/live:
    get:
      tags:
      - service
      summary: Check liveness
      operationId: live
      responses:
        '200':
          description: The process is responding
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
      security:
      - {}
  /health/ready:
    get:
      tags:
      - service
      summary: Check readiness
      description: The service starts to respond only after its sources are open and its models are warmed up.
      operationId: ready
      responses:
        '200':
          description: The service accepts requests
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '503':
          description: The service is stopping
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
      security:
      - {}
  /imagery.json:
    get:
      tags:
      - tiles
      summary: Describe the imagery tiles
      operationId: getImageryTileJson
      parameters:
      - name: model
        in: query
        description: The loaded model whose first layer is rendered. Defaults to the first model
        required: false
        schema:
          type: string
      - name: year
        in: query
        description: The year of the imagery
        required: false
        schema:
          type: integer
          format: int32
      responses:
        '200':
          description: TileJSON
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ImageryTileJson'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /imagery/{z}/{x}/{y}:
    get:
      tags:
      - tiles
      summary: Get an imagery tile
      operationId: getImageryTile
      parameters:
      - name: z
        in: path
        required: true
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: x
        in: path
        required: true
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: y
        in: path
        required: true
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: model
        in: query
        description: The loaded model whose first layer is rendered. Defaults to the first model
        required: false
        schema:
          type: string
      - name: year
        in: query
        description: The year of the imagery
        required: false
        schema:
          type: integer
          format: int32
      responses:
        '200':
          description: '256 by 256 pixels: a JPEG, or a PNG if some pixels are no-data'
          content:
            image/jpeg:
              schema:
                $ref: '#/components/schemas/Binary'
            image/png:
              schema:
                $ref: '#/components/schemas/Binary'
        '204':
          description: Every pixel is no-data
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /jobs:
    get:
      tags:
      - jobs
      summary: List your jobs
      description: A job's id grants access to it, so the list is empty if the service has no API keys.
      operationId: getJobs
      responses:
        '200':
          description: The jobs submitted with the same API key, newest first
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Jobs'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /jobs/{jobID}:
    get:
      tags:
      - jobs
      summary: Get a job's status
      operationId: getJob
      parameters:
      - name: jobID
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The job's status and progress
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobStatus'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    delete:
      tags:
      - jobs
      summary: Dismiss a job
      description: Cancels the job if it is unfinished, and otherwise deletes its result.
      operationId: dismissJob
      parameters:
      - name: jobID
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: The job's final status
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobStatus'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /jobs/{jobID}/results:
    get:
      tags:
      - jobs
      summary: Get a job's result
      description: |-
        Until the job finishes, the response is a 404 of the type `result-not-ready`. For a failed job, it is the job's
        error.
      operationId: getResults
      parameters:
      - name: jobID
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: One feature for each area, unit or cell
          content:
            application/geo+json:
              schema:
                $ref: '#/components/schemas/FeatureCollection'
            text/csv:
              schema:
                type: string
            image/tiff; application=geotiff:
              schema:
                $ref: '#/components/schemas/Binary'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /jobs/{jobID}/results/estimates:
    get:
      tags:
      - jobs
      summary: Get a job's result as a raw file
      operationId: getOutput
      parameters:
      - name: jobID
        in: path
        required: true
        schema:
          type: string
      responses:
        '200':
          description: One feature for each area, unit or cell
          content:
            application/geo+json:
              schema:
                $ref: '#/components/schemas/FeatureCollection'
            text/csv:
              schema:
                type: string
            image/tiff; application=geotiff:
              schema:
                $ref: '#/components/schemas/Binary'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /metrics:
    get:
      tags:
      - service
      summary: Get metrics in the Prometheus text format
      operationId: getMetrics
      responses:
        '200':
          description: Request, queue, cache and inference metrics
          content:
            text/plain:
              schema:
                type: string
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /processes:
    get:
      tags:
      - jobs
      summary: List the processes
      operationId: getProcesses
      responses:
        '200':
          description: The only process, `estimate`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Processes'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /processes/{processID}:
    get:
      tags:
      - jobs
      summary: Describe a process
      operationId: getProcess
      parameters:
      - name: processID
        in: path
        required: true
        schema:
          type: string
        example: estimate
      responses:
        '200':
          description: The process, with its inputs and outputs
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Process'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /processes/{processID}/execution:
    post:
      tags:
      - jobs
      summary: Execute the process
      description: |-
        With `Prefer: respond-async` it runs as a job, which has a much higher block limit and a lower priority than a
        synchronous request.
      operationId: execute
      parameters:
      - name: processID
        in: path
        required: true
        schema:
          type: string
        example: estimate
      - name: Prefer
        in: header
        required: false
        schema:
          type:
          - string
          - 'null'
        example: respond-async
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Execute'
        required: true
      responses:
        '200':
          description: One feature for each area, unit or cell
          content:
            application/geo+json:
              schema:
                $ref: '#/components/schemas/FeatureCollection'
            text/csv:
              schema:
                type: string
            image/tiff; application=geotiff:
              schema:
                $ref: '#/components/schemas/Binary'
        '201':
          description: The job, whose URL is in `Location`
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobStatus'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /tiles.json:
    get:
      tags:
      - tiles
      summary: Describe the vector tiles
      description: The query parameters are copied to the tile URLs.
      operationId: getTileJson
      parameters:
      - name: layers
        in: query
        description: A comma-separated subset of `municipalities`, `districts` and `cells`. Defaults to all
        required: false
        schema:
          type:
          - string
          - 'null'
      - name: scale
        in: query
        description: '`false` ignores the census totals. `true` applies them to an uploaded image too'
        required: false
        schema:
          type: boolean
      - name: year
        in: query
        description: A year that has imagery or totals; the year of the latest imagery by default
        required: false
        schema:
          type: integer
          format: int32
      - name: compare
        in: query
        description: Another such year, from which the change in population is measured
        required: false
        schema:
          type: integer
          format: int32
      - name: model
        in: query
        description: A loaded model; the first by default
        required: false
        schema:
          type: string
      - name: properties
        in: query
        description: Comma-separated properties to return; all by default
        required: false
        schema:
          type: string
      responses:
        '200':
          description: TileJSON
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TileJson'
        '304':
          description: '`If-None-Match` matches the `ETag` of the response'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /tiles/{z}/{x}/{y}.mvt:
    get:
      tags:
      - tiles
      summary: Get a vector tile
      description: |-
        A unit has the estimates of its entire area at every zoom level. `cells` contains the model's cells at high zoom
        levels, and their sums on a 64 by 64 grid at lower ones. Units that exceed the tile's block limit are marked
        `pending`, and have no estimates yet.
      operationId: getTile
      parameters:
      - name: z
        in: path
        required: true
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: x
        in: path
        required: true
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: y
        in: path
        required: true
        schema:
          type: integer
          format: int32
          minimum: 0
      - name: layers
        in: query
        description: A comma-separated subset of `municipalities`, `districts` and `cells`. Defaults to all
        required: false
        schema:
          type:
          - string
          - 'null'
      - name: scale
        in: query
        description: '`false` ignores the census totals. `true` applies them to an uploaded image too'
        required: false
        schema:
          type: boolean
      - name: year
        in: query
        description: A year that has imagery or totals; the year of the latest imagery by default
        required: false
        schema:
          type: integer
          format: int32
      - name: compare
        in: query
        description: Another such year, from which the change in population is measured
        required: false
        schema:
          type: integer
          format: int32
      - name: model
        in: query
        description: A loaded model; the first by default
        required: false
        schema:
          type: string
      - name: properties
        in: query
        description: Comma-separated properties to return; all by default
        required: false
        schema:
          type: string
      responses:
        '200':
          description: The tile
          content:
            application/vnd.mapbox-vector-tile:
              schema:
                $ref: '#/components/schemas/Binary'
        '204':
          description: The tile has no features
        '304':
          description: '`If-None-Match` matches the `ETag` of the response'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/estimates:
    get:
      tags:
      - estimates
      summary: Estimate an area
      description: |-
        Select the area with one of `bbox`, `tile`, `mesh`, `municipality` and `district`. Without one, `by=municipality`
        and `by=district` return every unit that intersects the imagery.
      operationId: getEstimates
      parameters:
      - name: bbox
        in: query
        description: 'A box in degrees: west,south,east,north. With west > east it crosses the antimeridian'
        required: false
        schema:
          type: string
        example: -34.87,-8.02,-34.84,-7.99
      - name: tile
        in: query
        description: An XYZ tile, as Z/X/Y
        required: false
        schema:
          type: string
      - name: mesh
        in: query
        description: A JIS X 0410 mesh code, of 4, 6, or 8 to 11 digits
        required: false
        schema:
          type: string
      - name: municipality
        in: query
        description: A municipality's code
        required: false
        schema:
          type: string
      - name: district
        in: query
        description: A district's code
        required: false
        schema:
          type: string
      - name: by
        in: query
        description: What each feature represents; `area` by default
        required: false
        schema:
          type: string
          description: What each feature of the response represents.
          enum:
          - area
          - municipality
          - district
          - cell
      - name: clip
        in: query
        description: Clip units and cells to the requested area, instead of returning them whole. `true` by default for a GeoTIFF
        required: false
        schema:
          type: boolean
      - name: scale
        in: query
        description: '`false` ignores the census totals. `true` applies them to an uploaded image too'
        required: false
        schema:
          type: boolean
      - name: year
        in: query
        description: A year that has imagery or totals; the year of the latest imagery by default
        required: false
        schema:
          type: integer
          format: int32
      - name: compare
        in: query
        description: Another such year, from which the change in population is measured
        required: false
        schema:
          type: integer
          format: int32
      - name: model
        in: query
        description: A loaded model; the first by default
        required: false
        schema:
          type: string
      - name: bands
        in: query
        description: 'For an uploaded image without band names: the name of each band in order, as in blue,green,red,nir'
        required: false
        schema:
          type: string
      - name: stretch
        in: query
        description: 'For an uploaded RGB image: the stored values of black and white, as in 0,4095'
        required: false
        schema:
          type: string
      - name: value_scale
        in: query
        description: 'For uploaded measurements: value = stored x value_scale + value_offset'
        required: false
        schema:
          type: number
          format: float
      - name: value_offset
        in: query
        description: Landsat Collection 2 has a value_scale of 0.0000275 and a value_offset of -0.2
        required: false
        schema:
          type: number
          format: float
      - name: nodata
        in: query
        description: 'For an uploaded image: the stored value of no-data pixels'
        required: false
        schema:
          type: number
          format: double
      - name: radius_m
        in: query
        description: |-
          For posted points, lines and polygons: count the area within this many metres. The `radius_m` property of a
          point or line overrides it
        required: false
        schema:
          type: number
          format: double
          maximum: 300000
          minimum: 1
      - name: overlap
        in: query
        description: '`nearest` assigns an area that several catchments cover to the nearest one only'
        required: false
        schema:
          type: string
          description: Which catchment counts the people in an overlap.
          enum:
          - both
          - nearest
      - name: sortby
        in: query
        description: Comma-separated properties to sort by. A minus sorts in descending order, as in -population
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: The maximum number of features to return
        required: false
        schema:
          type: integer
          minimum: 1
      - name: offset
        in: query
        description: The number of features to skip
        required: false
        schema:
          type: integer
          minimum: 0
      - name: properties
        in: query
        description: Comma-separated properties to return; all by default
        required: false
        schema:
          type: string
      - name: simplify
        in: query
        description: Simplify geometries with this tolerance in metres. The estimates do not change
        required: false
        schema:
          type: number
          format: double
          maximum: 1000000
          minimum: 0
      - name: geometry
        in: query
        description: '`false` replaces each geometry with a bbox. `true` adds a WKT column to a CSV'
        required: false
        schema:
          type: boolean
      - name: f
        in: query
        description: '`geojson`, `csv` or `geotiff`; otherwise `Accept`, or the output file''s extension, selects the format'
        required: false
        schema:
          type: string
      responses:
        '200':
          description: One feature for each area, unit or cell
          content:
            application/geo+json:
              schema:
                $ref: '#/components/schemas/FeatureCollection'
            text/csv:
              schema:
                type: string
            image/tiff; application=geotiff:
              schema:
                $ref: '#/components/schemas/Binary'
        '304':
          description: '`If-None-Match` matches the `ETag` of the response'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
    post:
      tags:
      - estimates
      summary: Estimate posted areas, or from an uploaded image
      description: |-
        GeoJSON features are returned in order, with their ids and properties; a property whose name conflicts with an
        estimate's is renamed to `input_NAME`. Points and lines require `radius_m`, and are returned as their catchments. An
        image is not stored, and is scaled to the census only with `scale=true`. A PNG or JPEG is georeferenced by `bbox` or
        `tile`; for a GeoTIFF, they select a part of the image.
      operationId: postEstimates
      parameters:
      - name: bbox
        in: query
        description: 'A box in degrees: west,south,east,north. With west > east it crosses the antimeridian'
        required: false
        schema:
          type: string
        example: -34.87,-8.02,-34.84,-7.99
      - name: tile
        in: query
        description: An XYZ tile, as Z/X/Y
        required: false
        schema:
          type: string
      - name: mesh
        in: query
        description: A JIS X 0410 mesh code, of 4, 6, or 8 to 11 digits
        required: false
        schema:
          type: string
      - name: municipality
        in: query
        description: A municipality's code
        required: false
        schema:
          type: string
      - name: district
        in: query
        description: A district's code
        required: false
        schema:
          type: string
      - name: by
        in: query
        description: What each feature represents; `area` by default
        required: false
        schema:
          type: string
          description: What each feature of the response represents.
          enum:
          - area
          - municipality
          - district
          - cell
      - name: clip
        in: query
        description: Clip units and cells to the requested area, instead of returning them whole. `true` by default for a GeoTIFF
        required: false
        schema:
          type: boolean
      - name: scale
        in: query
        description: '`false` ignores the census totals. `true` applies them to an uploaded image too'
        required: false
        schema:
          type: boolean
      - name: year
        in: query
        description: A year that has imagery or totals; the year of the latest imagery by default
        required: false
        schema:
          type: integer
          format: int32
      - name: compare
        in: query
        description: Another such year, from which the change in population is measured
        required: false
        schema:
          type: integer
          format: int32
      - name: model
        in: query
        description: A loaded model; the first by default
        required: false
        schema:
          type: string
      - name: bands
        in: query
        description: 'For an uploaded image without band names: the name of each band in order, as in blue,green,red,nir'
        required: false
        schema:
          type: string
      - name: stretch
        in: query
        description: 'For an uploaded RGB image: the stored values of black and white, as in 0,4095'
        required: false
        schema:
          type: string
      - name: value_scale
        in: query
        description: 'For uploaded measurements: value = stored x value_scale + value_offset'
        required: false
        schema:
          type: number
          format: float
      - name: value_offset
        in: query
        description: Landsat Collection 2 has a value_scale of 0.0000275 and a value_offset of -0.2
        required: false
        schema:
          type: number
          format: float
      - name: nodata
        in: query
        description: 'For an uploaded image: the stored value of no-data pixels'
        required: false
        schema:
          type: number
          format: double
      - name: radius_m
        in: query
        description: |-
          For posted points, lines and polygons: count the area within this many metres. The `radius_m` property of a
          point or line overrides it
        required: false
        schema:
          type: number
          format: double
          maximum: 300000
          minimum: 1
      - name: overlap
        in: query
        description: '`nearest` assigns an area that several catchments cover to the nearest one only'
        required: false
        schema:
          type: string
          description: Which catchment counts the people in an overlap.
          enum:
          - both
          - nearest
      - name: sortby
        in: query
        description: Comma-separated properties to sort by. A minus sorts in descending order, as in -population
        required: false
        schema:
          type: string
      - name: limit
        in: query
        description: The maximum number of features to return
        required: false
        schema:
          type: integer
          minimum: 1
      - name: offset
        in: query
        description: The number of features to skip
        required: false
        schema:
          type: integer
          minimum: 0
      - name: properties
        in: query
        description: Comma-separated properties to return; all by default
        required: false
        schema:
          type: string
      - name: simplify
        in: query
        description: Simplify geometries with this tolerance in metres. The estimates do not change
        required: false
        schema:
          type: number
          format: double
          maximum: 1000000
          minimum: 0
      - name: geometry
        in: query
        description: '`false` replaces each geometry with a bbox. `true` adds a WKT column to a CSV'
        required: false
        schema:
          type: boolean
      - name: f
        in: query
        description: '`geojson`, `csv` or `geotiff`; otherwise `Accept`, or the output file''s extension, selects the format'
        required: false
        schema:
          type: string
      requestBody:
        content:
          application/geo+json:
            schema:
              $ref: '#/components/schemas/Areas'
          application/json:
            schema:
              $ref: '#/components/schemas/Areas'
          image/jpeg:
            schema:
              $ref: '#/components/schemas/Binary'
          image/png:
            schema:
              $ref: '#/components/schemas/Binary'
          image/tiff:
            schema:
              $ref: '#/components/schemas/Binary'
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/Layers'
        required: true
      responses:
        '200':
          description: One feature for each area, unit or cell
          content:
            application/geo+json:
              schema:
                $ref: '#/components/schemas/FeatureCollection'
            text/csv:
              schema:
                type: string
            image/tiff; application=geotiff:
              schema:
                $ref: '#/components/schemas/Binary'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
  /v1/models:
    get:
      tags:
      - service
      summary: List the loaded models
      operationId: getModels
      responses:
        '200':
          description: A model card for each model
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Models'
        4XX:
          description: |-
            400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
            limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
        5XX:
          description: 502 the service's imagery could not be read; 504 the request timed out
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
components:
  schemas:
    AgeBasis:
      type: string
      description: The source of the age groups.
      enum:
      - census
      - prorated
      - model
      - district
    Areas:
      oneOf:
      - $ref: '#/components/schemas/BoxBody'
      - $ref: '#/components/schemas/GeoJson'
    Basis:
      type: string
      description: The source of the counts.
      enum:
      - census
      - imagery
      - mixed
    Binary:
      type: string
      format: binary
    BoxBody:
      type: object
      description: A bounding box, as `[west, south, east, north]`.
      required:
      - bbox
      properties:
        bbox:
          type: array
          items:
            type: number
            format: double
          example:
          - -34.87
          - -8.02
          - -34.84
          - -7.99
          maxItems: 6
          minItems: 4
      additionalProperties: false
    Change:
      type: object
      description: Present with `compare`.
      properties:
        population_change:
          type:
          - number
          - 'null'
          format: double
          description: '`population` minus that of the compared year; null where no data could have shown a change.'
        population_change_low:
          type:
          - number
          - 'null'
          format: double
          description: The bounds of the 90% interval, from false change between scenes; null where that was not measured.
        population_change_high:
          type:
          - number
          - 'null'
          format: double
        change_detectable:
          type:
          - boolean
          - 'null'
          description: Whether that interval excludes zero.
    Collection:
      type: object
      required:
      - id
      - title
      - description
      - attribution
      - itemType
      - crs
      - extent
      - links
      properties:
        id:
          type: string
        title:
          type: string
        description:
          type: string
          description: The model, imagery and census year.
        attribution:
          type: string
          description: The credits, escaped as HTML.
        itemType:
          type: string
        crs:
          type: array
          items:
            type: string
        extent:
          type: object
        links:
          type: array
          items:
            $ref: '#/components/schemas/Link'
    Collections:
      type: object
      required:
      - links
      - collections
      properties:
        links:
          type: array
          items:
            $ref: '#/components/schemas/Link'
        collections:
          type: array
          items:
            $ref: '#/components/schemas/Collection'
    Compared:
      type: object
      description: The year that change is measured from.
      required:
      - imagery
      properties:
        year:
          type:
          - integer
          - 'null'
          format: int32
        imagery:
          type: array
          items:
            $ref: '#/components/schemas/ImageryUsed'
        census_year:
          type:
          - integer
          - 'null'
          format: int32
    Conformance:
      type: object
      required:
      - conformsTo
      properties:
        conformsTo:
          type: array
          items:
            type: string
    Estimate:
      allOf:
      - $ref: '#/components/schemas/Change'
      - type: object
        properties:
          score:
            type:
            - number
            - 'null'
            format: double
            description: The model's additive output for the area, before any census scaling.
          population:
            type:
            - number
            - 'null'
            format: double
          population_low:
            type:
            - number
            - 'null'
            format: double
            description: The bounds of the 90% interval; null where the model is not calibrated.
          population_high:
            type:
            - number
            - 'null'
            format: double
          jobs:
            type:
            - number
            - 'null'
            format: double
            description: People who work in the area.
          age_0_14:
            type:
            - number
            - 'null'
            format: double
            description: The three age groups add up to `population`.
          age_15_64:
            type:
            - number
            - 'null'
            format: double
          age_65_plus:
            type:
            - number
            - 'null'
            format: double
          share_0_14:
            type:
            - number
            - 'null'
            format: double
            description: Shares range from 0 to 1.
          share_15_64:
            type:
            - number
            - 'null'
            format: double
          share_65_plus:
            type:
            - number
            - 'null'
            format: double
          area_km2:
            type: number
            format: double
          density_km2:
            type:
            - number
            - 'null'
            format: double
            description: People per km² of the area that the counts describe.
          coverage:
            type: number
            format: double
            description: The fraction of the area that has valid imagery.
          basis:
            oneOf:
            - $ref: '#/components/schemas/Basis'
              description: Null where there are no counts.
            - type: 'null'
          age_basis:
            oneOf:
            - $ref: '#/components/schemas/AgeBasis'
            - type: 'null'
          is_census_count:
            type: boolean
            description: Whether `population` is a loaded total, or a sum of loaded totals, and not a share of one.
          population_unlocated:
            type:
            - number
            - 'null'
            format: double
            description: 'On a whole unit with a total: the part of `population` that no imagery locates. No smaller area includes it.'
      description: The estimate for one area. An unknown value is null, never zero. A request's `properties` may omit any.
    Execute:
      type: object
      properties:
        inputs:
          type: object
          description: The parameters of `/v1/estimates`, and `areas` for GeoJSON.
        outputs:
          type: object
          description: '`{"estimates": {"format": {"mediaType": "text/csv"}}}` is equivalent to the input `f`.'
        response:
          type: string
          enum:
          - raw
          - document
      additionalProperties: false
    Feature:
      type: object
      description: |-
        A feature also has an `id`: a unit's code, a cell's grid index, or the id of the posted feature. Units have the
        additional properties `code`, `name`, `district` and, if an area selected them, `fraction_inside`. Posted features
        keep their own properties.
      required:
      - type
      - properties
      - geometry
      properties:
        type:
          type: string
          pattern: ^Feature$
        properties:
          $ref: '#/components/schemas/Estimate'
        geometry:
          type:
          - object
          - 'null'
    FeatureCollection:
      allOf:
      - $ref: '#/components/schemas/Provenance'
      - type: object
        required:
        - type
        - features
        properties:
          type:
            type: string
            pattern: ^FeatureCollection$
          numberMatched:
            type: integer
            description: In a paginated response, the number of features on all pages. `numberReturned` is the number on this page.
            minimum: 0
          numberReturned:
            type: integer
            minimum: 0
          features:
            type: array
            items:
              $ref: '#/components/schemas/Feature'
    GeoJson:
      type: object
      description: A geometry, Feature or FeatureCollection (RFC 7946). A `crs` member is supported.
      required:
      - type
      properties:
        type:
          type: string
    Health:
      type: object
      required:
      - status
      properties:
        status:
          type: string
    ImageryTileJson:
      type: object
      description: TileJSON 3.0.0.
      required:
      - tilejson
      - attribution
      - tiles
      - minzoom
      - maxzoom
      - bounds
      properties:
        tilejson:
          type: string
        attribution:
          type: string
          description: The credit, escaped as HTML.
        tiles:
          type: array
          items:
            type: string
        minzoom:
          type: integer
          format: int32
          description: Below this zoom level, a tile would read too much imagery.
          minimum: 0
        maxzoom:
          type: integer
          format: int32
          minimum: 0
        bounds:
          type: array
          items:
            type: number
            format: double
    ImageryUsed:
      type: object
      required:
      - layer
      - source
      properties:
        layer:
          type: string
        source:
          type: string
        year:
          type:
          - integer
          - 'null'
          format: int32
    JobStatus:
      type: object
      required:
      - type
      - processID
      - jobID
      - status
      - progress
      - created
      - links
      properties:
        type:
          type: string
        processID:
          type: string
        jobID:
          type: string
        status:
          type: string
          description: '`accepted`, `running`, `successful`, `failed` or `dismissed`.'
        message:
          type:
          - string
          - 'null'
          description: The error message of a failed job.
        progress:
          type: integer
          description: From 0 to 100.
          minimum: 0
        created:
          type: string
          format: date-time
        started:
          type:
          - string
          - 'null'
          format: date-time
        finished:
          type:
          - string
          - 'null'
          format: date-time
        links:
          type: array
          items:
            $ref: '#/components/schemas/Link'
    Jobs:
      type: object
      required:
      - jobs
      - links
      properties:
        jobs:
          type: array
          items:
            $ref: '#/components/schemas/JobStatus'
        links:
          type: array
          items:
            $ref: '#/components/schemas/Link'
    Landing:
      type: object
      required:
      - title
      - description
      - links
      properties:
        title:
          type: string
        description:
          type: string
        links:
          type: array
          items:
            $ref: '#/components/schemas/Link'
    Layers:
      type: object
      description: One image for each layer that the model reads, in a part named after the layer.
      required:
      - day
      properties:
        day:
          $ref: '#/components/schemas/Binary'
        night:
          oneOf:
          - $ref: '#/components/schemas/Binary'
          - type: 'null'
    Link:
      type: object
      required:
      - href
      - rel
      - type
      properties:
        href:
          type: string
        rel:
          type: string
        type:
          type: string
    ModelCard:
      allOf:
      - type: object
      - type: object
        required:
        - device
        - precision
        - default
        - years
        - census_years
        - extra_columns
        properties:
          device:
            type: string
            description: 'The device in use: `cpu` or `cuda`.'
          precision:
            type: string
            description: 'The precision of the graph in use: `fp32`, `int8` or `fp16`.'
          default:
            type: boolean
            description: Whether it serves requests that name no model.
          uploads_only:
            type:
            - string
            - 'null'
            description: Why it cannot read the service's imagery, and so serves only uploads.
          years:
            type: array
            items:
              type: integer
              format: int32
            description: The years that have imagery for it, and the years that have totals. `year` and `compare` accept any of them.
          census_years:
            type: array
            items:
              type: integer
              format: int32
          default_year:
            type:
            - integer
            - 'null'
            format: int32
            description: The year of a request that names none.
          extra_columns:
            type: array
            items:
              type: string
            description: The extra columns of the totals that estimates include.
      description: 'A loaded model: its manifest, and how this service runs it.'
    ModelUsed:
      type: object
      required:
      - name
      - version
      properties:
        name:
          type: string
        version:
          type: string
    Models:
      type: object
      required:
      - models
      properties:
        models:
          type: array
          items:
            $ref: '#/components/schemas/ModelCard'
    Problem:
      type: object
      description: An RFC 9457 problem document.
      required:
      - type
      - title
      - status
      - detail
      properties:
        type:
          type: string
        title:
          type: string
        status:
          type: integer
          format: int32
          minimum: 0
        detail:
          type: string
          description: The cause and the remedy.
    Process:
      type: object
      required:
      - id
      - title
      - version
      - jobControlOptions
      - outputTransmission
      - links
      properties:
        id:
          type: string
        title:
          type: string
        version:
          type: string
        jobControlOptions:
          type: array
          items:
            type: string
        outputTransmission:
          type: array
          items:
            type: string
        links:
          type: array
          items:
            $ref: '#/components/schemas/Link'
        inputs:
          type:
          - object
          - 'null'
        outputs:
          type:
          - object
          - 'null'
    Processes:
      type: object
      required:
      - processes
      - links
      properties:
        processes:
          type: array
          items:
            $ref: '#/components/schemas/Process'
        links:
          type: array
          items:
            $ref: '#/components/schemas/Link'
    Provenance:
      type: object
      required:
      - model
      - imagery
      - credits
      - notes
      properties:
        model:
          $ref: '#/components/schemas/ModelUsed'
        ages_from:
          oneOf:
          - $ref: '#/components/schemas/ModelUsed'
            description: The fallback model that supplied age shares, if the requested model does not predict ages.
          - type: 'null'
        jobs_from:
          oneOf:
          - $ref: '#/components/schemas/ModelUsed'
            description: The fallback model that supplied the ratio of jobs to population, if the requested model does not predict jobs.
          - type: 'null'
        year:
          type:
          - integer
          - 'null'
          format: int32
          description: The year that the estimates are for; null if neither the imagery nor the totals are dated.
        imagery:
          type: array
          items:
            $ref: '#/components/schemas/ImageryUsed'
        census_year:
          type:
          - integer
          - 'null'
          format: int32
          description: The year of the totals; null if none were applied, or they are undated.
        compared:
          oneOf:
          - $ref: '#/components/schemas/Compared'
            description: Present with `compare`.
          - type: 'null'
        credits:
          type: array
          items:
            type: string
        notes:
          type: array
          items:
            type: string
          description: Why values are null, and which assumptions were made.
    TileJson:
      type: object
      description: TileJSON 3.0.0.
      required:
      - tilejson
      - name
      - description
      - attribution
      - tiles
      - minzoom
      - maxzoom
      - bounds
      - center
      - vector_layers
      properties:
        tilejson:
          type: string
        name:
          type: string
        description:
          type: string
          description: The model, imagery and census year.
        attribution:
          type: string
          description: The credits, escaped as HTML.
        tiles:
          type: array
          items:
            type: string
        minzoom:
          type: integer
          format: int32
          minimum: 0
        maxzoom:
          type: integer
          format: int32
          minimum: 0
        bounds:
          type: array
          items:
            type: number
            format: double
        center:
          type: array
          items: false
          prefixItems:
          - type: number
            format: double
          - type: number
            format: double
          - type: integer
            format: int32
            minimum: 0
        vector_layers:
          type: array
          items:
            $ref: '#/components/schemas/VectorLayer'
    VectorLayer:
      type: object
      required:
      - id
      - minzoom
      - maxzoom
      - fields
      properties:
        id:
          type: string
        minzoom:
          type: integer
          format: int32
          minimum: 0
        maxzoom:
          type: integer
          format: int32
          minimum: 0
        fields:
          type: object
          additionalProperties:
            type: string
          propertyNames:
            type: string
  parameters:
    limit:
      name: limit
      in: query
      description: The maximum number of features on a page. A value above the maximum is clamped
      required: false
      schema:
        type: integer
        format: int32
        default: 1000
        maximum: 10000
        minimum: 1
  securitySchemes:
    key:
      type: http
      scheme: bearer
security:
- {}
- key: []
