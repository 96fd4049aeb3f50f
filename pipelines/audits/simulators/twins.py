"""Testing a simulator on twins: new users who are given chosen histories.

This answers what would have happened with another history, without having to copy the simulator.
"""

import itertools
from collections.abc import Iterable, Sequence

from pipelines.audits.simulators.protocol import Simulator, Stateful, checked_prediction
from pipelines.audits.simulators.replay import finite_numbers
from pipelines.audits.simulators.trajectory import Event, Shown

EXACT = 1e-9
"""A difference no larger than this is rounding error."""
NOT_REPEATABLE = (
    "two users with the same history differ, so a difference proves nothing; seed it by the history"
)
NO_SIMULATOR = "a file of predictions cannot be asked again"


class Twins:
    """Creates new users in a fitted simulator, and asks it about them."""

    def __init__(self, simulator: Simulator) -> None:
        self.simulator = simulator
        self._numbers = itertools.count()

    def new_user(self, history: Iterable[Event]) -> str:
        """Create a user who has had these events, and return their id."""
        user = f"twin-{next(self._numbers)}"
        self.observe(user, history)
        return user

    def observe(self, user: str, events: Iterable[Event]) -> None:
        for event in events:
            self.simulator.observe(user, event.blind())

    def predict(self, user: str, shown: Shown) -> dict[str, float]:
        return checked_prediction(self.simulator, user, shown).model_dump(exclude_none=True)

    def snapshot(self, user: str, upcoming: Iterable[Event]) -> dict[str, float]:
        """All that can be seen of a user: their state, and their predictions for these events."""
        values = {}
        if isinstance(self.simulator, Stateful):
            values = finite_numbers(self.simulator.state(user))
        for position, event in enumerate(upcoming):
            for outcome, value in self.predict(user, event.shown()).items():
                values[f"{position} {outcome}"] = value
        return values

    def are_alike(self, history: Sequence[Event], upcoming: Sequence[Event]) -> bool:
        """Whether two users with this history are identical. They differ if sampling is random."""
        first, second = self.new_user(history), self.new_user(history)
        snapshots = self.snapshot(first, upcoming), self.snapshot(second, upcoming)
        return largest_difference(*snapshots) <= EXACT


def largest_difference(first: dict[str, float], second: dict[str, float]) -> float:
    """The largest difference between two snapshots. It is relative for values that are over 1."""
    pairs = ((first.get(name, 0), second.get(name, 0)) for name in first.keys() | second.keys())
    return max((abs(a - b) / max(1, abs(a), abs(b)) for a, b in pairs), default=0)


def without_feedback(event: Event) -> Event:
    return event.model_copy(update={"feedback": None})
