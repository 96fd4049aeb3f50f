"""Reading a table that has a row for each answer, or for each option of a distribution."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.comparisons.exchange.names import (
    AMOUNT_COLUMNS,
    CHOICE_COLUMNS,
    COUNT_COLUMNS,
    QUESTION_COLUMNS,
    RESPONDENT_COLUMNS,
    QuestionIndex,
)
from pipelines.comparisons.exchange.options import check_hint
from pipelines.comparisons.exchange.tally import AnswerEntries, AnswerEntry, weight_of
from pipelines.errors import InputError
from pipelines.reviews.readers.sheets import Row


@dataclass(frozen=True)
class _LongFormColumns:
    """The names of the columns for the question, the option, its share or count, and who chose."""

    question: str
    choice: str
    amount: str | None
    respondent: str | None

    def respondent_of(self, row: Row) -> str | None:
        """Who gave a row's answer. None for a distribution over the whole audience."""
        if self.respondent:
            return row.cells.get(self.respondent)
        return None if self.amount else row.place

    def entry(self, row: Row) -> AnswerEntry | None:
        """What a row adds to the tally, or None if it adds nothing."""
        option = row.cells.get(self.choice, "")
        if self.amount:
            is_count = self.amount in COUNT_COLUMNS
            amount = row.count(self.amount) if is_count else row.number(self.amount)
            if amount is None:
                return None
            return AnswerEntry(row, self.respondent_of(row), option, amount)
        if self.respondent and not option:
            # The tally already counts a named respondent as abstaining wherever they have no entry.
            return None
        return AnswerEntry(row, self.respondent_of(row), option or "no answer")

    def describe(self) -> str:
        description = "respondents' choices"
        if self.amount:
            description = f"distributions, from its {self.amount} column"
        if self.respondent:
            description += f", for each {self.respondent}"
        return description


def read_long_form(
    path: Path, rows: Sequence[Row], questions: QuestionIndex
) -> AnswerEntries | None:
    """The table's entries, or None if it does not have this layout."""
    columns = _find_columns(path, rows, questions)
    if columns is None:
        return None
    entries = AnswerEntries(columns.describe(), columns.amount)
    for row in rows:
        name = row.cells.get(columns.question)
        if not name:
            raise row.error(f"it has no {columns.question}; fill that in, or remove the row")
        if columns.respondent:
            entries.respondent_weights[columns.respondent_of(row)] = weight_of(row)
        entry = columns.entry(row)
        question = questions.find(name)
        if question:
            check_hint(question, name)
            entries.by_question[question].extend([entry] if entry else [])
        elif columns.choice in row.cells or columns.amount in row.cells:
            entries.unknown_questions.append(name)
    return entries


def _find_columns(
    path: Path, rows: Sequence[Row], questions: QuestionIndex
) -> _LongFormColumns | None:
    filled = {column for row in rows for column in row.cells}
    choice = _first_filled(CHOICE_COLUMNS, filled)
    amount = _first_filled(AMOUNT_COLUMNS, filled)
    respondent = _first_filled(RESPONDENT_COLUMNS, filled)
    matches_by_column = {
        column: _count_known_questions(rows, column, questions)
        for column in QUESTION_COLUMNS
        if column in filled
    }
    if not (choice and matches_by_column):
        return None
    question = max(matches_by_column, key=lambda column: matches_by_column[column])
    if not matches_by_column[question] and any(map(questions.find, filled)):
        # The questions are headings, so this is a wide table with an id and a comment column.
        return None
    if not (respondent or amount) and "id" in filled and question != "id":
        respondent = "id"
    if not (amount or respondent or "weight" in filled):
        # A sheet that lists each option once is unfilled. As respondents it would be a flat guess.
        repeats = Counter((row.cells.get(question), row.cells.get(choice)) for row in rows)
        if choice == "option" or max(repeats.values()) == 1:
            raise InputError(
                f"{path} has no shares and no respondents; fill in a share or a respondent column."
            )
    return _LongFormColumns(question, choice, amount, respondent)


def _first_filled(candidates: Sequence[str], filled: set[str]) -> str | None:
    return next((name for name in candidates if name in filled), None)


def _count_known_questions(rows: Sequence[Row], column: str, questions: QuestionIndex) -> int:
    return sum(1 for row in rows if questions.find(row.cells.get(column, "")))
