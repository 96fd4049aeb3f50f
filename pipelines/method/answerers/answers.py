"""The types in which every answerer returns its answers."""

import datetime as dt
from collections import defaultdict
from collections.abc import Sequence

from pydantic import ConfigDict, Field

from pipelines.method.answerers.forecast.expected_error import Expected
from pipelines.method.answerers.personas import Persona
from pipelines.method.llm.meter import Usage
from pipelines.method.questions.family import Shares
from pipelines.store.files import Document

ANSWERERS = {
    "audience": "Synthetic audience",
    "ungrounded": "All-time persona profiles",
    "trend_prior": "Recency-weighted history",
    "recent_prior": "Repeating the last window",
    "corpus_prior": "Repeating all history",
    "uniform": "A flat guess",
}
"""Each answerer's key, and what people call it. All but the first are baselines."""

NOT_BACKTESTED = "only the local engine is tested on earlier windows"


class Answer(Document):
    """A share for each option, or else the reason for abstaining."""

    # NaN is let through so that the check on answers can refuse it, and name the question.
    model_config = ConfigDict(allow_inf_nan=True)

    shares: list[float] | None = None
    abstention: str | None = None
    abstained_weight: float = 0
    """The weighted share of an outside audience's respondents who gave no answer."""

    @classmethod
    def of(cls, amounts: Shares) -> "Answer":
        """The answer whose shares are in proportion to these amounts."""
        return cls(shares=(amounts / amounts.sum()).tolist())


class Answers(Document):
    """By answerer, then by question id."""

    by_answerer: dict[str, dict[str, Answer]]


class TrainingCounts(Document):
    """How many training reviews picked each option, in the last `test_days` and in all training."""

    last_window: list[int]
    ever: list[int]


class BaselineAnswers(Answers):
    training_counts: dict[str, TrainingCounts]


class Evidence(Document):
    """What was retrieved for one question."""

    matches: int
    """How many training reviews answer the question."""
    newest_match: dt.date | None
    near_matches: list[int]
    """The review versions that search found on the question's subject, but its pattern missed."""
    quoted: list[int] = Field(default_factory=list)
    """The versions whose text a language model was shown."""

    @property
    def cited(self) -> list[int]:
        return self.near_matches + self.quoted


class PersonaReply(Document):
    """What a language model answered for one persona. `persona` is the persona's position."""

    answerer: str
    question: str
    persona: int
    repeat: int
    order: list[int]
    """The positions of the options, in the order in which they were shown."""
    shares: list[float] | None
    """The shares, in the question's own order of options."""
    abstention: str | None


def abstained_weights(
    replies: Sequence[PersonaReply], weights: Sequence[float]
) -> dict[str, dict[str, float]]:
    """The share of the personas' weight that abstained, by question and then by answerer.

    Shares of 0 are left out. `weights` has one entry for each persona. A persona that abstained in
    some of its repeats counts in proportion.
    """
    asked: dict[tuple[str, str], float] = defaultdict(float)
    abstained: dict[tuple[str, str], float] = defaultdict(float)
    for reply in replies:
        asked[reply.question, reply.answerer] += weights[reply.persona]
        if not reply.shares:
            abstained[reply.question, reply.answerer] += weights[reply.persona]
    shares: dict[str, dict[str, float]] = {}
    for (question, answerer), weight in abstained.items():
        if weight:
            shares.setdefault(question, {})[answerer] = weight / asked[question, answerer]
    return shares


class SyntheticAnswers(Answers):
    """The answers of the audience and of its ungrounded baseline, and what they were based on."""

    expected: dict[str, Expected] = Field(default_factory=dict)
    no_expected_reason: str = NOT_BACKTESTED
    """Why a question that is not in `expected` has no expected error."""
    evidence: dict[str, Evidence]
    personas: list[Persona]
    personas_built_through: dt.date
    replies: list[PersonaReply] = Field(default_factory=list)
    usage: Usage | None = None
