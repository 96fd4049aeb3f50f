# Dagster's settings for a cluster. Put this file at <home>/dagster/dagster.yaml, and point
# DAGSTER_HOME at that folder.
telemetry:
  enabled: false
nux:
  enabled: false

storage:
  postgres:
    postgres_db:
      # This is the driver that dagster-postgres installs. SQLAlchemy 2.1 would look for another.
      scheme: postgresql+psycopg2
      hostname: {env: POSTGRES_HOST}
      port: {env: POSTGRES_PORT}
      db_name: {env: POSTGRES_DB}
      username: {env: POSTGRES_USER}
      password: {env: POSTGRES_PASSWORD}

# Each job is one op, so whole runs go to the workers. On a worker, Celery reads the same two
# variables by itself.
run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker: {env: CELERY_BROKER_URL}
    backend: {env: CELERY_RESULT_BACKEND}

concurrency:
  runs:
    # Set this to the number of workers times their --concurrency. Further runs would wait in Redis,
    # where the wait counts towards the start timeout.
    max_concurrent_runs: 4
    tag_concurrency_limits:
      - key: dagster/backfill
        limit: 2

# This fails a run that no worker starts. The keep_in_step sensor fails a run whose worker dies.
run_monitoring:
  enabled: true
  start_timeout_seconds: 600

# Store no run's output. Dagster has no public import path for this class.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
