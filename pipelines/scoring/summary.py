"""A run's summary: the means of its questions' scores, their intervals and the verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from pipelines.scoring import intervals
from pipelines.scoring.calibration import Calibration, calibration
from pipelines.scoring.coverage import answered_share, coverage
from pipelines.scoring.intervals import Interval
from pipelines.scoring.metrics import Scores, as_one_minus_mae, family_mean, ndam
from pipelines.scoring.question_scores import ScoredQuestion
from pipelines.scoring.verdicts import Comparison
from pipelines.store.files import Document


class Figures(Document):
    """Means over families, by answerer.

    `ndam` and `one_minus_mae` are end-to-end, which means that an unanswered question scores 0.
    """

    questions: int
    ndam: dict[str, float]
    ndam_when_answered: dict[str, float | None]
    coverage: dict[str, float]
    """The mean over questions of the share of the answerer's weight that answered."""
    answered_share: dict[str, float] = Field(default_factory=dict)
    """The share of the questions that the answerer answered, in whole or in part."""
    one_minus_mae: dict[str, float]
    ceiling: float
    noise_limit: float
    above_ceiling: bool


class Summary(Figures):
    interval: dict[str, Interval | None]
    one_minus_mae_interval: Interval | None
    """The 95% interval of the audience's 1-MAE."""
    no_interval_reason: str | None
    versus: dict[str, Comparison | None]
    """The audience against each baseline. Null if they answered no question in common."""
    calibration: Calibration | None = None
    """Null where no answer has an expected error; each question says why."""


@dataclass(frozen=True)
class _Bootstrap:
    """Every answerer's scores against real answers that were resampled by week."""

    weeks: int
    ndam: dict[str, Scores]
    """Draws × questions for each answerer, with 0 where it abstained."""


def summarise(
    questions: Sequence[ScoredQuestion],
    test_days: int,
    random: np.random.Generator,
    draws: int = intervals.DRAWS,
) -> Summary:
    """Average the questions' scores, and compare the audience with each baseline."""
    families = _families(questions)
    answerers = list(questions[0].answers)
    baselines = [name for name in answerers if name != "audience"]
    ndams = {name: _mean(_ndams(questions, name), families) for name in answerers}
    ceiling = _mean([question.ceiling for question in questions], families)

    interval: dict[str, Interval | None] = dict.fromkeys(answerers)
    one_minus_mae_interval = None
    no_interval_reason = None
    bootstrap = _bootstrap(questions, test_days, random, draws)
    if bootstrap:
        for name in answerers:
            scores = _ndams(questions, name)
            interval[name] = _interval(scores, bootstrap.ndam[name], families, bootstrap.weeks)
        one_minus_mae_interval = _one_minus_mae_interval(questions, bootstrap)
    else:
        no_interval_reason = f"the test window has under {intervals.LEAST_WEEKS} weeks of reviews"

    return Summary(
        questions=len(questions),
        ndam=ndams,
        ndam_when_answered={name: _ndam_when_answered(questions, name) for name in answerers},
        coverage=coverage(questions),
        answered_share=answered_share(questions),
        one_minus_mae={
            name: _mean([question.one_minus_mae[name] for question in questions], families)
            for name in answerers
        },
        ceiling=ceiling,
        noise_limit=_mean([question.noise_limit for question in questions], families),
        above_ceiling=ndams["audience"] > ceiling,
        interval=interval,
        one_minus_mae_interval=one_minus_mae_interval,
        no_interval_reason=no_interval_reason,
        versus={name: _compare(questions, name, bootstrap) for name in baselines},
        calibration=calibration(questions),
    )


def answers_the_same(questions: Sequence[ScoredQuestion], baseline: str) -> bool:
    """Whether the audience gave the baseline's answer to every question that both answered."""
    both = (each for each in questions if None not in (each.ndam["audience"], each.ndam[baseline]))
    return all(each.same_answer("audience", baseline) for each in both)


def _families(questions: Sequence[ScoredQuestion]) -> NDArray[np.str_]:
    return np.array([question.family for question in questions])


def _ndams(questions: Sequence[ScoredQuestion], answerer: str) -> Scores:
    """The answerer's NDAM on each question, with NaN where it abstained."""
    return np.array([question.ndam[answerer] for question in questions], np.float64)


def _mean(scores: Sequence[float | None] | Scores, families: NDArray[np.str_]) -> float:
    """The mean over families, in which a missing score counts as 0."""
    return float(family_mean(np.nan_to_num(np.array(scores, np.float64)), families))


def _ndam_when_answered(questions: Sequence[ScoredQuestion], answerer: str) -> float | None:
    answered = [question for question in questions if question.ndam[answerer] is not None]
    if not answered:
        return None
    return _mean(_ndams(answered, answerer), _families(answered))


def _bootstrap(
    questions: Sequence[ScoredQuestion], test_days: int, random: np.random.Generator, draws: int
) -> _Bootstrap | None:
    """Resample the weeks that have answers. None if there are too few such weeks."""
    weekly_totals = [np.sum(question.weekly_counts, axis=1) for question in questions]
    has_answers = np.sum(weekly_totals, axis=0) > 0
    weeks = int(has_answers.sum())
    if min(weeks, test_days // 7) < intervals.LEAST_WEEKS:
        return None
    picks = intervals.draw_weeks(weeks, draws, random)
    scores = {name: np.empty((len(questions), draws)) for name in questions[0].answers}
    for row, question in enumerate(questions):
        weekly_counts = np.array(question.weekly_counts, np.float64)[has_answers]
        real = intervals.resampled_shares(weekly_counts, picks)
        abstention = [0.0] * len(question.options)
        for name, shares in question.answers.items():
            scores[name][row] = ndam(np.array(shares or abstention), real)
    return _Bootstrap(weeks, {name: by_question.T for name, by_question in scores.items()})


def _interval(
    scores: Scores, resampled: Scores, families: NDArray[np.str_], weeks: int
) -> Interval:
    """The interval of a mean score, clipped to the range from 0 to 1."""
    estimate = _mean(scores, families)
    low, high = intervals.bootstrap_interval(estimate, family_mean(resampled, families), weeks)
    return max(0.0, low), min(1.0, high)


def _one_minus_mae_interval(questions: Sequence[ScoredQuestion], bootstrap: _Bootstrap) -> Interval:
    ndams = _ndams(questions, "audience")
    options = np.array([len(question.options) for question in questions], np.float64)
    resampled = as_one_minus_mae(bootstrap.ndam["audience"], options)
    # An unanswered question scores 0, which is not what an NDAM of 0 converts to.
    resampled *= np.where(np.isnan(ndams), 0.0, 1.0)
    scores = as_one_minus_mae(ndams, options)
    return _interval(scores, resampled, _families(questions), bootstrap.weeks)


def _compare(
    questions: Sequence[ScoredQuestion], baseline: str, bootstrap: _Bootstrap | None
) -> Comparison | None:
    """Compare the audience with a baseline, on the questions that both answered."""
    audience_ndams = _ndams(questions, "audience")
    baseline_ndams = _ndams(questions, baseline)
    both = ~np.isnan(audience_ndams) & ~np.isnan(baseline_ndams)
    if not both.any():
        return None
    families = _families(questions)[both]
    noise_limits = np.array([question.noise_limit for question in questions])
    audience_mean = _mean(audience_ndams[both], families)
    baseline_mean = _mean(baseline_ndams[both], families)
    interval = None
    if bootstrap:
        differences = bootstrap.ndam["audience"] - bootstrap.ndam[baseline]
        mean_differences = family_mean(differences[:, both], families)
        interval = intervals.bootstrap_interval(
            audience_mean - baseline_mean, mean_differences, bootstrap.weeks
        )
    return Comparison.of(
        int(both.sum()),
        audience_mean,
        baseline_mean,
        _mean(noise_limits[both], families),
        interval,
        same_answers=answers_the_same(questions, baseline),
    )
