"""Dagster's own state, kept in the home so that a run from the CLI shows in the UI."""

import shutil

import dagster as dg

from pipelines.config.home import Home
from pipelines.store.files import write_atomically
from pipelines.store.store import Store

_SETTINGS = b"""\
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 4
    tag_concurrency_limits:
      - key: dagster/backfill
        limit: 2
run_monitoring:
  enabled: true
  start_timeout_seconds: 600
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
"""


def open_instance(home: Home) -> dg.DagsterInstance:
    """The home's instance. Its `dagster.yaml` is written once and is the user's to change."""
    store = Store(home.store)
    _ = store.manifest  # Refuses the home of a newer Hindcast, before anything is written to it.
    with store.lock("dagster"):  # Two first runs would otherwise race to create the databases.
        settings_file = home.dagster / "dagster.yaml"
        if not settings_file.exists():
            write_atomically(settings_file, _SETTINGS)
        # Dagster never completes a database whose creation was cut short, so it is made again.
        creation_marker = home.dagster / ".creating"
        if creation_marker.exists():
            for folder in ("history", "schedules"):
                shutil.rmtree(home.dagster / folder, ignore_errors=True)
        elif not (home.dagster / "history").exists():
            creation_marker.touch()
        instance = dg.DagsterInstance.from_config(str(home.dagster))
        creation_marker.unlink(missing_ok=True)
        return instance
