"""The smallest difference in NDAM that an audience's volume of reviews can show."""

import datetime as dt
import math

from scipy.special import stdtrit

from pipelines.scoring.run import Run
from pipelines.store.files import Document


class Detectable(Document):
    """The smallest difference that one test window, like the newest run's, can detect.

    It holds for two answerers that differ as much as the audience and the recent prior do.
    """

    audience: str
    as_of: dt.date | None = None
    test_reviews: int | None = None
    difference: float | None = None
    reason: str | None = None
    """Why `difference` is null."""
    matters: float | None = None
    enough: bool | None = None
    windows_needed: int | None = None
    """How many separate windows of this size `matters` needs, at least: windows also differ."""


def detectable_difference(
    audience: str, run: Run | None, power: float, significance: float, matters: float | None
) -> Detectable:
    """(t at the significance + t at the power) × the standard error of the audience's lead.

    The standard error is the one that the run's 95% interval implies.
    """
    result = Detectable(audience=audience, matters=matters)
    if run is None:
        return result.model_copy(
            update={"reason": "it has no scored run; run `hindcast run` first"}
        )
    result = result.model_copy(
        update={"as_of": run.as_of, "test_reviews": run.holdout.test_reviews}
    )
    lead = run.summary.versus["recent_prior"]
    if not (lead and lead.interval):
        reason = (
            run.summary.no_interval_reason or "it shares no answered question with the recent prior"
        )
        return result.model_copy(update={"reason": reason})

    counts_by_week = zip(*(question.weekly_counts for question in run.questions), strict=True)
    weeks_with_answers = sum(any(map(any, week)) for week in counts_by_week)
    degrees_of_freedom = weeks_with_answers - 1
    low, high = lead.interval
    standard_error = (high - low) / (2 * stdtrit(degrees_of_freedom, 0.975))
    t_significance = stdtrit(degrees_of_freedom, 1 - significance / 2)
    t_power = stdtrit(degrees_of_freedom, power)
    difference = float(standard_error * (t_significance + t_power))

    update = {"difference": difference}
    if matters:
        update["enough"] = difference <= matters
        update["windows_needed"] = max(1, math.ceil((difference / matters) ** 2))
    return result.model_copy(update=update)
