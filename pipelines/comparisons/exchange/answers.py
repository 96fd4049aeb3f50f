"""Reading an outside audience's answers: distributions, or simulated respondents one by one."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.comparisons.exchange.forms import likeness, records, saved_by_tool
from pipelines.comparisons.exchange.long_form import read_long_form
from pipelines.comparisons.exchange.names import RESERVED, WHO, QuestionIndex
from pipelines.comparisons.exchange.options import OptionError
from pipelines.comparisons.exchange.pack import PackedQuestion
from pipelines.comparisons.exchange.tally import AnswerEntries, answers_of
from pipelines.comparisons.exchange.wide_form import Respondents, columns_of, read_wide_form
from pipelines.config.limits import EARLIEST
from pipelines.errors import InputError
from pipelines.method.answerers.answers import Answer
from pipelines.reviews.readers.sheets import Row, read_rows, refuse_thousands
from pipelines.reviews.readers.times import possible_days


@dataclass(frozen=True)
class Reading:
    answers: dict[str, Answer]
    strangers: list[str]
    """Names that look like questions and are not asked."""
    sentence: str
    warnings: list[str]


@dataclass(frozen=True)
class Sheet:
    path: Path
    rows: Sequence[Row]
    respondents: Respondents | None
    """The same rows with what else their tool says of them, if the file is a known tool's."""

    @classmethod
    def read(cls, path: Path) -> "Sheet":
        rows = read_rows(path, likeness, records, may_repeat=lambda column: column not in RESERVED)
        rows = [row for row in rows if not _is_decoration(row)]
        respondents = saved_by_tool(path, rows) if rows else None
        sheet = cls(path, respondents.rows if respondents else rows, respondents)
        if not sheet.rows:
            raise InputError(
                f"{path} has no answers; give distributions, or one row for each respondent."
            )
        return sheet

    def as_of(self, expected: Sequence[dt.date]) -> dt.date | None:
        """The date of the pack that it answers, where it says so. An expected one settles day against month."""
        said, today = set(), dt.datetime.now(dt.UTC).date()
        for written, row in {
            row.cells["as_of"]: row for row in self.rows if "as_of" in row.cells
        }.items():
            possible = possible_days(written)
            days = possible.intersection(expected) or possible
            if len(days) != 1 or not EARLIEST <= min(days) <= today:
                raise row.error(
                    f"its as_of is {written[:40]!r}; write a past day as 2025-05-26, or remove that column"
                )
            said |= days
        if len(said) > 1:
            raise InputError(
                f"{self.path} answers several as-of dates; give each date a file of its own."
            )
        return next(iter(said), None)

    def answers(self, questions: Sequence[PackedQuestion]) -> Reading:
        weighting = ", weighted by its weight column" if self._is_weighted() else ""
        try:
            entries = self._entries(QuestionIndex(questions))
        except OptionError as error:
            raise InputError(f"{self.path}: {error}.") from None
        if not any(entries.by_question.values()):
            raise InputError(
                f"{self.path} answers none of the {len(questions)} questions; use the pack's ids, such as "
                f"{questions[0].id}, or its exact wordings, in a question_id column or as columns' names, and check "
                "--audience and --as-of."
            )
        sentence = f"{self.path} is read as {entries.description}{weighting}."
        return Reading(
            answers_of(entries), list(dict.fromkeys(entries.strangers)), sentence, entries.warnings
        )

    def _entries(self, questions: QuestionIndex) -> AnswerEntries:
        if not self.respondents and (entries := read_long_form(self.path, self.rows, questions)):
            return entries
        respondents = self.respondents or Respondents(self.rows, columns_of(self.rows))
        return read_wide_form(self.path, respondents, questions)

    def _is_weighted(self) -> bool:
        if not any("weight" in row.cells for row in self.rows):
            return False
        refuse_thousands((row, row.cells.get("weight")) for row in self.rows)
        if bare := next((row for row in self.rows if row.number("weight") is None), None):
            raise bare.error(
                "it has no weight, as other rows do; fill that in, or remove the column"
            )
        return True


def _is_decoration(row: Row) -> bool:
    """Whether a row is only a dash in place of a respondent."""
    if len(row.cells) != 1:
        return False
    ((column, cell),) = row.cells.items()
    return column in WHO and not cell.strip("-")
