"""Sharing the dates of a small audience between this process and the command's workers.

Such dates spend most of their time in Python, so threads gain little on them.
"""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pipelines.errors import HindcastError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import Progress, StepResult, run_steps
from pipelines.evaluation.step import Step
from pipelines.method.answerers.unseen.vocabulary import load_vocabulary
from pipelines.method.labels.codebook import build_codebook, labels_of
from pipelines.method.text.dictionaries import lemma
from pipelines.method.text.index import index_corpus
from pipelines.processes import COMMAND_WORKERS, Worker, WorkerLostError
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.split import split
from pipelines.threads import DATES_AT_ONCE

_MOST_VERSIONS = 200_000
"""Each worker holds its own copy of the reviews, so a larger audience stays in one process."""
_MOST_VERSIONS_IN_THREADS = 5_000_000
"""Each date holds its own labels, so a larger audience's dates are computed one at a time."""


class _Finished(NamedTuple):
    evaluation: Evaluation
    """The worker's own, which knows the reviews that it read."""
    results: list[StepResult]
    error: HindcastError | None


def workers_for(evaluations: Iterable[Evaluation]) -> Sequence[Worker]:
    """The command's workers if they should compute dates like these, or else none."""
    workers = COMMAND_WORKERS.get()
    return workers if workers and all(map(_suits_a_worker, evaluations)) else ()


def threads_for(evaluations: Iterable[Evaluation]) -> int:
    """How many threads should compute dates like these ahead of their reader, without workers."""
    with contextlib.suppress(HindcastError):  # Each date reports that for itself.
        if max(map(_count_versions, evaluations)) > _MOST_VERSIONS_IN_THREADS:
            return 0
    return DATES_AT_ONCE


def load_dictionaries_ahead(new_reviews: int) -> None:
    """Have the workers load what every date needs, while this many reviews are being stored."""
    if 0 < new_reviews <= _MOST_VERSIONS:
        for worker in COMMAND_WORKERS.get():
            worker.long.start(_load_dictionaries)


def label_ahead(evaluation: Evaluation) -> None:
    """Have a worker index and label the reviews while Dagster starts its run.

    Both are cached for the whole corpus, so other dates find most of theirs done.
    """
    for worker in workers_for([evaluation])[:1]:
        worker.long.start(_fill_caches, evaluation)


def run_steps_in(
    worker: Worker | None,
    evaluation: Evaluation,
    to_make: Sequence[Step],
    to_check: Sequence[Step],
    progress: Progress,
) -> Iterator[tuple[Evaluation, StepResult]]:
    """`run_steps` in the worker or, if there is none or it has ended, in this process."""
    finished = None
    if worker:
        with contextlib.suppress(WorkerLostError):
            finished = worker.long.call(_run_whole, evaluation, to_make, to_check)
    if finished is None:
        for result in run_steps(evaluation, to_make, to_check, progress):
            yield evaluation, result
        return
    for result in finished.results:
        yield finished.evaluation, result
    if finished.error:
        raise finished.error


def _suits_a_worker(evaluation: Evaluation) -> bool:
    return not evaluation.method.llm and _count_versions(evaluation) <= _MOST_VERSIONS


def _count_versions(evaluation: Evaluation) -> int:
    # `evaluation.corpus` would be kept, and must not be read before the date's lock is held.
    return len(current_corpus(evaluation.audience_store, evaluation.method.scope).stored)


def _load_dictionaries() -> None:
    lemma("reviews", "en")
    load_vocabulary()


def _fill_caches(evaluation: Evaluation) -> None:
    with evaluation.keeping_reviews():  # Or a review that is being erased could be cached again.
        index_corpus(evaluation.corpus)
        training = split(evaluation.corpus, evaluation.windows).training
        if len(training) >= evaluation.method.questions.min_answers:
            labels_of(training, build_codebook(training, evaluation.method))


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
