"""Choosing among the columns that are named for one field. A name makes a candidate, and its values decide."""

from collections.abc import Callable, Sequence

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.readers import column_values
from pipelines.reviews.readers.column_names import REQUIRED, Match, key, speaks_of, subject
from pipelines.reviews.readers.column_values import (
    FEWEST_TO_JUDGE,
    RELATIVE_TIME,
    Column,
    Columns,
    mostly,
)
from pipelines.reviews.readers.facets import known_platform
from pipelines.reviews.readers.missing_fields import flag
from pipelines.reviews.readers.ratings import STARS, look_like_ratings, parse_ratings
from pipelines.reviews.readers.times import look_like_times

_MUST_BE_CERTAIN = ("review_id", "created_at", "rating", "title", "text")
_VALUES_FIT: dict[str, Callable[[pl.Series], bool]] = {
    "review_id": lambda values: 2 * values.n_unique() >= len(values),
    "created_at": look_like_times,
    "edited_at": look_like_times,
    "rating": lambda values: look_like_ratings(values) and not column_values.have_decimals(values),
    "text": lambda values: (
        mostly(values.str.contains(r"[^\d.,]")) and not look_like_ratings(values)
    ),
    "platform": lambda values: mostly(
        values.is_in([name for name in values.unique() if known_platform(name)])
    ),
}
_VALUES_SUFFICE: dict[str, Callable[[pl.Series], bool]] = {
    # Ids and telephone numbers can pass for epoch times.
    "created_at": lambda values: (
        look_like_times(values) and not mostly(values.str.contains(r"^[\d.]+$"))
    ),
    "rating": column_values.are_stars,
    "text": lambda values: column_values.are_prose(values) and not look_like_times(values),
}


def by_name(field: str, named: Sequence[Column], table: Columns) -> Column | None:
    """The one of these columns whose values fit a field. Two that fit equally well are an error."""
    own = [column for column in named if column.match == Match.OWN_NAME]
    others = sorted(
        (column for column in named if column not in own), key=lambda column: column.match
    )
    fitting = [
        column
        for column in ([only(own, table), *others] if own else others)
        if _fits(field, column)
    ]
    if field in REQUIRED:
        fitting = [
            column
            for column in fitting
            if 2 * column.filled >= max(other.filled for other in fitting)
        ]
    if field == "created_at":
        return _review_time(fitting, table)
    if field == "rating":
        fitting = _without_averages(fitting, table)
    elif field == "title":
        fitting = [column for column in fitting if not _holds_names(column, table)]
    elif field == "text" and len(fitting) > 1:
        fitting = [column for column in fitting if not _is_lesser_text(column, fitting, table)]
    return certain(field, _surest(field, fitting), table)


def by_values(field: str, free: Sequence[Column], table: Columns) -> list[Column]:
    """The columns whose values look like a field, and whose names do not say otherwise."""
    open_fields = (
        (None, "rating") if field == "text" else (None,)
    )  # "Bewertung" is a rating or a review.
    unnamed = [
        column
        for column in free
        if column.field in open_fields and subject(column.name) in (None, "review")
    ]
    likely = [column for column in unnamed if _VALUES_SUFFICE[field](column.sample)]
    if field == "created_at":
        return [column for column in likely if not is_load_time(column, table)]
    return [column for column in likely if not table.place_that_decides(column)]


def only(namesakes: Sequence[Column], table: Columns) -> Column:
    """Of columns with one name, the one that has values. Records in JSON may spell the name differently."""
    filled = [column for column in namesakes if len(column.sample)] or namesakes
    if any(not column.values.equals(filled[0].values) for column in filled[1:]):
        raise InputError(
            f"{table.source} has more than one {filled[0].name} column; remove or rename all but one."
        )
    return filled[0]


def certain(field: str, rivals: Sequence[Column], table: Columns) -> Column | None:
    """The first of some equally likely columns, unless they differ in a field that matters."""
    differing = [column for column in rivals[1:] if not column.values.equals(rivals[0].values)]
    if differing and field in _MUST_BE_CERTAIN:
        flags = " or ".join(flag(field, column.name) for column in (rivals[0], *differing))
        raise InputError(
            f"{table.source} has more than one column that could be {field}; pass {flags}."
        )
    return rivals[0] if rivals else None


def is_load_time(column: Column, table: Columns) -> bool:
    """Whether the times are those at which a program stored the rows. It works in bursts, and people at all hours."""
    hours = column.count_distinct("1h")
    if (
        column.is_at_few_hours
        and table.review_count >= max(FEWEST_TO_JUDGE, 10 * hours)
        and not column.is_daily
    ):
        return True
    scheduled = column.is_at_few_hours and (not column.is_daily or _says_created(column))
    for other in (
        other for other in table.all if other.field == "created_at" and other is not column
    ):
        if mostly(
            other.sample.str.contains(RELATIVE_TIME)
        ):  # True times are finer than "2 months ago".
            if scheduled or hours <= other.sample.n_unique() < len(other.sample):
                return True
        elif column_values.is_later(column, other) and not column_values.same_moments(
            column, other
        ):
            on_few_days = 2 * column.count_distinct("1d") <= other.count_distinct("1d")
            if (
                scheduled
                or on_few_days
                or (_says_created(column) and other.match <= Match.SPECIFIC)
            ):
                return True
    return False


def _fits(field: str, column: Column) -> bool:
    if not len(column.sample):
        return False
    if column.match == Match.PARTLY_KNOWN and field == "text":
        return _VALUES_SUFFICE[field](column.sample)
    if column.match == Match.PARTLY_KNOWN and field == "review_id":
        return False
    taken_on_trust = column.match == Match.OWN_NAME and field not in REQUIRED
    return taken_on_trust or field not in _VALUES_FIT or _VALUES_FIT[field](column.sample)


def _surest(field: str, columns: Sequence[Column]) -> list[Column]:
    """Those with the surest names. `rating` is no surer than `review_rating`, since it may be a place's."""
    best = min((column.match for column in columns), default=Match.UNKNOWN)
    least = max(best, Match.OF_THE_REVIEW) if field in REQUIRED else best
    return [column for column in columns if column.match <= least]


def _says_created(column: Column) -> bool:
    """Whether the name may be a database's for when it made the row."""
    return speaks_of(column.name, "created") and subject(column.name) != "review"


def _review_time(readable: Sequence[Column], table: Columns) -> Column | None:
    """The most exact spelling of the likeliest time."""
    times = [column for column in readable if not is_load_time(column, table)]
    if not times:
        return None
    likeliest = times[0]
    spellings = [
        column
        for column in times
        if column is likeliest or column_values.same_moments(column, likeliest)
    ]
    rivals = _surest("created_at", times)
    if _says_created(likeliest):  # Beside an earlier `date`, it may be the review's or the row's.
        rivals += [
            column
            for column in times
            if column not in rivals and column_values.is_later(likeliest, column)
        ]
    most_exact = max(
        spellings, key=lambda column: (column.filled, column.has_clock, column.has_zone)
    )
    return certain(
        "created_at", [most_exact, *(rival for rival in rivals if rival not in spellings)], table
    )


def _without_averages(ratings: Sequence[Column], table: Columns) -> list[Column]:
    """An average is the same for all of a place's reviews. It is also never low, which tells it from a rival."""
    varying = [column for column in ratings if not table.place_that_decides(column)]
    low = [column for column in varying if parse_ratings(column.sample, STARS).lt(3).any()]
    if any(
        it.match <= Match.COMMON and len(it.sample) >= 10 and column_values.are_stars(it.sample)
        for it in low
    ):
        return [
            column for column in varying if column in low or column.match == Match.OF_THE_REVIEW
        ]
    return varying


def _is_lesser_text(column: Column, texts: Sequence[Column], table: Columns) -> bool:
    """Whether it describes the place, is another column cut short, or follows a much fuller one as replies do."""
    cut_short = any(column_values.is_cut_from(column, other) for other in texts)
    first = min((other for other in texts if other.match == column.match), key=table.all.index)
    reply = column.filled < 0.6 * first.filled
    return cut_short or reply or table.place_that_decides(column) is not None


def _holds_names(titles: Column, table: Columns) -> bool:
    """Whether a title is the place's name, as Apify's is, or the reviewer's, as SerpApi's is."""
    if table.place_that_decides(titles) or any(
        titles.values.equals(person.values) for person in table.people
    ):
        return True
    nobody_named = not any(
        speaks_of(it.name, "name") and not speaks_of(it.name, "review_id") for it in table.people
    )
    texts = next(
        (column for column in table.all if column.field == "text" and len(column.sample)), None
    )
    if texts is None or column_values.has_praise(titles.sample):
        return False
    if nobody_named and any(speaks_of(column.name, "avatar") for column in table.all):
        return True
    look_like_names = column_values.look_like_names(titles.sample)
    of_people = nobody_named and (look_like_names or key(texts.name) == "snippet")
    of_places = look_like_names and 10 * titles.sample.n_unique() <= len(titles.sample)
    enough = len(titles.sample) >= 10
    return (
        enough
        and (of_people or of_places)
        and not column_values.share_words(titles.sample, texts.sample)
    )
