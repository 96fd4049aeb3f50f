"""Evidence from a column's values about what it holds, whatever its name says."""

import contextlib
import datetime as dt
import functools
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.readers.cells import clean_values
from pipelines.reviews.readers.column_names import Match, has_word, name_key, name_meaning, says_utc
from pipelines.reviews.readers.ratings import STARS, on_scale, parse_ratings
from pipelines.reviews.readers.times import parse_times

RELATIVE_TIME = (
    r"(?i)\b(ago|yesterday|vor|il y a|hace|há|atrás|fa|geleden|temu|önce|lalu|назад)\b"
    r"|[日天週周月年间時时分間일주달월년] ?[前전]"
)
MIN_ROWS_TO_JUDGE = 20
"""With fewer reviews, no column is chosen or refused for its values alone."""
_SAMPLE_ROWS = 2_000
_OPINION_WORD = (
    r"(?i)\b(great|good|best|love|excellent|nice|very|not|bad|poor|worst|terrible|stars?|app"
    r"|service)\b"
)
_PROSE = r"\p{L}\W* \S+ \W*\p{L}|[\p{Han}\p{Hiragana}\p{Hangul}\p{Thai}]{6}|[。！？]"
_NAME = r"^(A Google user|\p{Lu}[\p{L}'.-]*( \p{Ll}{2,3})?( [\p{Lu}\d&][\p{L}\d'.-]*){1,3})$"
_MAX_ZONE_OFFSET = dt.timedelta(hours=14)
_DAY = dt.timedelta(days=1)


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """One column of a table, with cached facts about its name and its values."""

    values: pl.Series

    @property
    def name(self) -> str:
        return self.values.name

    @property
    def field(self) -> str | None:
        """The field that the column's name suggests."""
        return name_meaning(self.name).field

    @property
    def match(self) -> Match:
        return name_meaning(self.name).match

    @functools.cached_property
    def filled(self) -> int:
        """The number of cells that are not empty."""
        return int(self.values.ne("").sum())

    @functools.cached_property
    def sample(self) -> pl.Series:
        """Values from all over the file, without blanks."""
        return _even_sample(self.values.filter(self.values != "")).drop_nulls()

    @functools.cached_property
    def parsed_times(self) -> list[pl.DataFrame]:
        """A sample parsed as day-first times and as month-first times, where each is possible.

        Every column samples the same rows, so the results can be compared row by row.
        """
        results = []
        for order in ("dmy", "mdy"):
            with contextlib.suppress(InputError):
                results.append(parse_times(_even_sample(self.values), "UTC", order, "").frame)
        return results

    @functools.cached_property
    def _times_of_day(self) -> pl.Series:
        if not self.parsed_times:
            return pl.Series(dtype=pl.Time)
        return self.parsed_times[0]["time"].drop_nulls().dt.time()

    @property
    def has_time_of_day(self) -> bool:
        return self._times_of_day.n_unique() > 1

    @property
    def has_zone(self) -> bool:
        is_zoneless = any(mostly(parsed["zoneless"]) for parsed in self.parsed_times)
        return says_utc(self.name) or not is_zoneless

    @property
    def is_at_few_hours(self) -> bool:
        """Whether the times fall in so few hours of the day that people cannot have chosen them."""
        hours = self._times_of_day.filter(self._times_of_day != dt.time()).dt.hour()
        return len(hours) >= MIN_ROWS_TO_JUDGE and hours.n_unique() <= 4

    @property
    def is_daily(self) -> bool:
        """Whether the values are really dates, with a fixed time such as 23:59:59 added.

        Two fixed times are allowed, for summer and winter.
        """
        return self._times_of_day.n_unique() <= 2 and self.count_distinct("1d") > 1

    def count_distinct(self, unit: str) -> int:
        """The number of distinct days ("1d") or hours ("1h") among the sampled times."""
        times = [parsed["time"].drop_nulls() for parsed in self.parsed_times]
        return max((each.dt.truncate(unit).n_unique() for each in times), default=0)


@dataclass(frozen=True)
class TableProfile:
    """All the columns of one table, with cached facts about how they relate."""

    source: str
    columns: Sequence[ColumnProfile]

    @functools.cached_property
    def author_columns(self) -> list[ColumnProfile]:
        """The columns that say who wrote a review."""
        return [
            column
            for column in self.columns
            if column.field is None
            and (has_word(column.name, "person") or name_key(column.name) == "name")
        ]

    @functools.cached_property
    def review_count(self) -> int:
        """A lower bound on the number of distinct reviews."""
        columns = [column for column in self.columns if column.field in ("text", "created_at")]
        return max((column.values.n_unique() for column in columns), default=0)

    @functools.cached_property
    def _possible_places(self) -> list[ColumnProfile]:
        """The columns that may identify what was reviewed, by their names and repeated values."""
        return [
            column
            for column in self.columns
            if column.field in (None, "app", "app_name", "title", "platform")
            and column.sample.n_unique() < 0.9 * len(column.sample)
        ]

    def place_that_determines(self, column: ColumnProfile) -> ColumnProfile | None:
        """Another column whose value fixes this column's value, more often than chance would.

        If there is one, this column describes the place, as its name or average rating does.
        """
        commonest = int(column.sample.unique_counts().top_k(1).sum())
        uncommon_share = 1 - commonest / max(len(column.sample), 1)
        # A column that fixes most of the rating scale is more likely a label for the ratings, such
        # as "Excellent". It counts only if its name says that it is a place.
        needs_place_name = column.field == "rating" and column.sample.n_unique() > 3
        for place in self._possible_places:
            if place is column or place.field == column.field == "title":
                continue
            if needs_place_name and not has_word(place.name, "place"):
                continue
            place_count = place.values.n_unique()
            differences_by_chance = (self.review_count - place_count) * uncommon_share
            pairs = pl.DataFrame({"place": place.values, "value": column.values})
            if differences_by_chance >= 5 and pairs.n_unique() == place_count:
                return place
        return None


def mostly(truths: pl.Series, share: float = 0.5) -> bool:
    """Whether more than `share` of the values that are not null are true."""
    return truths.sum() > share * truths.count()


def are_row_numbers(ids: pl.Series) -> bool:
    """Whether the ids end in a number that mostly goes up or down by a constant step."""
    steps = ids.head(_SAMPLE_ROWS).str.extract(r"(\d{1,15})$").cast(pl.Int64).diff()
    usual = steps.drop_nulls().mode().sort().tail(1)
    return bool(usual.sum()) and steps.is_in(usual.implode()).sum() > 0.8 * (len(steps) - 1)


def have_decimals(ratings: pl.Series) -> bool:
    """Whether many ratings are finer than half a star, which only an average is."""
    half_stars = parse_ratings(ratings, STARS).replace(float("inf"), None) * 2
    return mostly(half_stars % 1 != 0, 0.2)


def are_stars(values: pl.Series) -> bool:
    """Whether values vary between 1 and 5 in no order, unlike counts and page numbers."""
    stars = parse_ratings(values, STARS)
    return (
        mostly(on_scale(stars, STARS), 0.95)
        and stars.n_unique() >= 3
        and not stars.drop_nulls().is_sorted()
    )


def are_phrases(values: pl.Series) -> bool:
    """Whether many values have several words."""
    return mostly(values.str.contains(r"\p{L}\W*\s\p{L}|[\p{Han}\p{Hiragana}\p{Hangul}]"), 1 / 3)


def are_prose(values: pl.Series) -> bool:
    """Whether values look like the texts of reviews: sentences, and many different ones."""
    varied = values.n_unique() > min(len(values) / 5, 50)
    return varied and mostly(values.str.contains(_PROSE), 1 / 3) and not look_like_names(values)


def look_like_names(values: pl.Series) -> bool:
    return mostly(values.str.contains(_NAME))


def have_opinion_words(titles: pl.Series) -> bool:
    return mostly(titles.str.contains(_OPINION_WORD), 0.2)


def share_words(titles: pl.Series, texts: pl.Series) -> bool:
    """Whether many titles have a word that the texts use too. People's names do not."""
    vocabulary = _word_lists(texts).explode().drop_nulls().unique()
    is_shared = pl.element().is_in(vocabulary.implode())
    return mostly(_word_lists(titles).list.eval(is_shared).list.any(), 1 / 3)


def is_preview_of(short: ColumnProfile, whole: ColumnProfile) -> bool:
    """Whether one column holds the beginnings of another's texts."""
    is_shorter = short.sample.str.len_bytes().sum() < whole.sample.str.len_bytes().sum()
    if not is_shorter or short.filled > whole.filled:
        return False
    beginnings = _even_sample(short.values).str.strip_chars_end(".… ")
    texts = _even_sample(whole.values)
    return mostly(pl.select(pl.lit(texts).str.starts_with(pl.lit(beginnings))).to_series(), 0.9)


def same_times(one: ColumnProfile, other: ColumnProfile) -> bool:
    """Whether two columns give the same times: in two zones, or as a date and as an exact time."""
    coarse, exact = sorted((one, other), key=lambda column: column.has_time_of_day)
    agree = _differ_only_by_zone if coarse.has_time_of_day else _fall_on_same_day
    return any(map(agree, _time_differences(exact, coarse)))


def is_later(column: ColumnProfile, other: ColumnProfile) -> bool:
    """Whether one column's time is after the other's in nearly every row."""
    return any(
        mostly(differences > dt.timedelta(0), 0.9)
        for differences in _time_differences(column, other)
    )


def _even_sample(values: pl.Series) -> pl.Series:
    return clean_values(values.gather_every(len(values) // _SAMPLE_ROWS + 1))


def _word_lists(texts: pl.Series) -> pl.Series:
    return texts.unique().str.to_lowercase().str.extract_all(r"\p{L}{3,}")


def _time_differences(column: ColumnProfile, other: ColumnProfile) -> list[pl.Series]:
    """`column` minus `other` in each row, once for each way of reading their days and months."""
    return [
        (ours["time"] - theirs["time"]).drop_nulls()
        for ours in column.parsed_times
        for theirs in other.parsed_times
    ]


def _differ_only_by_zone(differences: pl.Series) -> bool:
    # Zones differ by quarters of an hour. A minute's slack allows for a column without seconds.
    whole_quarters = (differences.dt.total_seconds().abs() + 60) % (15 * 60) < 120
    return mostly(whole_quarters & (differences.abs() <= _MAX_ZONE_OFFSET), 0.9)


def _fall_on_same_day(since_midnight: pl.Series) -> bool:
    # The date may be in another zone. But a time that is always on the next day is a later event.
    in_some_zone = since_midnight.is_between(-_MAX_ZONE_OFFSET, _DAY + _MAX_ZONE_OFFSET)
    in_this_zone = since_midnight.is_between(dt.timedelta(0), _DAY, "left")
    return mostly(in_some_zone, 0.9) and mostly(in_this_zone, 1 / 3)
