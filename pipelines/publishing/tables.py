"""One row per scored question, as CSV and as Parquet."""

import functools
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic_core import to_json

from pipelines.method.answerers.answers import ANSWERERS
from pipelines.method.text.escaping import csv_cell, without_controls
from pipelines.publishing.trust import WeakLabels
from pipelines.publishing.wording import leakage_label
from pipelines.scoring.movement import movement
from pipelines.scoring.run import Run

_TEXTS = pa.list_(pa.string())
_SHARES = pa.list_(pa.float64())

_RUN_COLUMNS = {
    "audience": pa.string(),
    "as_of": pa.date32(),
    "run_id": pa.string(),
    "engine": pa.string(),
    "leakage_safe": pa.bool_(),
    "simulated": pa.bool_(),
    "experiment": pa.bool_(),
}
_QUESTION_COLUMNS = {
    "id": pa.string(),
    "family": pa.string(),
    "text": pa.string(),
    "options": _TEXTS,
    "n": pa.int64(),
    "counts": pa.list_(pa.int64()),
    "real": _SHARES,
    "ceiling": pa.float64(),
    "noise_limit": pa.float64(),
}
_ANSWERER_COLUMNS = {"ndam": pa.float64(), "one_minus_mae": pa.float64(), "answers": _SHARES}
_COLUMNS = (
    _RUN_COLUMNS
    | _QUESTION_COLUMNS
    | {"movement": pa.string()}
    | {f"{figure}_{name}": kind for figure, kind in _ANSWERER_COLUMNS.items() for name in ANSWERERS}
    | {
        "frame": pa.string(),
        "weak_labels": pa.bool_(),
        "leakage": pa.string(),
        "leakage_reason": pa.string(),
    }
    | {f"coverage_{name}": pa.float64() for name in ANSWERERS}
)
_SCHEMA = pa.schema(_COLUMNS)
_CSV_SCHEMA = pa.schema(
    {name: pa.string() if pa.types.is_list(kind) else kind for name, kind in _COLUMNS.items()}
)


@dataclass(frozen=True)
class QuestionTable:
    runs: Sequence[Run]
    weak_labels: WeakLabels

    def as_parquet(self) -> bytes:
        file = io.BytesIO()
        # With so few rows, dictionaries and statistics would only make the file larger.
        pq.write_table(
            pa.table(self._columns, schema=_SCHEMA),
            file,
            use_dictionary=False,
            write_statistics=False,
            store_schema=False,
        )
        return file.getvalue()

    def as_csv(self) -> bytes:
        """The table as CSV, in which a list is a JSON array in one cell.

        The byte-order mark is for Excel, which otherwise guesses a code page.
        """
        cells = {name: _csv_cells(self._columns[name], kind) for name, kind in _COLUMNS.items()}
        # Polars takes one column of structs much more quickly than it takes a table.
        rows = pl.Series(pa.record_batch(cells, schema=_CSV_SCHEMA).to_struct_array())
        file = io.BytesIO()
        rows.struct.unnest().write_csv(file, include_bom=True)
        return file.getvalue()

    @functools.cached_property
    def _columns(self) -> dict[str, list[Any]]:
        asked = [(run, question) for run in self.runs for question in run.questions]
        columns: dict[str, list[Any]] = {
            **{name: [getattr(run, name) for run, _ in asked] for name in _RUN_COLUMNS},
            **{name: [getattr(each, name) for _, each in asked] for name in _QUESTION_COLUMNS},
            "movement": [movement(question) for _, question in asked],
            **{
                f"{figure}_{name}": [getattr(question, figure)[name] for _, question in asked]
                for figure in _ANSWERER_COLUMNS
                for name in ANSWERERS
            },
            "frame": [run.frame for run, _ in asked],
            "weak_labels": [
                self.weak_labels.on_question(run.audience, question.id) for run, question in asked
            ],
            "leakage": [leakage_label(run) for run, _ in asked],
            "leakage_reason": [run.leakage_reason for run, _ in asked],
            **{
                f"coverage_{name}": [question.coverage(name) for _, question in asked]
                for name in ANSWERERS
            },
        }
        return {name: _without_controls(columns[name], kind) for name, kind in _COLUMNS.items()}


def _without_controls(column: list[Any], kind: pa.DataType) -> list[Any]:
    if kind == pa.string():
        cleaned = {text: text and without_controls(text) for text in set(column)}
        return [cleaned[text] for text in column]
    if kind == _TEXTS:
        return [[without_controls(text) for text in texts] for texts in column]
    return column


def _csv_cells(column: list[Any], kind: pa.DataType) -> list[Any]:
    if kind == pa.string():
        escaped = {text: text and csv_cell(text) for text in set(column)}
        return [escaped[text] for text in column]
    if pa.types.is_list(kind):
        return [None if values is None else _json_cell(values) for values in column]
    return column


def _json_cell(values: list[Any]) -> str:
    # A spreadsheet that expects semicolons would start a new cell at each one.
    return to_json(values).decode().replace(";", r"\u003b")
