"""Scoring an audience or a simulator that is written in Python.

The `hindcast` package is the wider Python API. Everything else in `pipelines` is internal.
"""

import datetime as dt
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pipelines.audits.simulators.builtin import PersonaSimulator
from pipelines.audits.simulators.protocol import Prediction, Simulator
from pipelines.audits.simulators.trajectory import Event, Shown, UserTrajectory
from pipelines.config.limits import EARLIEST
from pipelines.errors import HindcastError, InputError
from pipelines.method.questions.family import Question
from pipelines.workflows.calling_program import keeping_sigterm_handler
from pipelines.workflows.exchange import Answerer, Exchange, collect_answers, score_answers
from pipelines.workflows.workspace import Reporter, Workspace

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


class _WarningsReporter(Reporter):
    """Issues a workflow's warnings as Python warnings, since the run's JSON does not hold them."""

    def warn(self, sentences: Sequence[str]) -> None:
        for sentence in sentences:
            warnings.warn(sentence, stacklevel=2)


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
    """Score an answerer, and return the run as `hindcast exchange score --json` prints it.

    A refusal or bad input raises `HindcastError`.
    """
    workspace = Workspace.open(home, config, _WarningsReporter())
    exchange = Exchange.open(workspace, audience, frame)
    day = as_of or exchange.newest_day
    if type(day) is not dt.date or not EARLIEST <= day <= dt.datetime.now(dt.UTC).date():
        raise InputError(f"as_of cannot be {day!r}; give a datetime.date up to today.")
    prepared = exchange.prepare(day)
    answers = collect_answers(answerer, prepared.questionnaire, prepared.training)
    with keeping_sigterm_handler():
        return score_answers(exchange, name, answers, day).model_dump(mode="json")
