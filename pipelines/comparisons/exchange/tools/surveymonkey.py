"""Reading SurveyMonkey's exports, which have two header rows.

A question may take several columns. The first row has its wording above the first of them only, and
the second row has a subheading for each.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pipelines.comparisons.exchange.names import resembles_question
from pipelines.comparisons.exchange.wide_form import QuestionColumn, Respondents, columns_of
from pipelines.reviews.readers.sheets import Row, key, read_rows

_IDS = ("respondent_id", "respondentid")
_COLLECTORS = ("collector_id", "collectorid")
_SOLE_COLUMN = ("response", "open_ended_response")
"""The subheadings of a question that needs just one column."""
_COMMENT = re.compile(r"please_specify|comment")
_UNMATCHED = (
    "its subheadings do not line up with the questions above; export it again, "
    "with condensed columns"
)


def is_header(keys: Sequence[str]) -> bool:
    return any(name in keys for name in _IDS) and any(name in keys for name in _COLLECTORS)


def read_respondents(path: Path, rows: Sequence[Row]) -> Respondents | None:
    """The responses in a SurveyMonkey export, or None if the rows are not SurveyMonkey's."""
    subheadings, *responses = rows
    if not _is_subheadings(subheadings):
        return None
    rows_by_subheading = _read_under_subheadings(path, subheadings, responses)
    may_be_coded = _has_only_numeric_choices(rows_by_subheading)
    headings = columns_of(rows)

    # Start with the columns that have no subheading, such as the respondent's id.
    columns = {name: column for name, column in headings.items() if name not in subheadings.cells}
    cells_by_place = {}
    for row in responses:
        cells_by_place[row.place] = {name: row.cells[name] for name in columns if name in row.cells}

    for heading, parts in _parts_by_question(subheadings, columns_of(rows_by_subheading)):
        found = _question_columns(headings[heading].name, parts, rows_by_subheading, may_be_coded)
        for number, (column, answers) in enumerate(found):
            name = f"{heading}/{number}" if number else heading
            columns[name] = column
            for place, answer in answers.items():
                cells_by_place.setdefault(place, {})[name] = answer
    merged = [Row(place, cells) for place, cells in cells_by_place.items()]
    return Respondents(merged, columns, "a SurveyMonkey export")


def _is_subheadings(row: Row) -> bool:
    """Whether the first row under the header is SurveyMonkey's second header row."""
    if any(name in row.cells for name in _IDS):
        return False
    has_sole_column = any(key(cell) in _SOLE_COLUMN for cell in row.cells.values())
    return is_header(row.columns) or (has_sole_column and row.columns[0] in _IDS)


def _read_under_subheadings(path: Path, subheadings: Row, responses: Sequence[Row]) -> list[Row]:
    """Read the file again with its second row as the header.

    The first reading dropped every column that has no heading in the first row.
    """
    known = set(map(key, subheadings.cells.values()))
    ids = {key(row.cells[name]) for row in responses for name in _IDS if name in row.cells}

    def header_score(header: Sequence[str]) -> tuple[bool, int]:
        keys = set(map(key, header))
        return known <= keys and ids.isdisjoint(keys) and not is_header(list(keys)), 0

    return read_rows(path, header_score, may_repeat=lambda column: True)


def _parts_by_question(
    subheadings: Row, parts: dict[str, QuestionColumn]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each question's key, with the key and subheading of each of its columns.

    No question has a subheading twice. So, going backwards, a question's columns end at the one
    whose subheading is directly under the question's heading.
    """
    remaining = list(parts.items())
    for heading, first_subheading in reversed(subheadings.cells.items()):
        own_parts = {}
        while remaining:
            name, part = remaining.pop()
            if resembles_question(part.name) or not _COMMENT.search(name):
                own_parts[name] = part.name
            if key(part.name) == key(first_subheading):
                break
        else:
            raise subheadings.error(_UNMATCHED)
        yield heading, own_parts
    if remaining:
        raise subheadings.error(_UNMATCHED)


def _question_columns(
    question: str, parts: dict[str, str], rows: Sequence[Row], may_be_coded: bool
) -> Iterator[tuple[QuestionColumn, dict[str, str]]]:
    """Each of a question's columns, with its answers by the place of their row."""
    answers = {}
    for name in parts:
        answers[name] = {row.place: row.cells[name] for row in rows if name in row.cells}
    answers_vary = any(len(set(column.values())) > 1 for column in answers.values())
    is_matrix = answers_vary or all(map(resembles_question, parts.values()))
    is_condensed = any(key(subheading) in _SOLE_COLUMN for subheading in parts.values())
    for name, subheading in parts.items():
        matrix_row, separator, option = subheading.partition("? - ")
        if separator:  # A column for each option of each row of a matrix.
            prefix = matrix_row + separator
            offered = [
                each.removeprefix(prefix) for each in parts.values() if each.startswith(prefix)
            ]
            column = QuestionColumn(f"{matrix_row}?", offered=tuple(offered))
            yield column, dict.fromkeys(answers[name], option)
        elif len(parts) > 1 and not (is_matrix or is_condensed):  # A column for each option.
            column = QuestionColumn(question, offered=tuple(parts.values()))
            yield column, dict.fromkeys(answers[name], subheading)
        else:  # The whole question, or one row of a matrix.
            heading = question if key(subheading) in _SOLE_COLUMN else f"{question} - {subheading}"
            yield QuestionColumn(heading, may_be_coded=may_be_coded), answers[name]


def _has_only_numeric_choices(rows: Sequence[Row]) -> bool:
    """Whether every choice is a bare number, as in an export of numerical values."""
    for row in rows:
        for name, cell in row.cells.items():
            if name.partition("#")[0] == "response" and not cell.isdigit():
                return False
    return True
