"""Recognising a known review that comes again in another guise: from another source, or saved another way."""

import polars as pl

from pipelines.errors import InputError
from pipelines.exports import facets

COMPARED = (
    "review",
    "version",
    "review_id",
    "created_at",
    "rating",
    "title",
    "text",
    "platform",
    "app_version",
    "country",
)

PROOF = 10
"""So many long texts do not coincide by chance."""
_PROOF_TO_THE_SECOND = 3
_LONG = pl.col("length") >= 25
_FACETS = ("platform", "country", "app_version")
_TIME, _THEIRS = pl.col("created_at"), pl.col("created_at_known")


def comparable(versions: pl.DataFrame) -> pl.DataFrame:
    """Without what sources disagree on: spaces, line ends, and where the title stops."""
    words = pl.concat_str("title", "text", ignore_nulls=True).str.normalize("NFKC").str.replace_all(r"\s+", "")
    return versions.select(
        *("review", "version", "created_at", "rating", "app_version"),
        facets.platforms(versions["platform"]),
        facets.countries(versions["country"]),
        id="review_id",
        minute=_TIME.dt.truncate("1m"),
        words=words.hash(),
        length=words.str.len_chars(),
    )


def restated(incoming: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """`version` and `version_known` where a review says again, at the same time, what it is known to have said."""
    pairs = incoming.join(known, on=("review", "minute", "rating"), suffix="_known")
    nothing_new = (pl.col("words") == pl.col("words_known")) | (pl.col("length") == 0)
    return pairs.filter(nothing_new, _same_moment()).select("version", "version_known")


def under_other_keys(strangers: pl.DataFrame, others: pl.DataFrame, source: str) -> pl.DataFrame:
    """`version` and `version_known` where a review with an unknown key is a known one. Each is matched once.

    Two people can write "good" on one day, and two ids are usually two reviews. Those count as one only where
    long texts show that the file repeats another source.
    """
    others = others.filter(_among("platform", strangers), _LONG | _among("country", strangers))
    to_the_second = _paired(strangers, others, "1s")
    strangers = strangers.join(to_the_second, on="version", how="anti")
    unpaired = others.join(to_the_second, left_on="version", right_on="version_known", how="anti")
    pairs = pl.concat([to_the_second, _paired(strangers, unpaired, "1m")])
    beyond_chance = _LONG & (_TIME.dt.second() > 0)
    if pairs.filter(_LONG).height < PROOF and pairs.filter(beyond_chance).height < _PROOF_TO_THE_SECOND:
        timed = _TIME.dt.truncate("1d") != _TIME
        pairs = pairs.filter(beyond_chance | (~_rival_ids() & (_LONG | timed)))
    _refuse_shifted(strangers.join(pairs, on="version", how="anti"), others, source)
    return pairs.select("version", "version_known")


def _paired(strangers: pl.DataFrame, others: pl.DataFrame, unit: str) -> pl.DataFrame:
    """The first of some equal rows on one side with the first on the other, and so on."""
    same = ("moment", "rating", "words")
    ours, theirs = (
        side.sort(*_FACETS, "created_at", "version")
        .with_columns(moment=_TIME.dt.truncate(unit))
        .with_columns(nth=pl.int_range(pl.len()).over(same))
        for side in (strangers, others)
    )
    return ours.join(theirs, on=(*same, "nth"), suffix="_known").filter(
        _same_moment(), _agree("platform"), _LONG | (_agree("country") & _agree("app_version"))
    )


def _refuse_shifted(strangers: pl.DataFrame, others: pl.DataFrame, source: str) -> None:
    """The same long texts some hours apart are one export read in two zones, and only the user knows the right one."""
    ours, theirs = (side.filter(_LONG, pl.col("words").is_unique()) for side in (strangers, others))
    apart = (_TIME - _THEIRS).abs()
    shifted = ours.join(theirs, on=("words", "rating"), suffix="_known").filter(
        _agree("platform"), apart <= pl.duration(days=1)
    )
    # Either one lacks the time of day, or all are off by the same part of a day.
    dateless = shifted.filter(_TIME.dt.date() == _THEIRS.dt.date()).filter(
        (_TIME.dt.truncate("1d") == _TIME) | (_THEIRS.dt.truncate("1d") == _THEIRS)
    )
    offsets = shifted.select((apart.dt.total_seconds() / 60).round()).to_series()
    zoned = offsets.filter(offsets % 15 == 0).value_counts()["count"].top_k(2).sum()
    if (count := max(dateless.height, zoned)) >= max(PROOF, shifted.height / 2):
        raise InputError(
            f"{count:,} reviews in {source} are already loaded with times that differ by hours, and would count "
            "twice; give the file's zone with --timezone, or leave one of the two out (`hindcast undo` takes a file "
            "back)."
        )


def _rival_ids() -> pl.Expr:
    """Two ids that one source may have given. Apple's feed numbers its reviews, and its API does not."""
    ours, theirs = pl.col("id"), pl.col("id_known")
    return ((ours != theirs) & (ours.str.contains(r"\D") == theirs.str.contains(r"\D"))).fill_null(False)


def _same_moment() -> pl.Expr:
    """Within one minute. A source may drop the fraction of a second, and a spreadsheet the seconds."""
    ours, theirs = _TIME.dt.second(), _THEIRS.dt.second()
    return (ours == theirs) | (ours == 0) | (theirs == 0)


def _agree(facet: str) -> pl.Expr:
    return (pl.col(facet) == pl.col(f"{facet}_known")).fill_null(True)


def _among(facet: str, rows: pl.DataFrame) -> pl.Expr:
    return pl.col(facet).is_in(rows[facet].unique().implode()).fill_null(True) | rows[facet].has_nulls()
