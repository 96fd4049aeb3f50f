"""Figures that are a mean over cases, with an interval from resampling the cases' users."""

from collections.abc import Callable, Sequence

import numpy as np

from pipelines.audits import metrics
from pipelines.audits.agreement.estimates import wilson
from pipelines.audits.figures import Figure

Case = tuple[int, float, float]
"""A case's user, the simulator's score on it, and the baseline's score."""


def against_baseline(cases: Sequence[Case], lack: str, better: int = 1) -> Figure:
    """The simulator's mean score, which passes if its lead's whole interval is above 0.

    `better` is 1 if higher scores are better, and −1 if lower ones are. `lack` is the reason to
    give if there are no cases.
    """
    if not cases:
        return Figure(reason=lack)
    user_ids, scores, baseline_scores = np.array(cases).T
    users = metrics.resampling(user_ids.astype(np.intp))
    lead = metrics.interval(metrics.mean(better * (scores - baseline_scores), users), users)
    return Figure(
        value=scores.mean(),
        interval=metrics.interval(metrics.mean(scores, users), users),
        n=len(cases),
        baseline=baseline_scores.mean(),
        passed=lead[0] > 0 if lead else None,
    )


def share_against_baseline(cases: Sequence[Case], lack: str) -> Figure:
    """As `against_baseline`, for scores of 0 or 1.

    Resampling five successes out of five would give an interval of no width. So the interval is
    widened to Wilson's, which must also lie above the baseline for a pass.
    """
    figure = against_baseline(cases, lack)
    if figure.value is None or figure.baseline is None:
        return figure
    low, high = wilson(figure.value, figure.n)
    ends = (low, high, *(figure.interval or ()))
    passed = figure.passed and bool(low > figure.baseline)
    return figure.model_copy(
        update={"interval": (float(min(ends)), float(max(ends))), "passed": passed}
    )


def share(cases: Sequence[tuple[int, float]], lack: str, passes: Callable[[float], bool]) -> Figure:
    """The share of cases in which something happened. A case is its user, and then 0 or 1."""
    figure = share_against_baseline([(user, happened, 0) for user, happened in cases], lack)
    if figure.value is None:
        return figure
    return Figure(
        value=figure.value, interval=figure.interval, n=figure.n, passed=passes(figure.value)
    )


def never(cases: Sequence[tuple[int, float]], lack: str) -> Figure:
    """The share of cases in which something happened, which passes only if it is 0."""
    return share(cases, lack, lambda value: not value)
