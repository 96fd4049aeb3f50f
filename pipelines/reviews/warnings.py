"""Signs that the reviews are incomplete, or changed their source, which would look like a change of opinion."""

import datetime as dt
import itertools
from collections.abc import Iterator

import numpy as np
import polars as pl

_SHORTEST_SILENCE = 4
_HABIT = 180
_SHORTEST_GAP = 7
_MISSED = 20
"""Reviews that a gap should have held, at the slower of the paces on either side of it."""
_PERIOD = 28
_FEWEST = 30
_TEXTLESS_SHIFT = 0.25


def data_warnings(versions: pl.DataFrame, scale: range, as_of: dt.date) -> tuple[str, ...]:
    """By platform, from what was known on the as-of date."""
    known = versions.filter(pl.col("known_from").dt.date() <= as_of)
    rows = known.select("platform", "rating", "has_text", age=(as_of - pl.col("created_at").dt.date()).dt.total_days())
    warnings: list[str] = []
    for (platform,), its in rows.sort("platform").group_by("platform", maintain_order=True):
        whose = f"Reviews from {platform}" if platform else "Reviews" + " with no platform" * (len(its) < len(rows))
        # By day, oldest first, up to the as-of date.
        counts, textless = (np.bincount(its["age"], weights)[::-1] for weights in (None, ~its["has_text"].to_numpy()))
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
    """A closing silence of over twice the longest in the half year before it."""
    busy = np.flatnonzero(counts)
    silence, gaps = len(counts) - 1 - busy[-1], np.diff(busy[busy >= busy[-1] - _HABIT])
    if len(gaps) and silence >= _SHORTEST_SILENCE and silence > 2 * gaps.max():
        yield (
            f"stop on {days[busy[-1]]}, {silence} days before the as-of date, which skews the mix; ingest newer ones "
            "or give an earlier --as-of"
        )


def _gaps(counts: np.ndarray, days: np.ndarray) -> Iterator[str]:
    busy = np.flatnonzero(counts)
    gaps = [
        (int(after - before - 1), before, after)
        for before, after in itertools.pairwise(busy)
        if after - before > _SHORTEST_GAP
        and (after - before - 1) * min(_pace(counts[before::-1]), _pace(counts[after:])) >= _MISSED
    ]
    if gaps:
        length, before, after = max(gaps)
        others = f", the longest of {len(gaps)} such gaps" if gaps[1:] else ""
        yield (
            f"have a gap of {length:,} days, from {days[before + 1]} to {days[after - 1]}{others}; "
            "ingest that period if a file is missing"
        )


def _pace(counts: np.ndarray) -> float:
    """Reviews a day over the first days, without the busiest, so that one burst sets no expectation."""
    period = counts[:_PERIOD]
    return float((period.sum() - period.max()) / len(period))


def _lacking(reviews: pl.DataFrame, scale: range) -> Iterator[str]:
    lacking = sorted(set(scale) - set(reviews["rating"].unique()))
    # Honest reviews may lack one rare rating for a good while, but not most of the scale.
    if lacking and len(reviews) >= (_FEWEST if 2 * len(lacking) >= len(scale) else _FEWEST * len(scale) / len(lacking)):
        yield (
            f"have no rating of {' or '.join(map(str, lacking))} among {len(reviews):,}, as when an export is filtered "
            "by rating; ingest an unfiltered one"
        )


def _textless(counts: np.ndarray, textless: np.ndarray, days: np.ndarray) -> Iterator[str]:
    """The clearest change between the four weeks before a day and the four from it."""
    day = np.flatnonzero(counts)
    edges = np.clip([day - _PERIOD, day, day + _PERIOD], 0, len(counts))
    sizes, bare = (np.diff(np.concatenate([[0], np.cumsum(each)])[edges], axis=0) for each in (counts, textless))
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
