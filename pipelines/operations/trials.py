"""The night's work on trials: sealing Hindcast's own forecasts, scoring rounds and announcing them.

`hindcast nightly` and the daemon both launch the job `trials` for it, once the ingests have ended.
"""

import contextlib
import datetime as dt
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from pipelines.clock import Clock
from pipelines.comparisons.trials.archive import Round, RoundScores, Trial, trials_of
from pipelines.comparisons.trials.forecasts import needs_forecast, own_trial, seal_forecast
from pipelines.comparisons.trials.result import TrialResult, trial_result
from pipelines.comparisons.trials.scoring import is_behind, update_round
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import DamageError, InputError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import Progress
from pipelines.operations.alerts import Alert, send_alert
from pipelines.operations.newest_reviews import reviews_have_ended
from pipelines.publishing import trial_wording
from pipelines.publishing.trials import write_private_page
from pipelines.reviews.audiences import all_audiences
from pipelines.store.files import Document, read_document, write_document
from pipelines.store.store import Store

_ANNOUNCED = "announced.json"


class Announced(Document):
    """What the last alert about a round said, and the scores that it was last checked against."""

    news: str
    scores: RoundScores | None


def update_trial(home: Home, trial: Trial, today: dt.date, progress: Progress) -> TrialResult:
    """Count or score each round that is behind, and write the trial's private page."""
    for round_ in trial.rounds():
        update_round(trial, round_, today, progress)
    result = trial_result(trial, today)
    write_private_page(home, result)
    return result


@dataclass(frozen=True)
class TrialTask:
    description: str
    run: Callable[[Progress], object]


@dataclass(frozen=True)
class TrialWork:
    """What the trials of a home need now. Each task can fail without stopping the others."""

    home: Home
    settings: Settings
    clock: Clock

    def tonight(self) -> list[TrialTask]:
        audiences = all_audiences(self._store, self.settings)
        return [
            *self._forecasts_to_seal(audiences),
            *self._forecasts_to_score(audiences),
            *self._trials_to_follow(),
        ]

    def stale(self, audiences: Sequence[str]) -> list[TrialTask]:
        """Scoring the finished rounds that are behind, in the trials that have these audiences."""
        tasks = list(self._forecasts_to_score(audiences))
        for trial in filter(self._has_round_to_score, trials_of(self._store)):
            if trial.audiences().isdisjoint(audiences):
                continue
            update = functools.partial(update_trial, self.home, trial, self._today)
            tasks.append(TrialTask(f"Scoring the trial {trial.name}", update))
        return tasks

    @property
    def _store(self) -> Store:
        return Store(self.home.store)

    @property
    def _today(self) -> dt.date:
        return self.clock().astimezone(dt.UTC).date()

    def _forecasts_to_seal(self, audiences: Sequence[str]) -> Iterator[TrialTask]:
        for audience in audiences:
            # Damaged reviews fail the audience's own run, and damaged seals the task that scores.
            with contextlib.suppress(InputError):
                audience_store = self._store.for_audience(audience)
                if needs_forecast(audience_store, self._today) and self._is_live(audience):
                    seal = functools.partial(self._seal_forecast, audience)
                    yield TrialTask(f"Sealing the next forecast of {audience}", seal)

    def _is_live(self, audience: str) -> bool:
        """Whether the audience has enough reviews to forecast from, and they are still coming."""
        settled_day = self.settings.nightly.settled_day(self.clock())
        evaluation = Evaluation.of(self._store, audience, settled_day, self.settings)
        corpus = evaluation.corpus
        if corpus.versions["review"].n_unique() < evaluation.method.questions.min_answers:
            return False
        return corpus.newest_day <= self._today and not reviews_have_ended(evaluation)

    def _seal_forecast(self, audience: str, _progress: Progress) -> None:
        seal_forecast(self._store.for_audience(audience), self.settings, self.clock)

    def _forecasts_to_score(self, audiences: Sequence[str]) -> Iterator[TrialTask]:
        for audience in audiences:
            trial = own_trial(self._store.for_audience(audience))
            if self._has_round_to_score(trial):
                score = functools.partial(self._score_finished_rounds, trial)
                yield TrialTask(f"Scoring the sealed forecasts of {audience}", score)

    def _score_finished_rounds(self, trial: Trial, progress: Progress) -> None:
        for round_ in self._finished_rounds(trial):
            update_round(trial, round_, self._today, progress)

    def _finished_rounds(self, trial: Trial) -> list[Round]:
        return [each for each in trial.rounds() if each.terms.stage(self._today) == "over"]

    def _has_round_to_score(self, trial: Trial) -> bool:
        try:
            return any(is_behind(each, self._today) for each in self._finished_rounds(trial))
        except InputError:
            return True  # Its task then fails with this error.

    def _trials_to_follow(self) -> Iterator[TrialTask]:
        for trial in trials_of(self._store):
            if self._has_round_to_score(trial) or self._is_awaited(trial):
                follow = functools.partial(self._follow, trial)
                yield TrialTask(f"Updating the trial {trial.name}", follow)

    def _is_awaited(self, trial: Trial) -> bool:
        """Whether a sealed round is still running, or has been scored since it was announced."""
        for round_ in trial.rounds():
            announced = _announced(round_)
            if round_.terms.sealed and (announced is None or announced.scores != round_.scores()):
                return True
        return False

    def _follow(self, trial: Trial, progress: Progress) -> None:
        """Update the trial, and send an alert if a round has ended or a decision has changed."""
        result = update_trial(self.home, trial, self._today, progress)
        finished = self._finished_rounds(trial) if result.sealed else []
        news = trial_wording.announcement(result)
        earlier = [_announced(round_) for round_ in finished]
        if any(announced is None or announced.news != news for announced in earlier):
            send_alert(Alert(event="trial", trial=trial.name, reason=news), self.settings.alerts)
        for round_ in finished:
            write_document(round_.root / _ANNOUNCED, Announced(news=news, scores=round_.scores()))


def _announced(round_: Round) -> Announced | None:
    try:
        return read_document(round_.root / _ANNOUNCED, Announced)
    except DamageError:  # The file is not there until the round has been announced.
        return None
