"""Scoring many partitions in turn, where one that fails never stops another or the report."""

import datetime as dt
import functools
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from pipelines.cli.display.runs import note_calls
from pipelines.cli.display.terminal import emit_json, say, warn
from pipelines.errors import EndpointError, HindcastError, ModelError, RefusalError
from pipelines.publishing.wording import run_verdict
from pipelines.reviews.windows import Insufficient
from pipelines.workflows.launcher import Launcher
from pipelines.workflows.scoring import Outcome, ScoringRequest, score_dates


@dataclass(frozen=True)
class JobFailure:
    job: str
    audience: str | None
    as_of: dt.date | None
    error: HindcastError

    def __str__(self) -> str:
        where = " as of ".join(str(part) for part in (self.audience, self.as_of) if part)
        return f"{where}: {self.error}" if where else str(self.error)


@dataclass
class Batch:
    launcher: Launcher
    as_json: bool
    tonight: dt.date | None = None
    """In a night, its own as-of date. Any other date is one that it makes up."""
    failures: list[JobFailure] = field(default_factory=list)
    shortages: list[str] = field(default_factory=list)

    def attempt(
        self, job: str, audience: str | None, as_of: dt.date | None, work: Callable[[], object]
    ) -> None:
        try:
            work()
        except HindcastError as error:
            self.failures.append(JobFailure(job, audience, as_of, error))
        except (
            Exception
        ) as error:  # A fault in one audience is no reason to lose the others' night.
            unexpected = HindcastError(
                f"An unexpected {type(error).__name__}; see the run's log in `hindcast ui`."
            )
            self.failures.append(JobFailure(job, audience, as_of, unexpected))

    def score(self, partitions: Sequence[tuple[str, dt.date]]) -> None:
        """Evaluate each, and publish."""
        orders = [
            ScoringRequest(audience, day, night=day == self.tonight) for audience, day in partitions
        ]
        try:
            with score_dates(self.launcher, orders) as outcomes:
                for order in orders:
                    model_stopped = any(
                        isinstance(each.error, ModelError | EndpointError) for each in self.failures
                    )
                    if model_stopped and not order.night:
                        break  # The other dates would fail in the same way, and might be paid for.
                    show = functools.partial(self._show, order, next(outcomes))
                    self.attempt("evaluate", order.audience, order.as_of, show)
        finally:
            note_calls(self.launcher.calls)
        self.attempt("publish", None, None, self.launcher.publish)

    def finish(self) -> None:
        """Raise the first failure, after showing the others."""
        sentences = [*map(str, self.failures), *self.shortages]
        warn(sentences[1:])
        if sentences:
            raise (type(self.failures[0].error) if self.failures else RefusalError)(sentences[0])

    def _show(self, order: ScoringRequest, scored: Future[Outcome]) -> None:
        outcome = scored.result()
        made_up = self.tonight is not None and not order.night
        where = f"{order.audience} as of {order.as_of}"
        if self.as_json:
            emit_json(outcome.model_dump_json())
        if isinstance(outcome, Insufficient):
            if made_up:  # Tonight's own dates decide the exit status.
                warn([f"{order.as_of} was not scored: {outcome.reason}"])
            else:
                self.shortages.append(outcome.reason)
            return
        warn([f"{order.audience}: {warning}" for warning in outcome.warnings])
        if not self.as_json:
            label = f"{where} (a missed night)" if made_up else where
            say(f"{label}: NDAM {outcome.summary.ndam['audience']:.3f}. {run_verdict(outcome)}")
