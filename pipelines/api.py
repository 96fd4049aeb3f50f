"""Scoring an audience that is written in Python. Everything else in `pipelines` is internal."""

import datetime as dt
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from pipelines.audience.answers import Answer
from pipelines.cli.outsiders import Desk
from pipelines.errors import HindcastError, InputError
from pipelines.exchange.answers import distribution
from pipelines.exchange.pack import pack_reviews
from pipelines.questions.family import Question

__all__ = ["Answerer", "HindcastError", "Question", "score"]


class Answerer(Protocol):
    def answer(self, question: Question, reviews: pl.DataFrame, /) -> Sequence[float] | None:
        """A share for each of the question's options, from the training reviews; or None to abstain."""


def score(
    answerer: Answerer,
    *,
    name: str,
    audience: str | None = None,
    as_of: dt.date | None = None,
    home: str | Path | None = None,
    config: str | Path | None = None,
) -> dict[str, Any]:
    """The run, as `hindcast exchange score --json` prints it. A refusal or bad input raises `HindcastError`."""
    desk = Desk.open(Path(home) if home else None, Path(config) if config else None, audience)
    day = as_of or desk.newest_day
    given = desk.prepare(day)
    reviews = pack_reviews(given.training)
    answers = {
        each.id: _checked(answerer.answer(each, reviews.clone()), each) for each in given.questionnaire.questions
    }
    return desk.score(name, answers, day, given_through=None).model_dump(mode="json")


def _checked(shares: Sequence[float] | None, question: Question) -> Answer:
    if shares is None:
        return Answer(abstention="it gave no answer")
    if isinstance(shares, dict | str) or len(shares) != len(question.options) or not (answer := distribution(shares)):
        raise InputError(
            f"The answer to {question.id} is not {len(question.options)} shares that sum to 1; return one for each "
            "option, in order, or None."
        )
    return answer
