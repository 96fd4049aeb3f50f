"""Scoring many dates, a few to each Dagster run, with the spare cores taking some of the runs."""

import concurrent.futures
import contextlib
import datetime as dt
import functools
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from pipelines.config.home import Home
from pipelines.config.loading import load_settings
from pipelines.config.settings import Overrides
from pipelines.errors import HindcastError
from pipelines.evaluation.checks.validation import load_great_expectations
from pipelines.processes import WORKER_LOST, spare_cores, worker_pool
from pipelines.reviews.corpus import source_of
from pipelines.workflows.launcher import Launcher
from pipelines.workflows.scoring import Outcome, score_date, score_in_one_run
from pipelines.workflows.workspace import Workspace

_DATES_PER_RUN = 4
_MAX_WORKERS = 3
_MAX_STORED_BYTES = 32 * 2**20
"""About 300,000 reviews. Above this no worker is started, since each would hold its own copy."""


@dataclass(frozen=True)
class ScoringRequest:
    audience: str
    as_of: dt.date
    overrides: Overrides | None = None
    night: bool = False
    """Whether this is a night's own date."""


Group = list[ScoringRequest]
"""Requests that one Dagster run scores."""

Result = Outcome | Exception


@contextlib.contextmanager
def score_dates(
    launcher: Launcher, requests: Sequence[ScoringRequest]
) -> Iterator[Iterator[Future[Outcome]]]:
    """Yield each request's outcome or error in order, as a finished future.

    The dates are scored as they are iterated over, so leaving early stops the rest.
    """
    groups = _group(launcher, requests)
    with _offered_to_workers(launcher, groups, _worker_count(launcher, requests)) as offers:
        yield _outcomes_in_order(launcher, groups, offers)


def _group(launcher: Launcher, requests: Sequence[ScoringRequest]) -> list[Group]:
    groups: list[Group] = []
    for request in requests:
        if groups and _can_join(launcher, request, groups[-1]):
            groups[-1].append(request)
        else:
            groups.append([request])
    return groups


def _can_join(launcher: Launcher, request: ScoringRequest, group: Group) -> bool:
    """An experiment, a night's own date and a date that asks a model each get a run to itself."""
    first = group[0]
    if len(group) == _DATES_PER_RUN or request.audience != first.audience:
        return False
    if any(each.overrides or each.night for each in (first, request)):
        return False
    return not _asks_a_model(launcher, request)


def _asks_a_model(launcher: Launcher, request: ScoringRequest) -> bool:
    return launcher.settings.method(request.overrides, request.audience).llm is not None


def _worker_count(launcher: Launcher, requests: Sequence[ScoringRequest]) -> int:
    workspace = launcher.workspace
    if workspace.verbose or not workspace.use_processes:
        return 0
    if any(_asks_a_model(launcher, request) for request in requests):
        return 0  # One budget covers all the dates, so they have to be asked in turn.
    for audience in {request.audience for request in requests}:
        source = source_of(launcher.store.for_audience(audience), launcher.settings.scope(audience))
        if (
            sum(path.stat().st_size for path in source.batches.glob("*.parquet"))
            > _MAX_STORED_BYTES
        ):
            return 0
    # This process scores about one group in the time that a worker takes to load.
    worth_starting = len(requests) // _DATES_PER_RUN - 1
    return max(0, min(spare_cores(), _MAX_WORKERS, worth_starting))


@contextlib.contextmanager
def _offered_to_workers(
    launcher: Launcher, groups: Sequence[Group], worker_count: int
) -> Iterator[list[Future[list[Result]]]]:
    """Yield a future for each group. Cancelling one that has not started takes the group back.

    A process pool starts its futures before a worker is free, so threads hand the groups over.
    """
    with contextlib.ExitStack() as stack:
        offers: list[Future[list[Result]]] = [Future() for _ in groups]
        if worker_count:
            stack.callback(launcher.end_dead_runs)
            with contextlib.suppress(OSError):
                pool = stack.enter_context(worker_pool(worker_count))
                threads = ThreadPoolExecutor(
                    worker_count, initializer=_load_worker, initargs=(pool,)
                )
                stack.callback(threads.shutdown, wait=False)
                place = (launcher.home, launcher.workspace.settings_path)
                offers = [threads.submit(_ask_worker, pool, *place, group) for group in groups]
        try:
            yield offers
        finally:
            started = [offer for offer in offers if not offer.cancel()]
            concurrent.futures.wait(started)


def _outcomes_in_order(
    launcher: Launcher, groups: Sequence[Group], offers: Sequence[Future[list[Result]]]
) -> Iterator[Future[Outcome]]:
    """While a worker has the next group, this process takes back a later one and scores it."""
    total = sum(len(group) for group in groups)
    done = 0
    scored_here: dict[int, list[Result]] = {}
    for position, (group, offer) in enumerate(zip(groups, offers, strict=True)):
        first = group[0]
        with launcher.working(
            f"Scoring {first.audience} as of {first.as_of} ({done + 1} of {total})"
        ):
            for later in range(position, len(groups)):
                if offer.done():
                    break
                if later not in scored_here and offers[later].cancel():
                    scored_here[later] = _score_group(launcher, groups[later])
            if offer.cancelled():
                results = scored_here.pop(position)
            elif offer.exception():
                # If that was a real error and not a lost worker, it is now met in the usual way.
                results = _score_group(launcher, group)
            else:
                results = offer.result()
        done += len(group)
        yield from (_finished_future(result) for result in results)


def _score_group(launcher: Launcher, group: Group) -> list[Result]:
    if len(group) > 1:
        # A run reports only its first failure, so after one each date is run alone, below.
        with contextlib.suppress(Exception):
            days = [request.as_of for request in group]
            return list(score_in_one_run(launcher, group[0].audience, days))
    results: list[Result] = []
    for each in group:
        try:
            results.append(
                score_date(launcher, each.audience, each.as_of, each.overrides, night=each.night)
            )
        except Exception as error:
            results.append(error)
    return results


def _finished_future(result: Result) -> Future[Outcome]:
    future: Future[Outcome] = Future()
    if isinstance(result, Exception):
        future.set_exception(result)
    else:
        future.set_result(result)
    return future


def _load_worker(pool: Executor) -> None:
    """Wait until a worker has imported the libraries, so that no group waits for that."""
    with contextlib.suppress(*WORKER_LOST):
        pool.submit(_import_libraries).result()


def _ask_worker(
    pool: Executor, home: Home, settings_path: Path | None, group: Group
) -> list[Result]:
    return pool.submit(_score_in_worker, home, settings_path, group).result()


def _import_libraries() -> None:
    """Finding this function makes a worker import this module, and with it Dagster."""
    load_great_expectations()


def _score_in_worker(home: Home, settings_path: Path | None, group: Group) -> list[Result]:
    results = _score_group(_worker_launcher(home, settings_path), group)
    for result in results:
        # Only Hindcast's own errors are sure to survive being sent to the other process.
        if isinstance(result, Exception) and not isinstance(result, HindcastError):
            raise HindcastError("A worker met an unexpected error.")
    return results


@functools.cache
def _worker_launcher(home: Home, settings_path: Path | None) -> Launcher:
    return Launcher(Workspace(home, load_settings(home, settings_path), settings_path))
