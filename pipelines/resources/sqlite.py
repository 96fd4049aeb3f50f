"""Making Dagster's SQLite databases quicker to write to, while a command runs a job.

For every event, Dagster makes a new engine, compiles its statements again, waits for the disk and
closes the database, which copies the write-ahead log into it. That is most of an event's cost.
"""

import contextlib
import contextvars
import os
import sqlite3
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy

_MOST_IDLE = 8
"""Each Dagster run has a database, and tidying opens thousands of them."""


class _KeptConnection(sqlite3.Connection):
    """Closing it only makes it idle, so that its next user need not read the schema again."""

    file: Path
    databases: "_Databases"

    def close(self) -> None:
        self.databases.keep(self)


@dataclass
class _Databases:
    """What the connections to one folder's databases share."""

    folder: Path
    dialect: sqlalchemy.Dialect | None = None
    compiled: dict[Any, Any] = field(default_factory=dict)
    most_idle: int = _MOST_IDLE
    _idle: list[_KeptConnection] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def take(self, file: Path) -> _KeptConnection | None:
        with self._lock:
            connection = next((each for each in self._idle if each.file == file), None)
            if connection:
                self._idle.remove(connection)
            return connection

    def keep(self, *connections: _KeptConnection) -> None:
        """Make connections idle, and close those beyond the limit that have been idle longest."""
        with self._lock:
            self._idle += connections
            while len(self._idle) > self.most_idle:
                sqlite3.Connection.close(self._idle.pop(0))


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
        databases.most_idle = 0
        databases.keep()


@sqlalchemy.event.listens_for(sqlalchemy.Engine, "do_connect")
def _reuse(
    dialect: sqlalchemy.Dialect, _record: object, arguments: list[Any], options: dict[str, Any]
) -> _KeptConnection | None:
    """An idle connection to the file, or a new one. With None, SQLAlchemy connects as usual."""
    databases = _in_use.get()
    if databases is None or dialect.name != "sqlite":
        return None
    file = Path(arguments[0])
    if not file.is_relative_to(databases.folder):
        return None
    idle = databases.take(file)
    if idle:
        return idle
    options = options | {"factory": _KeptConnection, "check_same_thread": False}
    connection: _KeptConnection = sqlite3.connect(file, **options)
    connection.file, connection.databases = file, databases
    return connection


@sqlalchemy.event.listens_for(sqlalchemy.Engine, "engine_connect")
def _share(connection: sqlalchemy.Connection) -> None:
    raw = connection.connection.dbapi_connection
    if not isinstance(raw, _KeptConnection):
        return
    databases = raw.databases
    # A compiled statement is found again only under the dialect that compiled it.
    databases.dialect = connection.dialect = databases.dialect or connection.dialect
    connection.execution_options(compiled_cache=databases.compiled)
    if raw.execute("PRAGMA journal_mode").fetchone() == ("wal",):
        raw.execute("PRAGMA synchronous = NORMAL")
        os.utime(raw.file)  # The UI follows a run by watching this file, and not its log.
