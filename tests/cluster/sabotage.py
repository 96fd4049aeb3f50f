"""Imported by the test's workers: it spoils one audience's split, and can hold a run half-way."""

import dataclasses
import os
import signal
from pathlib import Path

import great_expectations  # noqa: F401  Imported before the fork, or every run would spend seconds on it.
import scipy.stats  # noqa: F401
from celery.signals import task_prerun


@task_prerun.connect
def sabotage(**_):
    import polars as pl  # Only after the fork, as in a real worker.

    from pipelines.evaluation import steps as evaluation

    split, answer = evaluation.split_without, evaluation.answer_as_audience

    def leaking(corpus, *arguments):
        both = split(corpus, *arguments)
        if corpus.audience_store.audience != "leaky":
            return both
        rows = pl.concat([both.training.rows.tail(1), both.heldout.rows])
        return dataclasses.replace(both, heldout=dataclasses.replace(both.heldout, rows=rows))

    def stalling(*arguments):
        if (order := Path(os.environ["HINDCAST_HOME"], "stall")).exists():
            order.replace(order.with_name("stalled"))
            signal.pause()
        return answer(*arguments)

    evaluation.split_without, evaluation.answer_as_audience = leaking, stalling
