"""Estimating a coefficient with a 95% interval, by bootstrapping whole items."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pipelines.audits.agreement.ratings import Floats, Positions, tally
from pipelines.scoring.intervals import Interval
from pipelines.store.files import Document

SEED = 0
LEAST_ITEMS = 5
_ENOUGH_UNUSUAL_ITEMS = 30
_MAX_DRAWS, _MIN_DRAWS = 2_000, 200
_MAX_CELLS = 20_000_000

Bands = Sequence[tuple[float, str]]
"""The conventional words for a coefficient, each with the lowest value that earns it."""

# Landis and Koch's bands.
KAPPA: Bands = (
    (0.81, "almost perfect"),
    (0.61, "substantial"),
    (0.41, "moderate"),
    (0.21, "fair"),
    (0, "slight"),
)
KRIPPENDORFF: Bands = (
    (0.8, "reliable"),
    (0.667, "for tentative conclusions only"),
    (-np.inf, "unreliable"),
)
# George and Mallery's bands.
CRONBACH: Bands = (
    (0.9, "excellent"),
    (0.8, "good"),
    (0.7, "acceptable"),
    (0.6, "questionable"),
    (0.5, "poor"),
    (-np.inf, "unacceptable"),
)


class UndefinedError(Exception):
    """The ratings give this statistic no value. The message says why."""


class Estimate(Document):
    value: float | None = None
    interval: Interval | None = None
    band: str | None = None
    reason: str | None = None
    """Why the value or its interval is null."""
    note: str | None = None


@dataclass(frozen=True)
class Resampling:
    """Bootstrap samples, or draws, of whole items. The first draw is the data itself."""

    picks: Floats
    """A matrix of draws × items: how many times each draw picked each item."""
    item_of_row: Positions

    @classmethod
    def of(
        cls, item_of_row: Positions, cells: int = 1, *, share: int = 1, seed: int = SEED
    ) -> "Resampling":
        """Draw the samples, given the item that each row of the data belongs to.

        `cells` is the size of the data. Large data get fewer draws, to save memory. The number of
        draws is then divided by `share`.
        """
        items = int(item_of_row.max(initial=0)) + 1
        affordable = _MAX_CELLS // max(cells, items)
        draws = max(_MIN_DRAWS, min(_MAX_DRAWS, affordable)) // share
        picks = np.random.default_rng(seed).multinomial(items, np.full(items, 1 / items), draws)
        return cls(np.vstack([np.ones(items), picks]), item_of_row)

    def total(self, by_row: Floats | sparse.csr_array) -> Floats:
        """For each draw, the sum of `by_row` over the rows of the items that it picked."""
        rows = len(self.item_of_row)
        by_item = tally(self.item_of_row, np.arange(rows), (self.picks.shape[1], rows)) @ by_row
        return np.asarray(self.picks @ by_item)


def estimate(
    draws: Floats,
    bands: Bands,
    items: int,
    chance: float,
    unusual: int | None = None,
    note: str | None = None,
) -> Estimate:
    """A coefficient and its percentile interval, from its value in each draw of a `Resampling`.

    `chance` is how often raters would disagree by chance alone. `unusual` is the number of items
    that have any label but the commonest.
    """
    if not np.isfinite(draws[0]):
        return Estimate(reason="the ratings do not vary, so chance alone explains their agreement")
    value = float(draws[0])
    usable = draws[1:][np.isfinite(draws[1:])]
    result = Estimate(value=value, band=band(value, bands), note=note)
    if items < LEAST_ITEMS or 2 * len(usable) < len(draws):
        return result.model_copy(update={"reason": "too few items vary for an interval"})

    low, high = np.quantile(usable, [0.025, 0.975])
    if low > 1 - 1e-12 and chance > 0:
        # If raters agree on every item, they do in every draw. Allow for the most disagreement
        # that a sample of this size could have missed.
        missed_disagreement = 1 - 0.025 ** (1 / items)
        low = max(-1, 1 - missed_disagreement / chance)
    if unusual and 2 * unusual < items and unusual < _ENOUGH_UNUSUAL_ITEMS:
        # A draw can only repeat the few unusual items that there are, so it varies too little.
        rare_low, rare_high = _rare_label_interval(value, unusual)
        low, high = min(low, rare_low), max(high, rare_high)
    return result.model_copy(update={"interval": (float(min(low, value)), float(max(high, value)))})


def _rare_label_interval(kappa: float, count: int) -> Interval:
    """An interval for κ when only `count` items have a rare label.

    κ is then about 2s ÷ (1 + s), where s is the share of those items that the raters agree on. This
    converts Wilson's interval for s.
    """
    kappa = max(kappa, 0)
    low, high = wilson(kappa / (2 - kappa), count)
    return 2 * low / (1 + low), 2 * high / (1 + high)


def wilson(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share of `count` cases."""
    spread = 1.96**2 / count
    centre = share + spread / 2
    margin = np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    low = (centre - margin) / (1 + spread)
    high = (centre + margin) / (1 + spread)
    return min(1, max(0, low)), min(1, max(0, high))


def band(value: float, bands: Bands) -> str:
    """The conventional words for a coefficient of this value."""
    # Landis and Koch give their limits to two decimal places.
    rounded = round(value, 2 if bands is KAPPA else 3)
    return next((words for least, words in bands if rounded >= least), "poor")
