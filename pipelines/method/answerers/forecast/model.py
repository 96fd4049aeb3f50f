"""The whole forecast: each persona's share of the reviews, its answers, and the expected error."""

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
    """Forecast every question in the history.

    `weights` are the personas' stored weights, which are used at the cut-off. They differ from the
    shares that are forecast here only if the personas were built on other reviews.
    """
    review_shares = persona_shares(history.writers, SHIPPED)
    review_shares[0] *= (weights / review_shares[0].sum(axis=-1))[:, None]
    amounts = persona_answers(history, review_shares, SHIPPED)
    shares = mixture(amounts, history)
    misses = expected_misses(history, shares, amounts)
    return [
        Forecast(amounts[0][:, slots], expect(shares[0], misses, slots))
        for slots in np.split(np.arange(shares.shape[-1]), history.starts[1:])
    ]
