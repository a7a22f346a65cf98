# The service on one machine, with its cell store in a volume. DATA is a directory that contains a skycensus.toml.
name: skycensus

services:
  skycensus:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    # The port is published on loopback only. Before exposing it further, set API keys and remove --public.
    command: [serve, --public]
    ports: ["127.0.0.1:8080:8080"]
    environment:
      SKYCENSUS_CONFIG: /data/skycensus.toml
      SKYCENSUS_STORE: /store
      # Passed through from the host's environment, if set.
      SKYCENSUS_API_KEYS:
    volumes:
      - ${DATA:-../demo}:/data:ro
      - store:/store
      # Remote imagery is downloaded here if its server does not support range requests.
      - /tmp
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 3g
    # Equal to the request timeout.
    stop_grace_period: 300s
    restart: unless-stopped

volumes:
  store:
