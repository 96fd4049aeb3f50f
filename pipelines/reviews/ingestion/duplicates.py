"""Recognising a known review that comes again in another guise: from another source, or saved another way.

Frames here come from `comparable`. After a join, the known side's columns end in `_known`.
"""

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.readers import facets
from pipelines.reviews.readers.layouts.google_play import STAND_IN

PROOF = 10
"""So many long texts do not coincide by chance."""
SQUASHED = (
    pl.concat_str("title", "text", ignore_nulls=True)
    .str.normalize("NFKC")
    .str.replace_all(r"\s+", "")
)
"""A review's words without what sources disagree on: spaces, line ends, and where the title stops."""
LONG = 25

_PROOF_TO_THE_SECOND = 3
_LONG = pl.col("length") >= LONG
_TIME, _THEIRS = pl.col("created_at"), pl.col("created_at_known")
_APART = (_TIME - _THEIRS).abs()
_DAY = pl.duration(days=1)


def comparable(versions: pl.DataFrame) -> pl.DataFrame:
    words = pl.col("squashed")
    return versions.with_columns(squashed=SQUASHED).select(
        *("review", "version", "created_at", "rating", "app_version"),
        facets.platforms(versions["platform"]).replace(
            facets.GOOGLE_OUTSIDE_PLAY, None
        ),  # That name is a guess.
        facets.countries(versions["country"]),
        id="review_id",
        former_id="former_id",
        words=words.hash(),
        length=words.str.len_chars(),
        body=pl.when(pl.col("text").is_not_null()).then(pl.col("text").hash()),
        titled=pl.col("title").is_not_null(),
        # A code page has no emoji, and a spreadsheet saves a question mark for each.
        letters=words.str.replace_all(r"[^0-9A-Za-z]+", "").hash(),
        lossy=words.str.contains("[?\ufffd]"),
    )


def restated(incoming: pl.DataFrame, known: pl.DataFrame, *, backdates_edits: bool) -> pl.DataFrame:
    """`version` and `version_known` where a known review says nothing new, and whether its time has `moved`."""
    pairs = incoming.join(
        known.with_columns(only=pl.len().over("review") == 1),
        on=("review", "rating"),
        suffix="_known",
    )
    nothing_new = (
        _same("words")
        | (pl.col("length") == 0)
        | (_same("body") & ~pl.col("titled"))
        | (_same("letters") & (pl.col("lossy") | pl.col("lossy_known")))
    )
    backdated = (
        _TIME < _THEIRS
    ) & backdates_edits  # Under the original's time, an edit could reach training.
    moved = _same("words") & (backdated | (pl.col("only") & (_APART <= _DAY)))
    pairs = pairs.filter((nothing_new & _same_moment()) | moved)
    return pairs.select("version", "version_known", moved=~_same_moment())


def links(strangers: pl.DataFrame, others: pl.DataFrame, overlap: int, source: str) -> pl.DataFrame:
    """`review` and `review_known` where an unknown key belongs to a known review. Each is linked once.

    `overlap` counts the file's rows whose keys are known.
    """
    others = others.filter(_among("platform", strangers), _LONG | _among("country", strangers))
    found = _by_id(strangers, others)
    found = pl.concat([found, _by_words(*_unlinked(strangers, others, found))])
    found = pl.concat(
        [found, _by_time(*_unlinked(strangers, others, found), overlap + found.height)]
    )
    _refuse_shifted(*_unlinked(strangers, others, found), source)
    return found.unique("review", maintain_order=True).unique("review_known", maintain_order=True)


def _by_id(strangers: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """One id whose platform was left out or spelt otherwise, and a bare rating that has since gained an id."""
    same_id = strangers.join(others, on="id", suffix="_known").filter(
        _same("platform") | (_agree("platform") & _same_moment())
    )
    promoted = strangers.join(others, left_on="former_id", right_on="id", suffix="_known")
    return pl.concat(pairs.select("review", "review_known") for pairs in (same_id, promoted))


def _by_words(strangers: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """Two people can write "good" on one day, and two ids are usually two reviews.

    Those count as one only where long texts show that the file repeats another source.
    """
    to_the_second = _paired(strangers, others, "1s", "rating", "words")
    pairs = pl.concat(
        [
            to_the_second,
            _paired(*_unlinked(strangers, others, to_the_second), "1m", "rating", "words"),
        ]
    )
    beyond_chance = _LONG & (_TIME.dt.second() > 0)
    if (
        pairs.filter(_LONG).height < PROOF
        and pairs.filter(beyond_chance).height < _PROOF_TO_THE_SECOND
    ):
        pairs = pairs.filter(beyond_chance | (~_rival_ids() & (_LONG | _has_clock(_TIME))))
    return pairs.select("review", "review_known")


def _by_time(strangers: pl.DataFrame, others: pl.DataFrame, overlap: int) -> pl.DataFrame:
    """Where a file mostly repeats known reviews, a row at a known one's very time is that review in other words."""
    times = others["created_at"]
    unit = "1s" if times.dt.second().gt(0).any() else "1m"
    if times.is_empty() or (unit == "1m" and not _minutes_are_sparse(times)):
        return _by_id(strangers.clear(), others)
    span = _TIME.dt.truncate(unit).is_between(
        *others.select(first=_TIME.min().dt.truncate(unit), last=_TIME.max()).row(0)
    )
    strangers = strangers.filter(_has_clock(_TIME), span)
    rated = _paired(strangers, others, unit, "rating")
    pairs = pl.concat([rated, _paired(*_unlinked(strangers, others, rated), unit)]).filter(
        ~_rival_ids()
    )
    repeats = overlap + pairs.height >= max(PROOF, (overlap + strangers.height) / 2)
    return (pairs if repeats else pairs.clear()).select("review", "review_known")


def _minutes_are_sparse(times: pl.Series) -> bool:
    """Whether the times have true minutes, and so few reviews fall in each hour that people seldom share one."""
    return (
        times.dt.minute().n_unique() >= PROOF
        and len(times) <= 3 * times.dt.truncate("1h").n_unique()
    )


def _paired(strangers: pl.DataFrame, others: pl.DataFrame, unit: str, *equal: str) -> pl.DataFrame:
    """The first of some equal rows on one side with the first on the other, and so on."""
    same = ("moment", *equal)
    ours, theirs = (
        side.sort("platform", "country", "app_version", "created_at", "version")
        .with_columns(moment=_TIME.dt.truncate(unit))
        .with_columns(nth=pl.int_range(pl.len()).over(same))
        for side in (strangers, others)
    )
    alike = (_LONG & ("words" in equal)) | (_agree("country") & _agree("app_version"))
    pairs = ours.join(theirs, on=(*same, "nth"), suffix="_known").filter(
        _same_moment(), _agree("platform"), alike
    )
    return pairs.select("review", "review_known", "id", "id_known", "created_at", "length")


def _unlinked(
    strangers: pl.DataFrame, others: pl.DataFrame, found: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    return (
        strangers.join(found, on="review", how="anti"),
        others.join(found, left_on="review", right_on="review_known", how="anti"),
    )


def _refuse_shifted(strangers: pl.DataFrame, others: pl.DataFrame, source: str) -> None:
    """Many of the same long texts at other times are one export read in two ways. Only the user knows which."""
    ours, theirs = (side.filter(_LONG, pl.col("words").is_unique()) for side in (strangers, others))
    pairs = ours.join(theirs, on=("words", "rating"), suffix="_known").filter(_agree("platform"))
    near = pairs.filter(_APART <= _DAY)
    offsets = near.select((_APART.dt.total_seconds() / 60).round()).to_series()
    swapped = (_TIME.dt.day() == _THEIRS.dt.month()) & (_TIME.dt.month() == _THEIRS.dt.day())
    causes = {
        "but one of the two has no time of day": near.filter(
            _has_clock(_TIME) != _has_clock(_THEIRS)
        ).height,
        "at times that differ by hours, so one of the two needs its --timezone": int(
            offsets.filter(offsets % 15 == 0).value_counts()["count"].top_k(2).sum()
        ),
        "with day and month swapped, so one of the two needs its --date-order": pairs.filter(
            swapped
        ).height,
    }
    cause, count = max(causes.items(), key=lambda each: each[1])
    if count >= max(PROOF, near.height / 2):
        raise InputError(
            f"{source}: {count:,} reviews are already loaded, {cause}, and they would count twice; leave this one "
            "out, or take the earlier one back with `hindcast undo`."
        )


def _rival_ids() -> pl.Expr:
    """Two ids that one source may have given. Apple's feed numbers its reviews, and its API does not."""
    ours, theirs = pl.col("id"), pl.col("id_known")
    made_up = ours.str.starts_with(STAND_IN) | theirs.str.starts_with(STAND_IN)
    return (
        (ours != theirs) & ~made_up & (ours.str.contains(r"\D") == theirs.str.contains(r"\D"))
    ).fill_null(False)


def _same_moment() -> pl.Expr:
    """A source may drop the fraction of a second, and a spreadsheet the seconds."""
    ours, theirs = _TIME.dt.second(), _THEIRS.dt.second()
    return (_TIME.dt.truncate("1m") == _THEIRS.dt.truncate("1m")) & (
        (ours == theirs) | (ours == 0) | (theirs == 0)
    )


def _has_clock(time: pl.Expr) -> pl.Expr:
    return time.dt.truncate("1d") != time


def _same(column: str) -> pl.Expr:
    return (pl.col(column) == pl.col(f"{column}_known")).fill_null(False)


def _agree(column: str) -> pl.Expr:
    return (pl.col(column) == pl.col(f"{column}_known")).fill_null(True)


def _among(facet: str, rows: pl.DataFrame) -> pl.Expr:
    return (
        pl.col(facet).is_in(rows[facet].unique().implode()).fill_null(True)
        | rows[facet].has_nulls()
    )
