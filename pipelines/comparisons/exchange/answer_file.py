"""Reading a file of an outside audience's answers, as distributions or as single respondents."""

import dataclasses
import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.comparisons.exchange.formats import flatten_json, header_score, read_tool_export
from pipelines.comparisons.exchange.long_form import read_long_form
from pipelines.comparisons.exchange.names import RESERVED_COLUMNS, RESPONDENT_COLUMNS, QuestionIndex
from pipelines.comparisons.exchange.options import OptionError
from pipelines.comparisons.exchange.pack import PackedQuestion
from pipelines.comparisons.exchange.tally import AnswerEntries, tally_answers
from pipelines.comparisons.exchange.wide_form import Respondents, columns_of, read_wide_form
from pipelines.config.limits import EARLIEST
from pipelines.config.names import slugify
from pipelines.errors import InputError
from pipelines.method.answerers.answers import Answer
from pipelines.reviews.readers.sheets import Row, read_rows, refuse_thousands
from pipelines.reviews.readers.times import possible_days

_FORM_COLUMNS = {"audience", "question_id", "option", "as_of", "wording"}


@dataclass(frozen=True)
class ParsedAnswers:
    answers: dict[str, Answer]
    """One answer for each question id that the file mentions."""
    unknown_questions: list[str]
    """Names in the file that look like questions, but are not among those asked."""
    sentence: str
    """Tells the user how the file was understood."""
    warnings: list[str]


@dataclass(frozen=True)
class AnswerFile:
    """The rows of a file of answers, before they are matched with any questions."""

    path: Path
    rows: Sequence[Row]
    respondents: Respondents | None
    """For a known tool's export, the same rows with what the tool says about each column."""

    @classmethod
    def read(cls, path: Path) -> "AnswerFile":
        rows: Sequence[Row] = read_rows(
            path, header_score, flatten_json, may_repeat=lambda name: name not in RESERVED_COLUMNS
        )
        rows = [row for row in rows if not _is_placeholder(row)]
        respondents = read_tool_export(path, rows) if rows else None
        if respondents:
            rows = respondents.rows
        if not rows:
            raise InputError(
                f"{path} has no answers; give distributions, or one row for each respondent."
            )
        return cls(path, rows, respondents)

    @property
    def is_blank_form(self) -> bool:
        """Whether the rows are those of a pack's form, with no share filled in."""
        return all("option" in row.cells and row.cells.keys() <= _FORM_COLUMNS for row in self.rows)

    def by_audience(self, audiences: Sequence[str]) -> dict[str, "AnswerFile"]:
        """Divide the rows by the audience that each names. With one audience, none need name it."""
        rows_by_audience: dict[str, list[Row]] = {}
        for row in self.rows:
            rows_by_audience.setdefault(_audience_of(row, audiences), []).append(row)
        return {
            audience: AnswerFile(
                self.path,
                rows,
                self.respondents and dataclasses.replace(self.respondents, rows=rows),
            )
            for audience, rows in rows_by_audience.items()
        }

    def as_of(self, expected: Sequence[dt.date]) -> dt.date | None:
        """The date in the file's `as_of` column, if it has one.

        A date such as 03/08/2025 can be read two ways, and the reading in `expected` is preferred.
        Only an expected date may be in the future.
        """
        latest = max([dt.datetime.now(dt.UTC).date(), *expected])
        row_by_text = {row.cells["as_of"]: row for row in self.rows if "as_of" in row.cells}
        dates = set()
        for written, row in row_by_text.items():
            possible = possible_days(written)
            days = possible.intersection(expected) or possible
            if len(days) != 1 or not EARLIEST <= min(days) <= latest:
                raise row.error(
                    f"its as_of is {written[:40]!r}; write the pack's date as 2025-05-26, "
                    "or remove that column"
                )
            dates |= days
        if len(dates) > 1:
            raise InputError(
                f"{self.path} answers several as-of dates; give each date a file of its own."
            )
        return next(iter(dates), None)

    def answers(self, questions: Sequence[PackedQuestion]) -> ParsedAnswers:
        """Match the rows with the questions, and tally one answer for each."""
        weighting = ", weighted by its weight column" if self._is_weighted() else ""
        try:
            entries = self._entries(QuestionIndex(questions))
        except OptionError as error:
            raise InputError(f"{self.path}: {error}.") from None
        if not any(entries.by_question.values()):
            raise InputError(
                f"{self.path} answers none of the {len(questions)} questions; use the pack's ids, "
                f"such as {questions[0].id}, or its exact wordings, in a question_id column or as "
                "columns' names, and check that it answers this pack."
            )
        return ParsedAnswers(
            answers=tally_answers(entries),
            unknown_questions=list(dict.fromkeys(entries.unknown_questions)),
            sentence=f"{self.path} is read as {entries.description}{weighting}.",
            warnings=entries.warnings,
        )

    def _entries(self, questions: QuestionIndex) -> AnswerEntries:
        if self.respondents:
            return read_wide_form(self.path, self.respondents, questions)
        entries = read_long_form(self.path, self.rows, questions)
        if entries:
            return entries
        return read_wide_form(self.path, Respondents(self.rows, columns_of(self.rows)), questions)

    def _is_weighted(self) -> bool:
        """Whether the rows have weights. Refuses a file in which only some do."""
        if not any("weight" in row.cells for row in self.rows):
            return False
        refuse_thousands((row, row.cells.get("weight")) for row in self.rows)
        for row in self.rows:
            if row.number("weight") is None:
                raise row.error(
                    "it has no weight, as other rows do; fill that in, or remove the column"
                )
        return True


def _audience_of(row: Row, audiences: Sequence[str]) -> str:
    written = row.cells.get("audience") or row.cells.get("agent_audience")
    if written is None and len(audiences) == 1:
        return audiences[0]
    if written is None:
        raise row.error(
            f"it names no audience; give every row, or every object in a JSON list, an audience "
            f"that is one of {', '.join(audiences)}"
        )
    audience = written if written in audiences else slugify(written)
    if audience not in audiences:
        raise row.error(
            f"its audience is {written[:40]!r}, and the pack has {', '.join(audiences)}; correct it"
        )
    return audience


def _is_placeholder(row: Row) -> bool:
    """Whether a row is only a dash in place of a respondent."""
    if len(row.cells) != 1:
        return False
    ((column, cell),) = row.cells.items()
    return column in RESPONDENT_COLUMNS and not cell.strip("-")
