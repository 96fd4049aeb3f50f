"""Reading EDSL's Results. Its JSON is flattened into the columns of its CSV, and read as that."""

import ast
import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pipelines.comparisons.exchange.names import CONTEXT_COLUMNS
from pipelines.comparisons.exchange.wide_form import QuestionColumn, Respondents, columns_of
from pipelines.reviews.readers.sheets import Row, key

_INTERVIEW = "iteration.iteration"
_ATTRIBUTES = ("question_text", "question_options")
_UNUSED_WEIGHT = (
    "The agents' weight trait was not used, since it may be a body weight, so each counts once; to "
    "weight by it, save the results as CSV and rename the column agent.weight to weight."
)


def is_header(names: Iterable[str]) -> bool:
    return any(name.lower().startswith("answer.") for name in names)


def flatten_json(value: Any) -> list[dict[str, object]] | None:
    """The rows of one interview, or of a selection of columns. None for any other JSON."""
    match value:
        case {"answer": dict(), "agent": dict()}:
            return [dict(_interview_cells(value))]
        case {"answer": dict(), "question_to_attributes": dict()}:
            return [dict(_interview_cells(value))]
        case [dict(), *_] if all(map(_is_column, value)):
            columns = {name: cells for column in value for name, cells in column.items()}
            lengths = {len(cells) for cells in columns.values()}
            if is_header(columns) and len(lengths) == 1:
                rows = zip(*columns.values(), strict=True)
                return [dict(zip(columns, cells, strict=True)) for cells in rows]
    return None


def read_respondents(rows: Sequence[Row]) -> Respondents | None:
    """The agents in EDSL's results, or None if the rows are not EDSL's."""
    if not is_header(column.name for column in columns_of(rows).values()):
        return None
    if "edsl_class_name" in rows[0].cells:
        # EDSL's JSON Lines describe the survey before they list the interviews.
        rows = [row for row in rows if _INTERVIEW in row.header]
    columns = {
        column_key: _describe_column(column.name, rows)
        for column_key, column in columns_of(rows).items()
    }
    has_unused_weight = "agent_weight" in columns and "weight" not in columns
    warnings = [_UNUSED_WEIGHT] if has_unused_weight else []
    return Respondents(rows, columns, "EDSL's results", warnings)


def _interview_cells(result: dict[str, Any]) -> Iterator[tuple[str, object]]:
    """Each heading and value that one interview would have in EDSL's CSV."""
    yield _INTERVIEW, result.get("iteration", 0)
    for name in CONTEXT_COLUMNS:
        if name in result:
            yield name, result[name]
    match result:
        case {"agent": {"traits": {"weight": weight}}} | {"agent": {"weight": weight}}:
            yield "agent.weight", weight
    match result:
        case {"agent": {"traits": {"audience": audience}}} | {"agent": {"audience": audience}}:
            yield "agent.audience", audience
    questions = result.get("question_to_attributes")
    for name, answer in result["answer"].items():
        yield f"answer.{name}", answer
        attributes = questions.get(name) if isinstance(questions, dict) else None
        if isinstance(attributes, dict):
            for attribute in _ATTRIBUTES:
                yield _attribute_heading(name, attribute), attributes.get(attribute)


def _attribute_heading(question: str, attribute: str) -> str:
    return f"{attribute}.{question}_{attribute}"


def _is_column(value: object) -> bool:
    """Whether a value is one heading with a list of cells, such as {"answer.rating": [5, 1]}."""
    if not isinstance(value, dict) or len(value) != 1:
        return False
    (cells,) = value.values()
    return isinstance(cells, list)


def _describe_column(heading: str, rows: Sequence[Row]) -> QuestionColumn:
    """Give a column of answers its wording and options, which EDSL keeps in other columns."""
    kind, _, name = heading.partition(".")
    if kind.lower() != "answer":
        return QuestionColumn(heading)
    wording = _first_cell(rows, key(_attribute_heading(name, "question_text")))
    options = _first_cell(rows, key(_attribute_heading(name, "question_options")))
    with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        offered = ast.literal_eval(options)
        if isinstance(offered, list):
            return QuestionColumn(name, wording, tuple(map(str, offered)))
    return QuestionColumn(name, wording)


def _first_cell(rows: Sequence[Row], column: str) -> str:
    return next((row.cells[column] for row in rows if column in row.cells), "")
