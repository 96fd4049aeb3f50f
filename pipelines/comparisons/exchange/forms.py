"""The shapes in which answers are saved, and the tools whose own files are known."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pipelines.comparisons.exchange.names import AMOUNT, CHOICE, QUESTION, WHO, resembles_question
from pipelines.comparisons.exchange.tools import edsl, qualtrics, surveymonkey, tinytroupe
from pipelines.comparisons.exchange.wide_form import Respondents
from pipelines.config.limits import MAX_COLUMNS
from pipelines.reviews.readers.sheets import Row, key


def saved_by_tool(path: Path, rows: Sequence[Row]) -> Respondents | None:
    """The respondents in a file whose tool says more about a column than its name. None for a plain table."""
    return (
        qualtrics.respondents(rows)
        or surveymonkey.respondents(path, rows)
        or edsl.respondents(rows)
    )


def likeness(header: Sequence[str]) -> tuple[bool, int]:
    """How much a row looks like the header. Of a tool's several header rows, the first wins."""
    keys = [key(name) for name in header]
    if qualtrics.is_header(keys) or surveymonkey.is_header(keys) or edsl.is_header(header):
        return True, MAX_COLUMNS + 1
    known = sum(
        name in (*QUESTION, *CHOICE, *AMOUNT, *WHO) or resembles_question(name) for name in keys
    )
    return known > 0, min(known, len(set(keys)))


def records(value: Any) -> Iterator[object]:
    """JSON's nested forms as the rows of a table."""
    for read in (edsl.records, tinytroupe.records):
        if (found := read(value)) is not None:
            yield from found
            return
    match value:
        case list():
            for each in value:
                yield from records(each)
        case {"shares": shares} if names := [name for name in QUESTION if name in value]:
            if isinstance(shares, list) and isinstance(options := value.get("options"), list):
                shares = (
                    dict(zip(map(str, options), shares, strict=True))
                    if len(options) == len(shares)
                    else shares
                )
            about = {name: each for name, each in value.items() if name in (*WHO, "weight")}
            yield from (
                about | each for each in _distribution(value[names[0]], shares, value.get("as_of"))
            )
        case {"answers": list(inner)} | {"respondents": list(inner)} | {"questions": list(inner)}:
            about = {
                name: each for name, each in value.items() if name in (*WHO, "weight", "as_of")
            }
            yield from (about | each if isinstance(each, dict) else each for each in records(inner))
        case {"answers": dict(inner)} | {"answer": dict(inner)}:
            yield from records(
                {name: each for name, each in value.items() if not isinstance(each, dict | list)}
                | inner
            )
        case dict() if any(
            isinstance(each, dict | list) and resembles_question(name)
            for name, each in value.items()
        ):
            for name in filter(resembles_question, value):
                yield from _distribution(name, value[name], value.get("as_of"))
        case {"data": list(inner)} | {"results": list(inner)} if not any(
            map(resembles_question, value)
        ):
            yield from records(inner)
        case _:
            yield value


def _distribution(question: object, shares: object, as_of: object) -> Iterator[dict[str, object]]:
    if isinstance(shares, list):
        shares = {f"#{number} of {len(shares)}": share for number, share in enumerate(shares, 1)}
    for option, share in shares.items() if isinstance(shares, dict) else [(None, shares)]:
        yield {"question_id": question, "option": option, "share": share, "as_of": as_of}
