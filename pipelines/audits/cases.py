"""A mean over cases, with an interval from resampling their users."""

from collections.abc import Callable, Sequence

import numpy as np

from pipelines.audits import metrics
from pipelines.audits.agreement.estimates import wilson
from pipelines.audits.figures import Figure

Case = tuple[int, float, float]
"""Its user, the simulator's score and the baseline's."""


def against_baseline(cases: Sequence[Case], lack: str, better: int = 1) -> Figure:
    """It passes when the whole interval of its lead is for the better. `lack` is the reason if there is no case."""
    if not cases:
        return Figure(reason=lack)
    owners, ours, theirs = np.array(cases).T
    users = metrics.resampling(owners.astype(np.intp))
    lead = metrics.interval(metrics.mean(better * (ours - theirs), users), users)
    return Figure(
        value=ours.mean(),
        interval=metrics.interval(metrics.mean(ours, users), users),
        n=len(cases),
        baseline=theirs.mean(),
        passed=lead[0] > 0 if lead else None,
    )


def share_against_baseline(cases: Sequence[Case], lack: str) -> Figure:
    """Its interval is at least Wilson's, so that all of few is not always. Wilson's must clear the baseline too."""
    found = against_baseline(cases, lack)
    if found.value is None or found.baseline is None:
        return found
    low, high = wilson(found.value, found.n)
    ends = (low, high, *(found.interval or ()))
    passed = found.passed and bool(low > found.baseline)
    return found.model_copy(
        update={"interval": (float(min(ends)), float(max(ends))), "passed": passed}
    )


def share(cases: Sequence[tuple[int, float]], lack: str, passes: Callable[[float], bool]) -> Figure:
    """Of the cases in which something happened."""
    found = share_against_baseline([(user, happened, 0) for user, happened in cases], lack)
    if found.value is None:
        return found
    return Figure(value=found.value, interval=found.interval, n=found.n, passed=passes(found.value))


def never(cases: Sequence[tuple[int, float]], lack: str) -> Figure:
    return share(cases, lack, lambda value: not value)
