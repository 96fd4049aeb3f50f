"""From a table's text to typed reviews."""

import dataclasses
import datetime as dt
from pathlib import Path

import polars as pl

from pipelines.config.input import ReadOptions
from pipelines.reviews.readers import facets, rejection
from pipelines.reviews.readers.cells import null_marks, tidy, tidy_words
from pipelines.reviews.readers.column_mapping import Mapped, map_columns
from pipelines.reviews.readers.column_names import FIELDS
from pipelines.reviews.readers.export import COLUMNS, Export
from pipelines.reviews.readers.layouts.layout import Layout
from pipelines.reviews.readers.layouts.registry import UNKNOWN, recognise
from pipelines.reviews.readers.ratings import STARS, on_scale, parse_ratings
from pipelines.reviews.readers.review_times import date_reviews
from pipelines.reviews.readers.table import NOT_TEXT, NoReviewsError, Table

_WORDS = ("title", "text")
_ROUNDED_ID = r"^\d[.,]\d+[eE]\+\d+$"
_GARBLED = r"Ã[\u00a0-\u00bf]|â€|ðŸ"


def normalise(table: Table, options: ReadOptions, now: dt.datetime) -> Export:
    if not table.columns:
        raise NoReviewsError(f"{table.source} has no reviews in it; export them again.")
    if marks := null_marks(table.columns):
        blanked = [
            column.set(column.is_in(marks).fill_null(False), None) for column in table.columns
        ]
        note = f"{table.source}: a cell that says only {' or '.join(marks)} was read as empty."
        table = dataclasses.replace(table, columns=blanked, notes=[*table.notes, note])
    layout = recognise(table.header)
    mapped = map_columns(table, layout, options.map)
    names = {field: column.name for field, column in mapped.fields.items()}
    rows, notes = _tidied(table, mapped, layout), table.notes + mapped.notes
    if rows.is_empty():
        raise NoReviewsError(f"{table.source} has a header but no reviews; export it again.")
    rejection.refuse_overlong(rows, table.source)

    rows = rows.with_columns(facets.google_as_meant(rows["platform"], names.get("platform"), table))
    dated = date_reviews(rows, names, layout, options, table.source)
    scale = _scale(rows["rating"], layout, options)
    rows = rows.with_columns(*dated.frame, stars=parse_ratings(rows["rating"], scale))
    rows = rows.with_columns(reason=rejection.reason(scale, now), app=_apps(rows))
    rejection.refuse_if_unsound(rows, names, scale, table.source)
    good, bad = (rows.filter(pl.col("reason").is_null() == kept) for kept in (True, False))
    reviews = good.select(*COLUMNS, "app", "app_name", "former_id").with_columns(
        facets.platforms(
            good["platform"].fill_null(pl.lit(layout.platform or options.platform, pl.String))
        ),
        facets.countries(good["country"]),
        facets.languages(good["language"]),
        review_id=pl.when(~pl.col("review_id").str.contains(_ROUNDED_ID)).then("review_id"),
        created_at=good["time"],
        rating=good["stars"].cast(pl.Int8),
    )
    mapping = {
        field: name
        for field, name in names.items()
        if field in FIELDS and field not in dated.unused
    }
    if mapped.more_text:
        parts = [mapping.get("text"), *(column.name for column in mapped.more_text)]
        mapping["text"] = " + ".join(filter(None, parts))
    if layout is UNKNOWN or mapped.more_text:
        notes.append(f"{table.source}: read {spell_mapping(mapping)}; --map changes that.")
    notes += dated.notes + _remarks(good, reviews, options, table.source)
    rejects = bad.select(
        pl.lit(Path(table.source).name).alias("file"),
        *("line", "row", "reason"),
        # With neither a time nor a rating in its place, a row is out of step, and any cell may be a name.
        pl.when(
            pl.col("fault").is_null(), pl.col("time").is_not_null() | pl.col("stars").is_not_null()
        )
        .then(pl.col(*COLUMNS, "app").str.replace_all(NOT_TEXT, "\ufffd"))
        .name.keep(),
    )
    backdates = layout.dates_edits and "edited_at" not in names
    authors = good["author"]
    return Export(
        table.source,
        table.container,
        layout.name,
        mapping,
        scale,
        reviews,
        rejects,
        notes,
        backdates,
        authors,
    )


def spell_mapping(mapping: dict[str, str]) -> str:
    return ", ".join(
        field if field == name else f"{field} from {name}" for field, name in mapping.items()
    )


def _tidied(table: Table, mapped: Mapped, layout: Layout) -> pl.DataFrame:
    """Every field as text or null and a hash for the `author`, without blank rows or repeats of the header."""
    columns = mapped.fields
    rows = table.places.with_columns(
        **dict.fromkeys((*FIELDS, *layout.extras, "clock", "former_id"), pl.lit(None, pl.String))
        | {field: column if field in _WORDS else tidy(column) for field, column in columns.items()}
    )
    person = pl.concat_str(pl.lit(""), *mapped.people, separator="|", ignore_nulls=True)
    rows = rows.with_columns(author=person.str.replace_all(r"\s", "").hash())
    if mapped.more_text:
        parts = [tidy_words(column) for column in (rows["text"], *mapped.more_text)]
        rows = rows.with_columns(text=pl.concat_str(parts, separator="\n", ignore_nulls=True))
    filled = pl.DataFrame(
        {str(at): column.str.contains(r"\S") for at, column in enumerate(table.columns)}
    )
    rejection.refuse_other_header(
        rows, {field: column.name for field, column in columns.items()}, table
    )
    rows = rows.with_columns(
        fault=rejection.of_syntax(table, [*columns.values(), *mapped.more_text])
    )
    heading = pl.all_horizontal(
        pl.col(field).eq_missing(columns[field].name) for field in ("created_at", "rating")
    )
    rows = rows.filter(
        filled.select(pl.any_horizontal(pl.all())).to_series() | pl.col("fault").is_not_null(),
        ~heading,
    )
    rows = rows.with_columns(pl.col("review_id", "app").str.replace(r"^(\d+)\.0$", "$1"))
    rows = layout.refine(rows, table.preamble) if layout.refine else rows
    return rows.with_columns(tidy_words(rows[field]) for field in _WORDS)


def _scale(written: pl.Series, layout: Layout, options: ReadOptions) -> range:
    """A store's own scale stands, so that one setting can serve a folder that also has a survey in it."""
    if layout.scale and (
        not options.points or on_scale(parse_ratings(written, layout.scale), layout.scale).all()
    ):
        return layout.scale
    return options.points or STARS


def _apps(rows: pl.DataFrame) -> pl.Series:
    """Each row's app by its id, else its name. Where the file names only one, that is every row's."""
    apps = rows["app"] if rows["app"].count() else rows["app_name"].str.to_lowercase()
    return apps.fill_null(apps.drop_nulls()[0]) if apps.drop_nulls().n_unique() == 1 else apps


def _remarks(
    rows: pl.DataFrame, reviews: pl.DataFrame, options: ReadOptions, source: str
) -> list[str]:
    notes = []
    if not reviews["title"].count() + reviews["text"].count():
        notes.append(f"{source} has no text or titles, so its reviews count for ratings only.")
    if rounded := rows["review_id"].count() - reviews["review_id"].count():
        notes.append(
            f"{source}: a spreadsheet has rounded {rounded:,} ids to the form 1.2E+10, so they were not used."
        )
    told = facets.platforms(pl.Series([options.platform], dtype=pl.String))[0]
    if told and not reviews["platform"].eq(told).any():
        notes.append(
            f"{source} shows its own platform, so --platform {options.platform} was not used for it."
        )
    sample = reviews["text"].head(20_000)
    if 2 * sample.str.contains(_GARBLED).sum() > sample.str.contains(r"[^\x00-\x7f]").sum() >= 3:
        notes.append(
            f"{source} has garbled text such as â€™, from being opened in the wrong encoding and saved again."
        )
    return notes
