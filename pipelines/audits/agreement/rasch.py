"""The Rasch model, by marginal likelihood: P(right) = 1 ÷ (1 + exp(−slope × (ability − difficulty)))."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from numpy.typing import NDArray
from scipy.special import expit, log_expit, logsumexp

from pipelines.audits.agreement.ratings import Floats, Positions, tally

_NODES = 41
_SLOPES = (0.01, 10)


@dataclass(frozen=True)
class Rasch:
    """NaN stands for one who is always right or always wrong, and so has no finite place."""

    abilities: Floats
    difficulties: Floats
    slope: float
    log_likelihood: float

    def information(self) -> Floats:
        """How much each item tells about these raters: the mean over them of slope² × P × (1 − P)."""
        if not len(known := self.abilities[np.isfinite(self.abilities)]):
            return np.zeros(len(self.difficulties))
        chances = expit(
            self.slope
            * (np.quantile(known, np.linspace(0.025, 0.975, 20)) - self.difficulties[:, None])
        )
        return np.asarray(np.nan_to_num(self.slope**2 * chances * (1 - chances)).mean(axis=1))


def fit_rasch(
    rater: Positions, item: Positions, right: NDArray[np.bool_], slope: float | None = None
) -> Rasch:
    """Whichever there are more of, raters or items, are taken to be N(0, 1). The others each get a parameter.

    An item that three people rated cannot have a parameter of its own, and is placed at its posterior mean.
    """
    if rater.max() >= item.max():
        return Rasch(*_fit(rater, item, right, slope))
    easiness, inability, found_slope, log_likelihood = _fit(item, rater, right, slope)
    return Rasch(-inability, -easiness, found_slope, log_likelihood)


def _fit(
    many: Positions, few: Positions, right: NDArray[np.bool_], slope: float | None
) -> tuple[Floats, Floats, float, float]:
    from scipy.optimize import minimize  # Every run imports this module, and none needs that one.

    shape = int(many.max()) + 1, int(few.max()) + 1
    hits, misses = tally(many[right], few[right], shape), tally(many[~right], few[~right], shape)
    finite = np.flatnonzero((hits.sum(axis=0) > 0) & (misses.sum(axis=0) > 0))
    hits, misses = hits[:, finite], misses[:, finite]
    nodes, weights = hermegauss(_NODES)

    def posterior(parameters: Floats) -> tuple[Floats, Floats, float]:
        logits = parameters[1:, None] + parameters[0] * nodes
        joint = (
            hits @ log_expit(logits) + misses @ log_expit(-logits) + np.log(weights / weights.sum())
        )
        marginal = logsumexp(joint, axis=1, keepdims=True)
        return np.exp(joint - marginal), logits, float(marginal.sum())

    def loss(parameters: Floats) -> tuple[float, Floats]:
        chances, logits, log_likelihood = posterior(parameters)
        surplus = hits.T @ chances * expit(-logits) - misses.T @ chances * expit(logits)
        return -log_likelihood, -np.append((surplus @ nodes).sum(), surplus.sum(axis=1))

    start = np.append(slope or 1, np.log(hits.sum(axis=0) / misses.sum(axis=0)))
    bounds = [(slope, slope) if slope else _SLOPES, *[(-30, 30)] * len(finite)]
    best = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-13}
    ).x
    chances, _, log_likelihood = posterior(best)
    thresholds = np.full(shape[1], np.nan)
    thresholds[finite] = -best[1:] / best[0]
    answered = (hits + misses).sum(axis=1) > 0
    return np.where(answered, chances @ nodes, np.nan), thresholds, float(best[0]), log_likelihood
