"""The audience against one baseline."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from pipelines.scoring.intervals import Interval
from pipelines.scoring.metrics import gap_closed
from pipelines.store.files import Document

Verdict = Literal["beats", "loses", "too close to call", "the same"]

_TIE = 0.0005
"""An interval that reaches 0.000, as it is printed, decides nothing."""


class Comparison(Document):
    """Mean NDAM on the questions that both answered. The verdict is "the same" where they gave the same answers.

    Any other verdict needs an interval.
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
            verdict = (
                "beats"
                if interval[0] > _TIE
                else "loses"
                if interval[1] < -_TIE
                else "too close to call"
            )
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
        return cls.of(
            sum(part.questions for part in parts),
            fmean(part.audience for part in parts),
            fmean(part.baseline for part in parts),
            fmean(part.noise_limit for part in parts),
            interval,
            same_answers=all(part.verdict == "the same" for part in parts),
        )
