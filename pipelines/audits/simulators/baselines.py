"""What counting alone predicts. Each history is of every event before the one in hand, the test period's too."""

import bisect
import itertools
from collections import defaultdict

import numpy as np
import polars as pl

from pipelines.audits.simulators.replay import OUTCOMES

BASELINES = ("overall", "item_history", "user_history")
_PRIOR_EVENTS = 5


def with_baselines(events: pl.DataFrame) -> pl.DataFrame:
    """Adds `BASELINE:OUTCOME`. A history is filled out by five events like training's, and a dwell's is a median."""
    events = events.sort("time", "user", "place")
    for outcome in OUTCOMES:
        training = events.filter(~pl.col("test"))[outcome].drop_nulls().to_numpy()
        if not len(training):
            events = events.with_columns(
                pl.lit(None, pl.Float64).alias(f"{name}:{outcome}") for name in BASELINES
            )
            continue
        usual = float(np.median(training) if outcome == "dwell" else training.mean())
        events = events.with_columns(pl.lit(usual).alias(f"overall:{outcome}"))
        for owner in ("item", "user"):
            history = (
                _medians(events, owner, training)
                if outcome == "dwell"
                else _means(outcome, owner, usual)
            )
            events = events.with_columns(history.alias(f"{owner}_history:{outcome}"))
    return events.sort("user", "place")


def _means(outcome: str, owner: str, usual: float) -> pl.Expr:
    def earlier(amounts: pl.Expr) -> pl.Expr:
        return amounts.cum_sum().over(owner) - amounts.cum_sum().over(owner, "time")

    hits, counts = (
        earlier(pl.col(outcome).fill_null(0)),
        earlier(pl.col(outcome).is_not_null().cast(pl.Float64)),
    )
    return (hits + _PRIOR_EVENTS * usual) / (counts + _PRIOR_EVENTS)


def _medians(
    events: pl.DataFrame, owner: str, training: np.ndarray[tuple[int], np.dtype[np.float64]]
) -> pl.Series:
    prior = np.quantile(training, (np.arange(_PRIOR_EVENTS) + 0.5) / _PRIOR_EVENTS).tolist()
    seen: dict[object, list[float]] = defaultdict(prior.copy)
    medians = []
    for _, together in itertools.groupby(
        events.select("time", owner, "dwell").iter_rows(), lambda row: row[0]
    ):
        rows = list(together)
        medians += [
            (own[len(own) // 2] + own[(len(own) - 1) // 2]) / 2
            for own in (seen[row[1]] for row in rows)
        ]
        for _, name, dwell in rows:
            if dwell is not None:
                bisect.insort(seen[name], dwell)
    return pl.Series(medians)
