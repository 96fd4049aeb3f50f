"""A hard limit on spending.

Before it is sent, a call reserves the most that it can cost. Afterwards it releases the rest.
"""

import threading

from pipelines.errors import ModelError


class Budget:
    def __init__(self, limit: float | None, spent: float, overrun: float) -> None:
        self._limit, self._spent = limit, spent
        self._overrun = overrun
        """The highest cost of any call that exceeded its reservation.

        That happens when a provider bills reasoning outside the token limit.
        """
        self._held: list[float] = []
        self._changed = threading.Condition()

    def reserve(self, most: float) -> float:
        """Reserve `most`, or the largest overrun if that is more, and return the amount.

        If that does not fit the budget, wait for the calls in flight, which may release enough.
        """
        with self._changed:
            while True:
                amount = max(most, self._overrun)
                if self._limit is None or self._spent + sum(self._held) + amount <= self._limit:
                    self._held.append(amount)
                    return amount
                if not self._held:
                    raise ModelError(
                        f"The budget of {self._limit:g} is reached, with up to {self._spent:.4g} "
                        f"spent and a next call of up to {amount:.2g}; raise --budget or "
                        "llm.budget and run it again, which repeats no call that gave an answer."
                    )
                self._changed.wait()

    def settle(self, reserved: float, cost: float) -> None:
        """Release a reservation, and record what the call really cost."""
        with self._changed:
            self._held.remove(reserved)
            self._spent += cost
            if cost > reserved:
                self._overrun = max(self._overrun, cost)
            self._changed.notify_all()
