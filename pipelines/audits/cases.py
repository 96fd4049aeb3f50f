"""A mean over cases, with an interval from resampling their users."""

from collections.abc import Sequence

import numpy as np

from pipelines.audits import metrics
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


def never(cases: Sequence[tuple[int, float]], lack: str) -> Figure:
    """The share of something that must not happen at all."""
    found = against_baseline([(user, happened, 0) for user, happened in cases], lack)
    return found.model_copy(update={"baseline": None, "passed": None if found.value is None else not found.value})
