"""Reading a labelled set: a file of reviews that people have already labelled, one to a row."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from pipelines.audits.cells import (
    as_number,
    filled_columns,
    filter_rows,
    is_blank,
    require_column,
)
from pipelines.audits.labels.labellers import LabellerInput
from pipelines.audits.labels.rounds import FixtureKind
from pipelines.audits.labels.scales import UNSURE, Choices, Task
from pipelines.audits.labels.subjects import LabelSubject
from pipelines.audits.labels.traits import with_traits
from pipelines.config.labels import Scale
from pipelines.config.settings import TopicSettings
from pipelines.errors import InputError
from pipelines.method.labels import builtin
from pipelines.method.labels.choosing import configured
from pipelines.method.labels.lookalikes import fit_lookalikes
from pipelines.method.labels.sentiment import TONES, fit_lexicon, polarity
from pipelines.method.labels.topics import Topic
from pipelines.method.text.index import index
from pipelines.reviews.readers.facets import platforms
from pipelines.reviews.readers.sheets import Row, key, read_rows
from pipelines.reviews.selection import WORDS
from pipelines.store.files import digest
from pipelines.store.store import Store

_FOLDS = 5
_NEGATIVE, _NEUTRAL, _POSITIVE = TONES
_FIELDS = {
    "text": ("sentence", "text", "review", "content", "body"),
    "review": ("review",),
    "title": ("title",),
    "rating": ("rating", "score", "stars"),
    "language": ("language", "lang"),
    "platform": ("platform", "store"),
    "tone": ("tone", "sentiment"),
}
"""The names that each field's column may have, in order of preference."""


def read_labelled_set(
    store: Store,
    path: Path,
    fixture: FixtureKind,
    mapping: Mapping[str, str],
    where: Mapping[str, str],
    settings: TopicSettings,
) -> LabelSubject:
    """The file's cases, in five folds.

    The labeller learns for each fold from the words and stars of the other four, and never from
    their labels. `mapping` and `where` are the flags `--map` and `--where`.
    """
    themes = {theme.name: theme for theme in (*builtin.THEMES, *configured(settings))}
    known_columns = {name for names in _FIELDS.values() for name in names}
    known_columns.update(map(key, mapping.values()))
    rows = read_rows(path, lambda header: (False, len(known_columns & set(map(key, header)))))
    if not rows:
        raise InputError(
            f"{path} has no rows; give one for each review, with its text and its labels."
        )
    fields, label_columns = _find_columns(path, filled_columns(rows), mapping, list(themes))
    rows = filter_rows(path, rows, where)
    with_text = [row for row in rows if fields["text"] in row.cells]

    cases = _read_cases(with_text, label_columns)
    if cases.is_empty():
        raise InputError(
            f"{path} has no row with both a text and a label; check the file, --map and --where."
        )
    reviews = _read_reviews(with_text, fields)
    cases = cases.join(reviews, on="item").with_columns(fixture=pl.lit(fixture), round=0)

    labelled_themes = [themes[topic] for task, topic in label_columns if task == "themes"]
    two_tones = _NEUTRAL not in cases["real"]
    batches = []
    for (fold,), fold_cases in sorted(cases.partition_by("fold", as_dict=True).items()):
        others = reviews.filter(pl.col("fold") != fold)
        batches.append(_fold_batch(fold_cases, others, labelled_themes, two_tones=two_tones))

    filters = ", ".join(f"{name}={value}" for name, value in sorted(where.items()))
    return LabelSubject(
        name=f"{path.name} ({filters})" if filters else path.name,
        audience_store=store.labelled_sets.for_audience(digest(path.name, filters)),
        audience=None,
        batches=batches,
        warnings=_warnings(with_text, len(rows) - len(with_text), fields),
    )


def _find_columns(
    path: Path, columns: list[str], mapping: Mapping[str, str], themes: Sequence[str]
) -> tuple[dict[str, str], dict[tuple[Task, str], str]]:
    """The column of each field, and the column of labels for each task and topic."""
    # A theme's column may be named in the singular.
    spellings = {**{name: (key(name), key(name).removesuffix("s")) for name in themes}, **_FIELDS}
    found = {
        name: next((spelling for spelling in candidates if spelling in columns), None)
        for name, candidates in spellings.items()
    }
    by_lower_case = {name.lower(): name for name in spellings}
    for name, mapped in mapping.items():
        if name not in by_lower_case:
            raise InputError(
                f"--map has {name!r}, which is no field or theme; "
                f"choose among {', '.join(spellings)}."
            )
        found[by_lower_case[name]] = require_column(path, mapped, columns)

    fields: dict[str, str] = {}
    label_columns: dict[tuple[Task, str], str] = {}
    for name, column in found.items():
        if column and name in _FIELDS:
            fields[name] = column
        elif column:
            label_columns["themes", name] = column
    if "tone" in fields:
        label_columns["tone", "tone"] = fields["tone"]

    if "text" not in fields or not label_columns:
        flag = "--map text=COLUMN" if label_columns else "--map tone=COLUMN or --map THEME=COLUMN"
        raise InputError(
            f"{path} lacks a text or a label; pass {flag}, with one of {', '.join(columns[:40])}."
        )
    return fields, label_columns


def _read_cases(rows: Sequence[Row], label_columns: Mapping[tuple[Task, str], str]) -> pl.DataFrame:
    """One row per label that is not blank. An item is its row's number, from 1."""
    tones = _filled_cells(rows, label_columns.get(("tone", "tone")))
    binary_tones = {as_number(cell) for cell in tones} <= {0, 1}
    cases = []
    for number, row in enumerate(rows, 1):
        for (task, topic), column in label_columns.items():
            if not is_blank(row.cells.get(column)):
                label = _read_label(row, column, task, binary_tones=binary_tones)
                cases.append((str(number), task, topic, label))
    schema = dict.fromkeys(("item", "task", "topic", "real"), pl.String)
    return pl.DataFrame(cases, schema, orient="row")


def _read_label(row: Row, column: str, task: Task, *, binary_tones: bool) -> str | None:
    """The label in a cell, or None for "unsure".

    A tone of 0 is negative in a file whose tones are all 0 or 1, and neutral in any other.
    """
    cell = row.cells[column]
    if task == "tone" and binary_tones:
        return _POSITIVE if as_number(cell) == 1 else _NEGATIVE
    choices = Choices(task, Scale())
    answer = choices.read(cell)
    if answer not in (*choices.points, UNSURE):
        raise row.error(
            f"its {column} is {cell[:40]!r}; give {', '.join(choices.points)} or nothing"
        )
    return None if answer == UNSURE else answer


def _read_reviews(rows: Sequence[Row], fields: Mapping[str, str]) -> pl.DataFrame:
    """One row per item, with its text, traits and fold.

    Some files label single sentences, and give the whole review in another column. The labeller
    then judges the sentence, and learns from the review, which is in `whole`.
    """
    reviews = pl.DataFrame(
        {name: [row.cells.get(fields.get(name, "")) for row in rows] for name in _FIELDS},
        dict.fromkeys(_FIELDS, pl.String),
    )
    whole = pl.concat_str("title", pl.coalesce("review", "text"), separator=" ", ignore_nulls=True)
    reviews = reviews.with_columns(whole=whole)
    # From here on `review` identifies a review, so that its sentences are resampled together.
    labels_sentences = "review" in fields and fields["review"] != fields["text"]
    if labels_sentences:
        reviews = reviews.with_columns(title=pl.lit(None, pl.String), review="whole")
    else:
        reviews = reviews.with_columns(review=pl.int_range(pl.len()).cast(pl.String))

    stars = np.array([as_number(cell or "") for cell in reviews["rating"]], np.float64)
    scale = range(int(np.nanmin([*stars, 1])), int(np.nanmax([*stars, 5])) + 1)
    return with_traits(
        reviews.with_columns(
            item=pl.int_range(1, pl.len() + 1).cast(pl.String),
            stars=pl.Series(polarity(stars, scale)).fill_nan(None),
            platform=platforms(reviews["platform"]),
            fold=pl.Series([zlib.crc32(text.encode()) % _FOLDS for text in reviews["whole"]]),
        )
    )


def _fold_batch(
    cases: pl.DataFrame, others: pl.DataFrame, themes: Sequence[Topic], *, two_tones: bool
) -> LabellerInput:
    """One fold's cases, with a lexicon and lookalikes that are fitted on the other folds."""
    others = others.sort("whole", "stars").unique("review", keep="first", maintain_order=True)
    others = others.select("stars", title=pl.lit(None, pl.String), text="whole")
    indexed = index(others)

    fitted = {theme.name: theme for theme in themes}
    for theme in themes:
        if theme in builtin.INTENTS:
            matches = others.select(theme.found_in(WORDS)).to_series().to_numpy()
            lookalikes = fit_lookalikes(indexed["embedding"].to_numpy(), indexed["terms"], matches)
            fitted[theme.name] = theme.model_copy(update={"lookalikes": lookalikes})

    rated_terms = indexed["terms"].filter(others["stars"].is_not_null())
    lexicon = fit_lexicon(rated_terms, others["stars"].drop_nulls().to_numpy())
    return LabellerInput(cases, fitted, {}, lexicon, two_tones)


def _warnings(rows: Sequence[Row], without_text: int, fields: Mapping[str, str]) -> list[str]:
    warnings = []
    if without_text:
        warnings.append(f"{without_text:,} of the rows have no text, and are left out.")
    ratings = _filled_cells(rows, fields.get("rating"))
    unreadable = [cell for cell in ratings if as_number(cell) is None]
    if unreadable:
        warnings.append(
            f"{len(unreadable):,} of the ratings are not numbers, "
            f"such as {unreadable[0][:40]!r}, and are not used."
        )
    return warnings


def _filled_cells(rows: Sequence[Row], column: str | None) -> list[str]:
    """The column's cells that are not blank. There are none if the file lacks the column."""
    if column is None:
        return []
    return [row.cells[column] for row in rows if not is_blank(row.cells.get(column))]
