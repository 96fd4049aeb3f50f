"""Hindcast's own trial: once in each window, the built-in audience forecasts the next one.

Each audience has such a trial in its own store, with one entry in each round. The models'
docstrings are published in `audience.schema.json`.
"""

import datetime as dt

from pipelines.clock import Clock
from pipelines.comparisons.trials.archive import Round, Trial
from pipelines.comparisons.trials.entry_files import filled_form
from pipelines.comparisons.trials.opening import open_round, reviews_in_pack
from pipelines.comparisons.trials.record import conclude_rounds
from pipelines.comparisons.trials.rounds import scored_windows
from pipelines.comparisons.trials.sealing import UnsealedEntry, seal_entry
from pipelines.comparisons.trials.terms import windows_between
from pipelines.config.settings import Settings
from pipelines.errors import DamageError
from pipelines.method.answerers.local_engine import answer_as_audience
from pipelines.method.answerers.personas import build_personas
from pipelines.method.questions.family import Question
from pipelines.scoring.calibration import Calibration, calibration
from pipelines.scoring.conclusion import Conclusion
from pipelines.scoring.run import Run
from pipelines.scoring.verdicts import Comparison
from pipelines.store.files import Document
from pipelines.store.store import AudienceStore

ENTRANT = "Hindcast"


class ForecastAnswer(Question):
    shares: list[float]
    low: list[float] | None
    """With `high`, each share's 80% range. Null if there was too little history to test it on."""
    high: list[float] | None


class SealedWindow(Document):
    number: int
    test_start: dt.date
    test_end: dt.date
    sealed_at: dt.datetime
    sha256: str
    """The hash of the file at `url`, which is relative to the site's root."""
    url: str
    scored_on: dt.date
    versus_trend_prior: Comparison | None
    """Null until the window is scored."""
    no_score_reason: str | None


class SealedForecasts(Document):
    """The forecasts that were sealed before their reviews were written. None is in the backtest."""

    next: list[ForecastAnswer] | None = None
    """The answers for the last of `windows`. Null once that window has ended."""
    windows: list[SealedWindow] = []  # noqa: RUF012
    conclusion: Conclusion | None = None
    calibration: Calibration | None = None
    is_damaged: bool = False
    """Whether a sealed file has changed, in which case nothing else is given."""


def own_trial(audience_store: AudienceStore) -> Trial:
    return Trial(
        audience_store.store, f"{audience_store.audience}-forecasts", audience_store.forecasts
    )


def needs_forecast(audience_store: AudienceStore, today: dt.date) -> bool:
    """Whether tomorrow has no sealed forecast."""
    rounds = own_trial(audience_store).rounds()
    return not rounds or rounds[-1].terms.last_day <= today or _awaits_entry(rounds[-1], today)


def seal_forecast(audience_store: AudienceStore, settings: Settings, clock: Clock) -> None:
    """Seal the local engine's forecast of the window that starts tomorrow, unless that has one."""
    trial, audience = own_trial(audience_store), audience_store.audience
    with trial.locked("forecast"):
        now = clock()
        if not needs_forecast(audience_store, now.date()):
            return
        rounds = trial.rounds()
        if rounds and _awaits_entry(rounds[-1], now.date()):
            round_ = rounds[-1]
        else:
            test_days = settings.method(audience=audience).test_days
            tomorrow = now.date() + dt.timedelta(1)
            windows = windows_between(tomorrow, now.date() + dt.timedelta(test_days))
            round_ = open_round(trial, {audience: windows}, settings, now)
        seal_entry(trial, round_, _forecast(round_, audience), clock)


def sealed_forecasts(audience_store: AudienceStore, today: dt.date) -> SealedForecasts:
    """The audience's next forecast, and the record of the earlier ones."""
    try:
        rounds = [each for each in own_trial(audience_store).rounds() if each.seals().seals]
        return _read_forecasts(rounds, audience_store.audience, today)
    except DamageError:  # `hindcast verify` names the file.
        return SealedForecasts(is_damaged=True)


def forecast_file(audience_store: AudienceStore, number: int) -> bytes:
    round_ = Round(audience_store.store, audience_store.forecasts / str(number))
    return round_.file(round_.seals().seals[0])


def _awaits_entry(round_: Round, today: dt.date) -> bool:
    """Whether a night was killed between opening the round and sealing its forecast."""
    return round_.terms.takes_entries(today) and not round_.seals().seals


def _forecast(round_: Round, audience: str) -> UnsealedEntry:
    own, codebook = round_.terms.audiences[audience], round_.labeller(audience).codebook
    training = reviews_in_pack(round_, audience)
    personas = build_personas(training, codebook, own.persona_count)
    forecast = answer_as_audience(own.questionnaire, personas, codebook, training, own.retriever)
    answers, ranges = {audience: forecast.by_answerer["audience"]}, {audience: forecast.expected}
    content = filled_form(round_.terms, answers, ranges)
    return UnsealedEntry(ENTRANT, content, ".csv", answers, ranges=ranges)


def _read_forecasts(rounds: list[Round], audience: str, today: dt.date) -> SealedForecasts:
    windows, runs, calibrations = [], [], []
    for round_ in rounds:
        run = next((each.runs.get(ENTRANT) for each in scored_windows(round_)), None)
        windows.append(_sealed_window(round_, audience, run))
        if run:
            runs.append(run)
            expected = round_.entry(round_.seals().seals[0]).expected[audience]
            questions = [each.with_expected(expected.get(each.id), None) for each in run.questions]
            calibrations.append(calibration(questions))
    has_next = bool(rounds) and rounds[-1].terms.last_day >= today
    return SealedForecasts(
        next=_answers(rounds[-1], audience) if has_next else None,
        windows=windows,
        conclusion=conclude_rounds(runs) if runs else None,
        calibration=Calibration.mean(calibrations),
    )


def _sealed_window(round_: Round, audience: str, run: Run | None) -> SealedWindow:
    terms, seal, stored = round_.terms, round_.seals().seals[0], round_.scores()
    scores = stored.audiences[audience] if stored else None
    return SealedWindow(
        number=terms.number,
        test_start=terms.first_day,
        test_end=terms.last_day,
        sealed_at=seal.sealed_at,
        sha256=seal.sha256,
        url=f"audiences/{audience}/forecasts/{terms.number}.csv",
        scored_on=terms.scored_on,
        versus_trend_prior=run.summary.versus["trend_prior"] if run else None,
        no_score_reason=scores and (scores.no_score_reason or scores.refusals.get(ENTRANT)),
    )


def _answers(round_: Round, audience: str) -> list[ForecastAnswer]:
    entry = round_.entry(round_.seals().seals[0])
    answers = []
    for question in round_.terms.audiences[audience].questions:
        shares = entry.submissions[audience].answers[question.id].shares
        expected = entry.expected[audience].get(question.id)
        if shares:
            low, high = (expected.low, expected.high) if expected else (None, None)
            answers.append(ForecastAnswer(**dict(question), shares=shares, low=low, high=high))
    return answers
