"""Running the Dagster jobs in this process, on the home's instance."""

import contextlib
import datetime as dt
import logging
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TextIO, cast

import dagster as dg

from pipelines.assets.partitions import AUDIENCES
from pipelines.config.sources import Source
from pipelines.definitions import build_definitions
from pipelines.errors import HindcastError, InputError
from pipelines.method.llm.meter import MeteredCall
from pipelines.publishing.privacy import remember_privacy, unexplained_privacy
from pipelines.publishing.site import taking_down
from pipelines.resources.instance import open_instance
from pipelines.resources.language_model import LanguageModel
from pipelines.resources.liveness import end_dead_runs
from pipelines.resources.sources import ExportFiles
from pipelines.reviews.ingestion.pulling import Pull
from pipelines.reviews.ingestion.receipt import Receipt
from pipelines.workflows.ingest import Load
from pipelines.workflows.workspace import Workspace


class Launcher:
    def __init__(self, workspace: Workspace, model: LanguageModel | None = None) -> None:
        self.workspace = workspace
        self.home, self.settings, self.store = workspace.home, workspace.settings, workspace.store
        self._log_level = "DEBUG" if workspace.verbose else "CRITICAL"
        # Outside the run's own log, Dagster remarks on each check that had no reviews to look at.
        logging.getLogger("dagster._core.execution").setLevel(self._log_level)
        self._progress: Callable[[str], None] = lambda _: None
        self._definitions: dict[dt.date | None, dg.Definitions] = {}
        self._files = ExportFiles()
        self.model = model or LanguageModel()
        self.calls: list[MeteredCall] = []
        """What this command has asked of a language model."""
        self.instance = open_instance(self.home)
        self.end_dead_runs()

    def end_dead_runs(self) -> None:
        end_dead_runs(self.home, self.instance)

    def ingest(self, load: Load) -> Receipt:
        config = {
            "paths": [str(path.absolute()) for path in load.paths],
            **load.flags.model_dump(),
            "apps": load.apps,
            "named": load.named,
            "simulated": load.simulated,
        }
        self._files.already_read[:] = [load.delivery]
        return Receipt.model_validate(
            self._materialise_reviews(load.audience, f"Storing {load.audience}", config)
        )

    def pull(self, source: Source, *, full: bool) -> Pull:
        config = {"pull": True, "source": source.name, "full": full}
        return Pull.model_validate(
            self._materialise_reviews(source.audience, f"Asking {source.name}", config)["pulls"][0]
        )

    def gather(self, audience: str, *, pull: bool) -> list[str]:
        """Load its inbox and perhaps pull its sources, and return the notes."""
        metadata = self._materialise_reviews(
            audience, f"Gathering {audience}", {"inbox": True, "pull": pull}
        )
        return [
            *metadata.get("notes", []),
            *(note for each in metadata.get("pulls", []) for note in each["notes"]),
        ]

    def recount(self, audience: str) -> None:
        """Let Dagster know that the audience has fewer reviews, or none."""
        if audience in self.store.audiences():
            self._materialise_reviews(audience, "Counting", {})
        else:
            self.instance.delete_dynamic_partition(AUDIENCES, audience)

    def _materialise_reviews(
        self, audience: str, task: str, config: dict[str, Any]
    ) -> dict[str, Any]:
        """The config is an `IngestConfig`, and the result is the asset's metadata."""
        with self.working(task):
            self.instance.add_dynamic_partitions(AUDIENCES, [audience])
            try:
                result = self.execute("ingest", audience, ops={"raw_reviews": {"config": config}})
            finally:
                if audience not in self.store.audiences():
                    self.instance.delete_dynamic_partition(AUDIENCES, audience)
        remember_privacy(self.store, self.settings)
        metadata = result.asset_materializations_for_node("raw_reviews")[0].metadata
        return {name: entry.value for name, entry in metadata.items()}

    def publish(self, *, afresh: bool = False) -> None:
        with self.working("Publishing"), taking_down(self.home, self.settings):
            self.execute("publish", None, ops={"accuracy_report": {"config": {"afresh": afresh}}})
        self.workspace.reporter.warn(unexplained_privacy(self.store, self.settings))

    def publish_first_site(self) -> None:
        """After reviews are loaded. They are stored whether or not this works, so a refusal is only a warning."""
        if not self.home.front_page.exists():
            try:
                self.publish()
            except InputError as refusal:
                self.workspace.reporter.warn([str(refusal)])

    @contextlib.contextmanager
    def working(self, task: str) -> Iterator[None]:
        with self.workspace.reporter.working(task) as self._progress:
            yield

    def execute(
        self, job: str, partition: str | None, tags: Mapping[str, str] | None = None, **config: Any
    ) -> dg.ExecuteInProcessResult:
        calendar = self.store.manifest.calendar_start
        if calendar not in self._definitions:
            self._definitions[calendar] = build_definitions(
                self.home,
                self.workspace.settings_path,
                lambda step: self._progress(step),
                self._files,
            )
        config["loggers"] = {"console": {"config": {"log_level": self._log_level}}}
        try:
            definition = self._definitions[calendar].resolve_job_def(job)
            with contextlib.redirect_stderr(cast(TextIO, _WithoutSql(sys.stderr))):
                return definition.execute_in_process(
                    config, instance=self.instance, partition_key=partition, tags=tags
                )
        except dg.Failure as failure:
            if isinstance(failure.__cause__, HindcastError):
                raise failure.__cause__ from None
            raise
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None


class _WithoutSql:
    """Dagster prints the statement that its database refused, and then raises what `main` says in one sentence."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return (
            len(text)
            if text.startswith("Exception while writing logger call")
            else self._stream.write(text)
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
