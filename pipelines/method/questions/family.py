"""Questions, and the base class of a question family."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.config.settings import FamilyName
from pipelines.method.labels.codebook import Codebook
from pipelines.method.labels.topics import Topic
from pipelines.store.files import Document

Shares = NDArray[np.float64]


class OpenQuestion(Document):
    """Any question with options, such as a survey's. No rule says how a review answers it."""

    id: str
    text: str
    options: tuple[str, ...]


class Question(OpenQuestion):
    """A question of a family. `subjects` are the parts of its id after the family's name."""

    family: FamilyName
    subjects: tuple[str, ...]


class Questionnaire(Document):
    questions: list[Question]
    unseen: list[Question] = []  # noqa: RUF012
    """The `theme_rating` questions to answer without the theme's own reviews."""


@dataclass(frozen=True)
class Candidate:
    """A question that could be asked. Those with the highest `training_count` are asked first."""

    question: Question
    training_count: int


@dataclass(frozen=True)
class Tendencies:
    """The personas' profiles as arrays, with one row per persona. No share is exactly 0 or 1."""

    stars: Shares
    text: Shares
    themes: dict[str, Shares]
    features: dict[str, Shares]
    platforms: dict[str, Shares]


class Family(ABC):
    """A kind of question, with the rule by which a review answers it.

    The Polars expressions that its methods return are over the columns of `codebook.label`.
    """

    name: ClassVar[FamilyName]
    """The first part of its questions' ids."""
    title: ClassVar[str]
    """The family's heading in the report."""
    required_label: ClassVar[Literal["themes", "tone"] | None] = None
    """The kind of label by which its answers are counted, if they depend on labels."""
    by_rating: ClassVar[bool] = False
    """Whether a review's answer is its rating."""

    @abstractmethod
    def candidates(self, codebook: Codebook, platforms: Sequence[str]) -> Iterator[Candidate]:
        """Every question that could be asked. `platforms` are those that have held-out reviews."""

    @abstractmethod
    def response(self, *subjects: str) -> pl.Expr:
        """The position of the option that a review picks; null where it does not answer."""

    @abstractmethod
    def expectation(self, personas: Tendencies, *subjects: str) -> Shares:
        """Personas × options: from its profile, the chance that a persona picks each option.

        A row sums to the chance that the persona's review answers at all.
        """

    def wording(self, question: Question, codebook: Codebook) -> tuple[str, ...]:
        """The options as the question's text puts them."""
        return question.options

    def quotable(self, *subjects: str) -> pl.Expr:
        """Whether a review is worth showing to a language model."""
        return self.response(*subjects).is_not_null()

    def search_for(self, codebook: Codebook, *subjects: str) -> Topic | None:
        """The topic to search for, if reviews that come near to mentioning it are evidence."""
        return None

    def near_response(self, codebook: Codebook) -> pl.Expr:
        """The position of the option that a review found by `search_for` counts toward."""
        return pl.col("stars")

    def candidate(
        self, subjects: Sequence[str], text: str, options: Sequence[object], training_count: int
    ) -> Candidate:
        """Build one of this family's questions, with the id `name:subject:subject`."""
        question = Question(
            id=":".join([self.name, *subjects]),
            family=self.name,
            subjects=tuple(subjects),
            text=text,
            options=tuple(map(str, options)),
        )
        return Candidate(question, training_count)
