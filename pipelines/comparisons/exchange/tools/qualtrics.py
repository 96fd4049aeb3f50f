"""Reading Qualtrics' exports.

The header has a short tag for each column. Beneath it is a row of the questions' wordings and, in
most exports, a row of import ids.
"""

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


def read_respondents(rows: Sequence[Row]) -> Respondents | None:
    """The real responses in a Qualtrics export, or None if the rows are not Qualtrics'."""
    wordings = rows[0].cells if _starts_with_wordings(rows) else {}
    below_wordings = rows[1:] if wordings else rows
    responses = [row for row in below_wordings if not _is_import_ids(row)]
    if len(responses) == len(rows):
        # With no extra header rows, only a status column and Qualtrics' own ids identify it.
        has_qualtrics_ids = all(_metadata(row, "responseid").startswith("R_") for row in rows)
        if not ("status" in rows[0].columns and has_qualtrics_ids):
            return None
    status = _status_column(rows[0].columns, wordings)
    real = [_without_unanswered(row) for row in responses if not _is_trial(row, status)]
    if responses and not real:
        raise responses[0].error(
            "it is a preview, a test or spam, as every response is; export the real responses"
        )
    may_be_coded = _may_be_coded(real, status)
    columns = {
        column_key: QuestionColumn(
            column.name, _wording(wordings, column_key), may_be_coded=may_be_coded
        )
        for column_key, column in columns_of(rows).items()
    }
    description = "a Qualtrics export"
    trials = len(responses) - len(real)
    if trials:
        description += (
            f", without the {trials:,} of its responses marked as a preview, a test or spam"
        )
    return Respondents(real, columns, description)


def _starts_with_wordings(rows: Sequence[Row]) -> bool:
    """Whether the first row under the header holds the questions' wordings."""
    first = rows[0]
    if _is_import_ids(first):
        return False
    if len(rows) > 1 and _is_import_ids(rows[1]):
        return True
    if is_header(first.columns) and not _METADATA.isdisjoint(map(_tag, first.cells.values())):
        return True
    # In another language, a date's heading is still known by having no digit.
    has_no_date = re.fullmatch(r"\D+", _metadata(first, "startdate"))
    return bool(has_no_date and _metadata(first, "responseid"))


def _status_column(columns: Sequence[str], wordings: dict[str, str]) -> str:
    """The key of the column that is tagged or worded "Status". Empty if there is none."""
    for column in columns:
        if column == "status" or key(wordings.get(column, "")) == "status":
            return column
    return ""


def _may_be_coded(rows: Sequence[Row], status_column: str) -> bool:
    """Whether the export may hold the choices' numeric codes in place of their text."""
    # An export of the choices' text has the status in words too.
    if not all(row.cells.get(status_column, "0").isdigit() for row in rows):
        return False
    return bool(status_column) or not _has_choice_text(rows)


def _wording(wordings: dict[str, str], column: str) -> str:
    """A column's wording, without the " - 1" that Qualtrics adds for a question's only slider."""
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
    """Whether a response is a preview, a test or spam."""
    status = row.cells.get(status_column, "")
    if status.isdecimal() and int(status[:9]) & _TRIAL_BITS:
        return True
    channel = _metadata(row, "distributionchannel")
    return bool(_TRIAL_WORDS.search(status)) or channel in ("preview", "test")


def _without_unanswered(row: Row) -> Row:
    cells = {column: cell for column, cell in row.cells.items() if cell != _SEEN_BUT_UNANSWERED}
    return Row(row.place, cells, row.columns, row.header)


def _has_choice_text(rows: Sequence[Row]) -> bool:
    """Whether any cell has a word that only an export of the choices' text would have."""
    return any(
        key(cell) in ("true", "mentions_it", "does_not")
        for row in rows
        for cell in row.cells.values()
    )
