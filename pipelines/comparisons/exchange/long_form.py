"""A table with a row for each answer, or for each option of a distribution."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.comparisons.exchange.names import (
    AMOUNT,
    CHOICE,
    COUNTS,
    QUESTION,
    WHO,
    QuestionIndex,
)
from pipelines.comparisons.exchange.options import check_hint
from pipelines.comparisons.exchange.tally import AnswerEntries, AnswerEntry, weight_of
from pipelines.errors import InputError
from pipelines.reviews.readers.sheets import Row


@dataclass(frozen=True)
class _Columns:
    """The columns that say which question, which option, how much of it and who."""

    question: str
    choice: str
    amount: str | None
    who: str | None

    def respondent(self, row: Row) -> str | None:
        return row.cells.get(self.who or "") if self.who or self.amount else row.place

    def entry(self, row: Row) -> AnswerEntry | None:
        """None for a row that adds nothing to the tally."""
        option = row.cells.get(self.choice, "")
        if self.amount:
            amount = row.count(self.amount) if self.amount in COUNTS else row.number(self.amount)
            return (
                None if amount is None else AnswerEntry(row, self.respondent(row), option, amount)
            )
        if (
            not option and self.who
        ):  # A named respondent is missed on every question that it leaves out.
            return None
        return AnswerEntry(row, self.respondent(row), option or "no answer")


def read_long_form(
    path: Path, rows: Sequence[Row], questions: QuestionIndex
) -> AnswerEntries | None:
    """None if the table does not have this layout."""
    if not (columns := _columns(path, rows, questions)):
        return None
    description = (
        f"distributions, from its {columns.amount} column"
        if columns.amount
        else "respondents' choices"
    )
    if columns.who:
        description += f", for each {columns.who}"
    entries = AnswerEntries(description, columns.amount)
    for row in rows:
        if not (name := row.cells.get(columns.question)):
            raise row.error(f"it has no {columns.question}; fill that in, or remove the row")
        if columns.who:
            entries.everyone[columns.respondent(row)] = weight_of(row)
        entry = columns.entry(row)
        if question := questions.find(name):
            check_hint(question, name)
            entries.by_question[question].extend([entry] if entry else [])
        elif columns.choice in row.cells or columns.amount in row.cells:
            entries.strangers.append(name)
    return entries


def _columns(path: Path, rows: Sequence[Row], questions: QuestionIndex) -> _Columns | None:
    filled = {column for row in rows for column in row.cells}
    choice, amount, who = (
        next(filter(filled.__contains__, names), None) for names in (CHOICE, AMOUNT, WHO)
    )
    questions_named = {
        column: sum(bool(questions.find(row.cells.get(column, ""))) for row in rows)
        for column in QUESTION
        if column in filled
    }
    if not (choice and questions_named):
        return None
    question = max(questions_named, key=questions_named.__getitem__)
    if not questions_named[question] and any(
        map(questions.find, filled)
    ):  # A respondent's id beside a comment.
        return None
    if not (who or amount) and "id" in filled and question != "id":
        who = "id"
    pairs = Counter((row.cells.get(question), row.cells.get(choice)) for row in rows)
    # Each option once and nobody named: taken as respondents, such a table would be a flat guess.
    if not (amount or who or "weight" in filled) and (
        choice == "option" or max(pairs.values()) == 1
    ):
        raise InputError(
            f"{path} has no shares and no respondents; fill in a share or a respondent column."
        )
    return _Columns(question, choice, amount, who)
