"""Reading a canon and the generated text."""

import contextlib
import json
import re
import unicodedata
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from pipelines.audits.canon.canon import Canon, Passage
from pipelines.config.mistakes import cause
from pipelines.errors import InputError
from pipelines.reviews.readers.sheets import Row, key, read_rows, read_text

T = TypeVar("T", Canon, Passage)


def read_canon(path: Path) -> Canon:
    rows = read_rows(path, lambda _: (False, 0))
    if len(rows) != 1 or not rows[0].cells.keys() & Canon.model_fields.keys():
        raise InputError(
            f"{path} is not a canon; give one JSON object with entities, facts and the like."
        )
    canon = _checked(Canon, rows[0], {name: _parsed(cell) for name, cell in rows[0].cells.items()})
    if not (canon.entries() or canon.outline or canon.voices):
        raise InputError(f"{path} establishes nothing; add a status, a fact, an outline or voices.")
    return canon


def read_passages(path: Path) -> list[Passage]:
    """A table with a `text` and perhaps a `speaker` and `events`; or prose, with a blank line between passages."""
    if path.suffix.lower() in (".txt", ".md") and path.is_file():
        prose = unicodedata.normalize("NFC", read_text(path))
        blocks = re.split(r"\n\s*\n", re.sub(r"(?m)^#+ .*", "", "\n".join(prose.splitlines())))
        passages = [Passage(text=" ".join(block.split())) for block in blocks if block.strip()]
    else:
        rows = read_rows(
            path, lambda header: (False, len(Passage.model_fields.keys() & set(map(key, header))))
        )
        passages = [_passage(row) for row in rows]
    if not passages:
        raise InputError(f"{path} has no text; give prose, or a table with a column named text.")
    return passages


def _passage(row: Row) -> Passage:
    if "text" not in row.cells:
        raise row.error("it has no text; fill that in, or give prose in a .txt file")
    events = _parsed(written := row.cells.get("events") or row.cells.get("event", ""))
    events = events if isinstance(events, list) else list(filter(str.strip, written.splitlines()))
    return _checked(
        Passage,
        row,
        {"text": row.cells["text"], "speaker": row.cells.get("speaker"), "events": events},
    )


def _parsed(cell: str) -> object:
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(cell)
    return cell


def _checked(model: type[T], row: Row, record: dict[str, Any]) -> T:
    try:
        return model.model_validate(record)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(str(part)[:40] for part in problem["loc"])
        raise row.error(f"its {place} is wrong: {cause(problem)}; correct it") from None
