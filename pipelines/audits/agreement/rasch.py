"""Fitting the Rasch model by marginal likelihood.

P(right) = 1 ÷ (1 + exp(−slope × (ability − difficulty)))
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from numpy.typing import NDArray
from scipy.special import expit, log_expit, logsumexp

from pipelines.audits.agreement.ratings import Floats, Positions, tally

_QUADRATURE_NODES = 41
_SLOPE_BOUNDS = (0.01, 10)
_INTERCEPT_BOUNDS = (-30, 30)


@dataclass(frozen=True)
class Rasch:
    """A fitted model. A parameter is NaN if its answers are all right or all wrong."""

    abilities: Floats
    difficulties: Floats
    slope: float
    log_likelihood: float

    def information(self) -> Floats:
        """Each item's Fisher information: the mean over these raters of slope² × P × (1 − P)."""
        known = self.abilities[np.isfinite(self.abilities)]
        if not len(known):
            return np.zeros(len(self.difficulties))
        abilities = np.quantile(known, np.linspace(0.025, 0.975, 20))
        p_right = expit(self.slope * (abilities - self.difficulties[:, None]))
        return np.asarray(np.nan_to_num(self.slope**2 * p_right * (1 - p_right)).mean(axis=1))


def fit_rasch(
    rater: Positions, item: Positions, right: NDArray[np.bool_], slope: float | None = None
) -> Rasch:
    """Fit the model to answers that are right or wrong. The slope is fitted unless it is given.

    An item that three people rated has too little data for a parameter of its own. So the larger
    group, raters or items, is taken to be standard normal, and its members get their posterior
    means. Each member of the smaller group gets a parameter.
    """
    if rater.max() >= item.max():
        return Rasch(*_fit(rater, item, right, slope))
    # The model is the same with the two groups swapped and both signs reversed.
    easiness, inability, fitted_slope, log_likelihood = _fit(item, rater, right, slope)
    return Rasch(-inability, -easiness, fitted_slope, log_likelihood)


def _fit(
    larger: Positions, smaller: Positions, right: NDArray[np.bool_], slope: float | None
) -> tuple[Floats, Floats, float, float]:
    """Maximise the marginal likelihood, integrating the larger group out by quadrature.

    Returns the larger group's posterior means, the smaller group's thresholds, the slope and the
    log-likelihood.
    """
    # Every run imports this module, and none of them needs this slow import.
    from scipy.optimize import minimize

    shape = int(larger.max()) + 1, int(smaller.max()) + 1
    hits = tally(larger[right], smaller[right], shape)
    misses = tally(larger[~right], smaller[~right], shape)
    estimable = np.flatnonzero((hits.sum(axis=0) > 0) & (misses.sum(axis=0) > 0))
    hits, misses = hits[:, estimable], misses[:, estimable]
    nodes, weights = hermegauss(_QUADRATURE_NODES)
    log_prior = np.log(weights / weights.sum())

    # The parameters are the slope, followed by an intercept for each member of the smaller group.
    def evaluate(parameters: Floats) -> tuple[Floats, Floats, float]:
        """The posterior over the nodes, the logits at the nodes, and the log-likelihood."""
        logits = parameters[1:, None] + parameters[0] * nodes
        joint = hits @ log_expit(logits) + misses @ log_expit(-logits) + log_prior
        marginal = logsumexp(joint, axis=1, keepdims=True)
        return np.exp(joint - marginal), logits, float(marginal.sum())

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        posterior, logits, log_likelihood = evaluate(parameters)
        residuals = hits.T @ posterior * expit(-logits) - misses.T @ posterior * expit(logits)
        return -log_likelihood, -np.append((residuals @ nodes).sum(), residuals.sum(axis=1))

    start = np.append(slope or 1, np.log(hits.sum(axis=0) / misses.sum(axis=0)))
    slope_bounds = (slope, slope) if slope else _SLOPE_BOUNDS
    best = minimize(
        loss_and_gradient,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=[slope_bounds, *[_INTERCEPT_BOUNDS] * len(estimable)],
        options={"ftol": 1e-13},
    ).x
    posterior, _, log_likelihood = evaluate(best)
    thresholds = np.full(shape[1], np.nan)
    thresholds[estimable] = -best[1:] / best[0]
    has_answers = (hits + misses).sum(axis=1) > 0
    posterior_means = np.where(has_answers, posterior @ nodes, np.nan)
    return posterior_means, thresholds, float(best[0]), log_likelihood
