"""Running a date's steps in one of the command's worker processes.

The dates of a small audience spend most of their time in Python, so threads gain little on them.
"""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pipelines.errors import HindcastError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import Progress, StepResult, run_steps
from pipelines.evaluation.step import Step
from pipelines.processes import WORKER_LOST, Workers
from pipelines.reviews.corpus import current_corpus

_MOST_VERSIONS = 200_000
"""Each worker holds its own copy of the reviews, so a larger audience stays in one process."""


class _Finished(NamedTuple):
    evaluation: Evaluation
    """The worker's own, which knows the reviews that it read."""
    results: list[StepResult]
    error: HindcastError | None


def run_steps_in(
    workers: Workers | None,
    evaluation: Evaluation,
    to_make: Sequence[Step],
    to_check: Sequence[Step],
    progress: Progress,
) -> Iterator[tuple[Evaluation, StepResult]]:
    """`run_steps`, in a worker if there is one that is alive and the audience is small."""
    finished = None
    if workers and _is_small(evaluation):
        with contextlib.suppress(*WORKER_LOST):
            finished = workers.pool.submit(_run_whole, evaluation, to_make, to_check).result()
    if finished is None:
        for result in run_steps(evaluation, to_make, to_check, progress):
            yield evaluation, result
        return
    for result in finished.results:
        yield finished.evaluation, result
    if finished.error:
        raise finished.error


def _is_small(evaluation: Evaluation) -> bool:
    # `evaluation.corpus` would be kept, and must not be read before the date's lock is held.
    corpus = current_corpus(evaluation.audience_store, evaluation.method.scope)
    return len(corpus.stored) <= _MOST_VERSIONS


def _run_whole(
    evaluation: Evaluation, to_make: Sequence[Step], to_check: Sequence[Step]
) -> _Finished:
    results = []
    try:
        for result in run_steps(evaluation, to_make, to_check, lambda _: None):
            results.append(result)
    except HindcastError as error:
        return _Finished(evaluation, results, error)
    return _Finished(evaluation, results, None)
