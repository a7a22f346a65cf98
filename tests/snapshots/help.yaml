skycensus:
  subcommands: [check, estimate, false-change, help, openapi, precompute, serve, validate]
  positional: []
  arguments:
    --host <HOST>: {default: 127.0.0.1, env: SKYCENSUS_HOST}
    --port <PORT>: {default: '8080', env: SKYCENSUS_PORT}
    --path-prefix <PATH>: {env: SKYCENSUS_PATH_PREFIX}
    --log-format <LOG_FORMAT>: {default: text, env: SKYCENSUS_LOG_FORMAT, possible values: 'text, json'}
    --drain <SECONDS>: {default: '0', env: SKYCENSUS_DRAIN}
    -h, --help: {}
    -V, --version: {}
    --key-file <FILE>: {env: SKYCENSUS_KEY_FILE}
    --rate <RATE>: {default: '100', env: SKYCENSUS_RATE}
    --public [<BOOL>]: {env: SKYCENSUS_PUBLIC, possible values: 'true, false'}
    --allow-host <NAME>: {env: SKYCENSUS_ALLOW_HOST}
    --cors-origin <ORIGIN>: {env: SKYCENSUS_CORS_ORIGIN}
    --max-body <SIZE>: {default: 256MB, env: SKYCENSUS_MAX_BODY}
    --max-blocks <COUNT>: {default: '2000', env: SKYCENSUS_MAX_BLOCKS}
    --queue <COUNT>: {default: '256', env: SKYCENSUS_QUEUE}
    --request-memory <SIZE>: {default: 1GB, env: SKYCENSUS_REQUEST_MEMORY}
    --timeout <SECONDS>: {default: '300', env: SKYCENSUS_TIMEOUT}
    --idle-timeout <SECONDS>: {default: '75', env: SKYCENSUS_IDLE_TIMEOUT}
    --job-lifetime <SECONDS>: {default: '3600', env: SKYCENSUS_JOB_LIFETIME}
    --config <FILE>: {env: SKYCENSUS_CONFIG}
    --model <MODEL>: {default: rgb-30m, env: SKYCENSUS_MODEL}
    --imagery <LAYER=SOURCE>: {env: SKYCENSUS_IMAGERY}
    --municipalities <FILE>: {env: SKYCENSUS_MUNICIPALITIES}
    --totals <FILE>: {env: SKYCENSUS_TOTALS}
    --encoding <ENCODING>: {default: utf-8, env: SKYCENSUS_ENCODING}
    --thousands <MARK>: {env: SKYCENSUS_THOUSANDS}
    --device <DEVICE>: {default: auto, env: SKYCENSUS_DEVICE, possible values: 'auto, cpu, cuda'}
    --full-precision [<BOOL>]: {default: <text>, env: SKYCENSUS_FULL_PRECISION, possible values: 'true, false'}
    --threads <THREADS>: {default: <text>, env: SKYCENSUS_THREADS}
    --cache-size <SIZE>: {default: 512MB, env: SKYCENSUS_CACHE_SIZE}
    --store <LOCATION>: {env: SKYCENSUS_STORE}
skycensus check:
  subcommands: []
  positional: []
  arguments:
    -h, --help: {}
    --config <FILE>: {env: SKYCENSUS_CONFIG}
    --model <MODEL>: {default: rgb-30m, env: SKYCENSUS_MODEL}
    --imagery <LAYER=SOURCE>: {env: SKYCENSUS_IMAGERY}
    --municipalities <FILE>: {env: SKYCENSUS_MUNICIPALITIES}
    --totals <FILE>: {env: SKYCENSUS_TOTALS}
    --encoding <ENCODING>: {default: utf-8, env: SKYCENSUS_ENCODING}
    --thousands <MARK>: {env: SKYCENSUS_THOUSANDS}
    --device <DEVICE>: {default: auto, env: SKYCENSUS_DEVICE, possible values: 'auto, cpu, cuda'}
    --full-precision [<BOOL>]: {default: <text>, env: SKYCENSUS_FULL_PRECISION, possible values: 'true, false'}
    --threads <THREADS>: {default: <text>, env: SKYCENSUS_THREADS}
    --cache-size <SIZE>: {default: 512MB, env: SKYCENSUS_CACHE_SIZE}
    --store <LOCATION>: {env: SKYCENSUS_STORE}
skycensus estimate:
  subcommands: []
  positional: []
  arguments:
    --areas <FILE>: {env: SKYCENSUS_AREAS}
    --bbox <W,S,E,N>: {env: SKYCENSUS_BBOX}
    --tile <Z/X/Y>: {env: SKYCENSUS_TILE}
    --mesh <CODE>: {env: SKYCENSUS_MESH}
    --municipality <CODE>: {env: SKYCENSUS_MUNICIPALITY}
    --district <CODE>: {env: SKYCENSUS_DISTRICT}
    --by <BY>: {env: SKYCENSUS_BY, possible values: 'area, municipality, district, cell'}
    --clip [<BOOL>]: {env: SKYCENSUS_CLIP, possible values: 'true, false'}
    --scale <BOOL>: {env: SKYCENSUS_SCALE, possible values: 'true, false'}
    --year <YEAR>: {env: SKYCENSUS_YEAR}
    --compare <YEAR>: {env: SKYCENSUS_COMPARE}
    --radius-m <METRES>: {env: SKYCENSUS_RADIUS_M}
    --overlap <OVERLAP>: {env: SKYCENSUS_OVERLAP, possible values: 'both, nearest'}
    --sortby <NAMES>: {env: SKYCENSUS_SORTBY}
    --limit <LIMIT>: {env: SKYCENSUS_LIMIT}
    --offset <OFFSET>: {env: SKYCENSUS_OFFSET}
    --properties <NAMES>: {env: SKYCENSUS_PROPERTIES}
    --simplify <METRES>: {env: SKYCENSUS_SIMPLIFY}
    --geometry <BOOL>: {env: SKYCENSUS_GEOMETRY, possible values: 'true, false'}
    --format <FORMAT>: {env: SKYCENSUS_FORMAT}
    -o, --output <FILE>: {default: <text>, env: SKYCENSUS_OUTPUT}
    -h, --help: {}
    --config <FILE>: {env: SKYCENSUS_CONFIG}
    --model <MODEL>: {default: rgb-30m, env: SKYCENSUS_MODEL}
    --imagery <LAYER=SOURCE>: {env: SKYCENSUS_IMAGERY}
    --municipalities <FILE>: {env: SKYCENSUS_MUNICIPALITIES}
    --totals <FILE>: {env: SKYCENSUS_TOTALS}
    --encoding <ENCODING>: {default: utf-8, env: SKYCENSUS_ENCODING}
    --thousands <MARK>: {env: SKYCENSUS_THOUSANDS}
    --device <DEVICE>: {default: auto, env: SKYCENSUS_DEVICE, possible values: 'auto, cpu, cuda'}
    --full-precision [<BOOL>]: {default: <text>, env: SKYCENSUS_FULL_PRECISION, possible values: 'true, false'}
    --threads <THREADS>: {default: <text>, env: SKYCENSUS_THREADS}
    --cache-size <SIZE>: {default: 512MB, env: SKYCENSUS_CACHE_SIZE}
    --store <LOCATION>: {env: SKYCENSUS_STORE}
skycensus false-change:
  subcommands: []
  positional: [<BUNDLE>, <PLACES>, '[DATA]']
  arguments:
    <BUNDLE>: {}
    <PLACES>: {}
    '[DATA]': {default: <text>}
    -h, --help: {}
skycensus openapi:
  subcommands: []
  positional: []
  arguments:
    -h, --help: {}
skycensus precompute:
  subcommands: []
  positional: []
  arguments:
    --shard <I/N>: {default: 0/1, env: SKYCENSUS_SHARD}
    --bbox <W,S,E,N>: {default: <text>, env: SKYCENSUS_BBOX}
    --year <YEAR>: {default: <text>, env: SKYCENSUS_YEAR}
    -h, --help: {}
    --config <FILE>: {env: SKYCENSUS_CONFIG}
    --model <MODEL>: {default: rgb-30m, env: SKYCENSUS_MODEL}
    --imagery <LAYER=SOURCE>: {env: SKYCENSUS_IMAGERY}
    --municipalities <FILE>: {env: SKYCENSUS_MUNICIPALITIES}
    --totals <FILE>: {env: SKYCENSUS_TOTALS}
    --encoding <ENCODING>: {default: utf-8, env: SKYCENSUS_ENCODING}
    --thousands <MARK>: {env: SKYCENSUS_THOUSANDS}
    --device <DEVICE>: {default: auto, env: SKYCENSUS_DEVICE, possible values: 'auto, cpu, cuda'}
    --full-precision [<BOOL>]: {default: <text>, env: SKYCENSUS_FULL_PRECISION, possible values: 'true, false'}
    --threads <THREADS>: {default: <text>, env: SKYCENSUS_THREADS}
    --cache-size <SIZE>: {default: 512MB, env: SKYCENSUS_CACHE_SIZE}
    --store <LOCATION>: {env: SKYCENSUS_STORE}
skycensus serve:
  subcommands: []
  positional: []
  arguments:
    --host <HOST>: {default: 127.0.0.1, env: SKYCENSUS_HOST}
    --port <PORT>: {default: '8080', env: SKYCENSUS_PORT}
    --path-prefix <PATH>: {env: SKYCENSUS_PATH_PREFIX}
    --log-format <LOG_FORMAT>: {default: text, env: SKYCENSUS_LOG_FORMAT, possible values: 'text, json'}
    --drain <SECONDS>: {default: '0', env: SKYCENSUS_DRAIN}
    -h, --help: {}
    --key-file <FILE>: {env: SKYCENSUS_KEY_FILE}
    --rate <RATE>: {default: '100', env: SKYCENSUS_RATE}
    --public [<BOOL>]: {env: SKYCENSUS_PUBLIC, possible values: 'true, false'}
    --allow-host <NAME>: {env: SKYCENSUS_ALLOW_HOST}
    --cors-origin <ORIGIN>: {env: SKYCENSUS_CORS_ORIGIN}
    --max-body <SIZE>: {default: 256MB, env: SKYCENSUS_MAX_BODY}
    --max-blocks <COUNT>: {default: '2000', env: SKYCENSUS_MAX_BLOCKS}
    --queue <COUNT>: {default: '256', env: SKYCENSUS_QUEUE}
    --request-memory <SIZE>: {default: 1GB, env: SKYCENSUS_REQUEST_MEMORY}
    --timeout <SECONDS>: {default: '300', env: SKYCENSUS_TIMEOUT}
    --idle-timeout <SECONDS>: {default: '75', env: SKYCENSUS_IDLE_TIMEOUT}
    --job-lifetime <SECONDS>: {default: '3600', env: SKYCENSUS_JOB_LIFETIME}
    --config <FILE>: {env: SKYCENSUS_CONFIG}
    --model <MODEL>: {default: rgb-30m, env: SKYCENSUS_MODEL}
    --imagery <LAYER=SOURCE>: {env: SKYCENSUS_IMAGERY}
    --municipalities <FILE>: {env: SKYCENSUS_MUNICIPALITIES}
    --totals <FILE>: {env: SKYCENSUS_TOTALS}
    --encoding <ENCODING>: {default: utf-8, env: SKYCENSUS_ENCODING}
    --thousands <MARK>: {env: SKYCENSUS_THOUSANDS}
    --device <DEVICE>: {default: auto, env: SKYCENSUS_DEVICE, possible values: 'auto, cpu, cuda'}
    --full-precision [<BOOL>]: {default: <text>, env: SKYCENSUS_FULL_PRECISION, possible values: 'true, false'}
    --threads <THREADS>: {default: <text>, env: SKYCENSUS_THREADS}
    --cache-size <SIZE>: {default: 512MB, env: SKYCENSUS_CACHE_SIZE}
    --store <LOCATION>: {env: SKYCENSUS_STORE}
skycensus validate:
  subcommands: []
  positional: []
  arguments:
    --truth <FILE>: {env: SKYCENSUS_TRUTH}
    --split <SPLIT>: {env: SKYCENSUS_SPLIT, possible values: 'train, val, test'}
    -h, --help: {}
    --config <FILE>: {env: SKYCENSUS_CONFIG}
    --model <MODEL>: {default: rgb-30m, env: SKYCENSUS_MODEL}
    --imagery <LAYER=SOURCE>: {env: SKYCENSUS_IMAGERY}
    --municipalities <FILE>: {env: SKYCENSUS_MUNICIPALITIES}
    --totals <FILE>: {env: SKYCENSUS_TOTALS}
    --encoding <ENCODING>: {default: utf-8, env: SKYCENSUS_ENCODING}
    --thousands <MARK>: {env: SKYCENSUS_THOUSANDS}
    --device <DEVICE>: {default: auto, env: SKYCENSUS_DEVICE, possible values: 'auto, cpu, cuda'}
    --full-precision [<BOOL>]: {default: <text>, env: SKYCENSUS_FULL_PRECISION, possible values: 'true, false'}
    --threads <THREADS>: {default: <text>, env: SKYCENSUS_THREADS}
    --cache-size <SIZE>: {default: 512MB, env: SKYCENSUS_CACHE_SIZE}
    --store <LOCATION>: {env: SKYCENSUS_STORE}
