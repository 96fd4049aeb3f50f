"""Predictions against what users did, beside the baselines, whole and in segments."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from pipelines.audits import metrics
from pipelines.audits.agreement.estimates import Resampling
from pipelines.audits.agreement.ratings import Floats
from pipelines.audits.simulators.audit import Behaviour, Bin, ComparedMetric, Segment
from pipelines.audits.simulators.baselines import BASELINES, with_baselines
from pipelines.audits.simulators.protocol import Prediction
from pipelines.audits.simulators.replay import OUTCOMES, Place, Study

_COLD = 5
_CALIBRATED = 0.05
_LEAST_RARER, _LEAST_COVERAGE = 10, 0.8


@dataclass(frozen=True)
class Metric:
    outcome: str
    measure: Callable[[Floats, Floats, Resampling], Floats]
    better: int
    """1 where more is better, and −1 where less is."""


_CHANCES = {"continue": "continued", "fast_swipe": "fast_swipe", "comment": "comment"}
HEADLINES = {
    "continue_auc": Metric("continued", metrics.auc, 1),
    "comment_auprc": Metric("comment", metrics.auprc, 1),
    "log_dwell_mae": Metric("dwell", metrics.mae, -1),
    "fast_swipe_auc": Metric("fast_swipe", metrics.auc, 1),
}
METRICS = HEADLINES | {
    f"{name}_{measure.__name__}": Metric(outcome, measure, -1)
    for measure in (metrics.brier, metrics.ece)
    for name, outcome in _CHANCES.items()
}


def measure_behaviour(
    study: Study, predictions: Mapping[Place, Prediction], withheld: Mapping[str, str] = {}
) -> Behaviour:
    """`withheld` has the reason for each outcome that must not be scored."""
    rows = [
        (
            *place,
            each.continued,
            each.fast_swipe,
            each.comment,
            None if each.dwell is None else math.log1p(each.dwell),
        )
        for place, each in predictions.items()
    ]
    schema = {"user": pl.Int64, "place": pl.Int64} | {
        f"said:{name}": pl.Float64 for name in OUTCOMES
    }
    events = with_baselines(study.events).with_columns(**_segments(study.events)).filter("test")
    events = events.join(
        pl.DataFrame(rows, schema, orient="row"), ["user", "place"], "left", maintain_order="left"
    )

    def compare(some: pl.DataFrame, metric: Metric) -> ComparedMetric:
        return (
            ComparedMetric(reason=withheld[metric.outcome])
            if metric.outcome in withheld
            else _compare(some, metric)
        )

    figures = {name: compare(events, metric) for name, metric in METRICS.items()}
    if all(each.value is None for each in figures.values()):
        return Behaviour(pending="; ".join(figures[name].reason or "" for name in HEADLINES))
    return Behaviour(
        figures=figures,
        reliability={
            name: bins
            for name in _CHANCES.values()
            if name not in withheld and (bins := _reliability(events, name))
        },
        segments={
            name: Segment(
                users=(some := events.filter(name))["user"].n_unique(),
                events=len(some),
                figures={title: compare(some, metric) for title, metric in HEADLINES.items()},
            )
            for name in _segments(study.events)
        },
    )


def _segments(events: pl.DataFrame) -> dict[str, pl.Expr]:
    """On events by user and in order."""
    test, dwell = (
        pl.col("test"),
        pl.col("dwell") if events["dwell"].count() else pl.col("continued"),
    )
    before, after = dwell.filter(~test), dwell.filter(test)
    error = dwell.std() * (1 / before.count() + 1 / after.count()).sqrt()
    drifted = ((after.mean() - before.mean()).abs() > 2 * error) & (
        pl.min_horizontal(before.count(), after.count()) >= _COLD
    )
    contrary = (pl.col("feedback") > 0) & (pl.col("fast_swipe") == 1) | (pl.col("feedback") < 0) & (
        pl.col("dwell") > pl.col("dwell").quantile(0.9)
    )

    def earlier(happened: pl.Expr) -> pl.Expr:
        return happened.fill_null(False).cum_max().shift(fill_value=False).over("user")

    return {
        "cold_start": pl.col("place") < _COLD,
        "drift": drifted.over("user").fill_null(False),
        "noisy_feedback": earlier(contrary),
        "implicit_only": ~earlier(pl.col("explicit")),
    }


def _compare(events: pl.DataFrame, metric: Metric) -> ComparedMetric:
    outcome = metric.outcome
    if not len(measured := events.drop_nulls(outcome)):
        return ComparedMetric(reason=f"no such event has {outcome} logged")
    if metric.measure not in (metrics.mae, metrics.brier) and measured[outcome].n_unique() == 1:
        return ComparedMetric(reason=f"{outcome} is the same in every such event")
    if not len(cases := measured.drop_nulls(f"said:{outcome}")):
        return ComparedMetric(coverage=0, reason=f"{outcome} is not predicted")
    real, users = cases[outcome].to_numpy(), metrics.resampling(cases["user"].to_numpy())
    found = ComparedMetric(
        n=len(cases),
        coverage=len(cases) / len(measured),
        base_rate=None if outcome == "dwell" else real.mean(),
    )
    with np.errstate(all="ignore"):
        draws = {
            name: metric.measure(real, column.to_numpy(), users)
            for name in ("said", *BASELINES)
            if (column := cases[f"{name}:{outcome}"]).count()
        }
    ours = draws.pop("said")
    if not np.isfinite(ours[0]):
        return found.model_copy(
            update={"reason": f"{outcome} is the same in every event that was predicted"}
        )
    update: dict[str, object] = {"value": float(ours[0]), "interval": metrics.interval(ours, users)}
    if best := max(draws, key=lambda name: metric.better * draws[name][0], default=None):
        lead = metric.better * (ours - draws[best])
        bounds = metrics.interval(lead, users)
        update |= {
            "baselines": {name: float(each[0]) for name, each in draws.items()},
            "baseline": float(draws[best][0]),
            "best_baseline": best,
            "lead": float(lead[0]),
            "lead_interval": bounds,
        }
    found = found.model_copy(update=update)
    return found.model_copy(update={"passed": _passes(found, metric, real)})


def _passes(found: ComparedMetric, metric: Metric, real: Floats) -> bool | None:
    """None where too few users, or too few of the rarer outcome, would leave it to luck."""
    rarer = min(real.sum(), len(real) - real.sum())
    if (
        found.value is None
        or not found.lead_interval
        or (metric.outcome != "dwell" and rarer < _LEAST_RARER)
    ):
        return None
    passes = found.lead_interval[0] > 0
    if metric.measure is metrics.auprc:
        passes = passes and found.value > metrics.lucky_auprc(real)
    if (
        metric.measure is metrics.ece
    ):  # Always saying the overall rate is well calibrated, and is nothing to beat.
        passes = bool(found.value <= min(_CALIBRATED, rarer / len(real) / 2))
    # It may have predicted only the easy events.
    return None if passes and (found.coverage or 0) < _LEAST_COVERAGE else passes


def _reliability(events: pl.DataFrame, outcome: str) -> list[Bin]:
    cases = events.select(said=f"said:{outcome}", real=outcome).drop_nulls()
    bins = cases.with_columns(bin=metrics.bin_of(cases["said"].to_numpy())).partition_by(
        "bin", as_dict=True
    )
    return [
        Bin(said=each["said"].to_numpy().mean(), real=each["real"].to_numpy().mean(), n=len(each))
        for _, each in sorted(bins.items())
    ]
