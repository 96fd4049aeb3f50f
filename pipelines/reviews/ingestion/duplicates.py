"""Recognising a known review that arrives again from another source, or saved in another way.

There are two steps. `link_reviews` finds the known review behind an unknown key, and
`unchanged_versions` finds the rows that only repeat a known version, so are not edits.

All tables here come from `comparable`. After a join, the known side's columns end in `_known`.
"""

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.readers import facets
from pipelines.reviews.readers.layouts.google_play import GENERATED_ID_PREFIX

MIN_MATCHES = 10
"""The number of matching long texts that rules out coincidence."""
_MIN_MATCHES_TO_THE_SECOND = 3
"""Fewer matches rule it out if their times also agree to the second."""

COMPACT_TEXT = (
    pl.concat_str("title", "text", ignore_nulls=True)
    .str.normalize("NFKC")
    .str.replace_all(r"\s+", "")
)
"""Title and text joined without white space. Sources differ in spacing and in where titles end."""
LONG_TEXT_CHARS = 25
"""A compact text of this length is *long*: two people are unlikely to have both written it."""

_IS_LONG = pl.col("length") >= LONG_TEXT_CHARS
_TIME = pl.col("created_at")
_KNOWN_TIME = pl.col("created_at_known")
_TIME_APART = (_TIME - _KNOWN_TIME).abs()
_DAY = pl.duration(days=1)
_LINK = ("review", "review_known")


def comparable(versions: pl.DataFrame) -> pl.DataFrame:
    """Reduce versions to the normalised facets and text hashes that are compared."""
    compact = pl.col("compact")
    # Calling a platform "google reviews" is only a guess, so it must not prevent a match.
    platform = facets.platforms(versions["platform"]).replace(facets.GOOGLE_OUTSIDE_PLAY, None)
    return versions.with_columns(compact=COMPACT_TEXT).select(
        "review",
        "version",
        "created_at",
        "rating",
        "app_version",
        platform,
        facets.countries(versions["country"]),
        id="review_id",
        former_id="former_id",
        words=compact.hash(),
        length=compact.str.len_chars(),
        body=pl.when(pl.col("text").is_not_null()).then(pl.col("text").hash()),
        has_title=pl.col("title").is_not_null(),
        # A code page has no emoji, and a spreadsheet saves a question mark for each.
        ascii_letters=compact.str.replace_all(r"[^0-9A-Za-z]+", "").hash(),
        may_be_lossy=compact.str.contains("[?\ufffd]"),
    )


def unchanged_versions(
    incoming: pl.DataFrame, known: pl.DataFrame, *, backdates_edits: bool
) -> pl.DataFrame:
    """Pair each incoming `version` that adds nothing with the `version_known` that it repeats.

    `moved` is true where the two have the same words but different times.
    """
    known = known.with_columns(is_only_version=pl.len().over("review") == 1)
    pairs = incoming.join(known, on=("review", "rating"), suffix="_known")
    lost_all_text = pl.col("length") == 0
    lost_title = _equal("body") & ~pl.col("has_title")
    lost_emoji = _equal("ascii_letters") & (pl.col("may_be_lossy") | pl.col("may_be_lossy_known"))
    adds_nothing = _equal("words") | lost_all_text | lost_title | lost_emoji
    # If an edit were stored again under the original's time, it could reach training.
    is_backdated = (_TIME < _KNOWN_TIME) & backdates_edits
    is_in_other_zone = pl.col("is_only_version") & (_TIME_APART <= _DAY)
    only_time_differs = _equal("words") & (is_backdated | is_in_other_zone)
    pairs = pairs.filter((adds_nothing & _same_moment()) | only_time_differs)
    return pairs.select("version", "version_known", moved=~_same_moment())


def link_reviews(new: pl.DataFrame, known: pl.DataFrame, overlap: int, source: str) -> pl.DataFrame:
    """Pair each new key (`review`) with the known review that it belongs to (`review_known`).

    `new` has the file's rows whose keys are unknown, and `overlap` counts its other rows. `known`
    has the known reviews whose keys the file lacks. No key is in more than one pair.
    """
    known = known.filter(_may_occur_in(new, "platform"), _IS_LONG | _may_occur_in(new, "country"))

    by_id = _link_by_id(new, known)
    new, known = _without_linked(new, known, by_id)
    by_words = _link_by_words(new, known)
    new, known = _without_linked(new, known, by_words)
    by_time = _link_by_time(new, known, overlap + by_id.height + by_words.height)
    new, known = _without_linked(new, known, by_time)
    _refuse_shifted_times(new, known, source)

    links = pl.concat([by_id, by_words, by_time])
    return links.unique("review", maintain_order=True).unique("review_known", maintain_order=True)


def _link_by_id(new: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Link an id whose platform is missing or respelt, and a bare rating that has gained an id."""
    same_id = new.join(known, on="id", suffix="_known").filter(
        _equal("platform") | (_equal_or_missing("platform") & _same_moment())
    )
    gained_id = new.join(known, left_on="former_id", right_on="id", suffix="_known")
    return pl.concat([same_id.select(_LINK), gained_id.select(_LINK)])


def _link_by_words(new: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Link reviews that have the same time, rating and words.

    Two people can write "good" on one day, and two ids are usually two reviews. Such doubtful
    pairs are linked only if enough long texts show that the file repeats another source.
    """
    by_second = _pair_in_order(new, known, "1s", "rating", "words")
    new, known = _without_linked(new, known, by_second)
    by_minute = _pair_in_order(new, known, "1m", "rating", "words")
    pairs = pl.concat([by_second, by_minute])
    is_certain = _IS_LONG & (_TIME.dt.second() > 0)
    file_repeats_a_source = (
        pairs.filter(_IS_LONG).height >= MIN_MATCHES
        or pairs.filter(is_certain).height >= _MIN_MATCHES_TO_THE_SECOND
    )
    if not file_repeats_a_source:
        is_likely = ~_ids_conflict() & (_IS_LONG | _has_time_of_day(_TIME))
        pairs = pairs.filter(is_certain | is_likely)
    return pairs.select(_LINK)


def _link_by_time(new: pl.DataFrame, known: pl.DataFrame, overlap: int) -> pl.DataFrame:
    """Link rows by their exact time alone, if the file mostly repeats known reviews.

    Such a row is a known review whose words were edited. `overlap` counts the rows matched so far.
    """
    no_links = pl.DataFrame(schema=dict.fromkeys(_LINK, pl.UInt64))
    times = known["created_at"]
    has_seconds = times.dt.second().gt(0).any()
    if times.is_empty() or not (has_seconds or _minutes_are_sparse(times)):
        return no_links
    unit = "1s" if has_seconds else "1m"
    first, last = known.select(first=_TIME.min().dt.truncate(unit), last=_TIME.max()).row(0)
    new = new.filter(_has_time_of_day(_TIME), _TIME.dt.truncate(unit).is_between(first, last))
    same_rating = _pair_in_order(new, known, unit, "rating")
    any_rating = _pair_in_order(*_without_linked(new, known, same_rating), unit)
    pairs = pl.concat([same_rating, any_rating]).filter(~_ids_conflict())
    mostly_repeats = overlap + pairs.height >= max(MIN_MATCHES, (overlap + new.height) / 2)
    return pairs.select(_LINK) if mostly_repeats else no_links


def _minutes_are_sparse(times: pl.Series) -> bool:
    """Whether the times have real minutes, and are so few per hour that they seldom share one."""
    has_real_minutes = times.dt.minute().n_unique() >= MIN_MATCHES
    return has_real_minutes and len(times) <= 3 * times.dt.truncate("1h").n_unique()


def _pair_in_order(new: pl.DataFrame, known: pl.DataFrame, unit: str, *equal: str) -> pl.DataFrame:
    """Pair rows whose times agree to the `unit`, and whose `equal` columns are equal.

    Among several such rows, the first new one is paired with the first known one, and so on.
    """
    group = ("moment", *equal)

    def number_within_group(rows: pl.DataFrame) -> pl.DataFrame:
        return (
            rows.sort("platform", "country", "app_version", "created_at", "version")
            .with_columns(moment=_TIME.dt.truncate(unit))
            .with_columns(nth=pl.int_range(pl.len()).over(group))
        )

    is_plausible = _equal_or_missing("country") & _equal_or_missing("app_version")
    if "words" in equal:
        is_plausible |= _IS_LONG
    pairs = number_within_group(new).join(
        number_within_group(known), on=(*group, "nth"), suffix="_known"
    )
    pairs = pairs.filter(_same_moment(), _equal_or_missing("platform"), is_plausible)
    return pairs.select(*_LINK, "id", "id_known", "created_at", "length")


def _without_linked(
    new: pl.DataFrame, known: pl.DataFrame, links: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    return (
        new.join(links, on="review", how="anti"),
        known.join(links, left_on="review", right_on="review_known", how="anti"),
    )


def _refuse_shifted_times(new: pl.DataFrame, known: pl.DataFrame, source: str) -> None:
    """Refuse a file that has many known long texts at systematically different times.

    That is one export read in two ways, and only the user knows which times are right.
    """
    new = new.filter(_IS_LONG, pl.col("words").is_unique())
    known = known.filter(_IS_LONG, pl.col("words").is_unique())
    pairs = new.join(known, on=("words", "rating"), suffix="_known")
    pairs = pairs.filter(_equal_or_missing("platform"))
    near = pairs.filter(_TIME_APART <= _DAY)

    without_time = near.filter(_has_time_of_day(_TIME) != _has_time_of_day(_KNOWN_TIME)).height
    # Zones differ by multiples of 15 minutes. Daylight saving gives one zone two offsets.
    minutes = near.select((_TIME_APART.dt.total_seconds() / 60).round()).to_series()
    in_other_zone = int(minutes.filter(minutes % 15 == 0).value_counts()["count"].top_k(2).sum())
    swapped = pairs.filter(
        _TIME.dt.day() == _KNOWN_TIME.dt.month(), _TIME.dt.month() == _KNOWN_TIME.dt.day()
    ).height

    counts = {
        "but one of the two has no time of day": without_time,
        "at times that differ by hours, so one of the two needs its --timezone": in_other_zone,
        "with day and month swapped, so one of the two needs its --date-order": swapped,
    }
    cause = max(counts, key=lambda cause: counts[cause])
    if counts[cause] >= max(MIN_MATCHES, near.height / 2):
        raise InputError(
            f"{source}: {counts[cause]:,} reviews are already loaded, {cause}, and they would "
            "count twice; leave this one out, or take the earlier one back with `hindcast undo`."
        )


def _ids_conflict() -> pl.Expr:
    """Whether a pair has two different ids that could come from the same source.

    A numeric and a non-numeric id do not conflict: Apple's feed gives one, and its API the other.
    """
    new, known = pl.col("id"), pl.col("id_known")
    is_generated = new.str.starts_with(GENERATED_ID_PREFIX) | known.str.starts_with(
        GENERATED_ID_PREFIX
    )
    is_same_kind = new.str.contains(r"\D") == known.str.contains(r"\D")
    return ((new != known) & ~is_generated & is_same_kind).fill_null(False)


def _same_moment() -> pl.Expr:
    """Whether a pair's times agree, allowing for a source that dropped seconds or fractions."""
    same_minute = _TIME.dt.truncate("1m") == _KNOWN_TIME.dt.truncate("1m")
    second, known_second = _TIME.dt.second(), _KNOWN_TIME.dt.second()
    return same_minute & ((second == known_second) | (second == 0) | (known_second == 0))


def _has_time_of_day(time: pl.Expr) -> pl.Expr:
    return time.dt.truncate("1d") != time


def _equal(column: str) -> pl.Expr:
    return (pl.col(column) == pl.col(f"{column}_known")).fill_null(False)


def _equal_or_missing(column: str) -> pl.Expr:
    return (pl.col(column) == pl.col(f"{column}_known")).fill_null(True)


def _may_occur_in(rows: pl.DataFrame, facet: str) -> pl.Expr:
    """Whether a facet's value is one that `rows` have. A missing value matches anything."""
    is_listed = pl.col(facet).is_in(rows[facet].unique().implode()).fill_null(True)
    return is_listed | rows[facet].has_nulls()
