"""Choosing the column for a field in an unknown layout.

A column's name makes it a candidate, and its values decide. A *place* is whatever was reviewed,
such as a shop or a product. Scrapers repeat its name, description and average on every row.
"""

from collections.abc import Sequence

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.readers import column_values
from pipelines.reviews.readers.column_names import REQUIRED, Match, has_word, name_key, name_subject
from pipelines.reviews.readers.column_values import (
    MIN_ROWS_TO_JUDGE,
    RELATIVE_TIME,
    ColumnProfile,
    TableProfile,
    mostly,
)
from pipelines.reviews.readers.facets import known_platform
from pipelines.reviews.readers.missing_fields import map_flag
from pipelines.reviews.readers.ratings import STARS, look_like_ratings, parse_ratings
from pipelines.reviews.readers.times import look_like_times

_MUST_BE_UNAMBIGUOUS = ("review_id", "created_at", "rating", "title", "text")


def choose_by_name(
    field: str, named: Sequence[ColumnProfile], table: TableProfile
) -> ColumnProfile | None:
    """Of the columns named for a field, the one whose values fit it. Raises if two fit equally."""
    exact = [column for column in named if column.match == Match.OWN_NAME]
    candidates = sorted(
        (column for column in named if column not in exact), key=lambda column: column.match
    )
    if exact:
        candidates.insert(0, one_of_same_name(exact, table))
    fitting = [column for column in candidates if _fits(field, column)]
    if field in REQUIRED:
        most_filled = max((column.filled for column in fitting), default=0)
        fitting = [column for column in fitting if column.filled >= most_filled / 2]
    if field == "created_at":
        return _choose_review_time(fitting, table)
    if field == "rating":
        fitting = _without_averages(fitting, table)
    elif field == "title":
        fitting = [column for column in fitting if not _holds_names(column, table)]
    elif field == "text" and len(fitting) > 1:
        fitting = [column for column in fitting if not _is_secondary_text(column, fitting, table)]
    return unambiguous(field, _best_named(field, fitting), table)


def candidates_by_values(
    field: str, unused: Sequence[ColumnProfile], table: TableProfile
) -> list[ColumnProfile]:
    """The columns whose values look like a field, and whose names do not say otherwise."""
    # A name such as "Bewertung" can mean the rating or the review's text.
    allowed_fields = (None, "rating") if field == "text" else (None,)
    unclaimed = [
        column
        for column in unused
        if column.field in allowed_fields and name_subject(column.name) in (None, "review")
    ]
    likely = [column for column in unclaimed if _values_prove(field, column.sample)]
    if field == "created_at":
        return [column for column in likely if not is_load_time(column, table)]
    return [column for column in likely if not table.place_that_determines(column)]


def one_of_same_name(columns: Sequence[ColumnProfile], table: TableProfile) -> ColumnProfile:
    """Of columns that share a name, the one that has values. Raises if several have and differ.

    Such columns arise when JSON records spell one name in different ways.
    """
    filled = [column for column in columns if len(column.sample)] or columns
    if any(not column.values.equals(filled[0].values) for column in filled[1:]):
        raise InputError(
            f"{table.source} has more than one {filled[0].name} column; "
            "remove or rename all but one."
        )
    return filled[0]


def unambiguous(
    field: str, candidates: Sequence[ColumnProfile], table: TableProfile
) -> ColumnProfile | None:
    """The first of some equally likely columns. Raises if they differ and the field matters."""
    if not candidates:
        return None
    first, *others = candidates
    differing = [column for column in others if not column.values.equals(first.values)]
    if differing and field in _MUST_BE_UNAMBIGUOUS:
        flags = " or ".join(map_flag(field, column.name) for column in (first, *differing))
        raise InputError(
            f"{table.source} has more than one column that could be {field}; pass {flags}."
        )
    return first


def is_load_time(column: ColumnProfile, table: TableProfile) -> bool:
    """Whether a column holds the times at which a program stored the rows.

    A program works in bursts, whereas people write at all hours.
    """
    distinct_hours = column.count_distinct("1h")
    many_per_hour = table.review_count >= max(MIN_ROWS_TO_JUDGE, 10 * distinct_hours)
    if column.is_at_few_hours and many_per_hour and not column.is_daily:
        return True
    looks_scheduled = column.is_at_few_hours and (not column.is_daily or _is_named_created(column))
    for other in table.columns:
        if other.field != "created_at" or other is column:
            continue
        if mostly(other.sample.str.contains(RELATIVE_TIME)):
            # The reviews' true times would have more distinct values than "2 months ago" has.
            is_as_coarse = distinct_hours <= other.sample.n_unique() < len(other.sample)
            if looks_scheduled or is_as_coarse:
                return True
        elif column_values.is_later(column, other) and not column_values.same_times(column, other):
            on_few_days = 2 * column.count_distinct("1d") <= other.count_distinct("1d")
            other_is_better_named = _is_named_created(column) and other.match <= Match.SPECIFIC
            if looks_scheduled or on_few_days or other_is_better_named:
                return True
    return False


def _fits(field: str, column: ColumnProfile) -> bool:
    """Whether a column's values support its name. A weaker name needs stronger values."""
    if not len(column.sample):
        return False
    if column.match == Match.PARTLY_KNOWN and field == "text":
        return _values_prove(field, column.sample)
    if column.match == Match.PARTLY_KNOWN and field == "review_id":
        return False
    if column.match == Match.OWN_NAME and field not in REQUIRED:
        return True
    return _values_allow(field, column.sample)


def _values_allow(field: str, values: pl.Series) -> bool:
    """Whether values are plausible for a field that their column's name suggests."""
    match field:
        case "review_id":
            return values.n_unique() >= len(values) / 2
        case "created_at" | "edited_at":
            return look_like_times(values)
        case "rating":
            return look_like_ratings(values) and not column_values.have_decimals(values)
        case "text":
            return mostly(values.str.contains(r"[^\d.,]")) and not look_like_ratings(values)
        case "platform":
            known = [name for name in values.unique() if known_platform(name)]
            return mostly(values.is_in(known))
    return True


def _values_prove(field: str, values: pl.Series) -> bool:
    """Whether values identify a column as the date, rating or text without help from its name."""
    if field == "created_at":
        # Bare numbers are not enough, since ids and telephone numbers can pass for epoch times.
        return look_like_times(values) and not mostly(values.str.contains(r"^[\d.]+$"))
    if field == "rating":
        return column_values.are_stars(values)
    return column_values.are_prose(values) and not look_like_times(values)


def _best_named(field: str, columns: Sequence[ColumnProfile]) -> list[ColumnProfile]:
    """The columns whose names match a field most surely."""
    threshold = min((column.match for column in columns), default=Match.UNKNOWN)
    if field in REQUIRED:
        # `rating` does not outrank `review_rating`, since it may be the place's rating.
        threshold = max(threshold, Match.OF_THE_REVIEW)
    return [column for column in columns if column.match <= threshold]


def _is_named_created(column: ColumnProfile) -> bool:
    """Whether the name is one, such as `created_at`, that a database gives to a row's own time."""
    return has_word(column.name, "created") and name_subject(column.name) != "review"


def _choose_review_time(
    columns: Sequence[ColumnProfile], table: TableProfile
) -> ColumnProfile | None:
    """Find the likeliest time of writing, and return the column that gives it most exactly."""
    times = [column for column in columns if not is_load_time(column, table)]
    if not times:
        return None
    likeliest = times[0]
    equivalent = [
        column
        for column in times
        if column is likeliest or column_values.same_times(column, likeliest)
    ]
    rivals = _best_named("created_at", times)
    if _is_named_created(likeliest):
        # Beside an earlier `date`, `created_at` may be the review's time or the database row's.
        rivals += [
            column
            for column in times
            if column not in rivals and column_values.is_later(likeliest, column)
        ]
    most_exact = max(
        equivalent, key=lambda column: (column.filled, column.has_time_of_day, column.has_zone)
    )
    different = [rival for rival in rivals if rival not in equivalent]
    return unambiguous("created_at", [most_exact, *different], table)


def _without_averages(ratings: Sequence[ColumnProfile], table: TableProfile) -> list[ColumnProfile]:
    """Drop the rating columns that hold a place's average.

    An average is the same for all of a place's reviews. It is also never low, so a column with no
    low rating gives way to a convincing column that has one.
    """
    varying = [column for column in ratings if not table.place_that_determines(column)]
    with_low = [column for column in varying if parse_ratings(column.sample, STARS).lt(3).any()]
    has_convincing_column = any(
        column.match <= Match.COMMON
        and len(column.sample) >= 10
        and column_values.are_stars(column.sample)
        for column in with_low
    )
    if not has_convincing_column:
        return varying
    return [
        column for column in varying if column in with_low or column.match == Match.OF_THE_REVIEW
    ]


def _is_secondary_text(
    column: ColumnProfile, texts: Sequence[ColumnProfile], table: TableProfile
) -> bool:
    """Whether a text column is a preview of another, a reply, or the place's description."""
    is_preview = any(column_values.is_preview_of(column, other) for other in texts)
    equally_named = [other for other in texts if other.match == column.match]
    leftmost = min(equally_named, key=table.columns.index)
    is_reply = column.filled < 0.6 * leftmost.filled  # Replies come later, and are fewer.
    return is_preview or is_reply or table.place_that_determines(column) is not None


def _holds_names(titles: ColumnProfile, table: TableProfile) -> bool:
    """Whether a title column holds the place's name (as in Apify) or the reviewer's (SerpApi)."""
    if table.place_that_determines(titles):
        return True
    if any(titles.values.equals(column.values) for column in table.author_columns):
        return True
    texts = [column for column in table.columns if column.field == "text" and len(column.sample)]
    if not texts or column_values.have_opinion_words(titles.sample):
        return False
    has_author_names = any(
        has_word(column.name, "name") and not has_word(column.name, "review_id")
        for column in table.author_columns
    )
    if not has_author_names and any(has_word(column.name, "avatar") for column in table.columns):
        return True
    if len(titles.sample) < 10:
        return False
    look_like_names = column_values.look_like_names(titles.sample)
    are_people = not has_author_names and (look_like_names or name_key(texts[0].name) == "snippet")
    are_places = look_like_names and 10 * titles.sample.n_unique() <= len(titles.sample)
    if not (are_people or are_places):
        return False
    return not column_values.share_words(titles.sample, texts[0].sample)
