"""The human ceiling and the noise limit, which say how high a question's score could be."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, xlog1py, xlogy


def human_ceiling(counts: NDArray[np.int64]) -> float:
    """The mean NDAM between two halves of the real answers, over every possible halving.

    1 − ½ Σ E|X ÷ h − (count − X) ÷ (n − h)|, with h = ⌊n ÷ 2⌋ and X hypergeometric.
    """
    n = int(counts.sum())
    half, distance = n // 2, 0.0
    for count in counts:
        x, chance = hypergeometric(n, count, half)
        distance += (chance * np.abs(x / half - (count - x) / (n - half))).sum()
    return 1 - float(distance) / 2


def noise_limit(counts: NDArray[np.int64]) -> float:
    """The NDAM that the true distribution would expect against a sample of this size.

    1 − ½ Σ E|X ÷ n − p|, with X binomial.
    By de Moivre's formula, E|X − np| = 2k(1 − p) P(X = k) at k = ⌊np⌋ + 1.
    """
    n = int(counts.sum())
    mixed = counts[(counts > 0) & (counts < n)]
    p, k = mixed / n, mixed + 1
    chance = np.exp(_log_choose(n, k) + xlogy(k, p) + xlog1py(n - k, -p))
    return 1 - float((k * (1 - p) * chance).sum()) / n


def hypergeometric(
    n: int, marked: int, drawn: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The hypergeometric distribution, as its possible values and their probabilities.

    A value is the number of marked items among `drawn` items, taken from `n` without replacement.
    """
    x = np.arange(max(0, marked - (n - drawn)), min(marked, drawn) + 1)
    return x, np.exp(
        _log_choose(marked, x) + _log_choose(n - marked, drawn - x) - _log_choose(n, drawn)
    )


def _log_choose(n: int, k: int | NDArray[np.int64]) -> NDArray[np.float64]:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
