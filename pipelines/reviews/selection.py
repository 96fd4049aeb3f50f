"""A chosen part of a corpus, such as its training reviews, with each review in one version."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.config.scope import Scope
from pipelines.reviews.corpus import Catalogue, Corpus
from pipelines.reviews.derived import Condition, Derivation
from pipelines.reviews.windows import Windows

WORDS = pl.col("title").fill_null("") + " " + pl.col("text").fill_null("")
"""The title and text of a review as one string, which patterns are matched against."""
SENTENCES = pl.concat_str("title", "text", separator="\n", ignore_nulls=True)
"""The same, with the title as a sentence of its own."""


class Origin(NamedTuple):
    """What is needed, beside the audience's store, to open a selection's corpus again."""

    catalogue: Catalogue
    scope: Scope | None
    shuffled_for: Windows | None
    """The windows of a random split, or None for a split by time."""


@dataclass(frozen=True, eq=False)
class Selection:
    """Reviews in order of time.

    Every method gives one row for each of these reviews, and nothing about any other. The corpus
    is private, so that code which is given the training reviews cannot reach the held-out ones.
    """

    _corpus: Corpus
    rows: pl.Series
    windows: Windows

    def __len__(self) -> int:
        return len(self.rows)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process is sent the rows, without what has been cached for them."""
        return type(self), tuple(getattr(self, field.name) for field in dataclasses.fields(self))

    @property
    def audience(self) -> str:
        return self._corpus.audience_store.audience

    @property
    def app(self) -> str:
        """The name that the reviews were ingested under. Several audiences can share one app."""
        scope = self._corpus.scope
        return (scope and scope.app) or self.audience

    @property
    def simulated(self) -> bool:
        return self._corpus.audience_store.store.manifest.simulated

    @property
    def scale(self) -> range:
        return self._corpus.catalogue.scale

    @property
    def origin(self) -> Origin:
        corpus = self._corpus
        return Origin(corpus.catalogue, corpus.scope, corpus.shuffled_for)

    @functools.cached_property
    def facts(self) -> pl.DataFrame:
        """The ids, day, rating and platform of each review, without its text."""
        columns = ["review", "version", "day", "rating", "platform", "has_text"]
        return self._own_rows(self._corpus.stored[columns])

    @functools.cached_property
    def has_text(self) -> NDArray[np.bool_]:
        """One column of `facts`, for a selection that needs no other."""
        return self._corpus.has_text.take(self.rows.to_numpy())

    @property
    def times(self) -> pl.Series:
        """When each review was written, in UTC."""
        return self._corpus.stored["created_at"].gather(self.rows)

    @property
    def frozen_labels(self) -> pl.DataFrame | None:
        """The labels that a frame stored for these reviews, or None outside a frame."""
        labels = self._corpus.frozen_labels
        return None if labels is None else self._own_rows(labels)

    def take(self, positions: NDArray[np.intp] | pl.Series) -> Self:
        """The reviews at these positions in the selection."""
        return dataclasses.replace(self, rows=pl.Series("row", self.rows.to_numpy()[positions]))

    def fetch(self, *columns: str) -> pl.DataFrame:
        """Stored columns of these reviews, read from disk."""
        return self._corpus.fetch(self.rows, *columns)

    def texts(self, words: pl.Expr = WORDS) -> pl.Series:
        return self.fetch("title", "text").select(words).to_series()

    def derived(self, key: str, derive: Derivation, column: str) -> pl.Series:
        """One column of a cached table that is computed from each review's own text."""
        return self._own_rows(self._corpus.derived(key, derive)[[column]]).to_series()

    def meet(self, condition: Condition) -> pl.Series:
        if condition.key not in self._met:
            table = self._corpus.derived(*condition)
            self._met[condition.key] = self._own_rows(table).to_series()
        return self._met[condition.key]

    def derived_where(self, condition: Condition, key: str, derive: Derivation) -> pl.DataFrame:
        """A cached table with a row for each of these reviews that meets the condition."""
        wanted = self._corpus.derived(*condition).to_series()
        table = self._corpus.derived(f"{key}/where/{condition.key}", derive, wanted)
        rows = self.rows.to_numpy()[self.meet(condition).to_numpy()]
        positions = np.searchsorted(np.flatnonzero(wanted.to_numpy()), rows)
        return _rows_of(table, positions)

    def _own_rows(self, table: pl.DataFrame) -> pl.DataFrame:
        """These reviews' rows of a table that has one for every version in the corpus."""
        if self._is_consecutive:
            return table.slice(self.rows[0], len(self))
        return table[self.rows]

    @functools.cached_property
    def _is_consecutive(self) -> bool:
        return _are_consecutive(self.rows.to_numpy())

    @functools.cached_property
    def _met(self) -> dict[str, pl.Series]:
        """The result of `meet` by each condition's key, since a date asks many times for each."""
        return {}


def _rows_of(table: pl.DataFrame, rows: NDArray[np.integer]) -> pl.DataFrame:
    return table.slice(int(rows[0]), len(rows)) if _are_consecutive(rows) else table[rows]


def _are_consecutive(rows: NDArray[np.integer]) -> bool:
    """A window's rows usually are, and can then be sliced from a table, which copies nothing."""
    spans_its_length = len(rows) > 0 and int(rows[-1]) - int(rows[0]) == len(rows) - 1
    return spans_its_length and bool((np.diff(rows) == 1).all())
