"""What an answerer hands in."""

import datetime as dt

from pydantic import ConfigDict, Field

from pipelines.audience.forecast.expected import Expected
from pipelines.audience.personas import Persona
from pipelines.llm.meter import Usage
from pipelines.questions.family import Shares
from pipelines.store.files import Document

ANSWERERS = {
    "audience": "Synthetic audience",
    "ungrounded": "Personas without reviews",
    "trend_prior": "Recency-weighted history",
    "recent_prior": "Repeating the last window",
    "corpus_prior": "Repeating all history",
    "uniform": "A flat guess",
}
"""Each answerer's key, and what people call it. All but the first are baselines."""

NOT_BACKTESTED = "only the local engine is tested on earlier windows"


class Answer(Document):
    """A share for each option, or else the reason for abstaining."""

    model_config = ConfigDict(allow_inf_nan=True)  # It is for the check to refuse these, by name.

    shares: list[float] | None = None
    abstention: str | None = None

    @classmethod
    def of(cls, amounts: Shares) -> "Answer":
        return cls(shares=(amounts / amounts.sum()).tolist())


class Answers(Document):
    """By answerer, then by question id."""

    by_answerer: dict[str, dict[str, Answer]]


class TrainingCounts(Document):
    """How many training reviews picked each option: in the last `test_days` of training, and in all of it."""

    last_window: list[int]
    ever: list[int]


class BaselineAnswers(Answers):
    training_counts: dict[str, TrainingCounts] = Field(default_factory=dict)


class Evidence(Document):
    """What was retrieved for one question: the reviews that answered it, and the versions that nearly matched."""

    matches: int
    newest_match: dt.date | None
    near_matches: list[int]
    quoted: list[int] = Field(default_factory=list)
    """The versions whose text a language model was shown."""

    @property
    def cited(self) -> list[int]:
        return self.near_matches + self.quoted


class PersonaReply(Document):
    """What a language model said for one persona, which is given by its position."""

    answerer: str
    question: str
    persona: int
    repeat: int
    order: list[int]
    """The positions of the options, in the order in which they were shown."""
    shares: list[float] | None
    """In the question's own order."""
    abstention: str | None


class SyntheticAnswers(Answers):
    expected: dict[str, Expected] = Field(default_factory=dict)
    no_expected_reason: str = NOT_BACKTESTED
    """For the questions that are not in `expected`."""
    evidence: dict[str, Evidence]
    personas: list[Persona]
    personas_built_through: dt.date
    replies: list[PersonaReply] = Field(default_factory=list)
    usage: Usage | None = None
