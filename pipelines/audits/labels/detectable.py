"""The smallest difference in NDAM that an audience's volume of reviews can show."""

import datetime as dt
import math

from scipy.special import stdtrit

from pipelines.scoring.run import Run
from pipelines.store.files import Document


class Detectable(Document):
    """Between two answerers as unlike as the audience and the recent prior, in one window like the newest run's."""

    audience: str
    as_of: dt.date | None = None
    test_reviews: int | None = None
    difference: float | None = None
    reason: str | None = None
    """Why that is null."""
    matters: float | None = None
    enough: bool | None = None
    windows_needed: int | None = None
    """At the least, of this size and with no overlap, since windows also differ from one another."""


def detectable_difference(
    audience: str, run: Run | None, power: float, significance: float, matters: float | None
) -> Detectable:
    """(t for the significance + t for the power) × the standard error that the run's 95% interval implies."""
    found = Detectable(audience=audience, matters=matters)
    if run is None:
        return found.model_copy(update={"reason": "it has no scored run; run `hindcast run` first"})
    found = found.model_copy(update={"as_of": run.as_of, "test_reviews": run.holdout.test_reviews})
    lead = run.summary.versus["recent_prior"]
    if not (lead and lead.interval):
        reason = (
            run.summary.no_interval_reason or "it shares no answered question with the recent prior"
        )
        return found.model_copy(update={"reason": reason})
    weeks = sum(
        any(any(counts) for counts in week)
        for week in zip(*(q.weekly_counts for q in run.questions), strict=True)
    )
    error = (lead.interval[1] - lead.interval[0]) / (2 * stdtrit(weeks - 1, 0.975))
    difference = float(
        error * (stdtrit(weeks - 1, 1 - significance / 2) + stdtrit(weeks - 1, power))
    )
    judged = (
        {
            "enough": difference <= matters,
            "windows_needed": max(1, math.ceil((difference / matters) ** 2)),
        }
        if matters
        else {}
    )
    return found.model_copy(update={"difference": difference, **judged})
