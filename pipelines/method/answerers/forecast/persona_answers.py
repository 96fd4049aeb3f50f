"""What each persona will say.

The chance that a review gives an answer is its persona's lift × its rating's rate. Each factor is fitted by ratios of
(observed + weight) ÷ (expected + weight), from old reviews to recent ones, so a thin theme borrows from the reviews
of the same persona and of neighbouring ratings.
"""

import numpy as np

from pipelines.method.answerers.forecast.history import EVER, QUARTER, YEAR, Counts, History, totals
from pipelines.method.answerers.forecast.tuning import Tuning
from pipelines.method.questions.family import Shares

_UNSEEN = 0.3
"""An answer that nobody has given counts as given this often."""
_NEAR_WEIGHT = 5


def persona_answers(history: History, turnout: Shares, tuning: Tuning) -> Shares:
    """Origins × personas × slots: the share of the coming reviews that the persona writes and that give the answer."""
    lift = _lift(history, tuning)
    return np.asarray(lift * (turnout @ (_rates(history, lift, tuning) * history.credit)))


def mixture(said: Shares, history: History) -> Shares:
    """Origins × slots: the audience's shares."""
    amounts = said.sum(axis=-2)
    return np.asarray(amounts / totals(amounts, history.starts))


def _lift(history: History, tuning: Tuning) -> Shares:
    """How much more often a persona gives an answer than others who give the same ratings."""
    written, chosen = history.writers.written[YEAR], history.chosen[YEAR]
    anyone = (chosen.sum(axis=-3) + 0.01) / (written.sum(axis=-2)[..., None] + 0.1)
    return _ratio(chosen.sum(axis=-2), written @ anyone, tuning.persona_weight)


def _rates(history: History, lift: Shares, tuning: Tuning) -> Shares:
    """Origins × ratings × slots."""
    written = history.writers.written[: QUARTER + 1]
    chosen, exposure = history.chosen[: QUARTER + 1].sum(axis=-3), written.swapaxes(-1, -2) @ lift
    places = np.linspace(-1, 1, written.shape[-1])
    neighbours = np.exp(-np.abs(places[:, None] - places) / tuning.rating_reach)

    def levelled(rates: Shares, at: int, weight: float) -> Shares:
        return (
            rates
            * _ratio(chosen[at].sum(axis=-2), (rates * exposure[at]).sum(axis=-2), weight)[:, None]
        )

    def shaped(rates: Shares, at: int, weight: float) -> Shares:
        return rates * _ratio(neighbours @ chosen[at], neighbours @ (rates * exposure[at]), weight)

    rates = np.ones_like(chosen[EVER])
    rates[0] = _near_shape(history) ** tuning.near_power
    rates *= ((chosen[EVER].sum(axis=-2) + _UNSEEN) / (rates * exposure[EVER]).sum(axis=-2))[
        :, None
    ]
    steps = [shaped(shaped(rates, EVER, tuning.shape_weight), EVER, tuning.shape_weight)]
    for at in (YEAR, QUARTER):
        steps.append(
            shaped(levelled(steps[-1], at, tuning.level_weight), at, tuning.shape_drift_weight)
        )
    return np.asarray((steps[YEAR] + 3 * steps[QUARTER]) / 4)


def _near_shape(history: History) -> Shares:
    """How much commoner each rating is among the near matches than among all reviews."""
    everyone = history.writers.written[EVER, 0].sum(axis=0)
    return _ratio(
        history.near, np.outer(everyone / everyone.sum(), history.near.sum(axis=0)), _NEAR_WEIGHT
    )


def _ratio(observed: Counts, expected: Counts, weight: float) -> Shares:
    return np.asarray((observed + weight) / (expected + weight))
