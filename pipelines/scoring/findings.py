"""What the interval of a lead shows, given the smallest lead that is worth having."""

from typing import Literal

from pipelines.scoring.intervals import Interval
from pipelines.scoring.verdicts import TIE, Comparison

Finding = Literal["beats", "barely beats", "no better", "the same", "loses", "not enough evidence"]

WORTHWHILE_LEAD = 0.01
"""One more answer in a hundred in the right option, which is one point in a share as shown."""


def finding_of_interval(lead: Interval | None) -> Finding:
    """Which of no lead and a worthwhile lead the interval rules out."""
    if lead is None:
        return "not enough evidence"
    low, high = lead
    if high < -TIE:
        return "loses"
    if high < WORTHWHILE_LEAD - TIE:  # A higher bound is printed as 0.010.
        return "barely beats" if low > TIE else "no better"
    return "beats" if low > TIE else "not enough evidence"


def finding_of(comparison: Comparison) -> Finding | None:
    """The finding of one comparison, or None if it has no interval to give one."""
    if comparison.verdict == "the same":
        return "the same"
    return finding_of_interval(comparison.interval) if comparison.interval else None
