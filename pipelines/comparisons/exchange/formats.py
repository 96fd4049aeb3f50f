"""Recognising the format of a file of answers: its header row, its JSON nesting and its tool."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pipelines.comparisons.exchange.names import (
    AMOUNT_COLUMNS,
    CHOICE_COLUMNS,
    CONTEXT_COLUMNS,
    QUESTION_COLUMNS,
    RESPONDENT_COLUMNS,
    resembles_question,
)
from pipelines.comparisons.exchange.tools import edsl, qualtrics, surveymonkey, tinytroupe
from pipelines.comparisons.exchange.wide_form import Respondents
from pipelines.config.limits import MAX_COLUMNS
from pipelines.reviews.readers.sheets import Row, key

_KNOWN_COLUMNS = (*QUESTION_COLUMNS, *CHOICE_COLUMNS, *AMOUNT_COLUMNS, *RESPONDENT_COLUMNS)


def read_tool_export(path: Path, rows: Sequence[Row]) -> Respondents | None:
    """The respondents in a known tool's export, or None for a plain table."""
    return (
        qualtrics.read_respondents(rows)
        or surveymonkey.read_respondents(path, rows)
        or edsl.read_respondents(rows)
    )


def header_score(header: Sequence[str]) -> tuple[bool, int]:
    """Whether a row could be the header, and a score by which the likeliest row is chosen.

    A tool's own header gets the top score, so that it wins over the rows of wordings beneath it.
    """
    keys = [key(name) for name in header]
    if qualtrics.is_header(keys) or surveymonkey.is_header(keys) or edsl.is_header(header):
        return True, MAX_COLUMNS + 1
    known = sum(name in _KNOWN_COLUMNS or resembles_question(name) for name in keys)
    return known > 0, min(known, len(set(keys)))


def flatten_json(value: Any) -> Iterator[object]:
    """Turn nested JSON answers into the rows of a table."""
    for flatten_tool_json in (edsl.flatten_json, tinytroupe.flatten_json):
        rows = flatten_tool_json(value)
        if rows is not None:
            yield from rows
            return
    match value:
        case list():
            for item in value:
                yield from flatten_json(item)
        case {"shares": _} if any(name in value for name in QUESTION_COLUMNS):
            yield from _rows_of_one_question(value)
        case {"answers": list(inner)} | {"respondents": list(inner)} | {"questions": list(inner)}:
            inherited = _only(value, (*RESPONDENT_COLUMNS, *CONTEXT_COLUMNS))
            for row in flatten_json(inner):
                yield inherited | row if isinstance(row, dict) else row
        case {"answers": dict(inner)} | {"answer": dict(inner)}:
            scalars = {name: item for name, item in value.items() if not _is_nested(item)}
            yield from flatten_json(scalars | inner)
        case dict() if _has_shares_by_question(value):
            for name in filter(resembles_question, value):
                yield from _rows_of_shares(name, value[name], _only(value, ("as_of", "audience")))
        case {"data": list(inner)} | {"results": list(inner)} if not _names_a_question(value):
            yield from flatten_json(inner)
        case _:
            yield value


def _rows_of_one_question(record: dict[str, Any]) -> Iterator[dict[str, object]]:
    """Flatten an object such as {"id": "rating", "options": [...], "shares": [...]}."""
    question = next(record[name] for name in QUESTION_COLUMNS if name in record)
    shares, options = record["shares"], record.get("options")
    if isinstance(shares, list) and isinstance(options, list) and len(options) == len(shares):
        shares = dict(zip(map(str, options), shares, strict=True))
    inherited = _only(record, (*RESPONDENT_COLUMNS, *CONTEXT_COLUMNS))
    yield from _rows_of_shares(question, shares, inherited)


def _rows_of_shares(
    question: object, shares: object, inherited: dict[str, object]
) -> Iterator[dict[str, object]]:
    """A row for each option. Shares in a list have no names, so they get "#1 of 5" and so on."""
    by_option: dict[Any, object]
    if isinstance(shares, list):
        by_option = {f"#{number} of {len(shares)}": share for number, share in enumerate(shares, 1)}
    elif isinstance(shares, dict):
        by_option = shares
    else:
        by_option = {None: shares}
    for option, share in by_option.items():
        yield inherited | {"question_id": question, "option": option, "share": share}


def _has_shares_by_question(record: dict[str, Any]) -> bool:
    return any(_is_nested(item) and resembles_question(name) for name, item in record.items())


def _names_a_question(record: dict[str, Any]) -> bool:
    return any(map(resembles_question, record))


def _is_nested(value: object) -> bool:
    return isinstance(value, dict | list)


def _only(record: dict[str, Any], names: Sequence[str]) -> dict[str, object]:
    return {name: item for name, item in record.items() if name in names}
