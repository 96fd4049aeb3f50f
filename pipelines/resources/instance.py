"""Dagster's own state, kept in the home so that a run from the CLI shows in the UI."""

import shutil

import dagster as dg
from dagster._core.instance.ref import InstanceRef

from pipelines.config.home import Home
from pipelines.resources.event_log import OpenEventLog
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
    _ = store.manifest  # A newer Hindcast's home is left as it is.
    with store.lock("dagster"):  # Two first runs would otherwise race to create the databases.
        if not (path := home.dagster / "dagster.yaml").exists():
            write_atomically(path, _SETTINGS)
        # Dagster never completes a database whose creation was cut short, so that one is made anew.
        if (creating := home.dagster / ".creating").exists():
            for folder in ("history", "schedules"):
                shutil.rmtree(home.dagster / folder, ignore_errors=True)
        elif not (home.dagster / "history").exists():
            creating.touch()
        instance = dg.DagsterInstance.from_ref(_reference(home))
        creating.unlink(missing_ok=True)
        return instance


def _reference(home: Home) -> InstanceRef:
    """The same files through `OpenEventLog`, unless the user has chosen a storage."""
    folder = str(home.dagster)
    if (configured := InstanceRef.from_dir(folder)).storage_data != InstanceRef.config_defaults(
        folder
    )["storage"]:
        return configured
    events = {"base_dir": str(home.dagster / "history" / "runs")}
    ours = {"module": OpenEventLog.__module__, "class": OpenEventLog.__name__, "config": events}
    return InstanceRef.from_dir(folder, overrides={"event_log_storage": ours})
