"""Scoring many partitions in turn, where one that fails never stops another or the report."""

import datetime as dt
import functools
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from pipelines.cli.crew import Order, Outcome, scoring
from pipelines.cli.display import note_calls
from pipelines.cli.launcher import Launcher
from pipelines.cli.terminal import emit_json, say, warn
from pipelines.errors import EndpointError, HindcastError, ModelError, RefusalError
from pipelines.publishing.wording import verdict_sentence
from pipelines.reviews.windows import Insufficient


@dataclass(frozen=True)
class Setback:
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
    night: bool = False
    setbacks: list[Setback] = field(default_factory=list)
    shortages: list[str] = field(default_factory=list)

    def attempt(self, job: str, audience: str | None, as_of: dt.date | None, work: Callable[[], object]) -> None:
        try:
            work()
        except HindcastError as error:
            self.setbacks.append(Setback(job, audience, as_of, error))
        except Exception as error:  # A fault in one audience is no reason to lose the others' night.
            unexpected = HindcastError(f"An unexpected {type(error).__name__}; see the run's log in `hindcast ui`.")
            self.setbacks.append(Setback(job, audience, as_of, unexpected))

    def score(self, partitions: Sequence[tuple[str, dt.date]]) -> None:
        """Evaluate each, and publish."""
        orders = [Order(audience, day, night=self.night) for audience, day in partitions]
        try:
            with scoring(self.launcher, orders) as outcomes:
                for (audience, day), scored in zip(partitions, outcomes, strict=True):
                    self.attempt("evaluate", audience, day, functools.partial(self._show, audience, day, scored))
                    errors = (each.error for each in self.setbacks)
                    if not self.night and any(isinstance(error, ModelError | EndpointError) for error in errors):
                        break  # The other dates would fail in the same way, and might be paid for.
        finally:
            note_calls(self.launcher.calls)
        self.attempt("publish", None, None, self.launcher.publish)

    def finish(self) -> None:
        """Raise the first failure, after showing the others."""
        sentences = [*map(str, self.setbacks), *self.shortages]
        warn(sentences[1:])
        if sentences:
            raise (type(self.setbacks[0].error) if self.setbacks else RefusalError)(sentences[0])

    def _show(self, audience: str, day: dt.date, scored: Future[Outcome]) -> None:
        outcome = scored.result()
        if self.as_json:
            emit_json(outcome.model_dump_json())
        if isinstance(outcome, Insufficient):
            self.shortages.append(outcome.reason)
            return
        warn([f"{audience}: {warning}" for warning in outcome.warnings])
        if not self.as_json:
            summary = outcome.summary
            say(f"{audience} as of {day}: NDAM {summary.ndam['audience']:.3f}. {verdict_sentence(summary)}")
