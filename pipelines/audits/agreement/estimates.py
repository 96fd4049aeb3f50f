"""A coefficient with its 95% interval, from resampling whole items."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pipelines.audits.agreement.ratings import Floats, Positions, tally
from pipelines.scoring.intervals import Interval
from pipelines.store.files import Document

SEED = 0
LEAST_ITEMS = 5
_MANY = 30
_DRAWS, _FEWEST_DRAWS, _MOST_CELLS = 2_000, 200, 20_000_000

Bands = Sequence[tuple[float, str]]
"""The words for a value of at least so much."""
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
    """The first row of any result is for the data as they are, and the others are for draws of the items."""

    picks: Floats
    item_of_row: Positions

    @classmethod
    def of(
        cls, item_of_row: Positions, cells: int = 1, *, share: int = 1, seed: int = SEED
    ) -> "Resampling":
        """`cells` is the size of the data, since a large set needs the memory more than it needs many draws."""
        items = int(item_of_row.max(initial=0)) + 1
        draws = max(_FEWEST_DRAWS, min(_DRAWS, _MOST_CELLS // max(cells, items))) // share
        picks = np.random.default_rng(seed).multinomial(items, np.full(items, 1 / items), draws)
        return cls(np.vstack([np.ones(items), picks]), item_of_row)

    def total(self, by_row: Floats | sparse.csr_array) -> Floats:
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
    """From a `Resampling`'s result. `chance` is how often raters would differ by chance alone.

    Where every item agrees, every draw does too. The interval then allows for the most disagreement that so many
    items could have missed. It is likewise widened where the `unusual` items, which have any label but the commonest,
    are a minority, since a draw can only repeat the few that there are.
    """
    if not np.isfinite(draws[0]):
        return Estimate(reason="the ratings do not vary, so chance alone explains their agreement")
    value, usable = float(draws[0]), draws[1:][np.isfinite(draws[1:])]
    found = Estimate(value=value, band=band(value, bands), note=note)
    if items < LEAST_ITEMS or 2 * len(usable) < len(draws):
        return found.model_copy(update={"reason": "too few items vary for an interval"})
    low, high = np.quantile(usable, [0.025, 0.975])
    if low > 1 - 1e-12 and chance > 0:
        low = max(-1, 1 - (1 - 0.025 ** (1 / items)) / chance)
    if unusual and 2 * unusual < items and unusual < _MANY:
        least, most = _from_few(value, unusual)
        low, high = min(low, least), max(high, most)
    return found.model_copy(update={"interval": (float(min(low, value)), float(max(high, value)))})


def _from_few(kappa: float, count: int) -> Interval:
    """For a rare label κ is about 2s ÷ (1 + s), where raters agree on a share s of its items. This is Wilson's on s."""
    low, high = wilson(max(kappa, 0) / (2 - max(kappa, 0)), count)
    return 2 * low / (1 + low), 2 * high / (1 + high)


def wilson(share: float, count: int) -> tuple[float, float]:
    spread = 1.96**2 / count
    margin = np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    low, high = (
        min(1, max(0, (share + spread / 2 + side * margin) / (1 + spread))) for side in (-1, 1)
    )
    return low, high


def band(value: float, bands: Bands) -> str:
    """Landis and Koch's for κ, which they give to two places; Krippendorff's own; George and Mallery's for Cronbach."""
    rounded = round(value, 2 if bands is KAPPA else 3)
    return next((words for least, words in bands if rounded >= least), "poor")
