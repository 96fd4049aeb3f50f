"""EDSL's Results. Its JSON is flattened into the columns of its CSV, so that both are read alike."""

import ast
import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pipelines.comparisons.exchange.wide_form import QuestionColumn, Respondents, columns_of
from pipelines.reviews.readers.sheets import Row, key

_INTERVIEW = "iteration.iteration"
_ATTRIBUTES = ("question_text", "question_options")
_UNUSED_WEIGHT = (
    "The agents' weight trait was not used, since it may be a body weight, so each counts once; to weight by it, save "
    "the results as CSV and rename the column agent.weight to weight."
)


def is_header(names: Iterable[str]) -> bool:
    return any(name.lower().startswith("answer.") for name in names)


def records(value: Any) -> list[dict[str, object]] | None:
    """The rows of one interview, or of a selection of columns. None for any other JSON."""
    match value:
        case {"answer": dict(), "agent": dict()} | {
            "answer": dict(),
            "question_to_attributes": dict(),
        }:
            return [dict(_interview(value))]
        case [dict(), *_] if all(map(_is_column, value)):
            columns = {name: cells for column in value for name, cells in column.items()}
            if is_header(columns) and len(set(map(len, columns.values()))) == 1:
                return [
                    dict(zip(columns, cells, strict=True))
                    for cells in zip(*columns.values(), strict=True)
                ]
    return None


def respondents(rows: Sequence[Row]) -> Respondents | None:
    if not is_header(column.name for column in columns_of(rows).values()):
        return None
    if (
        "edsl_class_name" in rows[0].cells
    ):  # Its JSON Lines describe the survey before they list the interviews.
        rows = [row for row in rows if _INTERVIEW in row.header]
    described = {
        column_key: _described(column.name, rows) for column_key, column in columns_of(rows).items()
    }
    has_unused_weight = "agent_weight" in described and "weight" not in described
    return Respondents(
        rows, described, "EDSL's results", [_UNUSED_WEIGHT] if has_unused_weight else []
    )


def _interview(result: dict[str, Any]) -> Iterator[tuple[str, object]]:
    yield _INTERVIEW, result.get("iteration", 0)
    yield from ((name, result[name]) for name in ("weight", "as_of") if name in result)
    match result:
        case {"agent": {"traits": {"weight": weight}}} | {"agent": {"weight": weight}}:
            yield "agent.weight", weight
    asked = result.get("question_to_attributes")
    for name, answer in result["answer"].items():
        yield f"answer.{name}", answer
        if isinstance(asked, dict) and isinstance(attributes := asked.get(name), dict):
            yield from ((f"{each}.{name}_{each}", attributes.get(each)) for each in _ATTRIBUTES)


def _is_column(value: object) -> bool:
    return (
        isinstance(value, dict)
        and len(value) == 1
        and all(isinstance(each, list) for each in value.values())
    )


def _described(heading: str, rows: Sequence[Row]) -> QuestionColumn:
    kind, _, name = heading.partition(".")
    if kind.lower() != "answer":
        return QuestionColumn(heading)
    wording, options = (_first_cell(rows, key(f"{each}.{name}_{each}")) for each in _ATTRIBUTES)
    with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if isinstance(offered := ast.literal_eval(options), list):
            return QuestionColumn(name, wording, tuple(map(str, offered)))
    return QuestionColumn(name, wording)


def _first_cell(rows: Sequence[Row], column: str) -> str:
    return next((row.cells[column] for row in rows if column in row.cells), "")
