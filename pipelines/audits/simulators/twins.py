"""Counterfactuals, by giving a history to a user whom the simulator has never met. It need not be copyable."""

import itertools
from collections.abc import Iterable, Sequence

from pipelines.audits.simulators.protocol import Simulator, Stateful, predicted
from pipelines.audits.simulators.replay import numbers
from pipelines.audits.simulators.trajectory import Event, Shown

EXACT = 1e-9
UNSTEADY = (
    "two users with the same history differ, so a difference proves nothing; seed it by the history"
)


class Twins:
    def __init__(self, simulator: Simulator) -> None:
        self.simulator, self._numbers = simulator, itertools.count()

    def after(self, events: Iterable[Event]) -> str:
        self.extend(user := f"twin-{next(self._numbers)}", events)
        return user

    def extend(self, user: str, events: Iterable[Event]) -> None:
        for event in events:
            self.simulator.observe(user, event.blind())

    def predict(self, user: str, shown: Shown) -> dict[str, float]:
        return predicted(self.simulator, user, shown).model_dump(exclude_none=True)

    def outlook(self, user: str, upcoming: Iterable[Event]) -> dict[str, float]:
        """All that can be seen of a user: their state, and what they would do with each of these."""
        seen = numbers(self.simulator.state(user)) if isinstance(self.simulator, Stateful) else {}
        for at, event in enumerate(upcoming):
            seen |= {
                f"{at} {name}": value for name, value in self.predict(user, event.shown()).items()
            }
        return seen

    def are_alike(self, history: Sequence[Event], upcoming: Sequence[Event]) -> bool:
        """Not where the simulator samples."""
        one, other = self.after(history), self.after(history)
        return apart(self.outlook(one, upcoming), self.outlook(other, upcoming)) <= EXACT


def apart(one: dict[str, float], other: dict[str, float]) -> float:
    """The largest difference, as a share of the larger value where that is over 1."""
    pairs = ((one.get(name, 0), other.get(name, 0)) for name in one.keys() | other.keys())
    return max((abs(a - b) / max(1, abs(a), abs(b)) for a, b in pairs), default=0)


def silenced(event: Event) -> Event:
    return event.model_copy(update={"feedback": None})
