"""The whole forecast, question by question."""

from dataclasses import dataclass

import numpy as np

from pipelines.method.answerers.forecast.expected_error import Expected, expect, expected_misses
from pipelines.method.answerers.forecast.history import History
from pipelines.method.answerers.forecast.persona_answers import mixture, persona_answers
from pipelines.method.answerers.forecast.persona_shares import persona_shares
from pipelines.method.answerers.forecast.tuning import SHIPPED
from pipelines.method.questions.family import Shares


@dataclass(frozen=True)
class Forecast:
    persona_answers: Shares
    """Personas × options. A row's sum is the persona's weight × its chance of answering."""
    expected: Expected | None


def forecast_questions(history: History, weights: Shares) -> list[Forecast]:
    """The weights are the personas' own, which differ from this turnout only if they were built on other reviews."""
    writing = persona_shares(history.writers, SHIPPED)
    writing[0] *= (weights / writing[0].sum(axis=-1))[:, None]
    said = persona_answers(history, writing, SHIPPED)
    shares = mixture(said, history)
    misses = expected_misses(history, shares, said)
    return [
        Forecast(said[0][:, slots], expect(shares[0], misses, slots))
        for slots in np.split(np.arange(shares.shape[-1]), history.starts[1:])
    ]
