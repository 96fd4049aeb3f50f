"""Turning whatever is given as reviews into paths, or into one Polars frame."""

import collections
import io
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

import polars as pl
import pyarrow as pa

from hindcast.arguments import PathLike, checked_path
from pipelines.errors import InputError
from pipelines.workflows.loads import ReviewSource

if TYPE_CHECKING:
    import pandas as pd

Reviews: TypeAlias = "PathLike | Iterable[PathLike] | pl.DataFrame | pl.LazyFrame | pd.DataFrame"


def review_source(reviews: Reviews) -> ReviewSource:
    if isinstance(reviews, pl.LazyFrame):
        reviews = _collect(reviews)
    if isinstance(reviews, pl.DataFrame):
        return _without_objects(reviews)
    # pandas is slow to import, and whoever has one of its frames has already imported it.
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(reviews, pandas.DataFrame):
        return _from_pandas(reviews)

    if isinstance(reviews, str | os.PathLike):
        return [checked_path("reviews", reviews)]
    is_list = isinstance(reviews, Iterable) and not isinstance(reviews, dict | bytes | io.IOBase)
    paths = list(reviews) if is_list else [reviews]
    if not paths:
        raise InputError("reviews is empty; give at least one file or folder.")
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("reviews must be a path, a list of paths, or a Polars or pandas frame.")
    return [checked_path("reviews", path) for path in paths]


def _collect(query: pl.LazyFrame) -> pl.DataFrame:
    try:
        return query.collect()
    except (OSError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"The lazy frame cannot be collected ({cause}); correct it.") from error


def _without_objects(frame: pl.DataFrame) -> pl.DataFrame:
    """Write Python objects, such as UUIDs, as the text that a file would hold."""
    objects = [column for column in frame if column.dtype == pl.Object]
    return frame.with_columns(_as_text(column.name, column.to_list()) for column in objects)


def _from_pandas(frame: "pd.DataFrame") -> pl.DataFrame:
    """Convert column by column. An index that has a name, such as the date, is a column too."""
    columns = [(str(name), column) for name, column in frame.items()]
    for level, name in enumerate(frame.index.names):
        if name is not None and name not in frame.columns:
            columns.append((str(name), frame.index.get_level_values(level).to_series()))
    for name, count in collections.Counter(name for name, _ in columns).items():
        if count > 1:
            raise InputError(f"The data frame has {count} columns named {name}; keep one of them.")
    return pl.DataFrame([_convert_column(name, column) for name, column in columns])


def _convert_column(name: str, column: "pd.Series") -> pl.Series:
    import pandas as pd  # Slow to import, and needed only for its own frames.

    # Arrow would turn a period into a count of days, and a time zone that differs from row to row
    # into the first row's. As text, they are read as they would be in a file.
    is_ambiguous = isinstance(column.dtype, pd.PeriodDtype) or (
        column.dtype == object and pd.api.types.infer_dtype(column) == "datetime"
    )
    if not is_ambiguous:
        try:
            return pl.Series(name, pa.array(column, from_pandas=True))
        except (pa.ArrowException, pl.exceptions.PolarsError, TypeError, ValueError, OverflowError):
            pass  # The column mixes types, such as numbers and text.
    missing = column.isna()
    values = [None if absent else value for value, absent in zip(column, missing, strict=True)]
    return _as_text(name, values)


def _as_text(name: str, values: list[object]) -> pl.Series:
    texts = [None if value is None else _valid_unicode(str(value)) for value in values]
    return pl.Series(name, texts, dtype=pl.String)


def _valid_unicode(text: str) -> str:
    """Half of an emoji, which a scraper leaves when it cuts a text short, cannot be stored."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
