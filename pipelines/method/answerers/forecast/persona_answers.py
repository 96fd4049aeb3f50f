"""Forecasting what each persona will answer.

The chance that a review gives an answer is its rating's rate × its persona's lift. Each factor is
fitted by ratios of (observed + weight) ÷ (expected + weight), from old reviews to recent ones. So a
theme with few reviews borrows from the reviews of neighbouring ratings.
"""

import numpy as np

from pipelines.method.answerers.forecast.history import (
    EVER,
    MONTH,
    QUARTER,
    YEAR,
    Counts,
    History,
    totals,
)
from pipelines.method.answerers.forecast.persona_shares import mood_tilt, persona_mix
from pipelines.method.answerers.forecast.tuning import Tuning
from pipelines.method.questions.family import Shares

_UNSEEN = 0.3
"""An answer that nobody has given counts as given this often."""
_NEAR_WEIGHT = 5
_TINY = 1e-12


def persona_answers(history: History, review_shares: Shares, tuning: Tuning) -> Shares:
    """The share of the coming reviews that each persona writes and that give each answer.

    The result is origins × personas × slots. `review_shares` is the result of `persona_shares`.
    """
    rates = _follow_news(_rates(history, tuning), history, tuning)
    lift = _lift(history, rates, tuning)
    credited = rates * history.credit
    # The rates already reflect the last quarter's mix of personas, so its mean lift is divided out.
    usual_mix = persona_mix(history.writers.written, [QUARTER], tuning)
    usual = (usual_mix * review_shares.sum(axis=-2, keepdims=True)) @ credited + _TINY
    mean_lift = np.average(lift, axis=-2, weights=usual, keepdims=True)
    return np.asarray(lift / mean_lift * (review_shares @ credited))


def mixture(amounts: Shares, history: History) -> Shares:
    """Sum the result of `persona_answers` into the audience's shares, as origins × slots."""
    summed = amounts.sum(axis=-2)
    return np.asarray(summed / totals(summed, history.starts))


def _lift(history: History, rates: Shares, tuning: Tuning) -> Shares:
    """How much more often a persona has given an answer than the rates of its ratings predict."""
    written, chosen = history.writers.written[YEAR], history.chosen[YEAR]
    return _ratio(chosen.sum(axis=-2), written @ rates, tuning.persona_weight)


def _rates(history: History, tuning: Tuning) -> Shares:
    """The chance that a review with each rating gives each answer, as origins × ratings × slots."""
    exposure = history.writers.written[: QUARTER + 1].sum(axis=-2)[..., None]
    chosen = history.chosen[: QUARTER + 1].sum(axis=-3)
    places = np.linspace(-1, 1, chosen.shape[-2])
    neighbours = np.exp(-np.abs(places[:, None] - places) / tuning.rating_reach)

    def fit_level(rates: Shares, period: int, weight: float) -> Shares:
        """Move all the ratings' rates together, toward the period's number of answers."""
        expected = (rates * exposure[period]).sum(axis=-2)
        return rates * _ratio(chosen[period].sum(axis=-2), expected, weight)[:, None]

    def fit_shape(rates: Shares, period: int, weight: float) -> Shares:
        """Move each rating's rate toward the period's answers at and around that rating."""
        expected = neighbours @ (rates * exposure[period])
        return rates * _ratio(neighbours @ chosen[period], expected, weight)

    def update(rates: Shares, period: int) -> Shares:
        levelled = fit_level(rates, period, tuning.level_weight)
        return fit_shape(levelled, period, tuning.shape_drift_weight)

    ever = np.ones_like(chosen[EVER])
    ever[0] = _near_shape(history) ** tuning.near_power
    level = (chosen[EVER].sum(axis=-2) + _UNSEEN) / (ever * exposure[EVER]).sum(axis=-2)
    ever *= level[:, None]
    for _ in range(2):
        ever = fit_shape(ever, EVER, tuning.shape_weight)
    year = update(ever, YEAR)
    quarter = update(year, QUARTER)
    return np.asarray((year + 3 * quarter) / 4)


def _follow_news(rates: Shares, history: History, tuning: Tuning) -> Shares:
    """Follow a recent change in how common an answer is, or in the mood of those who give it.

    As with the audience's ratings, a change counts by the square of its size in standard errors.
    """
    for period in (QUARTER, MONTH):
        written = history.writers.written[period].sum(axis=-2)[..., None]
        chosen = history.chosen[period].sum(axis=-3)
        observed, expected = chosen.sum(axis=-2), (rates * written).sum(axis=-2)
        z_squared = (observed - expected) ** 2 / (expected + 1)
        weight = tuning.answer_break_weight
        level = (observed * z_squared + weight) / (expected * z_squared + weight)

        expected_by_rating = (rates * written + _TINY).swapaxes(-1, -2)
        expected_shape = expected_by_rating / expected_by_rating.sum(axis=-1, keepdims=True)
        tilt = mood_tilt(expected_shape, chosen.swapaxes(-1, -2), tuning.answer_mood_weight)
        rates = rates * level[:, None] * tilt.swapaxes(-1, -2)
    return rates


def _near_shape(history: History) -> Shares:
    """How much commoner each rating is among the near matches than among all reviews."""
    everyone = history.writers.written[EVER, 0].sum(axis=0)
    return _ratio(
        history.near, np.outer(everyone / everyone.sum(), history.near.sum(axis=0)), _NEAR_WEIGHT
    )


def _ratio(observed: Counts, expected: Counts, weight: float) -> Shares:
    return np.asarray((observed + weight) / (expected + weight))
