"""Splitting a log by time, and taking a simulator through it."""

import datetime as dt
import functools
import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from pipelines.audits.simulators.log_file import Log
from pipelines.audits.simulators.protocol import (
    Crediting,
    Prediction,
    Simulator,
    Stateful,
    predicted,
)
from pipelines.audits.simulators.trajectory import Event, UserTrajectory
from pipelines.errors import RefusalError

OUTCOMES = ("continued", "fast_swipe", "comment", "dwell")
_TRAINING_SHARE = 0.7
_LEAST_EVENTS = 30

Place = tuple[int, int]
"""A user's position in the log, and an event's among theirs."""


@dataclass(frozen=True)
class Study:
    log: Log
    cut: dt.datetime
    """The first moment of the test period."""

    @classmethod
    def of(cls, log: Log, cut: dt.datetime | None = None) -> "Study":
        times = sorted(event.time for user in log.users for event in user.events)
        cut = cut or (
            times[int(_TRAINING_SHARE * len(times))] if times else dt.datetime.now(dt.UTC)
        )
        if min(before := sum(time < cut for time in times), len(times) - before) < _LEAST_EVENTS:
            raise RefusalError(
                f"The split leaves {before:,} events for training and {len(times) - before:,} to test, and each needs "
                f"{_LEAST_EVENTS}; log more, or pass another --split."
            )
        return cls(log, cut)

    @functools.cached_property
    def training(self) -> list[UserTrajectory]:
        """A proxy for continuing looks ahead, so it is unknown where it would look past the cut."""
        known = self.cut - (self.log.proxy or dt.timedelta())

        def earlier(user: UserTrajectory) -> tuple[Event, ...]:
            events = (event for event in user.events if event.time < self.cut)
            return tuple(
                each if each.time < known else each.model_copy(update={"continued": None})
                for each in events
            )

        return [
            user.model_copy(update={"events": events})
            for user in self.log.users
            if (events := earlier(user))
        ]

    @functools.cached_property
    def events(self) -> pl.DataFrame:
        """One row per event, by user and then in order, with its outcomes as numbers and dwell as ln(1 + seconds)."""
        rows = [
            (
                *(at, place, event.item, event.time.astimezone(dt.UTC), event.time >= self.cut),
                *(
                    None if (each := getattr(event, name)) is None else float(each)
                    for name in OUTCOMES
                ),
                event.feedback and event.feedback.value,
                bool(event.feedback or event.comment or event.rating is not None),
            )
            for at, user in enumerate(self.log.users)
            for place, event in enumerate(user.events)
        ]
        schema: dict[str, Any] = {
            "user": int,
            "place": int,
            "item": str,
            "time": pl.Datetime("us", "UTC"),
            "test": bool,
        }
        schema |= {**dict.fromkeys((*OUTCOMES, "feedback"), float), "explicit": bool}
        return pl.DataFrame(rows, schema, orient="row").with_columns(pl.col("dwell").log1p())

    def event(self, place: Place) -> Event:
        return self.log.users[place[0]].events[place[1]]


@dataclass
class Said:
    """What a simulator gave at each event."""

    predictions: dict[Place, Prediction] = field(default_factory=dict)
    states: dict[Place, Mapping[str, float]] = field(default_factory=dict)
    """After the event."""
    credits: dict[Place, Mapping[str, float]] = field(default_factory=dict)


def replay(study: Study, simulator: Simulator) -> Said:
    """Everyone's events in order of time. All those of one instant are predicted before any of them is seen."""
    simulator.fit(study.training)
    said, names = Said(), [user.user_id for user in study.log.users]
    state = simulator.state if isinstance(simulator, Stateful) else None
    credit = simulator.credit if isinstance(simulator, Crediting) else None
    ordered = (
        study.events.sort("time", "user", "place")
        .select("time", "test", "user", "place")
        .iter_rows()
    )
    for (_, test), rows in itertools.groupby(ordered, lambda row: row[:2]):
        places = [(user, place) for *_, user, place in rows]
        for place in places if test else ():
            said.predictions[place] = predicted(
                simulator, names[place[0]], study.event(place).shown()
            )
        for place in places:
            simulator.observe(user := names[place[0]], (event := study.event(place)).blind())
            if state and (test or event.state):
                said.states[place] = numbers(state(user))
            if credit and test and event.feedback:
                said.credits[place] = numbers(credit(user))
    return said


def numbers(given: Mapping[str, float]) -> dict[str, float]:
    copied = {str(name): float(value) for name, value in given.items()}
    if not all(map(math.isfinite, copied.values())):
        raise ValueError("a state or a credit is not a finite number")
    return copied
