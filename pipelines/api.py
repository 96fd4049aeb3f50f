"""Scoring an audience or a simulator that is written in Python. Everything else in `pipelines` is internal."""

import contextlib
import datetime as dt
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from pipelines.audits.simulators.builtin import PersonaSimulator
from pipelines.audits.simulators.protocol import Prediction, Simulator
from pipelines.audits.simulators.trajectory import Event, Shown, UserTrajectory
from pipelines.comparisons.exchange.pack import pack_reviews
from pipelines.comparisons.exchange.tally import distribution
from pipelines.config.limits import EARLIEST
from pipelines.errors import HindcastError, InputError
from pipelines.method.answerers.answers import Answer
from pipelines.method.questions.family import Question
from pipelines.workflows.exchange import Exchange

__all__ = [
    "Answerer",
    "Event",
    "HindcastError",
    "PersonaSimulator",
    "Prediction",
    "Question",
    "Shown",
    "Simulator",
    "UserTrajectory",
    "score",
]


class Answerer(Protocol):
    def answer(self, question: Question, reviews: pl.DataFrame, /) -> Sequence[float] | None:
        """A share for each of the question's options, from the training reviews; or None to abstain."""


def score(
    answerer: Answerer,
    *,
    name: str,
    audience: str | None = None,
    as_of: dt.date | None = None,
    frame: str | None = None,
    home: str | Path | None = None,
    config: str | Path | None = None,
) -> dict[str, Any]:
    """The run, as `hindcast exchange score --json` prints it. A refusal or bad input raises `HindcastError`."""
    desk = Exchange.open(
        Path(home) if home else None, Path(config) if config else None, audience, frame
    )
    day = as_of or desk.newest_day
    if type(day) is not dt.date or not EARLIEST <= day <= dt.datetime.now(dt.UTC).date():
        raise InputError(f"as_of cannot be {day!r}; give a datetime.date up to today.")
    given = desk.prepare(day)
    reviews = pack_reviews(given.training)
    answers = {
        each.id: _checked(answerer.answer(each, reviews.clone()), each)
        for each in given.questionnaire.questions
    }
    return desk.score(name, answers, day).model_dump(mode="json")


def _checked(shares: Sequence[float] | None, question: Question) -> Answer:
    if shares is None:
        return Answer(abstention="it gave no answer")
    with contextlib.suppress(TypeError, ValueError):
        if len(shares) == len(question.options) and (answer := distribution(shares)):
            return answer
    raise InputError(
        f"The answer to {question.id} is not {len(question.options)} shares that sum to 1; return one for each "
        "option, in order, or None."
    )
