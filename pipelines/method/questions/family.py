"""What a question is, and what a family of them must say."""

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
    """All that an answerer is told. `subjects` are the parts of the id after the family."""

    family: FamilyName
    subjects: tuple[str, ...]


class Questionnaire(Document):
    questions: list[Question]


@dataclass(frozen=True)
class Candidate:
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
    """Expressions here are over the columns of `labels.codebook.label`."""

    name: ClassVar[FamilyName]
    title: ClassVar[str]
    rests_on: ClassVar[Literal["themes", "tone"] | None] = None
    """The labels by which its real answers are counted."""
    by_rating: ClassVar[bool] = False
    """Whether a review that answers does so with its rating."""

    @abstractmethod
    def candidates(self, codebook: Codebook, platforms: Sequence[str]) -> Iterator[Candidate]:
        """Every question that could be asked. `platforms` are those that have held-out reviews."""

    @abstractmethod
    def response(self, *subjects: str) -> pl.Expr:
        """The position of the option that a review picks; null where it does not answer."""

    @abstractmethod
    def expectation(self, personas: Tendencies, *subjects: str) -> Shares:
        """From profiles alone, the chance that a persona's review answers and picks each option."""

    def wording(self, question: Question, codebook: Codebook) -> tuple[str, ...]:
        """The options as the question's text puts them."""
        return question.options

    def quotable(self, *subjects: str) -> pl.Expr:
        """Whether a review is worth showing to a language model."""
        return self.response(*subjects).is_not_null()

    def search_for(self, codebook: Codebook, *subjects: str) -> Topic | None:
        """The topic whose near matches say something about the answer, if there is one."""
        return None

    def near_response(self, codebook: Codebook) -> pl.Expr:
        """The option that a near match stands for."""
        return pl.col("stars")

    def ask(
        self, subjects: Sequence[str], text: str, options: Sequence[object], training_count: int
    ) -> Candidate:
        question = Question(
            id=":".join([self.name, *subjects]),
            family=self.name,
            subjects=tuple(subjects),
            text=text,
            options=tuple(map(str, options)),
        )
        return Candidate(question, training_count)
