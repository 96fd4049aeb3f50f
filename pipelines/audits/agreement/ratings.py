"""Who gave which label to what."""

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
    """A unit is one question about one item. Each array of positions has an entry for each rating."""

    table: pl.DataFrame
    categories: Sequence[str]
    values: Floats | None
    """Each category's place on a scale, rising. None where they have no order."""

    @classmethod
    def of(
        cls, table: pl.DataFrame, categories: Sequence[str], values: Sequence[float] | None = None
    ) -> "Ratings":
        rows = table.select(COLUMNS.names()).cast(COLUMNS).sort("item", "question", "rater")
        return cls(rows, categories, None if values is None else np.array(values, np.float64))

    def __len__(self) -> int:
        return len(self.table)

    def where(self, kept: NDArray[np.bool_]) -> "Ratings":
        return dataclasses.replace(self, table=self.table.filter(kept))

    def shared(self) -> "Ratings":
        """Those of units that two raters or more have rated."""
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
        """Units × categories."""
        return tally(self.unit, self.code, (len(self.units), len(self.categories)))

    @property
    def missing_share(self) -> float:
        return 1 - len(self) / (len(self.units) * len(self.raters))

    def grid(self) -> Positions:
        """Units × raters: the codes, and −1 where there is no rating."""
        grid = np.full((len(self.units), len(self.raters)), -1)
        grid[self.unit, self.rater] = self.code
        return grid


def tally(
    rows: Positions, columns: Positions, shape: tuple[int, int], amounts: Floats | None = None
) -> sparse.csr_array:
    return sparse.csr_array(
        (np.ones(len(rows)) if amounts is None else amounts, (rows, columns)), shape=shape
    )


def _positions(numbers: pl.Series) -> Positions:
    return numbers.to_numpy().astype(np.intp)
