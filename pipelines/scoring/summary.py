"""A run's figures from its questions' scores."""

from collections.abc import Callable, Sequence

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
    """Means over families, by answerer. `ndam` and `one_minus_mae` are end-to-end: an unanswered question scores 0."""

    questions: int
    ndam: dict[str, float]
    ndam_when_answered: dict[str, float | None]
    coverage: dict[str, float]
    """The mean over questions of the share of the answerer's weight that answered."""
    answered_share: dict[str, float] = Field(default_factory=dict)
    """The share of the questions that have an answer, whether from all of that weight or from part."""
    one_minus_mae: dict[str, float]
    ceiling: float
    noise_limit: float
    above_ceiling: bool


class Summary(Figures):
    interval: dict[str, Interval | None]
    one_minus_mae_interval: Interval | None
    """The audience's."""
    no_interval_reason: str | None
    versus: dict[str, Comparison | None]
    """By baseline; null where it and the audience answered no question in common."""
    calibration: Calibration | None = None
    """Null where no answer has an expected error; each question says why."""


def summarise(
    questions: Sequence[ScoredQuestion],
    test_days: int,
    random: np.random.Generator,
    draws: int = intervals.DRAWS,
) -> Summary:
    families = np.array([question.family for question in questions])
    answerers = list(questions[0].answers)

    def mean(
        values: Sequence[float | None] | Scores, among: NDArray[np.bool_] | slice = slice(None)
    ) -> float:
        return float(
            family_mean(np.nan_to_num(np.array(values, np.float64))[among], families[among])
        )

    scores = {
        name: np.array([question.ndam[name] for question in questions], np.float64)
        for name in answerers
    }
    answered = {name: ~np.isnan(scores[name]) for name in answerers}
    ceiling, limits = mean([q.ceiling for q in questions]), [q.noise_limit for q in questions]

    busy = np.sum([np.sum(question.weekly_counts, axis=1) for question in questions], axis=0) > 0
    weeks = int(busy.sum())
    enough = min(weeks, test_days // 7) >= intervals.LEAST_WEEKS
    drawn = (
        _resample(questions, busy, intervals.draw_weeks(weeks, draws, random)) if enough else None
    )

    def interval(
        name: str, scale: Callable[[Scores], Scores] = lambda overlaps: overlaps
    ) -> Interval | None:
        if drawn is None:
            return None
        estimate, spread = mean(scale(scores[name])), family_mean(scale(drawn[name]), families)
        low, high = intervals.bootstrap_interval(estimate, spread, weeks)
        return max(0.0, low), min(1.0, high)

    def as_mae(overlaps: Scores) -> Scores:
        sizes = np.array([len(question.options) for question in questions], np.float64)
        return as_one_minus_mae(overlaps, sizes) * answered["audience"]

    def versus(name: str) -> Comparison | None:
        both = answered["audience"] & answered[name]
        if not both.any():
            return None
        ours, theirs, limit = (
            mean(values, both) for values in (scores["audience"], scores[name], limits)
        )
        spread = None
        if drawn:
            differences = family_mean((drawn["audience"] - drawn[name])[:, both], families[both])
            spread = intervals.bootstrap_interval(ours - theirs, differences, weeks)
        return Comparison.of(
            int(both.sum()),
            ours,
            theirs,
            limit,
            spread,
            same_answers=answers_the_same(questions, name),
        )

    return Summary(
        questions=len(questions),
        ndam={name: mean(scores[name]) for name in answerers},
        ndam_when_answered={
            name: mean(scores[name], mask) if mask.any() else None
            for name, mask in answered.items()
        },
        coverage=coverage(questions),
        answered_share=answered_share(questions),
        one_minus_mae={
            name: mean([question.one_minus_mae[name] for question in questions])
            for name in answerers
        },
        ceiling=ceiling,
        noise_limit=mean(limits),
        above_ceiling=mean(scores["audience"]) > ceiling,
        interval={name: interval(name) for name in answerers},
        one_minus_mae_interval=interval("audience", as_mae),
        no_interval_reason=None
        if enough
        else f"the test window has under {intervals.LEAST_WEEKS} weeks of reviews",
        versus={name: versus(name) for name in answerers if name != "audience"},
        calibration=calibration(questions),
    )


def answers_the_same(questions: Sequence[ScoredQuestion], baseline: str) -> bool:
    """Whether the audience gave the baseline's answer to every question that both answered."""
    both = (each for each in questions if None not in (each.ndam["audience"], each.ndam[baseline]))
    return all(each.same_answer("audience", baseline) for each in both)


def _resample(
    questions: Sequence[ScoredQuestion], busy: NDArray[np.bool_], picks: NDArray[np.float64]
) -> dict[str, Scores]:
    """By answerer, draws × questions: NDAM against the resampled real answers, 0 where it abstained."""
    drawn = {name: np.empty((len(questions), len(picks))) for name in questions[0].answers}
    for at, question in enumerate(questions):
        real = intervals.resampled_shares(np.array(question.weekly_counts, np.float64)[busy], picks)
        for name, said in question.answers.items():
            drawn[name][at] = ndam(np.array(said or [0.0] * len(question.options)), real)
    return {name: scores.T for name, scores in drawn.items()}
