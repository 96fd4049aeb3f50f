"""The verdict: whether the audience beats a baseline."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from pipelines.scoring.intervals import Interval
from pipelines.scoring.metrics import gap_closed
from pipelines.store.files import Document

Verdict = Literal["beats", "loses", "too close to call", "the same"]

TIE = 0.0005
"""A bound this close to zero is printed as 0.000, so it counts as reaching zero."""


class Comparison(Document):
    """The mean NDAM of the audience and of a baseline, on the questions that both answered.

    The verdict is "the same" if they gave the same answers. Any other verdict needs an interval.
    """

    questions: int
    audience: float
    baseline: float
    noise_limit: float
    difference: float
    interval: Interval | None
    verdict: Verdict | None
    gap_closed: float | None

    @classmethod
    def of(
        cls,
        questions: int,
        audience: float,
        baseline: float,
        noise_limit: float,
        interval: Interval | None,
        *,
        same_answers: bool,
    ) -> "Comparison":
        verdict: Verdict | None = None
        if same_answers:
            verdict = "the same"
        elif interval:
            verdict = _verdict(interval)
        return cls(
            questions=questions,
            audience=audience,
            baseline=baseline,
            noise_limit=noise_limit,
            difference=audience - baseline,
            interval=interval,
            verdict=verdict,
            gap_closed=gap_closed(audience, baseline, noise_limit),
        )

    @classmethod
    def mean(cls, parts: Sequence["Comparison"], interval: Interval | None) -> "Comparison":
        """The mean of several comparisons, with an interval that the caller has worked out."""
        return cls.of(
            sum(part.questions for part in parts),
            fmean(part.audience for part in parts),
            fmean(part.baseline for part in parts),
            fmean(part.noise_limit for part in parts),
            interval,
            same_answers=all(part.verdict == "the same" for part in parts),
        )


def _verdict(difference: Interval) -> Verdict:
    low, high = difference
    if low > TIE:
        return "beats"
    if high < -TIE:
        return "loses"
    return "too close to call"
