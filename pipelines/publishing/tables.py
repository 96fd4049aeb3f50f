"""One row per scored question, as CSV and as Parquet."""

import json
from collections.abc import Sequence

import polars as pl
import pyarrow as pa

from pipelines.method.answerers.answers import ANSWERERS
from pipelines.method.text.escaping import csv_cell, without_controls
from pipelines.publishing.trust import WeakLabels
from pipelines.publishing.wording import leakage_label
from pipelines.scoring.movement import movement
from pipelines.scoring.run import Run

_Columns = dict[str, pl.DataType | type[pl.DataType]]

_RUN_COLUMNS: _Columns = {
    "audience": pl.String,
    "as_of": pl.Date,
    "run_id": pl.String,
    "engine": pl.String,
    "leakage_safe": pl.Boolean,
    "simulated": pl.Boolean,
    "experiment": pl.Boolean,
}
_QUESTION_COLUMNS: _Columns = {
    "id": pl.String,
    "family": pl.String,
    "text": pl.String,
    "options": pl.List(pl.String),
    "n": pl.Int64,
    "counts": pl.List(pl.Int64),
    "real": pl.List(pl.Float64),
    "ceiling": pl.Float64,
    "noise_limit": pl.Float64,
}
_ANSWERER_COLUMNS: _Columns = {
    "ndam": pl.Float64,
    "one_minus_mae": pl.Float64,
    "answers": pl.List(pl.Float64),
}
_SCHEMA = pl.Schema(
    _RUN_COLUMNS
    | _QUESTION_COLUMNS
    | {"movement": pl.String}
    | {f"{figure}_{name}": kind for figure, kind in _ANSWERER_COLUMNS.items() for name in ANSWERERS}
    | {
        "frame": pl.String,
        "weak_labels": pl.Boolean,
        "leakage": pl.String,
        "leakage_reason": pl.String,
    }
    | {f"coverage_{name}": pl.Float64 for name in ANSWERERS}
)
_JSON = json.JSONEncoder(ensure_ascii=False)


def question_table(runs: Sequence[Run], weak_labels: WeakLabels) -> pl.DataFrame:
    return pl.DataFrame(pa.table(_columns(runs, weak_labels), schema=_SCHEMA.to_arrow()))


def question_csv(runs: Sequence[Run], weak_labels: WeakLabels) -> bytes:
    """The table as CSV, in which a list is a JSON array in one cell.

    The byte-order mark is for Excel, which otherwise guesses a code page.
    """
    schema = {name: pl.String if kind.is_nested() else kind for name, kind in _SCHEMA.items()}
    cells = {
        name: [_csv_value(value) for value in column]
        for name, column in _columns(runs, weak_labels).items()
    }
    return pl.DataFrame(cells, schema).write_csv().encode("utf-8-sig")


def _columns(runs: Sequence[Run], weak_labels: WeakLabels) -> dict[str, list[object]]:
    asked = [(run, question) for run in runs for question in run.questions]
    columns: dict[str, list[object]] = {
        **{name: [getattr(run, name) for run, _ in asked] for name in _RUN_COLUMNS},
        **{name: [getattr(question, name) for _, question in asked] for name in _QUESTION_COLUMNS},
        "movement": [movement(question) for _, question in asked],
        **{
            f"{figure}_{name}": [getattr(question, figure)[name] for _, question in asked]
            for figure in _ANSWERER_COLUMNS
            for name in ANSWERERS
        },
        "frame": [run.frame for run, _ in asked],
        "weak_labels": [
            weak_labels.on_question(run.audience, question.id) for run, question in asked
        ],
        "leakage": [leakage_label(run) for run, _ in asked],
        "leakage_reason": [run.leakage_reason for run, _ in asked],
        **{
            f"coverage_{name}": [question.coverage(name) for _, question in asked]
            for name in ANSWERERS
        },
    }
    for name, kind in _SCHEMA.items():
        if kind in (pl.String, pl.List(pl.String)):
            columns[name] = [_without_controls(value) for value in columns[name]]
    return columns


def _without_controls(value: object) -> object:
    if isinstance(value, list):
        return [without_controls(text) for text in value]
    return without_controls(value) if isinstance(value, str) else value


def _csv_value(value: object) -> object:
    if isinstance(value, list):
        # A spreadsheet that expects semicolons would start a new cell at each one.
        return _JSON.encode(value).replace(";", r"\u003b")
    return csv_cell(value) if isinstance(value, str) else value
