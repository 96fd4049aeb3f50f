"""Dagster's SQLite event log, with its connections kept open.

Dagster's own opens the database, and compiles its statements, anew for every event: a quarter of a backtest's time.
"""

import contextlib
import os
import weakref
from collections.abc import Iterator
from typing import Any, Self

import sqlalchemy
from dagster import EventLogEntry
from dagster._core.storage.event_log import SqliteEventLogStorage

_KEPT_OPEN = 2
"""The index, and the run in hand."""


class OpenEventLog(SqliteEventLogStorage):
    def __init__(self, *arguments: Any, **settings: Any) -> None:
        self._engines: dict[str, sqlalchemy.Engine] = {}
        weakref.finalize(self, _close, self._engines, 0)
        super().__init__(*arguments, **settings)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    @contextlib.contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock:
            if (engine := self._engines.pop(shard, None)) is None:
                engine = sqlalchemy.create_engine(
                    self.conn_string_for_shard(shard), connect_args={"timeout": 30}
                )
                self._initdb(engine)
            self._engines[shard] = engine
            _close(self._engines, _KEPT_OPEN)
            with engine.begin() as connection:
                yield connection

    def store_event(self, event: EventLogEntry) -> None:
        """The UI follows a run by watching its file, which an open database does not touch."""
        super().store_event(event)
        os.utime(self.path_for_shard(event.run_id))

    def dispose(self) -> None:
        _close(self._engines, 0)
        super().dispose()


def _close(engines: dict[str, sqlalchemy.Engine], kept: int) -> None:
    """All but those that were used last."""
    while len(engines) > kept:
        engines.pop(next(iter(engines))).dispose()
