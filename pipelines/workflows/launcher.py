"""Running the Dagster jobs in this process, on the home's instance."""

import contextlib
import datetime as dt
import logging
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO, cast

import dagster as dg

from pipelines.assets.partitions import AUDIENCES, NIGHTLY, partition_key
from pipelines.audits.interventions.audit import Interventions
from pipelines.audits.labels.audit import LabelAudit
from pipelines.audits.retrieval.archive import StoredRetrievalAudit
from pipelines.audits.retrieval.audit import RetrievalAudit
from pipelines.audits.simulators.audit import SimulatorAudit
from pipelines.cli.display import terminal
from pipelines.config.home import Home
from pipelines.config.settings import Overrides, Settings
from pipelines.config.sources import Source
from pipelines.definitions import build_definitions
from pipelines.errors import HindcastError, InputError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.steps import scores
from pipelines.method.llm.meter import Meter, MeteredCall, charged, metered
from pipelines.publishing.privacy import remember_privacy, unexplained_privacy
from pipelines.publishing.site import taking_down
from pipelines.resources.instance import open_instance
from pipelines.resources.language_model import LanguageModel
from pipelines.resources.liveness import end_dead_runs
from pipelines.resources.sources import ExportFiles
from pipelines.reviews.ingestion.pulling import Pull
from pipelines.reviews.ingestion.receipt import Receipt
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.archive import load_run
from pipelines.scoring.run import Run
from pipelines.store.files import read_document
from pipelines.store.store import Store
from pipelines.workflows.ingest import Load

_AUDITS = ("retrieval-", "labels-", "interventions-", "canon-")
"""How the names of their meters begin."""


class Launcher:
    def __init__(
        self,
        home: Home,
        settings: Settings,
        settings_path: Path | None,
        *,
        verbose: bool,
        model: LanguageModel | None = None,
    ) -> None:
        self.home, self.settings, self.settings_path = home, settings, settings_path
        self._store = Store(home.store)
        self.verbose = verbose
        self._log_level = "DEBUG" if verbose else "CRITICAL"
        # Outside the run's own log, Dagster remarks on each check that had no reviews to look at.
        logging.getLogger("dagster._core.execution").setLevel(self._log_level)
        self._progress: Callable[[str], None] = lambda _: None
        self._definitions: dict[dt.date | None, dg.Definitions] = {}
        self._files = ExportFiles()
        self._model = model or LanguageModel()
        self.calls: list[MeteredCall] = []
        """What this command has asked of a language model."""
        self._instance = open_instance(home)
        self.end_dead_runs()

    def end_dead_runs(self) -> None:
        end_dead_runs(self.home, self._instance)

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
        if audience in self._store.audiences():
            self._materialise_reviews(audience, "Counting", {})
        else:
            self._instance.delete_dynamic_partition(AUDIENCES, audience)

    def _materialise_reviews(
        self, audience: str, task: str, config: dict[str, Any]
    ) -> dict[str, Any]:
        """The config is an `IngestConfig`, and the result is the asset's metadata."""
        with self.working(task):
            self._instance.add_dynamic_partitions(AUDIENCES, [audience])
            try:
                result = self._execute("ingest", audience, ops={"raw_reviews": {"config": config}})
            finally:
                if audience not in self._store.audiences():
                    self._instance.delete_dynamic_partition(AUDIENCES, audience)
        remember_privacy(self._store, self.settings)
        metadata = result.asset_materializations_for_node("raw_reviews")[0].metadata
        return {name: entry.value for name, entry in metadata.items()}

    def evaluate(
        self, audience: str, as_of: dt.date, overrides: Overrides | None, *, night: bool = False
    ) -> Run | Insufficient:
        """The partition or, with overrides, an experiment."""
        evaluation = Evaluation.of(self._store, audience, as_of, self.settings, overrides)
        model = {
            "budget": self._model.budget,
            "offline": self._model.offline,
            "spent": charged(self.calls),
        }
        resources = {"language_model": {"config": model}}
        with self._metering(evaluation):
            if overrides:
                config = {
                    "audience": audience,
                    "as_of": str(as_of),
                    **overrides.model_dump(mode="json"),
                }
                result = self._execute(
                    "experiment", None, resources=resources | {"experiment": {"config": config}}
                )
            else:
                self._store.extend_calendar(as_of)
                self._instance.add_dynamic_partitions(AUDIENCES, [audience])
                result = self._execute(
                    "evaluate",
                    partition_key(audience, as_of),
                    {NIGHTLY: str(as_of)} if night else None,
                    resources=resources,
                )
        # Reviews may have come meanwhile, so the run is the one that the job names.
        if named := _reported(result).get("run_id"):
            return load_run(evaluation.audience_store, str(named.value))
        outcome: Run | Insufficient = scores.current(evaluation)
        return outcome

    def audit_retrieval(self, choices: dict[str, str]) -> RetrievalAudit:
        """The choices are an `AuditConfig`."""
        made = self._audit("audit_retrieval", "retrieval_audit", "Auditing search", choices)
        return read_document(Path(str(made["path"])), StoredRetrievalAudit).audit

    def audit_labels(self, choices: dict[str, Any]) -> tuple[LabelAudit, list[str]]:
        """The choices are a `LabelAuditConfig`. Also the notes on the sheets that were read."""
        given = {name: choice for name, choice in choices.items() if choice is not None}
        made = self._audit("audit_labels", "label_audit", "Auditing the labels", given)
        return read_document(Path(str(made["path"])), LabelAudit), made["notes"]

    def audit_interventions(self, choices: dict[str, str]) -> Interventions:
        """The choices are an `InterventionsConfig`."""
        made = self._audit("audit_interventions", "interventions", "Intervening", choices)
        return read_document(Path(str(made["path"])), Interventions)

    def audit_simulator(self, choices: dict[str, Any]) -> SimulatorAudit:
        """The choices are a `SimulatorConfig`."""
        made = self._audit("audit_simulator", "simulator_audit", "Auditing", choices)
        return read_document(Path(str(made["path"])), SimulatorAudit)

    def _audit(self, job: str, op: str, task: str, choices: dict[str, Any]) -> dict[str, Any]:
        """The metadata of all its assets."""

        def calls() -> dict[str, list[MeteredCall]]:
            own = [self._store.for_audience(choices["audience"])] if "audience" in choices else []
            found = (
                metered(audience_store).items()
                for audience_store in own
                or [*self._store.labelled_sets.audience_stores(), self._store.canon_judge]
            )
            return {
                name: lines for each in found for name, lines in each if name.startswith(_AUDITS)
            }

        before = calls()
        resources = {
            "language_model": {
                "config": {"budget": self._model.budget, "offline": self._model.offline}
            }
        }
        try:
            with self.working(task):
                result = self._execute(
                    job, None, ops={op: {"config": choices}}, resources=resources
                )
        finally:
            self.calls += [
                line for name, lines in calls().items() if name not in before for line in lines
            ]
        made = result.asset_materializations_for_node(op)
        return {name: entry.value for each in made for name, entry in each.metadata.items()}

    def publish(self, *, afresh: bool = False) -> None:
        with self.working("Publishing"), taking_down(self.home, self.settings):
            self._execute("publish", None, ops={"accuracy_report": {"config": {"afresh": afresh}}})
        terminal.warn(unexplained_privacy(self._store, self.settings))

    def publish_first_site(self) -> None:
        """After reviews are loaded. They are stored whether or not this works, so a refusal is only a warning."""
        if not self.home.front_page.exists():
            try:
                self.publish()
            except InputError as refusal:
                terminal.warn([str(refusal)])

    @contextlib.contextmanager
    def _metering(self, evaluation: Evaluation) -> Iterator[None]:
        """Each date is a Dagster run of its own, and the budget is for them all."""
        runs = (evaluation, evaluation.by_time) if evaluation.method.llm else ()
        meters = [Meter(each.audience_store, each.run_id) for each in runs if each]
        before = [len(meter.lines()) for meter in meters]
        try:
            yield
        finally:
            self.calls += [
                line
                for meter, start in zip(meters, before, strict=True)
                for line in meter.lines()[start:]
            ]

    @contextlib.contextmanager
    def working(self, task: str) -> Iterator[None]:
        with terminal.working(task) as self._progress:
            yield

    def _execute(
        self, job: str, partition: str | None, tags: Mapping[str, str] | None = None, **config: Any
    ) -> dg.ExecuteInProcessResult:
        calendar = self._store.manifest.calendar_start
        if calendar not in self._definitions:
            self._definitions[calendar] = build_definitions(
                self.home, self.settings_path, lambda step: self._progress(step), self._files
            )
        config["loggers"] = {"console": {"config": {"log_level": self._log_level}}}
        try:
            definition = self._definitions[calendar].resolve_job_def(job)
            with contextlib.redirect_stderr(cast(TextIO, _WithoutSql(sys.stderr))):
                return definition.execute_in_process(
                    config, instance=self._instance, partition_key=partition, tags=tags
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


def _reported(result: dg.ExecuteInProcessResult) -> Mapping[str, dg.MetadataValue[Any]]:
    """The metadata of `scores` or, in an experiment, of its output."""
    for made in result.get_asset_materialization_events():
        if made.asset_key == dg.AssetKey(scores.name):
            return made.materialization.metadata
    return next(
        event for event in result.all_events if event.is_successful_output
    ).step_output_data.metadata
