"""Making Dagster's SQLite databases quicker to write to, while a command runs a job.

For every event, Dagster makes a new engine, compiles its statements again, waits for the disk and
closes the database, which copies the write-ahead log into it. That is most of an event's cost.
"""

import contextlib
import contextvars
import itertools
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy


class _KeptConnection(sqlite3.Connection):
    """Closing it only makes it idle, so that its next user need not read the schema again."""

    file: Path
    databases: "_Databases"

    def close(self) -> None:
        if self.databases.is_closed:
            super().close()
        else:
            self.databases.idle[self.file].append(self)


@dataclass
class _Databases:
    """What the connections to one folder's databases share."""

    folder: Path
    dialect: sqlalchemy.Dialect | None = None
    compiled: dict[Any, Any] = field(default_factory=dict)
    idle: dict[Path, list[_KeptConnection]] = field(default_factory=lambda: defaultdict(list))
    is_closed: bool = False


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
        databases.is_closed = True
        for connection in itertools.chain(*databases.idle.values()):
            connection.close()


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
    with contextlib.suppress(IndexError):
        return databases.idle[file].pop()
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
