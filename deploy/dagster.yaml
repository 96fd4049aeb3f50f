# Dagster's settings for a cluster. Put this at <home>/dagster/dagster.yaml, and point DAGSTER_HOME at that folder.
telemetry:
  enabled: false
nux:
  enabled: false

storage:
  postgres:
    postgres_db:
      scheme: postgresql+psycopg2  # The driver that dagster-postgres installs. SQLAlchemy 2.1 would look for another.
      hostname: {env: POSTGRES_HOST}
      port: {env: POSTGRES_PORT}
      db_name: {env: POSTGRES_DB}
      username: {env: POSTGRES_USER}
      password: {env: POSTGRES_PASSWORD}

# Each job is one op, so whole runs go to the workers. Celery reads these two variables there by itself.
run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker: {env: CELERY_BROKER_URL}
    backend: {env: CELERY_RESULT_BACKEND}

concurrency:
  runs:
    # Workers times their --concurrency. Any more would wait in Redis, where the start timeout is running.
    max_concurrent_runs: 4
    tag_concurrency_limits:
      - key: dagster/backfill
        limit: 2

# This fails a run that no worker takes. One whose worker dies is failed by the keep_in_step sensor.
run_monitoring:
  enabled: true
  start_timeout_seconds: 600

compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
