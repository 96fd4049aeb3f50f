"""The whole forecast, question by question."""

from dataclasses import dataclass

import numpy as np

from pipelines.audience.forecast.expected import Expected, expect, expected_misses
from pipelines.audience.forecast.history import History
from pipelines.audience.forecast.tuning import SHIPPED
from pipelines.audience.forecast.turnout import turnout
from pipelines.audience.forecast.voices import mixture, voices
from pipelines.questions.family import Shares


@dataclass(frozen=True)
class Outlook:
    voices: Shares
    """Personas × options. A row's sum is the persona's weight × its chance of answering."""
    expected: Expected | None


def outlooks(history: History, weights: Shares) -> list[Outlook]:
    """The weights are the personas' own, which differ from this turnout only if they were built on other reviews."""
    writing = turnout(history.writers, SHIPPED)
    writing[0] *= (weights / writing[0].sum(axis=-1))[:, None]
    said = voices(history, writing, SHIPPED)
    shares = mixture(said, history)
    misses = expected_misses(history, shares, said)
    return [
        Outlook(said[0][:, slots], expect(shares[0], misses, slots))
        for slots in np.split(np.arange(shares.shape[-1]), history.starts[1:])
    ]
