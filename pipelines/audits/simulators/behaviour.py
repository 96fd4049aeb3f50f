"""Scoring a simulator's predictions against what users did, overall and in segments."""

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
from pipelines.audits.simulators.replay import OUTCOMES, EventKey, Study

_COLD_START_EVENTS = 5
_LEAST_DRIFT_EVENTS = 5
_MOST_CALIBRATION_ERROR = 0.05
_LEAST_RARER_OUTCOMES = 10
_LEAST_COVERAGE = 0.8


@dataclass(frozen=True)
class BehaviourMetric:
    """A way of scoring the predictions of one outcome."""

    outcome: str
    measure: Callable[[Floats, Floats, Resampling], Floats]
    better: int
    """1 if higher is better, and −1 if lower is."""


_BINARY_OUTCOMES = ("continued", "fast_swipe", "comment")
HEADLINES = {
    "continue_auc": BehaviourMetric("continued", metrics.auc, 1),
    "comment_auprc": BehaviourMetric("comment", metrics.auprc, 1),
    "log_dwell_mae": BehaviourMetric("dwell", metrics.mae, -1),
    "fast_swipe_auc": BehaviourMetric("fast_swipe", metrics.auc, 1),
}
METRICS = HEADLINES | {
    "continue_brier": BehaviourMetric("continued", metrics.brier, -1),
    "fast_swipe_brier": BehaviourMetric("fast_swipe", metrics.brier, -1),
    "comment_brier": BehaviourMetric("comment", metrics.brier, -1),
    "continue_ece": BehaviourMetric("continued", metrics.ece, -1),
    "fast_swipe_ece": BehaviourMetric("fast_swipe", metrics.ece, -1),
    "comment_ece": BehaviourMetric("comment", metrics.ece, -1),
}


def measure_behaviour(
    study: Study, predictions: Mapping[EventKey, Prediction], withheld: Mapping[str, str] = {}
) -> Behaviour:
    """Score the test events. `withheld` gives the reason for each outcome that is not scored."""
    segment_rules = _segment_rules(study.events)
    events = with_baselines(study.events).with_columns(**segment_rules).filter("test")
    events = events.join(
        _prediction_table(predictions), ["user", "position"], "left", maintain_order="left"
    )

    def compare(subset: pl.DataFrame, metric: BehaviourMetric) -> ComparedMetric:
        if metric.outcome in withheld:
            return ComparedMetric(reason=withheld[metric.outcome])
        return _compare(subset, metric)

    figures = {name: compare(events, metric) for name, metric in METRICS.items()}
    if all(figure.value is None for figure in figures.values()):
        return Behaviour(pending="; ".join(figures[name].reason or "" for name in HEADLINES))

    reliability = {}
    for outcome in _BINARY_OUTCOMES:
        bins = _reliability_bins(events, outcome)
        if bins and outcome not in withheld:
            reliability[outcome] = bins
    segments = {}
    for segment in segment_rules:
        subset = events.filter(segment)
        segments[segment] = Segment(
            users=subset["user"].n_unique(),
            events=len(subset),
            figures={name: compare(subset, metric) for name, metric in HEADLINES.items()},
        )
    return Behaviour(figures=figures, reliability=reliability, segments=segments)


def _prediction_table(predictions: Mapping[EventKey, Prediction]) -> pl.DataFrame:
    """A row for each prediction, with a column `predicted:OUTCOME` on the scale of the events."""
    rows = []
    for (user, position), each in predictions.items():
        log_dwell = None if each.dwell is None else math.log1p(each.dwell)
        rows.append((user, position, each.continued, each.fast_swipe, each.comment, log_dwell))
    outcomes = {f"predicted:{outcome}": pl.Float64 for outcome in OUTCOMES}
    return pl.DataFrame(rows, {"user": pl.Int64, "position": pl.Int64} | outcomes, orient="row")


def _segment_rules(events: pl.DataFrame) -> dict[str, pl.Expr]:
    """For each segment, whether an event is in it. Events must be sorted by user and time."""
    engagement = pl.col("dwell") if events["dwell"].count() else pl.col("continued")
    before = engagement.filter(~pl.col("test"))
    after = engagement.filter(pl.col("test"))
    standard_error = engagement.std() * (1 / before.count() + 1 / after.count()).sqrt()
    has_changed = (after.mean() - before.mean()).abs() > 2 * standard_error
    has_enough = pl.min_horizontal(before.count(), after.count()) >= _LEAST_DRIFT_EVENTS

    stayed_long = pl.col("dwell") > pl.col("dwell").quantile(0.9)
    praised_but_skipped = (pl.col("feedback") > 0) & (pl.col("fast_swipe") == 1)
    complained_but_stayed = (pl.col("feedback") < 0) & stayed_long

    def happened_earlier(condition: pl.Expr) -> pl.Expr:
        return condition.fill_null(False).cum_max().shift(fill_value=False).over("user")

    return {
        "cold_start": pl.col("position") < _COLD_START_EVENTS,
        "drift": (has_changed & has_enough).over("user").fill_null(False),
        "noisy_feedback": happened_earlier(praised_but_skipped | complained_but_stayed),
        "implicit_only": ~happened_earlier(pl.col("explicit")),
    }


def _compare(events: pl.DataFrame, metric: BehaviourMetric) -> ComparedMetric:
    """Score the simulator and the baselines on the events that the simulator predicted."""
    outcome = metric.outcome
    measured = events.drop_nulls(outcome)
    if measured.is_empty():
        return ComparedMetric(reason=f"no such event has {outcome} logged")
    if metric.measure not in (metrics.mae, metrics.brier) and measured[outcome].n_unique() == 1:
        return ComparedMetric(reason=f"{outcome} is the same in every such event")
    cases = measured.drop_nulls(f"predicted:{outcome}")
    if cases.is_empty():
        return ComparedMetric(coverage=0, reason=f"{outcome} is not predicted")

    real = cases[outcome].to_numpy()
    users = metrics.resampling(cases["user"].to_numpy())
    figure = ComparedMetric(
        n=len(cases),
        coverage=len(cases) / len(measured),
        base_rate=None if outcome == "dwell" else real.mean(),
    )

    def score(predictor: str) -> Floats:
        with np.errstate(all="ignore"):
            return metric.measure(real, cases[f"{predictor}:{outcome}"].to_numpy(), users)

    draws = score("predicted")
    if not np.isfinite(draws[0]):
        return figure.model_copy(
            update={"reason": f"{outcome} is the same in every event that was predicted"}
        )
    update: dict[str, object] = {
        "value": float(draws[0]),
        "interval": metrics.interval(draws, users),
    }
    baselines = {name: score(name) for name in BASELINES if cases[f"{name}:{outcome}"].count()}
    if baselines:
        best = max(baselines, key=lambda name: metric.better * baselines[name][0])
        lead = metric.better * (draws - baselines[best])
        update |= {
            "baselines": {name: float(scores[0]) for name, scores in baselines.items()},
            "baseline": float(baselines[best][0]),
            "best_baseline": best,
            "lead": float(lead[0]),
            "lead_interval": metrics.interval(lead, users),
        }
    figure = figure.model_copy(update=update)
    return figure.model_copy(update={"passed": _passes(figure, metric, real)})


def _passes(figure: ComparedMetric, metric: BehaviourMetric, real: Floats) -> bool | None:
    """Whether a figure passes, or None if there is too little evidence to say."""
    if figure.value is None or not figure.lead_interval:
        return None
    rarer_count = min(real.sum(), len(real) - real.sum())
    if metric.outcome != "dwell" and rarer_count < _LEAST_RARER_OUTCOMES:
        return None

    passes = figure.lead_interval[0] > 0
    if metric.measure is metrics.auprc:
        passes = passes and figure.value > metrics.lucky_auprc(real)
    elif metric.measure is metrics.ece:
        # Always predicting the overall rate is well calibrated, so there is no baseline to beat.
        passes = bool(figure.value <= min(_MOST_CALIBRATION_ERROR, rarer_count / len(real) / 2))
    # With low coverage, the simulator may have predicted only the easy events.
    if passes and (figure.coverage or 0) < _LEAST_COVERAGE:
        return None
    return passes


def _reliability_bins(events: pl.DataFrame, outcome: str) -> list[Bin]:
    cases = events.select(predicted=f"predicted:{outcome}", real=outcome).drop_nulls()
    cases = cases.with_columns(bin=metrics.bin_of(cases["predicted"].to_numpy()))
    return [
        Bin(
            said=in_bin["predicted"].to_numpy().mean(),
            real=in_bin["real"].to_numpy().mean(),
            n=len(in_bin),
        )
        for _, in_bin in sorted(cases.partition_by("bin", as_dict=True).items())
    ]
