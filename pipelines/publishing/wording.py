"""Figures in words, the same in the terminal, the UI and the site."""

from typing import Any

from pipelines.config.scope import FACETS
from pipelines.scoring.intervals import Interval
from pipelines.scoring.run import RunBrief
from pipelines.scoring.summary import Summary
from pipelines.scoring.track_record import TrackRecord
from pipelines.scoring.verdicts import Comparison

_BASELINE = "repeating the last window"

ABOVE_CEILING = (
    "The score is above the human ceiling. That does not mean better than people: the ceiling compares two half "
    "samples, which are noisier than one whole sample, so honest answers often pass it. "
    "Compare it with the noise limit."
)
NOT_LEAKAGE_SAFE = (
    "This run is not leakage-safe: its personas were built from the held-out reviews too, so its score may flatter it."
)


def signed(value: float) -> str:
    return f"{value:+.3f}".replace("-", "−") if round(value, 3) else "0.000"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """Never rounded to all or nothing when it is neither."""
    if 0 < share <= 0.005 or 0.995 <= share < 1:
        return "<1%" if share < 0.5 else ">99%"
    return f"{share:.0%}".replace("-", "−")


def span(interval: Interval) -> str:
    return f"{interval[0]:.3f} to {interval[1]:.3f}"


def signed_span(interval: Interval) -> str:
    return f"{signed(interval[0])} to {signed(interval[1])}"


def verdict_sentence(summary: Summary) -> str:
    comparison = summary.versus["recent_prior"]
    if comparison is None:
        return f"There is no verdict, because the synthetic audience and {_BASELINE} answered no question in common."
    if comparison.verdict is None:
        return f"There is no verdict against {_BASELINE}, because {summary.no_interval_reason}."
    return f"{_claim(comparison).capitalize()}."


def track_record_sentence(record: TrackRecord) -> str:
    comparison = record.versus_recent_prior
    return (
        f"Over {len(record.as_of_dates)} windows that do not overlap, {_claim(comparison)}: {difference(comparison)}."
    )


def difference(comparison: Comparison) -> str:
    interval = f" (95% interval {signed_span(comparison.interval)})" if comparison.interval else ""
    return f"{signed(comparison.difference)} NDAM{interval}"


def kind_of(run: RunBrief) -> list[str]:
    """The labels that go wherever a run is shown."""
    return [
        *(["simulated reviews"] if run.simulated else []),
        *(["experiment"] if run.experiment else []),
        "leakage-safe" if run.leakage_safe else "not leakage-safe",
        f"{run.engine} engine",
    ]


def _claim(comparison: Comparison) -> str:
    if comparison.verdict == "too close to call":
        return f"it is too close to call whether the synthetic audience beats {_BASELINE}"
    return f"the synthetic audience {'beats' if comparison.verdict == 'beats' else 'loses to'} {_BASELINE}"


def scope_sentence(scope: dict[str, Any]) -> str:
    limits = [f"{facet} {' or '.join(scope[facet])}" for facet in FACETS if scope[facet]]
    return f"This audience is the reviewers of {scope['app'] or 'the app'}{' with ' * bool(limits)}{', '.join(limits)}."
