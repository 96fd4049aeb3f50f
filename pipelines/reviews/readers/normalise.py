"""Turning a table of text into an `Export` of typed reviews."""

import dataclasses
import datetime as dt
from pathlib import Path

import polars as pl

from pipelines.config.input import ReadOptions
from pipelines.reviews.readers import facets, rejection
from pipelines.reviews.readers.cells import clean_text, clean_values, find_null_markers
from pipelines.reviews.readers.column_mapping import MappedColumns, map_columns
from pipelines.reviews.readers.column_names import FIELDS
from pipelines.reviews.readers.export import COLUMNS, Export
from pipelines.reviews.readers.layouts.layout import Layout
from pipelines.reviews.readers.layouts.registry import UNKNOWN, recognise
from pipelines.reviews.readers.ratings import STARS, on_scale, parse_ratings
from pipelines.reviews.readers.review_times import date_reviews
from pipelines.reviews.readers.table import NOT_TEXT, NoReviewsError, Table

_TEXT_FIELDS = ("title", "text")
_ROUNDED_ID = r"^\d[.,]\d+[eE]\+\d+$"
_MOJIBAKE = r"Ã[\u00a0-\u00bf]|â€|ðŸ"


def normalise(table: Table, options: ReadOptions, now: dt.datetime) -> Export:
    """Map a table's columns to fields, parse their values, and reject the unusable rows."""
    source = table.source
    if not table.columns:
        raise NoReviewsError(f"{source} has no reviews in it; export them again.")
    table = _without_null_markers(table)
    layout = recognise(table.header)
    mapped = map_columns(table, layout, options.map)
    names = {field: column.name for field, column in mapped.fields.items()}
    rows = _clean_rows(table, mapped, names, layout)
    if rows.is_empty():
        raise NoReviewsError(f"{source} has a header but no reviews; export it again.")
    rejection.refuse_overlong(rows, source)

    platform = facets.disambiguate_google(rows["platform"], names.get("platform"), table)
    times = date_reviews(rows, names, layout, options, source)
    scale = _choose_scale(rows["rating"], layout, options)
    rows = rows.with_columns(platform, *times.frame, stars=parse_ratings(rows["rating"], scale))
    rows = rows.with_columns(reason=rejection.rejection_reason(scale, now), app=_app_of_rows(rows))
    rejection.refuse_if_too_many(rows, names, scale, source)
    usable = rows.filter(pl.col("reason").is_null())
    reviews = _as_reviews(usable, default_platform=layout.platform or options.platform)

    mapping = _field_mapping(names, mapped, times.ignored_fields)
    notes = table.notes + mapped.notes
    if layout is UNKNOWN or mapped.text_parts:
        notes.append(f"{source}: read {describe_mapping(mapping)}; --map changes that.")
    notes += times.notes + _notes_on_reviews(usable, reviews, options, source)
    return Export(
        source=source,
        container=table.container,
        layout=layout.name,
        mapping=mapping,
        scale=scale,
        reviews=reviews,
        rejects=_as_rejects(rows.filter(pl.col("reason").is_not_null()), source),
        notes=notes,
        backdates_edits=layout.needs_edit_time and "edited_at" not in names,
        authors=usable["author"],
    )


def describe_mapping(mapping: dict[str, str]) -> str:
    """A mapping in words, such as "rating, text from Kommentar"."""
    return ", ".join(
        field if field == name else f"{field} from {name}" for field, name in mapping.items()
    )


def _without_null_markers(table: Table) -> Table:
    markers = find_null_markers(table.columns)
    if not markers:
        return table
    columns = [column.set(column.is_in(markers).fill_null(False), None) for column in table.columns]
    note = f"{table.source}: a cell that says only {' or '.join(markers)} was read as empty."
    return dataclasses.replace(table, columns=columns, notes=[*table.notes, note])


def _clean_rows(
    table: Table, mapped: MappedColumns, names: dict[str, str], layout: Layout
) -> pl.DataFrame:
    """A column of clean text for every field, and a hash for the `author`.

    Blank rows and repeats of the header are dropped, and the layout's quirks are corrected.
    """
    all_fields = (*FIELDS, *layout.extras, "clock", "former_id")
    rows = table.places.with_columns(**dict.fromkeys(all_fields, pl.lit(None, pl.String)))
    for field, column in mapped.fields.items():
        values = column if field in _TEXT_FIELDS else clean_values(column)
        rows = rows.with_columns(values.alias(field))
    author = pl.concat_str(pl.lit(""), *mapped.authors, separator="|", ignore_nulls=True)
    rows = rows.with_columns(author=author.str.replace_all(r"\s", "").hash())
    if mapped.text_parts:
        parts = [clean_text(column) for column in (rows["text"], *mapped.text_parts)]
        rows = rows.with_columns(text=pl.concat_str(parts, separator="\n", ignore_nulls=True))

    rejection.refuse_different_header(rows, names, table)
    used_columns = [*mapped.fields.values(), *mapped.text_parts]
    rows = rows.with_columns(fault=rejection.syntax_fault(table, used_columns))
    is_header = pl.all_horizontal(
        pl.col(field).eq_missing(names[field]) for field in ("created_at", "rating")
    )
    rows = rows.filter(_has_any_value(table) | pl.col("fault").is_not_null(), ~is_header)

    # A spreadsheet or a data frame may have saved the id 123 as 123.0.
    rows = rows.with_columns(pl.col("review_id", "app").str.replace(r"^(\d+)\.0$", "$1"))
    if layout.refine:
        rows = layout.refine(rows, table.preamble)
    return rows.with_columns(clean_text(rows[field]) for field in _TEXT_FIELDS)


def _has_any_value(table: Table) -> pl.Series:
    filled = {
        str(position): column.str.contains(r"\S") for position, column in enumerate(table.columns)
    }
    return pl.DataFrame(filled).select(pl.any_horizontal(pl.all())).to_series()


def _choose_scale(written: pl.Series, layout: Layout, options: ReadOptions) -> range:
    """The layout's scale if the ratings fit it, or else the user's, or else 1 to 5.

    The layout comes first so that one --scale can serve a folder of exports and a survey.
    """
    if not options.points:
        return layout.scale or STARS
    if layout.scale and on_scale(parse_ratings(written, layout.scale), layout.scale).all():
        return layout.scale
    return options.points


def _app_of_rows(rows: pl.DataFrame) -> pl.Series:
    """Each row's app id, or else app name. If the file names only one app, every row gets it."""
    apps = rows["app"] if rows["app"].count() else rows["app_name"].str.to_lowercase()
    named = apps.drop_nulls()
    return apps.fill_null(named[0]) if named.n_unique() == 1 else apps


def _as_reviews(usable: pl.DataFrame, default_platform: str | None) -> pl.DataFrame:
    return usable.select(*COLUMNS, "app", "app_name", "former_id").with_columns(
        facets.platforms(usable["platform"].fill_null(pl.lit(default_platform, pl.String))),
        facets.countries(usable["country"]),
        facets.languages(usable["language"]),
        review_id=pl.when(~pl.col("review_id").str.contains(_ROUNDED_ID)).then("review_id"),
        created_at=usable["time"],
        rating=usable["stars"].cast(pl.Int8),
    )


def _as_rejects(rejected: pl.DataFrame, source: str) -> pl.DataFrame:
    # A row with neither a time nor a rating in place may have shifted, so that any cell could hold
    # a reviewer's name. The values of such a row are not kept.
    is_aligned = pl.col("time").is_not_null() | pl.col("stars").is_not_null()
    values = pl.col(*COLUMNS, "app").str.replace_all(NOT_TEXT, "\ufffd")
    return rejected.select(
        pl.lit(Path(source).name).alias("file"),
        "line",
        "row",
        "reason",
        pl.when(pl.col("fault").is_null(), is_aligned).then(values).name.keep(),
    )


def _field_mapping(
    names: dict[str, str], mapped: MappedColumns, ignored: set[str]
) -> dict[str, str]:
    """The column that each field was read from, as the receipt shows it."""
    mapping = {
        field: name for field, name in names.items() if field in FIELDS and field not in ignored
    }
    if mapped.text_parts:
        parts = [mapping.get("text"), *(column.name for column in mapped.text_parts)]
        mapping["text"] = " + ".join(filter(None, parts))
    return mapping


def _notes_on_reviews(
    rows: pl.DataFrame, reviews: pl.DataFrame, options: ReadOptions, source: str
) -> list[str]:
    notes = []
    if not reviews["title"].count() and not reviews["text"].count():
        notes.append(f"{source} has no text or titles, so its reviews count for ratings only.")
    rounded_ids = rows["review_id"].count() - reviews["review_id"].count()
    if rounded_ids:
        notes.append(
            f"{source}: a spreadsheet has rounded {rounded_ids:,} ids to the form 1.2E+10, "
            "so they were not used."
        )
    user_platform = facets.platforms(pl.Series([options.platform], dtype=pl.String))[0]
    if user_platform and not reviews["platform"].eq(user_platform).any():
        notes.append(
            f"{source} shows its own platform, so --platform {options.platform} "
            "was not used for it."
        )
    sample = reviews["text"].head(20_000)
    non_ascii = sample.str.contains(r"[^\x00-\x7f]").sum()
    if non_ascii >= 3 and sample.str.contains(_MOJIBAKE).sum() > non_ascii / 2:
        notes.append(
            f"{source} has garbled text such as â€™, from being opened in the wrong encoding "
            "and saved again."
        )
    return notes
