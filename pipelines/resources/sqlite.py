"""Making Dagster's SQLite databases quicker to write to, while a command runs a job.

For every event, Dagster makes a new engine, compiles its statements again, waits for the disk and
closes the database, which copies the write-ahead log into it. That is most of an event's cost.
"""

import contextlib
import contextvars
import os
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy


@dataclass
class _Databases:
    """What the connections to one folder's databases share."""

    folder: Path
    dialect: sqlalchemy.Dialect | None = None
    compiled: dict[Any, Any] = field(default_factory=dict)
    idle: dict[Path, sqlite3.Connection] = field(default_factory=dict)


_in_use: contextvars.ContextVar[_Databases | None] = contextvars.ContextVar("in_use", default=None)


@contextlib.contextmanager
def databases_kept_open(folder: Path) -> Iterator[None]:
    """Keep open each database in the folder that is used meanwhile, with its compiled statements.

    A commit then waits for the disk only when the log is copied. In that mode of SQLite's, a power
    cut can lose the last events, but cannot damage a database.
    """
    databases = _Databases(folder.absolute())
    token = _in_use.set(databases)
    try:
        yield
    finally:
        _in_use.reset(token)
        for connection in databases.idle.values():
            connection.close()


@sqlalchemy.event.listens_for(sqlalchemy.Engine, "engine_connect")
def _share(connection: sqlalchemy.Connection) -> None:
    databases, raw = _in_use.get(), connection.connection.dbapi_connection
    if databases is None or not isinstance(raw, sqlite3.Connection):
        return
    file = Path(connection.engine.url.database or "")
    if not file.is_relative_to(databases.folder):
        return
    # A compiled statement is found again only under the dialect that compiled it.
    databases.dialect = connection.dialect = databases.dialect or connection.dialect
    connection.execution_options(compiled_cache=databases.compiled)
    if file not in databases.idle and _has_log(raw):
        databases.idle[file] = sqlite3.connect(file)
        _has_log(databases.idle[file])  # A connection opens the file only when it first reads.
    if file in databases.idle:
        raw.execute("PRAGMA synchronous = NORMAL")
        os.utime(file)  # The UI follows a run by watching this file, and not its log.


def _has_log(connection: sqlite3.Connection) -> bool:
    (mode,) = connection.execute("PRAGMA journal_mode").fetchone()
    return bool(mode == "wal")
