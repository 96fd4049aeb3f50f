"""SurveyMonkey's exports. A question heads its first column alone, and a second row heads each of its columns."""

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
_UNMATCHED = "its subheadings do not line up with the questions above; export it again, with condensed columns"


def is_header(keys: Sequence[str]) -> bool:
    return any(name in keys for name in _IDS) and any(name in keys for name in _COLLECTORS)


def respondents(path: Path, rows: Sequence[Row]) -> Respondents | None:
    subheadings, *responses = rows
    has_ids = any(name in subheadings.cells for name in _IDS)
    has_sole_column = any(key(cell) in _SOLE_COLUMN for cell in subheadings.cells.values())
    if has_ids or not (
        is_header(subheadings.columns) or (has_sole_column and subheadings.columns[0] in _IDS)
    ):
        return None
    subheaded = _under_subheadings(path, subheadings, responses)
    headed, may_be_coded = columns_of(rows), _has_no_words(subheaded)
    columns = {name: column for name, column in headed.items() if name not in subheadings.cells}
    cells = {
        row.place: {name: row.cells[name] for name in columns if name in row.cells}
        for row in responses
    }
    for heading, parts in _parts_by_question(subheadings, columns_of(subheaded)):
        for number, (column, answers) in enumerate(
            _columns(headed[heading].name, parts, subheaded, may_be_coded)
        ):
            name = f"{heading}/{number}" if number else heading
            columns[name] = column
            for place, answer in answers.items():
                cells.setdefault(place, {})[name] = answer
    return Respondents(
        [Row(place, its) for place, its in cells.items()], columns, "a SurveyMonkey export"
    )


def _under_subheadings(path: Path, subheadings: Row, responses: Sequence[Row]) -> list[Row]:
    """The file read again with its second row as the header, since a column with no heading is dropped."""
    known = set(map(key, subheadings.cells.values()))
    ids = {key(row.cells[name]) for row in responses for name in _IDS if name in row.cells}

    def likeness(header: Sequence[str]) -> tuple[bool, int]:
        keys = set(map(key, header))
        return known <= keys and ids.isdisjoint(keys) and not is_header(list(keys)), 0

    return read_rows(path, likeness, may_repeat=lambda column: True)


def _parts_by_question(
    subheadings: Row, parts: dict[str, QuestionColumn]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each question's key, with its columns' keys and subheadings.

    No question has a subheading twice, so going backwards, its columns end at the one that is under its heading.
    """
    remaining = list(parts.items())
    for heading, first_subheading in reversed(subheadings.cells.items()):
        own = {}
        while remaining:
            name, part = remaining.pop()
            if resembles_question(part.name) or not _COMMENT.search(name):
                own[name] = part.name
            if key(part.name) == key(first_subheading):
                break
        else:
            raise subheadings.error(_UNMATCHED)
        yield heading, own
    if remaining:
        raise subheadings.error(_UNMATCHED)


def _columns(
    question: str, parts: dict[str, str], rows: Sequence[Row], may_be_coded: bool
) -> Iterator[tuple[QuestionColumn, dict[str, str]]]:
    """Each of a question's columns, with its answers by the place of their row."""
    answers = {
        name: {row.place: row.cells[name] for row in rows if name in row.cells} for name in parts
    }
    answers_vary = any(len(set(its.values())) > 1 for its in answers.values())
    is_matrix = answers_vary or all(map(resembles_question, parts.values()))
    is_condensed = any(key(subheading) in _SOLE_COLUMN for subheading in parts.values())
    for name, subheading in parts.items():
        row, mark, option = subheading.partition("? - ")
        if mark:  # A column for each option of each row of a matrix.
            offered = tuple(
                each.removeprefix(row + mark)
                for each in parts.values()
                if each.startswith(row + mark)
            )
            yield QuestionColumn(f"{row}?", offered=offered), dict.fromkeys(answers[name], option)
        elif len(parts) > 1 and not (is_matrix or is_condensed):  # A column for each option.
            yield (
                QuestionColumn(question, offered=tuple(parts.values())),
                dict.fromkeys(answers[name], subheading),
            )
        else:  # The whole question, or one row of a matrix.
            heading = question if key(subheading) in _SOLE_COLUMN else f"{question} - {subheading}"
            yield QuestionColumn(heading, may_be_coded=may_be_coded), answers[name]


def _has_no_words(rows: Sequence[Row]) -> bool:
    """Whether every choice is a bare number, as in an export of numerical values."""
    choices = (
        cell
        for row in rows
        for name, cell in row.cells.items()
        if name.partition("#")[0] == "response"
    )
    return all(map(str.isdigit, choices))
