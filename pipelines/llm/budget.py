"""A hard stop. Each call sets aside the most that it can cost before it is sent, and gives back the rest after."""

import threading

from pipelines.errors import ModelError


class Budget:
    def __init__(self, limit: float | None, spent: float) -> None:
        self._limit, self._spent = limit, spent
        self._held: list[float] = []
        self._changed = threading.Condition()

    def reserve(self, most: float) -> None:
        """Wait while calls in flight may still give back enough."""
        with self._changed:
            while self._limit is not None and self._spent + sum(self._held) + most > self._limit:
                if not self._held:
                    raise ModelError(
                        f"The budget of {self._limit:g} is reached, with up to {self._spent:.4g} spent and a next call "
                        f"of up to {most:.2g}; raise --budget or llm.budget and run it again, which repeats no call."
                    )
                self._changed.wait()
            self._held.append(most)

    def settle(self, most: float, cost: float) -> None:
        with self._changed:
            self._held.remove(most)
            self._spent += cost
            self._changed.notify_all()
