"""Taking a Dagster run's partitions through the steps, so that each can fail alone."""

import contextlib
import dataclasses
import datetime as dt
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import dagster as dg

from pipelines.assets.data_versions import PartitionVersions
from pipelines.assets.failures import as_dagster_failure, for_ui
from pipelines.assets.partitions import ASK_UNSEEN, MODEL_STOPPED, NIGHT_BEGAN, NIGHTLY
from pipelines.assets.site_links import SiteLinks
from pipelines.assets.step_events import Event, EventReporter
from pipelines.assets.step_metadata import step_metadata
from pipelines.errors import EndpointError, HindcastError, ModelError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.in_workers import run_steps_in, threads_for, workers_for
from pipelines.evaluation.runner import Progress, StepResult
from pipelines.evaluation.step import Step
from pipelines.evaluation.steps import STEPS, UNSEEN, scores
from pipelines.evaluation.unseen_dates import UnseenDates
from pipelines.processes import Turns, Worker, spare_cores
from pipelines.progress import tracked
from pipelines.resources.home import HomeResource
from pipelines.resources.language_model import LanguageModel
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.run import Run
from pipelines.threads import run_ahead

_MOST_WAITING = 5
_CHECK_NAMES = dict.fromkeys(
    check.__name__ for step in STEPS if step not in UNSEEN for check in step.checks
)


class _FailedPartition(NamedTuple):
    audience: str
    as_of: dt.date
    error: HindcastError


@dataclass
class PartitionScorer:
    """Makes some steps, and checks others, for each partition that it is given."""

    context: dg.OpExecutionContext | dg.AssetExecutionContext
    home: HomeResource
    language_model: LanguageModel
    progress: Progress
    reporter: EventReporter
    to_make: Sequence[Step]
    to_check: Sequence[Step] = ()
    _failures: list[_FailedPartition] = field(default_factory=list)

    def score(self, partitions: Sequence[tuple[str, dt.date]]) -> Iterator[Event]:
        """Yield each partition's events. If any partition fails, the op fails at the end.

        Only a language model that has stopped keeps the later partitions from being tried.
        """
        last_dates = dict(partitions)
        unseen_dates = UnseenDates(partitions)
        places = self._places(partitions)
        turns = Turns(places) if places else None
        each_partition = (self._run_steps(*each, unseen_dates, turns) for each in partitions)
        # Workers take small audiences only, so several results can wait for a slower date.
        most_waiting = _MOST_WAITING if any(places) else 1
        steps = run_ahead(each_partition, len(places), most_waiting)
        with contextlib.closing(steps):
            dates = tracked(partitions, len(partitions), "dates")
            for (audience, as_of), results in zip(dates, steps, strict=True):
                try:
                    yield from self._report(results, with_chart=as_of == last_dates[audience])
                except HindcastError as error:
                    self.context.log.error("%s as of %s: %s", audience, as_of, for_ui(error))
                    self._failures.append(_FailedPartition(audience, as_of, error))
                    if isinstance(error, ModelError | EndpointError):
                        run_id = self.context.run.run_id
                        self.context.instance.add_run_tags(run_id, {MODEL_STOPPED: "yes"})
                        break  # The other dates would fail too, and might still be paid for.
        yield from self.reporter.finish()
        if self._failures:
            self._fail(len(partitions))

    def _places(self, partitions: Sequence[tuple[str, dt.date]]) -> list[Worker | None]:
        """Where partitions are computed ahead, while this thread writes Dagster's events.

        None stands for a thread of this process.
        """
        settings = self.home.settings()
        # One budget covers all of a language model's dates, so each must know what the last cost.
        if len(partitions) < 2 or not spare_cores() or settings.personas.engine == "llm":
            return []
        one_per_audience = [
            Evaluation.of(self.home.store, audience, as_of, settings)
            for audience, as_of in dict(partitions).items()
        ]
        workers = workers_for(one_per_audience)
        if not workers:
            return [None] * threads_for(one_per_audience)
        has_a_core_left = len(workers) <= spare_cores()
        return [*workers, None] if has_a_core_left else [*workers]

    def _run_steps(
        self,
        audience: str,
        as_of: dt.date,
        unseen_dates: UnseenDates,
        turns: Turns[Worker | None] | None,
    ) -> Generator[tuple[Evaluation, StepResult], None, None]:
        evaluation = self._evaluation(audience, as_of)
        if any(step in self.to_make for step in UNSEEN):
            is_requested = ASK_UNSEEN in self.context.run.tags or scores not in self.to_make
            asks_unseen = is_requested or unseen_dates.is_due(evaluation)
            evaluation = dataclasses.replace(evaluation, asks_unseen=asks_unseen)
        with turns.take() if turns else contextlib.nullcontext() as worker:
            yield from run_steps_in(worker, evaluation, self.to_make, self.to_check, self.progress)

    def _evaluation(self, audience: str, as_of: dt.date) -> Evaluation:
        settings, tags = self.home.settings(), self.context.run.tags
        evaluation = Evaluation.of(self.home.store, audience, as_of, settings)
        if tags.get(NIGHTLY) == str(as_of):
            evaluation = dataclasses.replace(evaluation, occasion="night")
        night = tags.get(NIGHT_BEGAN)
        return self.language_model.attach_to(evaluation, settings.llm, self.progress, night)

    def _report(
        self, results: Iterator[tuple[Evaluation, StepResult]], *, with_chart: bool
    ) -> Iterator[Event]:
        site = SiteLinks(self.home.folder, self.home.settings())
        shortage = versions = None
        for evaluation, result in results:
            if versions is None:  # The reviews have now been read, under the date's lock.
                versions = PartitionVersions(self.context.instance, evaluation)
                yield from versions.new_observations()
            metadata = step_metadata(evaluation, result, site=site, with_chart=with_chart)
            if isinstance(result.value, Run):
                # A partition's page has no place for checks. A run that fails one is not stored.
                metadata["checks"] = "None failed: " + ", ".join(_CHECK_NAMES)
            if isinstance(result.value, Insufficient):
                shortage = result.value
            yield from self.reporter.report(versions, result, metadata)
        if shortage:
            self.context.log.warning(
                "%s as of %s has too few reviews, so it is not materialised, and Dagster skips "
                "accuracy_report if this run has it. %s",
                shortage.audience,
                shortage.as_of,
                for_ui(shortage.reason),
            )

    def _fail(self, partition_count: int) -> None:
        first = self._failures[0]
        reason = str(first.error)
        if partition_count > 1:
            reason = (
                f"{len(self._failures)} of {partition_count} partitions failed, "
                f"the first being {first.audience} as of {first.as_of}: {reason}"
            )
            if isinstance(self._failures[-1].error, ModelError | EndpointError):
                reason += " No further partition was tried."
        with as_dagster_failure(audience=first.audience, as_of=str(first.as_of)):
            raise type(first.error)(reason)
