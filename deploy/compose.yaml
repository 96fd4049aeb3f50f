# UNTRIED: this file has never been run under a Docker engine. `make test-cluster` runs its four
# Hindcast commands as plain processes, with the dagster.yaml beside it.
#
# To start, choose two passwords, and keep them for later starts:
#
#   export POSTGRES_PASSWORD=$(openssl rand -hex 16) REDIS_PASSWORD=$(openssl rand -hex 16)
#   docker compose -f deploy/compose.yaml up --build --detach
name: hindcast

x-database: &database
  POSTGRES_DB: dagster
  POSTGRES_USER: dagster
  POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}

x-hindcast: &hindcast
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  environment:
    <<: *database
    POSTGRES_HOST: postgres
    POSTGRES_PORT: "5432"
    CELERY_BROKER_URL: redis://:${REDIS_PASSWORD:?choose a password of letters and digits}@redis:6379/0
    CELERY_RESULT_BACKEND: redis://:${REDIS_PASSWORD}@redis:6379/1
    OPENAI_API_KEY: ${OPENAI_API_KEY:-}
    OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
  volumes:
    - home:/hindcast
    - ./dagster.yaml:/hindcast/dagster/dagster.yaml:ro
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment: *database
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username dagster
      interval: 5s
      retries: 24

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 5s
      retries: 24

  # This serves the definitions and sensors. The web server and the daemon share it, so one reload
  # gives both of them a longer calendar.
  code:
    <<: *hindcast
    command: dagster code-server start --module-name pipelines.definitions --host 0.0.0.0 --port 4000
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 4000))"]
      interval: 5s
      retries: 24

  webserver:
    <<: *hindcast
    command: dagster-webserver --grpc-host code --grpc-port 4000 --host 0.0.0.0 --port 3000
    ports:
      - 127.0.0.1:3000:3000  # The UI has no login.
    depends_on:
      code: {condition: service_healthy}

  daemon:
    <<: *hindcast
    command: dagster-daemon run --grpc-host code --grpc-port 4000
    depends_on:
      code: {condition: service_healthy}

  # Each run gets a new process, which reads the current calendar and frees its memory at the end.
  # Prefetching is off, so that a busy worker does not hold runs which another could start.
  worker:
    <<: *hindcast
    command: >-
      celery --app pipelines.resources.celery_app worker --loglevel INFO
      --concurrency 2 --max-tasks-per-child 1 --disable-prefetch
    stop_grace_period: 5m
    deploy:
      replicas: 2

volumes:
  home:
  postgres:
