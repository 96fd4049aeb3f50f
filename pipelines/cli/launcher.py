"""Running the Dagster jobs in this process, on the home's instance."""

import contextlib
import datetime as dt
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import dagster as dg

from pipelines.assets.partitions import AUDIENCES, Evaluation
from pipelines.assets.results import load_result
from pipelines.cli.intake import Load
from pipelines.cli.terminal import working
from pipelines.config.home import Home
from pipelines.config.settings import Overrides, Settings
from pipelines.config.sources import Source
from pipelines.definitions import build_definitions
from pipelines.errors import HindcastError
from pipelines.resources.instance import open_instance
from pipelines.resources.sources import ExportFiles
from pipelines.reviews.pulling import Pull
from pipelines.reviews.receipt import Receipt
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.run import Run
from pipelines.store.store import Store


class Launcher:
    def __init__(self, home: Home, settings: Settings, settings_path: Path | None, *, verbose: bool) -> None:
        self._home, self._settings, self._settings_path = home, settings, settings_path
        self._store = Store(home.store)
        self._log_level = "DEBUG" if verbose else "CRITICAL"
        # Outside the run's own log, Dagster remarks on each check that had no reviews to look at.
        logging.getLogger("dagster._core.execution").setLevel(self._log_level)
        self._progress: Callable[[str], None] = lambda _: None
        self._definitions: dict[dt.date | None, dg.Definitions] = {}
        self._files = ExportFiles()
        self._instance = open_instance(home)

    def ingest(self, load: Load) -> Receipt:
        config = {
            "paths": [str(path.absolute()) for path in load.paths],
            **load.flags.model_dump(),
            "apps": load.apps,
            "named": load.named,
            "simulated": load.simulated,
        }
        self._files.already_read[:] = [load.delivery]
        return Receipt.model_validate(self._materialise_reviews(load.audience, f"Storing {load.audience}", config))

    def pull(self, source: Source, *, full: bool) -> Pull:
        config = {"pull": True, "source": source.name, "full": full}
        return Pull.model_validate(
            self._materialise_reviews(source.audience, f"Asking {source.name}", config)["pulls"][0]
        )

    def recount(self, audience: str) -> None:
        """Let Dagster know that the audience has fewer reviews, or none."""
        if audience in self._store.audiences():
            self._materialise_reviews(audience, "Counting", {})
        else:
            self._instance.delete_dynamic_partition(AUDIENCES, audience)

    def _materialise_reviews(self, audience: str, task: str, config: dict[str, Any]) -> dict[str, Any]:
        """The config is an `IngestConfig`, and the result is the asset's metadata."""
        with self._working(task):
            self._instance.add_dynamic_partitions(AUDIENCES, [audience])
            try:
                result = self._execute("ingest", audience, ops={"raw_reviews": {"config": config}})
            finally:
                if audience not in self._store.audiences():
                    self._instance.delete_dynamic_partition(AUDIENCES, audience)
        metadata = result.asset_materializations_for_node("raw_reviews")[0].metadata
        return {name: entry.value for name, entry in metadata.items()}

    def evaluate(self, audience: str, as_of: dt.date, overrides: Overrides | None, task: str) -> Run | Insufficient:
        """The partition or, with overrides, an experiment."""
        evaluation = Evaluation.of(self._store, audience, as_of, self._settings, overrides)
        with self._working(task), self._store.lock(f"evaluate-{audience}"):
            if overrides:
                config = {"audience": audience, "as_of": str(as_of), **overrides.model_dump(mode="json")}
                self._execute("experiment", None, resources={"experiment": {"config": config}})
            else:
                self._store.extend_calendar(as_of)
                self._instance.add_dynamic_partitions(AUDIENCES, [audience])
                self._execute("evaluate", evaluation.partition_key)
            entry = evaluation.ledger.trusted("scores")["scores"]
        outcome: Run | Insufficient = load_result(evaluation.shelf, entry, Run)
        return outcome

    def publish(self) -> None:
        with self._working("Publishing"):
            self._execute("publish", None)

    @contextlib.contextmanager
    def _working(self, task: str) -> Iterator[None]:
        with working(task) as self._progress:
            yield

    def _execute(self, job: str, partition: str | None, **config: Any) -> dg.ExecuteInProcessResult:
        calendar = self._store.manifest.calendar_start
        if calendar not in self._definitions:
            self._definitions[calendar] = build_definitions(
                self._home, self._settings_path, lambda step: self._progress(step), self._files
            )
        config["loggers"] = {"console": {"config": {"log_level": self._log_level}}}
        try:
            definition = self._definitions[calendar].resolve_job_def(job)
            return definition.execute_in_process(config, instance=self._instance, partition_key=partition)
        except dg.Failure as failure:
            if isinstance(failure.__cause__, HindcastError):
                raise failure.__cause__ from None
            raise
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
