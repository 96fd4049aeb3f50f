"""Scoring many dates, several to each Dagster run."""

import contextlib
import datetime as dt
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from pipelines.config.settings import Overrides
from pipelines.workflows.launcher import Launcher
from pipelines.workflows.scoring import Outcome, score_date, score_in_one_run

_DATES_PER_RUN = 60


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


def score_dates(
    launcher: Launcher, requests: Sequence[ScoringRequest]
) -> Iterator[Future[Outcome]]:
    """Yield each request's outcome or error in order, as a finished future.

    The dates are scored as they are iterated over, so leaving early stops the rest.
    """
    done = 0
    for group in _group(launcher, requests):
        with launcher.working(_task(group, done, len(requests))):
            results = _score_group(launcher, group)
        done += len(group)
        yield from (_finished_future(result) for result in results)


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
    return launcher.settings.method(audience=request.audience).llm is None


def _task(group: Group, done: int, total: int) -> str:
    first, last = group[0], group[-1]
    if total == 1:
        return f"Scoring {first.audience} as of {first.as_of}"
    if first is last:
        return f"Scoring {first.audience} as of {first.as_of} ({done + 1} of {total})"
    return (
        f"Scoring {first.audience} as of {first.as_of} to {last.as_of} "
        f"({done + 1} to {done + len(group)} of {total})"
    )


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
