"""A file of reviews that people have already labelled, one row each."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from pipelines.audits.agreement.ratings_file import (
    as_number,
    chosen_rows,
    column_of,
    columns_of,
    is_blank,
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
from pipelines.method.labels.codebook import configured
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
_FIELDS = {
    "text": ("sentence", "text", "review", "content", "body"),
    "review": ("review",),
    "title": ("title",),
    "rating": ("rating", "score", "stars"),
    "language": ("language", "lang"),
    "platform": ("platform", "store"),
    "tone": ("tone", "sentiment"),
}


def of_labelled_set(
    store: Store,
    path: Path,
    fixture: FixtureKind,
    mapping: Mapping[str, str],
    where: Mapping[str, str],
    settings: TopicSettings,
) -> LabelSubject:
    """Each fifth is labelled with what the other four teach, from their words and stars and never their labels."""
    themes = {theme.name: theme for theme in (*builtin.THEMES, *configured(settings))}
    wanted = {*(name for names in _FIELDS.values() for name in names), *map(key, mapping.values())}
    rows = read_rows(path, lambda header: (False, len(wanted.intersection(map(key, header)))))
    if not rows:
        raise InputError(
            f"{path} has no rows; give one for each review, with its text and its labels."
        )
    fields, labels = _columns(path, columns_of(rows), mapping, list(themes))
    rows = chosen_rows(path, rows, where)
    usable = [row for row in rows if fields["text"] in row.cells]
    binary = {
        as_number(cell)
        for row in usable
        if not is_blank(cell := row.cells.get(fields.get("tone", ""), "NA"))
    } <= {0, 1}
    cases = [
        (str(at), task, topic, real)
        for at, row in enumerate(usable, 1)
        for (task, topic), column in labels.items()
        if not is_blank(row.cells.get(column))
        for real in [_label(row, column, task, binary=binary)]
    ]
    if not cases:
        raise InputError(
            f"{path} has no row with both a text and a label; check the file, --map and --where."
        )
    reviews = _reviews(usable, fields)
    table = pl.DataFrame(
        cases, dict.fromkeys(("item", "task", "topic", "real"), pl.String), orient="row"
    )
    table = table.join(reviews, on="item").with_columns(fixture=pl.lit(fixture), round=0)
    asked = [themes[topic] for task, topic in labels if task == "themes"]
    two_tones = TONES[1] not in table["real"]
    chosen = ", ".join(f"{name}={value}" for name, value in sorted(where.items()))
    warnings = [f"{len(rows) - len(usable):,} of the rows have no text, and are left out."] * (
        len(usable) < len(rows)
    )
    stars = (row.cells.get(fields.get("rating", "")) for row in usable)
    if unread := [
        cell for cell in stars if cell and not is_blank(cell) and as_number(cell) is None
    ]:
        warnings.append(
            f"{len(unread):,} of the ratings are not numbers, such as {unread[0][:40]!r}, and are not used."
        )
    return LabelSubject(
        name=path.name + f" ({chosen})" * bool(chosen),
        audience_store=store.labelled_sets.for_audience(digest(path.name, chosen)),
        audience=None,
        batches=[
            _batch(cases, reviews.filter(pl.col("fold") != fold), asked, two_tones=two_tones)
            for (fold,), cases in sorted(table.partition_by("fold", as_dict=True).items())
        ],
        warnings=warnings,
    )


def _columns(
    path: Path, columns: list[str], mapping: Mapping[str, str], themes: Sequence[str]
) -> tuple[dict[str, str], dict[tuple[Task, str], str]]:
    """The column of each field, and of each task's topics. A theme's may be named in the singular."""
    spellings = {**{name: (key(name), key(name).removesuffix("s")) for name in themes}, **_FIELDS}
    found = {
        name: next((each for each in names if each in columns), None)
        for name, names in spellings.items()
    }
    names = {name.lower(): name for name in spellings}
    for name, column in mapping.items():
        if name not in names:
            raise InputError(
                f"--map has {name!r}, which is no field or theme; choose among {', '.join(spellings)}."
            )
        found[names[name]] = column_of(path, column, columns)
    fields = {name: column for name, column in found.items() if column and name in _FIELDS}
    labels: dict[tuple[Task, str], str] = {
        ("themes", name): column for name, column in found.items() if column and name not in _FIELDS
    }
    labels |= {("tone", "tone"): fields["tone"]} if "tone" in fields else {}
    if "text" not in fields or not labels:
        lack = "--map text=COLUMN" if labels else "--map tone=COLUMN or --map THEME=COLUMN"
        raise InputError(
            f"{path} lacks a text or a label; pass {lack}, with one of {', '.join(columns[:40])}."
        )
    return fields, labels


def _label(row: Row, column: str, task: Task, *, binary: bool) -> str | None:
    """A tone of 0 is neutral beside −1, and negative where there are only 0 and 1."""
    if task == "tone" and binary:
        return TONES[2 * (as_number(row.cells[column]) == 1)]
    choices = Choices(task, Scale())
    if (answer := choices.read(row.cells[column])) not in (*choices.points, UNSURE):
        raise row.error(
            f"its {column} is {row.cells[column][:40]!r}; give {', '.join(choices.points)} or nothing"
        )
    return None if answer == UNSURE else answer


def _reviews(rows: Sequence[Row], fields: Mapping[str, str]) -> pl.DataFrame:
    """Where the text is a sentence beside its `review`, the labeller judges the first and learns from the second."""
    cells = pl.DataFrame(
        {name: [row.cells.get(fields.get(name, "")) for row in rows] for name in _FIELDS},
        dict.fromkeys(_FIELDS, pl.String),
    )
    stars = np.array([as_number(each or "") for each in cells["rating"]], np.float64)
    ends = range(int(np.nanmin([*stars, 1])), int(np.nanmax([*stars, 5])) + 1)
    part = fields.get("review", fields["text"]) != fields["text"]
    cells = cells.with_columns(
        whole=pl.concat_str(
            "title", pl.coalesce("review", "text"), separator=" ", ignore_nulls=True
        )
    )
    return with_traits(
        cells.with_columns(
            item=pl.int_range(1, pl.len() + 1).cast(pl.String),
            title=pl.lit(None, pl.String) if part else "title",
            review="whole" if part else pl.int_range(pl.len()).cast(pl.String),
            stars=pl.Series(polarity(stars, ends)).fill_nan(None),
            platform=platforms(cells["platform"]),
            fold=pl.Series([zlib.crc32(text.encode()) % _FOLDS for text in cells["whole"]]),
        )
    )


def _batch(
    cases: pl.DataFrame, others: pl.DataFrame, themes: Sequence[Topic], *, two_tones: bool
) -> LabellerInput:
    others = others.sort("whole", "stars").unique("review", keep="first", maintain_order=True)
    others = others.select("stars", title=pl.lit(None, pl.String), text="whole")
    indexed, rated = index(others), others["stars"].is_not_null()

    def taught(theme: Topic) -> Topic:
        if theme not in builtin.INTENTS:
            return theme
        found = others.select(theme.found_in(WORDS)).to_series().to_numpy()
        learnt = fit_lookalikes(indexed["embedding"].to_numpy(), indexed["terms"], found)
        return theme.model_copy(update={"lookalikes": learnt})

    lexicon = fit_lexicon(indexed["terms"].filter(rated), others["stars"].drop_nulls().to_numpy())
    return LabellerInput(
        cases, {theme.name: taught(theme) for theme in themes}, {}, lexicon, two_tones
    )
