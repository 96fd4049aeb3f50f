"""Qualtrics' exports. Under the columns' tags is a row of wordings, and in most of them one of import ids."""

import re
from collections.abc import Sequence

from pipelines.comparisons.exchange.wide_form import QuestionColumn, Respondents, columns_of
from pipelines.reviews.readers.sheets import Row, key

_METADATA = frozenset(("startdate", "enddate", "recordeddate", "responseid"))
_OLDER_TAGS = frozenset(("v1", "v2", "v3"))
"""The older export numbers its own columns, and names them in the row of wordings."""
_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']""")
_TRIAL_WORDS = re.compile(r"\b(preview|test|spam)\b", re.IGNORECASE)
_TRIAL_BITS = 1 | 2 | 8
"""A numeric status is a sum of flags. These are a preview, a generated test and spam."""
_SEEN_BUT_UNANSWERED = "-99"


def is_header(keys: Sequence[str]) -> bool:
    return not _METADATA.isdisjoint(map(_tag, keys)) or _OLDER_TAGS.issubset(keys)


def respondents(rows: Sequence[Row]) -> Respondents | None:
    wordings = rows[0].cells if _has_wordings(rows) else {}
    responses = [row for row in rows[bool(wordings) :] if not _is_import_ids(row)]
    keys = rows[0].columns
    has_its_ids = all(_metadata(row, "responseid").startswith("R_") for row in responses)
    if len(responses) == len(rows) and not ("status" in keys and has_its_ids):
        return None
    status = next(
        (column for column in keys if "status" in (column, key(wordings.get(column, "")))), ""
    )
    real = [_without_marks(row) for row in responses if not _is_trial(row, status)]
    if responses and not real:
        raise responses[0].error(
            "it is a preview, a test or spam, as every response is; export the real responses"
        )
    # With the choices' text, the status is in words too.
    may_be_coded = all(row.cells.get(status, "0").isdigit() for row in real) and (
        bool(status) or _has_no_words(real)
    )
    columns = {
        column_key: QuestionColumn(
            column.name, _wording(wordings, column_key), may_be_coded=may_be_coded
        )
        for column_key, column in columns_of(rows).items()
    }
    description = "a Qualtrics export"
    if trials := len(responses) - len(real):
        description += (
            f", without the {trials:,} of its responses marked as a preview, a test or spam"
        )
    return Respondents(real, columns, description)


def _has_wordings(rows: Sequence[Row]) -> bool:
    if _is_import_ids(rows[0]):
        return False
    if rows[1:] and _is_import_ids(rows[1]):
        return True
    if is_header(rows[0].columns) and not _METADATA.isdisjoint(map(_tag, rows[0].cells.values())):
        return True
    # In another language, a date's heading is still known by having no digit.
    return bool(
        re.fullmatch(r"\D+", _metadata(rows[0], "startdate")) and _metadata(rows[0], "responseid")
    )


def _wording(wordings: dict[str, str], column: str) -> str:
    """Without the number that stands in for the label of a question's only slider."""
    wording = wordings.get(column, "")
    title = wording.removesuffix(" - 1")
    return wording if f"{title} - 2" in wordings.values() else title


def _tag(name: str) -> str:
    return key(name).replace("_", "")


def _metadata(row: Row, tag: str) -> str:
    return next((cell for column, cell in row.cells.items() if column.replace("_", "") == tag), "")


def _is_import_ids(row: Row) -> bool:
    return any(map(_IMPORT_ID.match, row.cells.values()))


def _is_trial(row: Row, status_column: str) -> bool:
    status = row.cells.get(status_column, "")
    if status.isdecimal() and int(status[:9]) & _TRIAL_BITS:
        return True
    return bool(_TRIAL_WORDS.search(status)) or _metadata(row, "distributionchannel") in (
        "preview",
        "test",
    )


def _without_marks(row: Row) -> Row:
    cells = {column: cell for column, cell in row.cells.items() if cell != _SEEN_BUT_UNANSWERED}
    return Row(row.place, cells, row.columns, row.header)


def _has_no_words(rows: Sequence[Row]) -> bool:
    """Whether no cell shows the export to have the choices' text."""
    return not any(
        key(cell) in ("true", "mentions_it", "does_not")
        for row in rows
        for cell in row.cells.values()
    )
