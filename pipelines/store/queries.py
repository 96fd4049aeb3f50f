"""Runs the named queries in `sql/` on Polars data frames, with an in-memory DuckDB."""

import functools
from collections.abc import Mapping

import duckdb
import polars as pl

from pipelines.bundled import SQL


def query(name: str, tables: Mapping[str, pl.DataFrame], **parameters: object) -> pl.DataFrame:
    """The result of `sql/NAME.sql`, in which each of `tables` is known by its key."""
    with _database().cursor() as cursor:
        for table, frame in tables.items():
            cursor.register(table, frame.to_arrow())
        statement = (SQL / f"{name}.sql").read_text(encoding="utf-8")
        return pl.DataFrame(cursor.sql(statement, params=parameters or None).pl())


@functools.cache
def _database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
