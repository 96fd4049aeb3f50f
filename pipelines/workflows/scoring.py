"""Scoring many dates on several cores. Each date is still a Dagster run of its own."""

import collections
import contextlib
import datetime as dt
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dagster as dg

from pipelines.assets.partitions import AUDIENCES, NIGHTLY, partition_key
from pipelines.assistant import Assistant, spare_cores
from pipelines.config.home import Home
from pipelines.config.settings import Overrides, Settings
from pipelines.errors import HindcastError
from pipelines.evaluation.checks.validation import validator
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.steps import scores
from pipelines.method.llm.meter import Meter, charged
from pipelines.reviews.corpus import source_of
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.archive import load_run
from pipelines.scoring.run import Run
from pipelines.store.store import Store
from pipelines.workflows.launcher import Launcher
from pipelines.workflows.workspace import Workspace

Outcome = Run | Insufficient

_DATES_PER_PROCESS = 4
"""Fewer would be done before another process had loaded."""
_MOST_ASSISTANTS = 3
_LARGEST_STORED_BYTES = 32 * 2**20
"""About 300,000 reviews. Each process holds its own copy."""


@dataclass(frozen=True)
class ScoringRequest:
    audience: str
    as_of: dt.date
    overrides: Overrides | None = None
    night: bool = False


@contextlib.contextmanager
def score_dates(
    launcher: Launcher, orders: Sequence[ScoringRequest]
) -> Iterator[Iterator[Future[Outcome]]]:
    """Each order's outcome or error, in turn. Leaving early stops the rest."""
    crew = _Crew(launcher, orders)
    try:
        with contextlib.suppress(OSError):
            for _ in range(_assistants_for(launcher, orders)):
                crew.hire()
        yield crew.outcomes()
    finally:
        crew.dismiss()


def _assistants_for(launcher: Launcher, orders: Sequence[ScoringRequest]) -> int:
    """None for a language model, whose budget is for all the dates, or for a log that is being watched."""
    settings, store = launcher.settings, Store(launcher.home.store)
    if (
        launcher.workspace.verbose
        or not launcher.workspace.use_processes
        or any(settings.method(order.overrides, order.audience).llm for order in orders)
    ):
        return 0
    for audience in {order.audience for order in orders}:
        batches = source_of(store.for_audience(audience), settings.scope(audience)).batches
        if sum(path.stat().st_size for path in batches.glob("*.parquet")) > _LARGEST_STORED_BYTES:
            return 0
    return min(spare_cores(), _MOST_ASSISTANTS, len(orders) // _DATES_PER_PROCESS - 1)


class _Crew:
    def __init__(self, launcher: Launcher, orders: Sequence[ScoringRequest]) -> None:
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
                        launcher.home,
                        launcher.settings,
                        launcher.workspace.settings_path,
                        self._orders[at],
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


def evaluator() -> Callable[[Home, Settings, Path | None, ScoringRequest], Outcome | HindcastError]:
    """What an assistant serves."""
    validator()
    launchers: list[Launcher] = []

    def evaluate(
        home: Home, settings: Settings, path: Path | None, order: ScoringRequest
    ) -> Outcome | HindcastError:
        try:
            launchers[:] = launchers or [Launcher(Workspace(home, settings, path))]
            return _evaluate(launchers[0], order)
        except HindcastError as error:
            return error

    return evaluate


def _evaluate(launcher: Launcher, order: ScoringRequest) -> Outcome:
    return score_date(launcher, order.audience, order.as_of, order.overrides, night=order.night)


def score_date(
    launcher: Launcher,
    audience: str,
    as_of: dt.date,
    overrides: Overrides | None,
    *,
    night: bool = False,
) -> Run | Insufficient:
    """The partition or, with overrides, an experiment."""
    evaluation = Evaluation.of(launcher.store, audience, as_of, launcher.settings, overrides)
    model = {
        "budget": launcher.model.budget,
        "offline": launcher.model.offline,
        "spent": charged(launcher.calls),
    }
    resources = {"language_model": {"config": model}}
    with _metering(launcher, evaluation):
        if overrides:
            config = {
                "audience": audience,
                "as_of": str(as_of),
                **overrides.model_dump(mode="json"),
            }
            result = launcher.execute(
                "experiment", None, resources=resources | {"experiment": {"config": config}}
            )
        else:
            launcher.store.extend_calendar(as_of)
            launcher.instance.add_dynamic_partitions(AUDIENCES, [audience])
            result = launcher.execute(
                "evaluate",
                partition_key(audience, as_of),
                {NIGHTLY: str(as_of)} if night else None,
                resources=resources,
            )
    # Reviews may have come meanwhile, so the run is the one that the job names.
    if named := _reported(result).get("run_id"):
        return load_run(evaluation.audience_store, str(named.value))
    outcome: Run | Insufficient = scores.current(evaluation)
    return outcome


@contextlib.contextmanager
def _metering(launcher: Launcher, evaluation: Evaluation) -> Iterator[None]:
    """Each date is a Dagster run of its own, and the budget is for them all."""
    runs = (evaluation, evaluation.by_time) if evaluation.method.llm else ()
    meters = [Meter(each.audience_store, each.run_id) for each in runs if each]
    before = [len(meter.lines()) for meter in meters]
    try:
        yield
    finally:
        launcher.calls += [
            line
            for meter, start in zip(meters, before, strict=True)
            for line in meter.lines()[start:]
        ]


def _reported(result: dg.ExecuteInProcessResult) -> Mapping[str, dg.MetadataValue[Any]]:
    """The metadata of `scores` or, in an experiment, of its output."""
    for made in result.get_asset_materialization_events():
        if made.asset_key == dg.AssetKey(scores.name):
            return made.materialization.metadata
    return next(
        event for event in result.all_events if event.is_successful_output
    ).step_output_data.metadata
