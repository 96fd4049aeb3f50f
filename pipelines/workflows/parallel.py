"""Scoring many dates on several cores. Each date is still a Dagster run of its own."""

import collections
import contextlib
import datetime as dt
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from pipelines.assistant import Assistant, spare_cores
from pipelines.config.home import Home
from pipelines.config.settings import Overrides, Settings
from pipelines.errors import HindcastError
from pipelines.evaluation.checks.validation import validator
from pipelines.reviews.corpus import source_of
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.run import Run
from pipelines.store.store import Store
from pipelines.workflows.launcher import Launcher

Outcome = Run | Insufficient

_DATES_PER_PROCESS = 4
"""Fewer would be done before another process had loaded."""
_MOST_ASSISTANTS = 3
_LARGEST_STORED_BYTES = 32 * 2**20
"""About 300,000 reviews. Each process holds its own copy."""


@dataclass(frozen=True)
class Order:
    audience: str
    as_of: dt.date
    overrides: Overrides | None = None
    night: bool = False


@contextlib.contextmanager
def scoring(launcher: Launcher, orders: Sequence[Order]) -> Iterator[Iterator[Future[Outcome]]]:
    """Each order's outcome or error, in turn. Leaving early stops the rest."""
    crew = _Crew(launcher, orders)
    try:
        with contextlib.suppress(OSError):
            for _ in range(_assistants_for(launcher, orders)):
                crew.hire()
        yield crew.outcomes()
    finally:
        crew.dismiss()


def _assistants_for(launcher: Launcher, orders: Sequence[Order]) -> int:
    """None for a language model, whose budget is for all the dates, or for a log that is being watched."""
    settings, store = launcher.settings, Store(launcher.home.store)
    if launcher.verbose or any(
        settings.method(order.overrides, order.audience).llm for order in orders
    ):
        return 0
    for audience in {order.audience for order in orders}:
        batches = source_of(store.for_audience(audience), settings.scope(audience)).batches
        if sum(path.stat().st_size for path in batches.glob("*.parquet")) > _LARGEST_STORED_BYTES:
            return 0
    return min(spare_cores(), _MOST_ASSISTANTS, len(orders) // _DATES_PER_PROCESS - 1)


class _Crew:
    def __init__(self, launcher: Launcher, orders: Sequence[Order]) -> None:
        self._launcher, self._orders = launcher, orders
        self._outcomes: list[Future[Outcome]] = [Future() for _ in orders]
        self._waiting = collections.deque(range(len(orders)))
        self._assistants: list[Assistant] = []
        self._changed = threading.Condition()

    def hire(self) -> None:
        self._assistants.append(Assistant(f"{__name__}:{evaluator.__name__}"))
        threading.Thread(target=self._supply, args=self._assistants[-1:], daemon=True).start()

    def dismiss(self) -> None:
        with self._changed:
            self._waiting.clear()
        for assistant in self._assistants:
            assistant.interrupt()
        if self._assistants:
            self._launcher.end_dead_runs()

    def outcomes(self) -> Iterator[Future[Outcome]]:
        """While an assistant has the next date, this process takes a later one."""
        for number, (order, outcome) in enumerate(
            zip(self._orders, self._outcomes, strict=True), 1
        ):
            task = f"Scoring {order.audience} as of {order.as_of} ({number} of {len(self._orders)})"
            with self._launcher.working(task):
                while (at := self._next_unless(outcome)) is not None:
                    try:
                        self._settle(at, _evaluate(self._launcher, self._orders[at]))
                    except Exception as error:
                        self._settle(at, error)
            yield outcome

    def _next_unless(self, outcome: Future[Outcome]) -> int | None:
        with self._changed:
            self._changed.wait_for(lambda: outcome.done() or self._waiting)
            return None if outcome.done() else self._waiting.popleft()

    def _supply(self, assistant: Assistant) -> None:
        launcher, at = self._launcher, None
        try:
            assistant()
            while True:
                with self._changed:
                    if not self._waiting:
                        return
                    at = self._waiting.popleft()
                self._settle(
                    at,
                    assistant(
                        launcher.home, launcher.settings, launcher.settings_path, self._orders[at]
                    ),
                )
        except Exception:  # Whatever became of it, its date must not be waited for.
            with self._changed:
                self._waiting.extendleft([] if at is None else [at])
                self._changed.notify_all()

    def _settle(self, at: int, result: Outcome | Exception) -> None:
        with self._changed:
            if isinstance(result, Exception):
                self._outcomes[at].set_exception(result)
            else:
                self._outcomes[at].set_result(result)
            self._changed.notify_all()


def evaluator() -> Callable[[Home, Settings, Path | None, Order], Outcome | HindcastError]:
    """What an assistant serves."""
    validator()
    launchers: list[Launcher] = []

    def evaluate(
        home: Home, settings: Settings, path: Path | None, order: Order
    ) -> Outcome | HindcastError:
        try:
            launchers[:] = launchers or [Launcher(home, settings, path, verbose=False)]
            return _evaluate(launchers[0], order)
        except HindcastError as error:
            return error

    return evaluate


def _evaluate(launcher: Launcher, order: Order) -> Outcome:
    return launcher.evaluate(order.audience, order.as_of, order.overrides, night=order.night)
