"""Running the Dagster jobs in this process, on the home's instance."""

import contextlib
import datetime as dt
import logging
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TextIO, cast

import dagster as dg

from pipelines.assets.failures import HindcastFailure
from pipelines.assets.partitions import AUDIENCES
from pipelines.config.sources import Source
from pipelines.definitions import build_definitions
from pipelines.errors import InputError
from pipelines.method.llm.meter import MeteredCall
from pipelines.publishing.privacy import remember_privacy, unexplained_privacy
from pipelines.publishing.site import take_down_on_failure
from pipelines.resources.instance import open_instance
from pipelines.resources.language_model import LanguageModel
from pipelines.resources.liveness import end_dead_runs
from pipelines.resources.sources import ExportFiles
from pipelines.resources.sqlite import databases_kept_open
from pipelines.reviews.ingestion.pulling import Pull
from pipelines.reviews.ingestion.receipt import Receipt
from pipelines.workflows.calling_program import keeping_log_handlers
from pipelines.workflows.loads import Load
from pipelines.workflows.workspace import Workspace


class Launcher:
    """Starts the same Dagster jobs as the UI does, so that its runs show there too."""

    def __init__(self, workspace: Workspace, model: LanguageModel | None = None) -> None:
        self.workspace = workspace
        self.home = workspace.home
        self.settings = workspace.settings
        self.store = workspace.store
        self._log_level = "DEBUG" if workspace.verbose else "CRITICAL"
        # Outside the run's own log, Dagster remarks on each check that had no reviews to look at.
        logging.getLogger("dagster._core.execution").setLevel(self._log_level)
        # Inside a running event loop, as in a notebook, each job ends with this harmless warning.
        warnings.filterwarnings(
            "ignore", "coroutine '.*shutdown_asyncgens' was never awaited", module="dagster"
        )
        self._progress: Callable[[str], None] = lambda _: None
        self._definitions: dict[dt.date | None, dg.Definitions] = {}
        self._files = ExportFiles()
        self.model = model or LanguageModel()
        self.calls: list[MeteredCall] = []
        """The calls that this launcher's jobs have made to a language model."""
        self.instance = open_instance(self.home)
        self.end_dead_runs()

    def end_dead_runs(self) -> None:
        """Mark as failed each Dagster run whose process was killed."""
        end_dead_runs(self.home, self.instance)

    def ingest(self, load: Load) -> Receipt:
        """Store reviews that have already been read."""
        config = {
            "paths": [str(path.absolute()) for path in load.paths],
            **load.flags.model_dump(),
            "apps": list(load.apps),
            "named": load.named,
            "simulated": load.simulated,
        }
        self._files.already_read[:] = [load.delivery]
        metadata = self._materialise_reviews(load.audience, f"Storing {load.audience}", config)
        return Receipt.model_validate(metadata)

    def pull(self, source: Source, *, full: bool) -> Pull:
        """Fetch and store the reviews of one app store source."""
        config = {"pull": True, "source": source.name, "full": full}
        metadata = self._materialise_reviews(source.audience, f"Asking {source.name}", config)
        return Pull.model_validate(metadata["pulls"][0])

    def gather(self, audience: str, *, pull: bool) -> list[str]:
        """Load the audience's inbox and, if asked, pull its sources. Returns the notes on both."""
        metadata = self._materialise_reviews(
            audience, f"Gathering {audience}", {"inbox": True, "pull": pull}
        )
        notes = list(metadata.get("notes", []))
        for pulled in metadata.get("pulls", []):
            notes += pulled["notes"]
        return notes

    def recount(self, audience: str) -> None:
        """Let Dagster know that the audience has fewer reviews, or none."""
        if audience in self.store.audiences():
            self._materialise_reviews(audience, "Counting", {})
        else:
            self.instance.delete_dynamic_partition(AUDIENCES, audience)

    def _materialise_reviews(
        self, audience: str, task: str, config: dict[str, Any]
    ) -> dict[str, Any]:
        """Materialise `raw_reviews` with the fields of an `IngestConfig`. Returns its metadata."""
        with self.working(task):
            self.instance.add_dynamic_partitions(AUDIENCES, [audience])
            try:
                result = self.execute("ingest", audience, ops={"raw_reviews": {"config": config}})
            finally:
                if audience not in self.store.audiences():
                    self.instance.delete_dynamic_partition(AUDIENCES, audience)
        remember_privacy(self.store, self.settings)
        metadata: dict[str, Any] = result.output_for_node("raw_reviews")
        return metadata

    def publish(self, *, afresh: bool = False) -> None:
        """Draw the site from the stored runs, and make it the current one."""
        with self.working("Publishing"), take_down_on_failure(self.home, self.settings):
            self.execute("publish", None, ops={"accuracy_report": {"config": {"afresh": afresh}}})
        self.workspace.reporter.warn(unexplained_privacy(self.store, self.settings))

    def update_trials(self) -> None:
        """Seal the forecasts that are due, and count, score and announce the trials."""
        with self.working("Following the trials"):
            self.execute("trials", None)

    def publish_first_site(self) -> None:
        """Publish after an ingest, if the home has no site yet.

        The reviews are stored whether or not this works, so a failure is only a warning.
        """
        if not self.home.front_page.exists():
            try:
                self.publish()
            except InputError as refusal:
                self.workspace.reporter.warn([str(refusal)])

    @contextlib.contextmanager
    def working(self, task: str) -> Iterator[None]:
        """Report a task, and the steps of the jobs that run during it."""
        with self.workspace.reporter.working(task) as progress:
            self._progress = progress
            yield

    def execute(
        self,
        job: str,
        partition: str | None,
        tags: Mapping[str, str] | None = None,
        assets: Sequence[str] = (),
        **config: Any,
    ) -> dg.ExecuteInProcessResult:
        """Run a job with this run config, or just some of its `assets`.

        An expected failure is raised as Hindcast's own error.
        """
        config["loggers"] = {"console": {"config": {"log_level": self._log_level}}}
        definitions = self._current_definitions()
        try:
            definition = definitions.resolve_job_def(job)
            with (
                keeping_log_handlers(),
                databases_kept_open(self.home.dagster),
                contextlib.redirect_stderr(cast(TextIO, _WithoutSql(sys.stderr))),
            ):
                return definition.execute_in_process(
                    config,
                    instance=self.instance,
                    partition_key=partition,
                    tags=tags,
                    asset_selection=[dg.AssetKey(name) for name in assets] or None,
                )
        except HindcastFailure as failure:
            raise failure.error from None
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None

    def _current_definitions(self) -> dg.Definitions:
        """The definitions, which are built again whenever the partitions' first date moves."""
        first_date = self.store.manifest.calendar_start
        if first_date not in self._definitions:
            self._definitions[first_date] = build_definitions(
                self.home,
                self.workspace.settings_path,
                lambda step: self._progress(step),  # Looked up late, since each task replaces it.
                self._files,
                first_date,
                self.workspace.clock,
            )
        return self._definitions[first_date]


class _WithoutSql:
    """A stream that drops the SQL which Dagster prints when its database refuses a write.

    Dagster then raises an error, which the user gets in one sentence.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if text.startswith("Exception while writing logger call"):
            return len(text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
