"""A round's terms: all that is fixed when it is opened. The pack has them as `trial.json`."""

import datetime as dt
from typing import Literal

from pipelines.config.names import AudienceName
from pipelines.config.retrieval import Retriever
from pipelines.config.scope import Scope
from pipelines.method.questions.family import Question, Questionnaire
from pipelines.reviews.windows import Windows
from pipelines.store.files import Document

Stage = Literal["open", "running", "waiting", "over"]
"""Before the window, during it, during the lag that follows it, and after that."""


def windows_between(test_start: dt.date, test_end: dt.date) -> Windows:
    """A test window with every earlier review as training."""
    train_end = test_start - dt.timedelta(1)
    return Windows(train_start=None, train_end=train_end, test_start=test_start, test_end=test_end)


class AudienceTerms(Document):
    test_start: dt.date
    test_end: dt.date
    scope: Scope | None
    min_answers: int
    persona_count: int
    retriever: Retriever
    labeller_sha256: str
    questions: list[Question]
    withheld: list[str] = []  # noqa: RUF012
    """The themes whose reviews are left out of the pack. Each has one of the questions."""

    @property
    def windows(self) -> Windows:
        return windows_between(self.test_start, self.test_end)

    @property
    def questionnaire(self) -> Questionnaire:
        """All that an entrant is asked."""
        return Questionnaire(questions=self.questions)

    @property
    def with_history(self) -> Questionnaire:
        """The questions behind the decision, which are those about no withheld theme."""
        return Questionnaire(questions=[q for q in self.questions if not self.is_withheld(q)])

    def is_withheld(self, question: Question) -> bool:
        return question.family == "theme_rating" and question.subjects[0] in self.withheld


class Terms(Document):
    format: Literal[1] = 1
    trial: str
    number: int
    sealed: bool
    """True if the window was still to come. False for a screening."""
    simulated: bool
    opened_at: dt.datetime
    hindcast_version: str
    lag_days: int
    previous_sha256: str | None
    """The hash of the terms of the round before, so that no round can go missing unnoticed."""
    audiences: dict[AudienceName, AudienceTerms]

    @property
    def first_day(self) -> dt.date:
        return min(each.test_start for each in self.audiences.values())

    @property
    def last_day(self) -> dt.date:
        return max(each.test_end for each in self.audiences.values())

    @property
    def scored_on(self) -> dt.date:
        """The first day on which the round can be scored."""
        return self.last_day + dt.timedelta(self.lag_days) if self.sealed else self.opened_at.date()

    def stage(self, today: dt.date) -> Stage:
        if today >= self.scored_on:
            return "over"
        if today < self.first_day:
            return "open"
        return "running" if today <= self.last_day else "waiting"

    def takes_entries(self, today: dt.date) -> bool:
        return not self.sealed or today < self.first_day
