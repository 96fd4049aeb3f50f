"""The table of ratings that every statistic in this package is computed from."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

Level = Literal["nominal", "ordinal", "interval", "ratio"]
Floats = NDArray[np.float64]
Positions = NDArray[np.intp]

COLUMNS = pl.Schema(
    {
        "item": pl.String,
        "question": pl.String,
        "rater": pl.String,
        "label": pl.String,
        "turn": pl.Float64,
        "seconds": pl.Float64,
    }
)
"""One row per rating. `turn` orders a rater's work, and `seconds` may be null."""


@dataclass(frozen=True)
class Ratings:
    """Which rater gave which label to each unit. A unit is one question about one item.

    `unit`, `rater` and `code` have one entry per rating, which is its position in `units`, `raters`
    and `categories`.
    """

    table: pl.DataFrame
    categories: Sequence[str]
    values: Floats | None
    """Each category's value on the scale, in rising order. None if the categories have no order."""

    @classmethod
    def of(
        cls, table: pl.DataFrame, categories: Sequence[str], values: Sequence[float] | None = None
    ) -> "Ratings":
        rows = table.select(COLUMNS.names()).cast(COLUMNS).sort("item", "question", "rater")
        return cls(rows, categories, None if values is None else np.array(values, np.float64))

    def __len__(self) -> int:
        return len(self.table)

    def where(self, mask: NDArray[np.bool_]) -> "Ratings":
        return dataclasses.replace(self, table=self.table.filter(mask))

    def shared(self) -> "Ratings":
        """The ratings of the units that two or more raters have rated."""
        return self.where(self.sizes[self.unit] > 1)

    @functools.cached_property
    def units(self) -> pl.DataFrame:
        return self.table.select("item", "question").unique(maintain_order=True)

    @functools.cached_property
    def items(self) -> list[str]:
        return self.units["item"].unique(maintain_order=True).to_list()

    @functools.cached_property
    def raters(self) -> list[str]:
        return self.table["rater"].unique().sort().to_list()

    @functools.cached_property
    def unit(self) -> Positions:
        return _positions(self.table.select(pl.struct("item", "question").rle_id()).to_series())

    @functools.cached_property
    def rater(self) -> Positions:
        return _positions(self.table["rater"].rank("dense") - 1)

    @functools.cached_property
    def code(self) -> Positions:
        return _positions(self.table["label"].cast(pl.Enum(self.categories)).to_physical())

    @functools.cached_property
    def item_of_unit(self) -> Positions:
        return _positions(self.units["item"].rle_id())

    @functools.cached_property
    def question_of_unit(self) -> Positions:
        return _positions(self.units["question"].rank("dense") - 1)

    @functools.cached_property
    def sizes(self) -> Positions:
        """How many ratings each unit has."""
        return np.bincount(self.unit)

    @functools.cached_property
    def counts(self) -> sparse.csr_array:
        """A matrix of units × categories: how many raters gave each unit each label."""
        return tally(self.unit, self.code, (len(self.units), len(self.categories)))

    @property
    def missing_share(self) -> float:
        """The share of all pairs of a unit and a rater that have no rating."""
        return 1 - len(self) / (len(self.units) * len(self.raters))

    def grid(self) -> Positions:
        """A matrix of units × raters that holds each label's code, or −1 for no rating."""
        grid = np.full((len(self.units), len(self.raters)), -1)
        grid[self.unit, self.rater] = self.code
        return grid


def tally(
    rows: Positions, columns: Positions, shape: tuple[int, int], amounts: Floats | None = None
) -> sparse.csr_array:
    """A sparse matrix that sums the amounts, or counts the entries, at each row and column."""
    if amounts is None:
        amounts = np.ones(len(rows))
    return sparse.csr_array((amounts, (rows, columns)), shape=shape)


def _positions(numbers: pl.Series) -> Positions:
    return numbers.to_numpy().astype(np.intp)
