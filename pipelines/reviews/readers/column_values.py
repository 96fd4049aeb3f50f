"""What a column's values say that it holds, whatever its name."""

import contextlib
import datetime as dt
import functools
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.readers.cells import tidy
from pipelines.reviews.readers.column_names import Match, key, meaning, says_utc, speaks_of
from pipelines.reviews.readers.ratings import STARS, on_scale, parse_ratings
from pipelines.reviews.readers.times import parse_times

RELATIVE_TIME = (
    r"(?i)\b(ago|yesterday|vor|il y a|hace|há|atrás|fa|geleden|temu|önce|lalu|назад)\b"
    r"|[日天週周月年間时時分간일주달월년] ?[前전]"
)
FEWEST_TO_JUDGE = 20
"""With fewer reviews, no column is chosen or refused for its values alone."""
_SAMPLE = 2_000
_PRAISE = r"(?i)\b(great|good|best|love|excellent|nice|very|not|bad|poor|worst|terrible|stars?|app|service)\b"
_PROSE = r"\p{L}\W* \S+ \W*\p{L}|[\p{Han}\p{Hiragana}\p{Hangul}\p{Thai}]{6}|[。！？]"
_NAME = r"^(A Google user|\p{Lu}[\p{L}'.-]*( \p{Ll}{2,3})?( [\p{Lu}\d&][\p{L}\d'.-]*){1,3})$"
_WIDEST_ZONE = dt.timedelta(hours=14)
_DAY = dt.timedelta(days=1)


@dataclass(frozen=True, eq=False)
class Column:
    values: pl.Series

    @property
    def name(self) -> str:
        return self.values.name

    @property
    def field(self) -> str | None:
        return meaning(self.name).field

    @property
    def match(self) -> Match:
        return meaning(self.name).match

    @functools.cached_property
    def filled(self) -> int:
        return int(self.values.ne("").sum())

    @functools.cached_property
    def sample(self) -> pl.Series:
        """Values from all over the file, and no blanks."""
        return _spread(self.values.filter(self.values != "")).drop_nulls()

    @functools.cached_property
    def times(self) -> list[pl.DataFrame]:
        """`time` and `zoneless` in the same rows for every column: read day first, and read month first."""
        readings = []
        for order in ("dmy", "mdy"):
            with contextlib.suppress(InputError):
                readings.append(parse_times(_spread(self.values), "UTC", order, "").frame)
        return readings

    @functools.cached_property
    def _clocks(self) -> pl.Series:
        return (
            self.times[0]["time"].drop_nulls().dt.time() if self.times else pl.Series(dtype=pl.Time)
        )

    @property
    def has_clock(self) -> bool:
        return self._clocks.n_unique() > 1

    @property
    def has_zone(self) -> bool:
        return says_utc(self.name) or not any(mostly(reading["zoneless"]) for reading in self.times)

    @property
    def is_at_few_hours(self) -> bool:
        """Whether many times fall in so few hours of the day that people cannot have chosen them."""
        hours = self._clocks.filter(self._clocks != dt.time()).dt.hour()
        return len(hours) >= FEWEST_TO_JUDGE and hours.n_unique() <= 4

    @property
    def is_daily(self) -> bool:
        """Whether the times are only days that were given a clock, such as 23:59:59 in summer and winter time."""
        return self._clocks.n_unique() <= 2 and self.count_distinct("1d") > 1

    def count_distinct(self, unit: str) -> int:
        """How many days or hours have a time in them."""
        return max(
            (reading["time"].dt.truncate(unit).drop_nulls().n_unique() for reading in self.times),
            default=0,
        )


@dataclass(frozen=True)
class Columns:
    """All the columns of one table."""

    source: str
    all: Sequence[Column]

    @functools.cached_property
    def people(self) -> list[Column]:
        """Those that tell who wrote a review."""
        return [
            it
            for it in self.all
            if it.field is None and (speaks_of(it.name, "person") or key(it.name) == "name")
        ]

    @functools.cached_property
    def review_count(self) -> int:
        """At least so many rows are different reviews."""
        return max(
            (it.values.n_unique() for it in self.all if it.field in ("text", "created_at")),
            default=0,
        )

    @functools.cached_property
    def _possible_places(self) -> list[Column]:
        """Those whose values recur, and that are not named for a part of the review."""
        columns = (
            it for it in self.all if it.field in (None, "app", "app_name", "title", "platform")
        )
        return [it for it in columns if it.sample.n_unique() < 0.9 * len(it.sample)]

    def place_that_decides(self, column: Column) -> Column | None:
        """Another column in each of whose groups this one has one value, as a place has one name and one average."""
        commonest = int(column.sample.unique_counts().top_k(1).sum())
        unlike_share = 1 - commonest / max(len(column.sample), 1)
        # Any column may be the place's, but one that goes with all five ratings is more likely a label of them.
        any_name = column.field != "rating" or column.sample.n_unique() <= 3
        for groups in self._possible_places:
            copy_of_it = groups is column or groups.field == column.field == "title"
            if copy_of_it or not (any_name or speaks_of(groups.name, "place")):
                continue
            group_count = groups.values.n_unique()
            differences_by_chance = (self.review_count - group_count) * unlike_share
            pairs = pl.DataFrame({"group": groups.values, "value": column.values})
            if differences_by_chance >= 5 and pairs.n_unique() == group_count:
                return groups
        return None


def _spread(values: pl.Series) -> pl.Series:
    return tidy(values.gather_every(len(values) // _SAMPLE + 1))


def mostly(truths: pl.Series, share: float = 0.5) -> bool:
    return truths.sum() > share * truths.count()


def are_row_numbers(ids: pl.Series) -> bool:
    """Whether the ids end in a number that goes up or down by one step, as row numbers do."""
    steps = ids.head(_SAMPLE).str.extract(r"(\d{1,15})$").cast(pl.Int64).diff()
    usual = steps.drop_nulls().mode().sort().tail(1)
    return bool(usual.sum()) and steps.is_in(usual.implode()).sum() > 0.8 * (len(steps) - 1)


def have_decimals(ratings: pl.Series) -> bool:
    """People give whole stars, or halves."""
    return mostly(parse_ratings(ratings, STARS).replace(float("inf"), None) * 2 % 1 != 0, 0.2)


def are_stars(values: pl.Series) -> bool:
    """Unlike counts and page numbers, stars vary between 1 and 5 in no order."""
    stars = parse_ratings(values, STARS)
    return (
        mostly(on_scale(stars, STARS), 0.95)
        and stars.n_unique() >= 3
        and not stars.drop_nulls().is_sorted()
    )


def are_phrases(values: pl.Series) -> bool:
    return mostly(values.str.contains(r"\p{L}\W*\s\p{L}|[\p{Han}\p{Hiragana}\p{Hangul}]"), 1 / 3)


def are_prose(values: pl.Series) -> bool:
    """Whether they could be reviews' texts on their own showing: sentences, and many different ones."""
    varied = values.n_unique() > min(len(values) / 5, 50)
    return varied and mostly(values.str.contains(_PROSE), 1 / 3) and not look_like_names(values)


def look_like_names(values: pl.Series) -> bool:
    return mostly(values.str.contains(_NAME))


def has_praise(titles: pl.Series) -> bool:
    return mostly(titles.str.contains(_PRAISE), 0.2)


def share_words(titles: pl.Series, texts: pl.Series) -> bool:
    """Whether many titles are made of words that the texts use too, which people's names are not."""
    title_words, text_words = (
        each.unique().str.to_lowercase().str.extract_all(r"\p{L}{3,}") for each in (titles, texts)
    )
    used = pl.element().is_in(text_words.explode().drop_nulls().unique().implode())
    return mostly(title_words.list.eval(used).list.any(), 1 / 3)


def is_cut_from(short: Column, whole: Column) -> bool:
    openings, texts = _spread(short.values).str.strip_chars_end(".… "), _spread(whole.values)
    shorter = short.sample.str.len_bytes().sum() < whole.sample.str.len_bytes().sum()
    return (
        shorter
        and short.filled <= whole.filled
        and mostly(pl.select(pl.lit(texts).str.starts_with(pl.lit(openings))).to_series(), 0.9)
    )


def _gaps(column: Column, other: Column) -> list[pl.Series]:
    """How much later the column is in each row, under each order of day and month."""
    return [
        (ours["time"] - theirs["time"]).drop_nulls()
        for ours in column.times
        for theirs in other.times
    ]


def same_moments(one: Column, other: Column) -> bool:
    """Whether two columns spell one time: in two zones, or once as a day and once exactly."""
    coarse, exact = sorted((one, other), key=lambda column: column.has_clock)
    same = _same_but_for_zone if coarse.has_clock else _same_day
    return any(map(same, _gaps(exact, coarse)))


def _same_but_for_zone(gaps: pl.Series) -> bool:
    """Zones differ by quarters of an hour, and one spelling may lack the seconds."""
    whole_quarters = (gaps.dt.total_seconds().abs() + 60) % (15 * 60) < 120
    return mostly(whole_quarters & (gaps.abs() <= _WIDEST_ZONE), 0.9)


def _same_day(since_midnight: pl.Series) -> bool:
    """A day may be counted in another zone. Yet a time that always falls on the next day is some later event's."""
    near = since_midnight.is_between(-_WIDEST_ZONE, _DAY + _WIDEST_ZONE)
    return mostly(near, 0.9) and mostly(
        since_midnight.is_between(dt.timedelta(0), _DAY, "left"), 1 / 3
    )


def is_later(column: Column, other: Column) -> bool:
    return any(mostly(gaps > dt.timedelta(0), 0.9) for gaps in _gaps(column, other))
