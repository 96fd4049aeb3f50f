"""Parsing and error messages that logs and files of predictions share."""

import datetime as dt
import re

from pydantic import ValidationError

from pipelines.audits.cells import as_number
from pipelines.config.mistakes import cause
from pipelines.errors import InputError
from pipelines.reviews.readers.sheets import Row

REFUSALS = {
    "consent": "it does not have the user's consent; remove it, or record their consent as true",
    "licence": "its content is not marked public-domain or licensed; remove it, or mark it",
}


def parse_time(row: Row, column: str) -> dt.datetime:
    """Read an ISO time, which is UTC unless it names a zone, or a Unix time in seconds or ms."""
    written = row.cells.get(column, "")
    number = as_number(written)
    is_compact_date = re.fullmatch(r"\d{8}", written)
    try:
        if number is not None and not is_compact_date:
            in_milliseconds = column.endswith("_ms") or number > 1e11
            return dt.datetime.fromtimestamp(number / 1000 if in_milliseconds else number, dt.UTC)
        time = dt.datetime.fromisoformat(written.upper())
        return time.astimezone(dt.UTC) if time.tzinfo else time.replace(tzinfo=dt.UTC)
    except (ValueError, OverflowError, OSError):
        raise row.error(
            f"its {column} is not a time; "
            "write it as 2025-05-26T08:30:00Z, or as seconds since 1970"
        ) from None


def as_input_error(row: Row, error: ValidationError) -> InputError:
    """Describe one of a row's problems. A missing consent or licence comes before any other."""
    problems = error.errors()
    for problem in problems:
        for field, refusal in REFUSALS.items():
            if field in problem["loc"]:
                return row.error(refusal)
    field = ".".join(str(part)[:40] for part in problems[0]["loc"])
    prefix = f"its {field} is wrong: " if field else ""
    return row.error(f"{prefix}{cause(problems[0])}; correct it")
