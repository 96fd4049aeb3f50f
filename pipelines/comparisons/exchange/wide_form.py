"""Reading a table that has a row for each respondent and a column for each question."""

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
    """A row for each respondent, with what the file says about each column."""

    rows: Sequence[Row]
    columns: dict[str, QuestionColumn]
    """Each column, under the key that it has in `Row.cells`."""
    description: str = "respondents' choices"
    warnings: list[str] = field(default_factory=list)


def columns_of(rows: Sequence[Row]) -> dict[str, QuestionColumn]:
    """Every column that any row has, by its key. The records of a JSON file may differ."""
    headers = dict.fromkeys((row.columns, row.header) for row in rows)
    return {
        column: QuestionColumn(name)
        for keys, names in headers
        for column, name in zip(keys, names, strict=True)
    }


def read_wide_form(path: Path, respondents: Respondents, questions: QuestionIndex) -> AnswerEntries:
    """The table's entries. A column that is no question is ignored."""
    _refuse_totals(respondents.rows[-1])
    entries = AnswerEntries(
        respondents.description,
        respondent_weights={row.place: weight_of(row) for row in respondents.rows},
        warnings=list(respondents.warnings),
    )
    keys_by_question: dict[PackedQuestion, list[str]] = {}
    maybe_coded = []
    for column_key, column in respondents.columns.items():
        answers = {row.cells[column_key] for row in respondents.rows if column_key in row.cells}
        if not answers:
            continue
        question = _question_in(path, column, questions)
        if question is None:
            name = _unknown_question_name(column)
            if name is not None:
                entries.unknown_questions.append(name)
            continue
        keys_by_question.setdefault(question, []).append(column_key)
        if column.may_be_coded and is_scale(question) and all(map(str.isdigit, answers)):
            _check_codes(path, question, answers)
            maybe_coded.append(question.id)

    for question, keys in keys_by_question.items():
        # Of several columns that fit a question, one that has its exact id or name wins.
        exact = [each for each in keys if questions.find_exact(respondents.columns[each].name)]
        for row in respondents.rows:
            used = [each for each in exact if each in row.columns] or keys
            ignored = [each for each in keys if each in row.cells and each not in used]
            entries.unknown_questions.extend(ignored)
            chosen = dict.fromkeys(row.cells[each] for each in used if each in row.cells)
            entries.by_question[question] += [AnswerEntry(row, row.place, each) for each in chosen]
    if maybe_coded:
        entries.warnings.append(
            f"The numbers in {path}, as for {maybe_coded[0]}, may be the choices' codes, and were "
            "taken as the options. That is wrong if the choices were recoded, or listed from best "
            "to worst; to be sure, export their text."
        )
    return entries


def _refuse_totals(last_row: Row) -> None:
    first_cell = next(iter(last_row.cells.values()), "")
    if key(first_cell) in _TOTALS:
        raise last_row.error("it is a row of totals; remove it")


def _question_in(
    path: Path, column: QuestionColumn, questions: QuestionIndex
) -> PackedQuestion | None:
    """The question that a column answers. Refuses one that was asked on another scale."""
    by_name, by_wording = questions.find(column.name), questions.find(column.wording)
    if by_name and by_wording and by_name != by_wording:
        raise InputError(
            f"{path} has a column named for {by_name.id} with the wording of {by_wording.id}; "
            "rename it."
        )
    question = by_name or by_wording
    if question:
        check_hint(question, column.name)
        check_hint(question, column.wording)
        try:
            check_offered(question, column.offered)
        except OptionError as error:
            raise InputError(f"{path}, among the options that were offered: {error}.") from None
    return question


def _unknown_question_name(column: QuestionColumn) -> str | None:
    """The name for an unmatched column in a warning. None if it is not like a question."""
    for heading in (column.wording, column.name):
        if "?" in heading or heading.endswith("]"):
            return heading
    if resembles_question(column.name):
        return key(column.name).removeprefix("answer_")
    return None


def _check_codes(path: Path, question: PackedQuestion, codes: set[str]) -> None:
    """Refuse what may be codes on a scale from 0. Tools count from 1, so each is one too high."""
    if question.options[0] == "0" and "0" not in codes:
        raise InputError(
            f"{path} may hold the choices' codes, which start at 1, and the options of "
            f"{question.id} start at 0; export the choices' text, or keep just one row of headings "
            "if these are the options."
        )
