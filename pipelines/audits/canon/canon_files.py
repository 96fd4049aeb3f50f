"""Reading a canon and the generated text."""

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
    record = {name: _parse_json(cell) for name, cell in rows[0].cells.items()}
    canon = _validate(Canon, rows[0], record)
    if not (canon.entries() or canon.outline or canon.voices):
        raise InputError(f"{path} establishes nothing; add a status, a fact, an outline or voices.")
    return canon


def read_passages(path: Path) -> list[Passage]:
    """Read prose with a blank line between passages, or a table with a row for each passage."""
    if path.suffix.lower() in (".txt", ".md") and path.is_file():
        passages = _split_prose(read_text(path))
    else:
        fields = set(Passage.model_fields)
        rows = read_rows(path, lambda header: (False, len(fields.intersection(map(key, header)))))
        passages = [_passage_from_row(row) for row in rows]
    if not passages:
        raise InputError(f"{path} has no text; give prose, or a table with a column named text.")
    return passages


def _split_prose(prose: str) -> list[Passage]:
    """Split text at its blank lines, leaving out Markdown headings."""
    lines = unicodedata.normalize("NFC", prose).splitlines()
    without_headings = re.sub(r"(?m)^#+ .*", "", "\n".join(lines))
    blocks = re.split(r"\n\s*\n", without_headings)
    return [Passage(text=" ".join(block.split())) for block in blocks if block.strip()]


def _passage_from_row(row: Row) -> Passage:
    if "text" not in row.cells:
        raise row.error("it has no text; fill that in, or give prose in a .txt file")
    # The events are a JSON list, or have a line each.
    cell = row.cells.get("events") or row.cells.get("event", "")
    events = _parse_json(cell)
    if not isinstance(events, list):
        events = [line for line in cell.splitlines() if line.strip()]
    record = {"text": row.cells["text"], "speaker": row.cells.get("speaker"), "events": events}
    return _validate(Passage, row, record)


def _parse_json(cell: str) -> object:
    """The cell's value as JSON, or the cell itself if it is not JSON."""
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return cell


def _validate(model: type[T], row: Row, record: dict[str, Any]) -> T:
    try:
        return model.model_validate(record)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(str(part)[:40] for part in problem["loc"])
        raise row.error(f"its {place} is wrong: {cause(problem)}; correct it") from None
