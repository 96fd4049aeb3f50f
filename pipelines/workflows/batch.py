"""Running many jobs in turn, so that one which fails stops neither the others nor the report."""

import contextlib
import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from pipelines.errors import EndpointError, HindcastError, ModelError, RefusalError
from pipelines.method.llm.meter import Usage
from pipelines.publishing.wording import usage_sentence
from pipelines.reviews.windows import Insufficient
from pipelines.workflows.launcher import Launcher
from pipelines.workflows.many_dates import ScoringRequest, score_dates
from pipelines.workflows.scoring import Outcome


@dataclass(frozen=True)
class JobFailure:
    job: str
    audience: str | None
    as_of: dt.date | None
    error: HindcastError

    def __str__(self) -> str:
        where = " as of ".join(str(part) for part in (self.audience, self.as_of) if part)
        return f"{where}: {self.error}" if where else str(self.error)


@dataclass(frozen=True)
class ScoredDate:
    """The outcome of one date in a batch."""

    outcome: Outcome
    is_catching_up: bool = False
    """Whether a night scored this date to catch up, and not as its own."""


@dataclass
class Batch:
    """A series of jobs whose failures are collected, and raised at the end."""

    launcher: Launcher
    failures: list[JobFailure] = field(default_factory=list)
    shortages: list[str] = field(default_factory=list)
    """The reason for each date that had too few reviews."""

    @property
    def model_stopped(self) -> bool:
        """Whether a language model has failed, or its budget has run out."""
        return any(isinstance(each.error, ModelError | EndpointError) for each in self.failures)

    @contextlib.contextmanager
    def attempt(
        self, job: str, audience: str | None = None, as_of: dt.date | None = None
    ) -> Iterator[None]:
        """Record any error that the block raises, and go on."""
        try:
            yield
        except HindcastError as error:
            self.failures.append(JobFailure(job, audience, as_of, error))
        except Exception as error:
            # Even a bug must not cost the other audiences. Its message could quote a review.
            unexpected = HindcastError(
                f"An unexpected {type(error).__name__}; see the run's log in `hindcast ui`."
            )
            self.failures.append(JobFailure(job, audience, as_of, unexpected))

    def score(
        self,
        requests: Sequence[ScoringRequest],
        on_scored: Callable[[ScoredDate], None],
        may_start: Callable[[ScoringRequest], bool],
        catching_up: Sequence[ScoringRequest] = (),
    ) -> None:
        """Score the requests in order, and stop at the first that `may_start` turns down.

        `catching_up` are those of the requests with which a night catches up.
        """
        try:
            outcomes = score_dates(self.launcher, requests)
            for request in requests:
                if not may_start(request):
                    break
                pending = next(outcomes)
                with self.attempt("evaluate", request.audience, request.as_of):
                    scored = ScoredDate(pending.result(), request in catching_up)
                    self._report_problems(scored)
                    on_scored(scored)
        finally:
            if self.launcher.calls:
                usage = Usage.of(self.launcher.calls)
                self.launcher.workspace.reporter.note(usage_sentence(usage))

    def publish(self) -> None:
        with self.attempt("publish"):
            self.launcher.publish()

    def raise_first_problem(self) -> None:
        """Raise the first failure, or else the first shortage, after warning of all the others."""
        problems = [*map(str, self.failures), *self.shortages]
        if not problems:
            return
        self.launcher.workspace.reporter.warn(problems[1:])
        error_type = type(self.failures[0].error) if self.failures else RefusalError
        raise error_type(problems[0])

    def _report_problems(self, scored: ScoredDate) -> None:
        outcome, reporter = scored.outcome, self.launcher.workspace.reporter
        if not isinstance(outcome, Insufficient):
            reporter.warn([f"{outcome.audience}: {warning}" for warning in outcome.warnings])
        elif scored.is_catching_up:
            # The dates with which a night catches up do not decide its exit status.
            reporter.warn([f"{outcome.as_of} was not scored: {outcome.reason}"])
        else:
            self.shortages.append(outcome.reason)
