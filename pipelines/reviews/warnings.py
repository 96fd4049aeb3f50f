"""Warnings that reviews are missing or changed source, which could pass for a change of opinion.

Each check returns the end of a sentence that starts with "Reviews", or None if it finds nothing.
"""

import datetime as dt
import itertools

import numpy as np
import polars as pl

from pipelines.reviews.quiet_periods import (
    MAX_STRAYS,
    DayRange,
    find_quiet_periods,
    ongoing_quiet_period,
)

_MONTH = 28
_HALF_YEAR = 180
_YEAR = 365

_MIN_SILENCE_DAYS = 4
_ACTIVE_DAYS_PER_STRAY = 10
"""The days with reviews that must precede a silence, for each review in it that is ignored."""
_MIN_GAP_DAYS = 7
_MIN_MISSING_REVIEWS = 20
"""The reviews that a gap must be expected to hold, at the slower of the rates on its two sides."""
_MIN_SAMPLE = 30
_MIN_TEXTLESS_SHIFT = 0.25


def data_warnings(versions: pl.DataFrame, scale: range, as_of: dt.date) -> tuple[str, ...]:
    """The warnings for each platform, using only what was known on the as-of date."""
    known = versions.filter(pl.col("known_from").dt.date() <= as_of).select(
        "platform",
        "rating",
        "has_text",
        age=(as_of - pl.col("created_at").dt.date()).dt.total_days(),
    )
    warnings: list[str] = []
    for (platform,), reviews in known.sort("platform").group_by("platform", maintain_order=True):
        if platform:
            subject = f"Reviews from {platform}"
        elif len(reviews) < len(known):
            subject = "Reviews with no platform"
        else:
            subject = "Reviews"
        # These three have one element per day, oldest first, up to the as-of date.
        counts = np.bincount(reviews["age"])[::-1]
        textless = np.bincount(reviews["age"], weights=~reviews["has_text"].to_numpy())[::-1]
        dates = np.datetime64(as_of) - np.arange(len(counts))[::-1]
        findings = (
            _check_early_stop(counts, dates),
            _check_gaps(counts, dates),
            _check_missing_ratings(reviews, scale),
            _check_textless_share(counts, textless, dates),
        )
        warnings += [f"{subject} {finding}." for finding in findings if finding]
    return tuple(warnings)


def _check_early_stop(counts: np.ndarray, dates: np.ndarray) -> str | None:
    """Find reviews that stop before the as-of date, apart from strays or a trickle."""
    candidates = (ongoing_quiet_period(counts), _unusual_final_silence(counts))
    periods = [period for period in candidates if period]
    if not periods:
        return None
    longest = max(periods, key=lambda period: period.days)
    strays = longest.total(counts)
    apart_from = f", apart from {strays:,} since" if strays else ""
    return (
        f"stop on {dates[longest.start - 1]}, {longest.days} days before the as-of date"
        f"{apart_from}, which skews the mix; ingest newer ones or give an earlier --as-of"
    )


def _unusual_final_silence(counts: np.ndarray) -> DayRange | None:
    """The days since the last review, if that is over twice any gap in the half year before.

    The silence may hold a stray review or two, but must then be longer still.
    """
    from_the_end = np.cumsum(counts[::-1])
    for strays in range(MAX_STRAYS + 1):
        silent_days = int(np.argmax(from_the_end > strays))
        active_days = np.flatnonzero(counts[: len(counts) - silent_days])
        gaps = np.diff(active_days[active_days >= active_days[-1] - _HALF_YEAR])
        has_history = len(gaps) > _ACTIVE_DAYS_PER_STRAY * strays
        if (
            has_history
            and silent_days >= _MIN_SILENCE_DAYS
            and silent_days > (2 + strays) * gaps.max()
        ):
            return DayRange(len(counts) - silent_days, len(counts))
    return None


def _check_gaps(counts: np.ndarray, dates: np.ndarray) -> str | None:
    """Find periods after which reviews resume: empty ones, and quiet ones in the last year."""
    gaps = _past_quiet_periods(counts)
    for empty in _empty_periods(counts):
        if not any(gap.start <= empty.start < gap.stop for gap in gaps):
            gaps.append(empty)
    if not gaps:
        return None
    longest = max(gaps, key=lambda gap: (gap.days, gap.start))
    strays = longest.total(counts)
    with_only = f", with only {strays:,} in it" if strays else ""
    others = f", the longest of {len(gaps)} such gaps" if len(gaps) > 1 else ""
    return (
        f"have a gap of {longest.days:,} days, from {dates[longest.start]} to "
        f"{dates[longest.stop - 1]}{with_only}{others}; ingest that period if a file is missing"
    )


def _past_quiet_periods(counts: np.ndarray) -> list[DayRange]:
    """The quiet periods of a month or more, in the last year, that have ended."""
    last_active_day = np.flatnonzero(counts)[-1]
    ongoing = ongoing_quiet_period(counts)
    earlier = counts[: ongoing.start] if ongoing else counts
    periods = find_quiet_periods(earlier, last_days=_YEAR, min_days=_MONTH)
    return [period for period in periods if period.stop <= last_active_day]


def _empty_periods(counts: np.ndarray) -> list[DayRange]:
    """The periods between two reviews that have none, where many would be expected."""
    periods = []
    for before, after in itertools.pairwise(np.flatnonzero(counts)):
        days = after - before - 1
        if days < _MIN_GAP_DAYS:
            continue
        rate = min(_daily_rate(counts[before::-1]), _daily_rate(counts[after:]))
        if days * rate >= _MIN_MISSING_REVIEWS:
            periods.append(DayRange(int(before + 1), int(after)))
    return periods


def _daily_rate(counts: np.ndarray) -> float:
    """Reviews per day in the first month. The busiest day is left out, as it may be a burst."""
    month = counts[:_MONTH]
    return float((month.sum() - month.max()) / len(month))


def _check_missing_ratings(reviews: pl.DataFrame, scale: range) -> str | None:
    """Find ratings that no review has, although there are enough reviews to expect them."""
    missing = sorted(set(scale) - set(reviews["rating"].unique()))
    if not missing:
        return None
    # Unfiltered reviews may lack one rare rating for a good while, but not half of the scale.
    lacks_half = 2 * len(missing) >= len(scale)
    min_reviews = _MIN_SAMPLE if lacks_half else _MIN_SAMPLE * len(scale) / len(missing)
    if len(reviews) < min_reviews:
        return None
    return (
        f"have no rating of {' or '.join(map(str, missing))} among {len(reviews):,}, as when an "
        "export is filtered by rating; ingest an unfiltered one"
    )


def _check_textless_share(
    counts: np.ndarray, textless: np.ndarray, dates: np.ndarray
) -> str | None:
    """Find the clearest jump in the share of reviews without text.

    At each day with a review, a two-proportion z-test compares the month before with the month
    from that day.
    """
    days = np.flatnonzero(counts)
    sizes = _monthly_totals_around(counts, days)
    without_text = _monthly_totals_around(textless, days)
    before, after = without_text / np.maximum(sizes, 1)
    shift = np.abs(after - before)
    pooled = without_text.sum(axis=0) / sizes.sum(axis=0)
    standard_error = np.sqrt(pooled * (1 - pooled) * (1 / np.maximum(sizes, 1)).sum(axis=0))
    is_jump = (
        (sizes.min(axis=0) >= _MIN_SAMPLE)
        & (shift >= _MIN_TEXTLESS_SHIFT)
        & (shift >= 4 * standard_error)
    )
    if not is_jump.any():
        return None
    z_scores = shift / np.maximum(standard_error, 1e-9)
    clearest = np.argmax(np.where(is_jump, z_scores, 0))
    return (
        f"go from {before[clearest]:.0%} to {after[clearest]:.0%} without text around "
        f"{dates[days[clearest]]}, so a change of source may look like a change of opinion; "
        "use one source for the whole period"
    )


def _monthly_totals_around(values: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Two rows: the total of the month before each day, and of the month that starts on it."""
    edges = np.clip([days - _MONTH, days, days + _MONTH], 0, len(values))
    running_totals = np.concatenate([[0], np.cumsum(values)])
    return np.asarray(np.diff(running_totals[edges], axis=0))
