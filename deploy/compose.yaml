# docs/deployment.md says how to use this file. Only the proxy can be reached from outside.
name: mlpie

x-mlpie: &mlpie
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  environment:
    MLPIE_URL: ${MLPIE_URL:?set it in deploy/.env}
    DATABASE_URL: postgres://mlpie:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/mlpie
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in deploy/.env}@redis/0
    MLPIE_CORES: ${MLPIE_CORES:-}
    MLPIE_DATABASE_POOL: ${MLPIE_DATABASE_POOL:-}
    MLPIE_ENVIRONMENTS: ${MLPIE_ENVIRONMENTS:-}
    MLPIE_LEASE_SECONDS: ${MLPIE_LEASE_SECONDS:-}
    MLPIE_REDIS_PREFIX: ${MLPIE_REDIS_PREFIX:-}
    MLPIE_SEATS: ${MLPIE_SEATS:-}
    MLPIE_SECRET_KEY: ${MLPIE_SECRET_KEY:-}
    MLPIE_WEB_PROCESSES: ${MLPIE_WEB_PROCESSES:-}
    # Safe only while web publishes no port and the proxy overwrites X-Forwarded-For.
    FORWARDED_ALLOW_IPS: "*"
  volumes:
    - home:/data
    - cache:/cache

x-after-web: &after-web
  web: # It migrates the database before it answers.
    condition: service_healthy
    restart: true

services:
  proxy:
    image: nginx:1.28-alpine
    restart: unless-stopped
    depends_on: *after-web
    ports: ["80:80", "443:443"]
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
      - ${TLS_FOLDER:?set it in deploy/.env}:/etc/nginx/tls:ro

  web:
    <<: *mlpie
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_started }
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:8000/health/database/")
      interval: 10s
      timeout: 15s
      start_period: 2m

  interactive:
    <<: *mlpie
    command: mlpie worker interactive --processes 2
    depends_on: *after-web
    deploy:
      replicas: 2

  background:
    <<: *mlpie
    command: mlpie worker background --processes 2
    depends_on: *after-web

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: mlpie
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username mlpie
      interval: 5s
      start_period: 1m

  redis: # It holds only hints, so it saves nothing.
    image: redis:7.4-alpine
    restart: unless-stopped
    command: ["redis-server", "--save", "", "--requirepass", "${REDIS_PASSWORD:?set it in deploy/.env}"]

volumes:
  home:
  cache:
  database:
