"""A table with a row for each respondent and a column for each question."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pipelines.comparisons.exchange.names import QuestionIndex, resembles_question
from pipelines.comparisons.exchange.options import OptionError, check_hint, check_offered, is_scale
from pipelines.comparisons.exchange.pack import PackedQuestion
from pipelines.comparisons.exchange.tally import AnswerEntries, AnswerEntry, weight_of
from pipelines.errors import InputError
from pipelines.reviews.readers.sheets import Row, key

_TOTALS = ("total", "totals", "grand_total")


@dataclass(frozen=True)
class QuestionColumn:
    """What a file says about a column, besides the answers in it."""

    name: str
    wording: str = ""
    offered: tuple[str, ...] = ()
    """The options that respondents were shown, where the file has them."""
    may_be_coded: bool = False
    """Whether its numbers may be the choices' codes, and not their text."""


@dataclass(frozen=True)
class Respondents:
    rows: Sequence[Row]
    columns: dict[str, QuestionColumn]
    """By the keys of the rows' cells."""
    description: str = "respondents' choices"
    warnings: list[str] = field(default_factory=list)


def columns_of(rows: Sequence[Row]) -> dict[str, QuestionColumn]:
    """Each column under its own heading. The records of a JSON file need not all have the same ones."""
    headers = dict.fromkeys((row.columns, row.header) for row in rows)
    return {
        column: QuestionColumn(name)
        for keys, names in headers
        for column, name in zip(keys, names, strict=True)
    }


def read_wide_form(path: Path, respondents: Respondents, questions: QuestionIndex) -> AnswerEntries:
    last = respondents.rows[-1]
    first_cell = next(iter(last.cells.values()), "")
    if key(first_cell) in _TOTALS:
        raise last.error("it is a row of totals; remove it")
    entries = AnswerEntries(
        respondents.description, everyone={row.place: weight_of(row) for row in respondents.rows}
    )
    entries.warnings.extend(respondents.warnings)
    keys_by_question: dict[PackedQuestion, list[str]] = {}
    coded = []
    for column_key, column in respondents.columns.items():
        if not (
            answers := {
                row.cells[column_key] for row in respondents.rows if column_key in row.cells
            }
        ):
            continue
        if question := _question(path, column, questions):
            keys_by_question.setdefault(question, []).append(column_key)
            if column.may_be_coded and is_scale(question) and all(map(str.isdigit, answers)):
                _check_codes(path, question, answers)
                coded.append(question.id)
        elif asking := [
            each for each in (column.wording, column.name) if "?" in each or each.endswith("]")
        ]:
            entries.strangers.append(asking[0])
        elif resembles_question(column.name):
            entries.strangers.append(key(column.name).removeprefix("answer_"))
    for question, keys in keys_by_question.items():
        exact = [each for each in keys if questions.exactly(respondents.columns[each].name)]
        for row in respondents.rows:
            used = [each for each in exact if each in row.columns] or keys
            entries.strangers.extend(
                each for each in keys if each in row.cells and each not in used
            )
            chosen = dict.fromkeys(
                row.cells[column_key] for column_key in used if column_key in row.cells
            )
            entries.by_question[question].extend(
                AnswerEntry(row, row.place, option) for option in chosen
            )
    if coded:
        entries.warnings.append(
            f"The numbers in {path}, as for {coded[0]}, may be the choices' codes, and were taken as the options. That "
            "is wrong if the choices were recoded, or listed from best to worst; to be sure, export their text."
        )
    return entries


def _question(
    path: Path, column: QuestionColumn, questions: QuestionIndex
) -> PackedQuestion | None:
    by_name, by_wording = questions.find(column.name), questions.find(column.wording)
    if by_name and by_wording and by_name != by_wording:
        raise InputError(
            f"{path} has a column named for {by_name.id} with the wording of {by_wording.id}; rename it."
        )
    if question := by_name or by_wording:
        check_hint(question, column.name)
        check_hint(question, column.wording)
        try:
            check_offered(question, column.offered)
        except OptionError as error:
            raise InputError(f"{path}, among the options that were offered: {error}.") from None
    return question


def _check_codes(path: Path, question: PackedQuestion, codes: set[str]) -> None:
    """Tools number choices from 1, so on a scale from 0 each code is one too high unless it was set by hand."""
    if question.options[0] == "0" and "0" not in codes:
        raise InputError(
            f"{path} may hold the choices' codes, which start at 1, and the options of {question.id} start at 0; "
            "export the choices' text, or keep just one row of headings if these are the options."
        )
