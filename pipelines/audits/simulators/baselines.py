"""The baselines that a simulator must beat: the overall rate, and item and user histories.

A history covers every earlier event, including those of the test period.
"""

import bisect
import itertools
from collections import defaultdict

import numpy as np
import polars as pl

from pipelines.audits.agreement.ratings import Floats
from pipelines.audits.simulators.replay import OUTCOMES

BASELINES = ("overall", "item_history", "user_history")
_PRIOR_EVENTS = 5
"""Each history starts with this many typical training events, so that a short one is steady."""


def with_baselines(events: pl.DataFrame) -> pl.DataFrame:
    """Add a column `BASELINE:OUTCOME` for each prediction. Dwell uses medians, the rest means."""
    events = events.sort("time", "user", "position")
    for outcome in OUTCOMES:
        training = events.filter(~pl.col("test"))[outcome].drop_nulls().to_numpy()
        if not len(training):
            events = events.with_columns(
                pl.lit(None, pl.Float64).alias(f"{name}:{outcome}") for name in BASELINES
            )
            continue
        overall = float(np.median(training) if outcome == "dwell" else training.mean())
        events = events.with_columns(pl.lit(overall).alias(f"overall:{outcome}"))
        for group in ("item", "user"):
            name = f"{group}_history:{outcome}"
            if outcome == "dwell":
                events = events.with_columns(_running_median(events, group, training).alias(name))
            else:
                events = events.with_columns(_running_mean(outcome, group, overall).alias(name))
    return events.sort("user", "position")


def _running_mean(outcome: str, group: str, overall: float) -> pl.Expr:
    """The mean outcome of the group's events before each event's instant."""

    def sum_of_earlier(amounts: pl.Expr) -> pl.Expr:
        return amounts.cum_sum().over(group) - amounts.cum_sum().over(group, "time")

    hits = sum_of_earlier(pl.col(outcome).fill_null(0))
    counts = sum_of_earlier(pl.col(outcome).is_not_null().cast(pl.Float64))
    return (hits + _PRIOR_EVENTS * overall) / (counts + _PRIOR_EVENTS)


def _running_median(events: pl.DataFrame, group: str, training: Floats) -> pl.Series:
    """The median dwell of the group's events before each event's instant."""
    prior = np.quantile(training, (np.arange(_PRIOR_EVENTS) + 0.5) / _PRIOR_EVENTS).tolist()
    sorted_dwells: dict[object, list[float]] = defaultdict(prior.copy)
    medians = []
    rows = events.select("time", group, "dwell").iter_rows()
    for _, same_instant in itertools.groupby(rows, lambda row: row[0]):
        batch = list(same_instant)
        for _, member, _ in batch:
            dwells = sorted_dwells[member]
            medians.append((dwells[len(dwells) // 2] + dwells[(len(dwells) - 1) // 2]) / 2)
        for _, member, dwell in batch:
            if dwell is not None:
                bisect.insort(sorted_dwells[member], dwell)
    return pl.Series(medians)
