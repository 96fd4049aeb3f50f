"""Signs that the reviews are incomplete, or changed their source, which would look like a change of opinion."""

import datetime as dt
import itertools
from collections.abc import Iterator

import numpy as np
import polars as pl

from pipelines.reviews.quiet_periods import (
    MOST_STRAYS,
    Stretch,
    closing_stretch,
    nearly_empty_stretches,
)

_SHORTEST_SILENCE = 4
_DAYS_PER_STRAY = 10
"""Days with reviews that must come before a silence, for each review in it that is taken for a stray."""
_HABIT = 180
_YEAR = 365
_SHORTEST_GAP = 7
_MISSED = 20
"""Reviews that a gap should have held, at the slower of the paces on either side of it."""
_PERIOD = 28
_FEWEST = 30
_TEXTLESS_SHIFT = 0.25


def data_warnings(versions: pl.DataFrame, scale: range, as_of: dt.date) -> tuple[str, ...]:
    """By platform, from what was known on the as-of date."""
    known = versions.filter(pl.col("known_from").dt.date() <= as_of)
    rows = known.select(
        "platform",
        "rating",
        "has_text",
        age=(as_of - pl.col("created_at").dt.date()).dt.total_days(),
    )
    warnings: list[str] = []
    for (platform,), its in rows.sort("platform").group_by("platform", maintain_order=True):
        unnamed = "Reviews with no platform" if len(its) < len(rows) else "Reviews"
        whose = f"Reviews from {platform}" if platform else unnamed
        # By day, oldest first, up to the as-of date.
        counts, textless = (
            np.bincount(its["age"], weights)[::-1]
            for weights in (None, ~its["has_text"].to_numpy())
        )
        days = np.datetime64(as_of) - np.arange(len(counts))[::-1]
        signs = (
            _early_stop(counts, days),
            _gaps(counts, days),
            _lacking(its, scale),
            _textless(counts, textless, days),
        )
        warnings += [f"{whose} {sign}." for found in signs for sign in found]
    return tuple(warnings)


def _early_stop(counts: np.ndarray, days: np.ndarray) -> Iterator[str]:
    """Reviews that have ended, apart from any strays or a trickle."""
    closing = [each for each in (closing_stretch(counts), _closing_silence(counts)) if each]
    if not closing:
        return
    stretch = max(closing, key=lambda each: each.days)
    since = int(counts[stretch.start :].sum())
    strays = f", apart from {since:,} since" if since else ""
    yield (
        f"stop on {days[stretch.start - 1]}, {stretch.days} days before the as-of date{strays}, which skews the mix; "
        "ingest newer ones or give an earlier --as-of"
    )


def _closing_silence(counts: np.ndarray) -> Stretch | None:
    """A last silence of over twice the longest in the half year before it, or longer still if it holds a stray."""
    from_the_end = np.cumsum(counts[::-1])
    for strays in range(MOST_STRAYS + 1):
        silence = int(np.argmax(from_the_end > strays))
        busy = np.flatnonzero(counts[: len(counts) - silence])
        gaps = np.diff(busy[busy >= busy[-1] - _HABIT])
        known_habit = len(gaps) > _DAYS_PER_STRAY * strays
        if known_habit and silence >= _SHORTEST_SILENCE and silence > (2 + strays) * gaps.max():
            return Stretch(len(counts) - silence, len(counts))
    return None


def _gaps(counts: np.ndarray, days: np.ndarray) -> Iterator[str]:
    """Periods without reviews after which they resume. In the last year, those that hold a few count too."""
    busy, closing = np.flatnonzero(counts), closing_stretch(counts)
    empty = [
        Stretch(int(before + 1), int(after))
        for before, after in itertools.pairwise(busy)
        if after - before > _SHORTEST_GAP
        and (after - before - 1) * min(_pace(counts[before::-1]), _pace(counts[after:])) >= _MISSED
    ]
    resumed = counts[: closing.start] if closing else counts
    thin = [
        each for each in nearly_empty_stretches(resumed, _YEAR, _PERIOD) if each.stop <= busy[-1]
    ]
    gaps = thin + [
        each for each in empty if not any(wider.start <= each.start < wider.stop for wider in thin)
    ]
    if gaps:
        gap = max(gaps, key=lambda each: (each.days, each.start))
        held = int(counts[gap.start : gap.stop].sum())
        strays = f", with only {held:,} in it" if held else ""
        others = f", the longest of {len(gaps)} such gaps" if gaps[1:] else ""
        yield (
            f"have a gap of {gap.days:,} days, from {days[gap.start]} to {days[gap.stop - 1]}{strays}{others}; "
            "ingest that period if a file is missing"
        )


def _pace(counts: np.ndarray) -> float:
    """Reviews a day over the first days, without the busiest, so that one burst sets no expectation."""
    period = counts[:_PERIOD]
    return float((period.sum() - period.max()) / len(period))


def _lacking(reviews: pl.DataFrame, scale: range) -> Iterator[str]:
    lacking = sorted(set(scale) - set(reviews["rating"].unique()))
    # Honest reviews may lack one rare rating for a good while, but not most of the scale.
    if lacking and len(reviews) >= (
        _FEWEST if 2 * len(lacking) >= len(scale) else _FEWEST * len(scale) / len(lacking)
    ):
        yield (
            f"have no rating of {' or '.join(map(str, lacking))} among {len(reviews):,}, as when an export is filtered "
            "by rating; ingest an unfiltered one"
        )


def _textless(counts: np.ndarray, textless: np.ndarray, days: np.ndarray) -> Iterator[str]:
    """The clearest change between the four weeks before a day and the four from it."""
    day = np.flatnonzero(counts)
    edges = np.clip([day - _PERIOD, day, day + _PERIOD], 0, len(counts))
    sizes, bare = (
        np.diff(np.concatenate([[0], np.cumsum(each)])[edges], axis=0)
        for each in (counts, textless)
    )
    shares, pooled = bare / np.maximum(sizes, 1), bare.sum(axis=0) / sizes.sum(axis=0)
    shift = np.abs(shares[1] - shares[0])
    error = np.sqrt(pooled * (1 - pooled) * (1 / np.maximum(sizes, 1)).sum(axis=0))
    sudden = (sizes.min(axis=0) >= _FEWEST) & (shift >= _TEXTLESS_SHIFT) & (shift >= 4 * error)
    if sudden.any():
        at = np.argmax(np.where(sudden, shift / np.maximum(error, 1e-9), 0))
        yield (
            f"go from {shares[0, at]:.0%} to {shares[1, at]:.0%} without text around {days[day[at]]}, so a change "
            "of source may look like a change of opinion; use one source for the whole period"
        )
