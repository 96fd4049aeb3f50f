"""Splitting a log by time, and replaying its events to a simulator."""

import datetime as dt
import functools
import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from pipelines.audits.simulators.protocol import (
    Crediting,
    Prediction,
    Simulator,
    Stateful,
    checked_prediction,
)
from pipelines.audits.simulators.trajectory import Event, Log, UserTrajectory
from pipelines.errors import RefusalError

OUTCOMES = ("continued", "fast_swipe", "comment", "dwell")
_TRAINING_SHARE = 0.7
_LEAST_EVENTS = 30

EventKey = tuple[int, int]
"""A user's position in the log, and an event's position among that user's events."""


@dataclass(frozen=True)
class Study:
    """A log that is split by time into a training period and a test period."""

    log: Log
    cut: dt.datetime
    """The first moment of the test period."""

    @classmethod
    def of(cls, log: Log, cut: dt.datetime | None = None) -> "Study":
        """Split the log at `cut`, or by default after 70% of its events."""
        times = sorted(event.time for user in log.users for event in user.events)
        if cut is None:
            cut = times[int(_TRAINING_SHARE * len(times))] if times else dt.datetime.now(dt.UTC)
        before = sum(time < cut for time in times)
        after = len(times) - before
        if min(before, after) < _LEAST_EVENTS:
            raise RefusalError(
                f"The split leaves {before:,} events for training and {after:,} to test, and each "
                f"needs {_LEAST_EVENTS}; log more, or pass another --split."
            )
        return cls(log, cut)

    @functools.cached_property
    def training(self) -> list[UserTrajectory]:
        """The trajectories up to the cut, of the users who have any events by then."""
        # A proxy for continuing looks ahead, so it is removed where it would look past the cut.
        known_until = self.cut - (self.log.proxy or dt.timedelta())

        def censor(event: Event) -> Event:
            if event.time < known_until:
                return event
            return event.model_copy(update={"continued": None})

        users = []
        for user in self.log.users:
            events = tuple(censor(event) for event in user.events if event.time < self.cut)
            if events:
                users.append(user.model_copy(update={"events": events}))
        return users

    @functools.cached_property
    def events(self) -> pl.DataFrame:
        """One row per event, sorted by user and then time.

        The outcomes are numbers, and `dwell` is ln(1 + seconds). `explicit` is whether the user
        rated, commented or gave feedback.

        A revisit has no outcomes here. Whoever comes back to an item behaves in a way that is easy
        to predict and that no baseline knows of, so scoring it would flatter any simulator.
        """
        rows = []
        for user, trajectory in enumerate(self.log.users):
            for position, event in enumerate(trajectory.events):
                outcomes = [None if event.revisit else getattr(event, name) for name in OUTCOMES]
                rows.append(
                    (
                        user,
                        position,
                        event.item,
                        event.time.astimezone(dt.UTC),
                        event.time >= self.cut,
                        *(None if outcome is None else float(outcome) for outcome in outcomes),
                        event.feedback.value if event.feedback else None,
                        bool(event.feedback or event.comment or event.rating is not None),
                    )
                )
        schema: dict[str, Any] = {
            "user": int,
            "position": int,
            "item": str,
            "time": pl.Datetime("us", "UTC"),
            "test": bool,
            **dict.fromkeys(OUTCOMES, float),
            "feedback": float,
            "explicit": bool,
        }
        return pl.DataFrame(rows, schema, orient="row").with_columns(pl.col("dwell").log1p())

    def event(self, key: EventKey) -> Event:
        user, position = key
        return self.log.users[user].events[position]


@dataclass
class SimulatorOutput:
    """A simulator's prediction before each event, and its state and credit after it."""

    predictions: dict[EventKey, Prediction] = field(default_factory=dict)
    states: dict[EventKey, Mapping[str, float]] = field(default_factory=dict)
    credits: dict[EventKey, Mapping[str, float]] = field(default_factory=dict)


def replay(study: Study, simulator: Simulator) -> SimulatorOutput:
    """Fit a simulator, and then show it all users' events in order of time.

    The events of one instant are all predicted before any of them is observed.
    """
    simulator.fit(study.training)
    output = SimulatorOutput()
    user_ids = [user.user_id for user in study.log.users]
    get_state = simulator.state if isinstance(simulator, Stateful) else None
    get_credit = simulator.credit if isinstance(simulator, Crediting) else None
    rows = study.events.select("time", "user", "position").sort(pl.all()).iter_rows()
    for time, same_instant in itertools.groupby(rows, lambda row: row[0]):
        is_test = time >= study.cut
        keys = [(user, position) for _, user, position in same_instant]
        if is_test:
            for key in keys:
                shown = study.event(key).shown()
                output.predictions[key] = checked_prediction(simulator, user_ids[key[0]], shown)
        for key in keys:
            user_id, event = user_ids[key[0]], study.event(key)
            simulator.observe(user_id, event.blind())
            if get_state and (is_test or event.state):
                output.states[key] = finite_numbers(get_state(user_id))
            if get_credit and is_test and event.feedback:
                output.credits[key] = finite_numbers(get_credit(user_id))
    return output


def finite_numbers(values: Mapping[str, float]) -> dict[str, float]:
    """A copy of a state or a credit, whose values must all be finite numbers."""
    copied = {str(name): float(value) for name, value in values.items()}
    if not all(map(math.isfinite, copied.values())):
        raise ValueError("a state or a credit is not a finite number")
    return copied
