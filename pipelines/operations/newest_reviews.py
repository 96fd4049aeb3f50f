"""Scoring an audience as of its newest review, where a night's own date will not do.

That is so when the reviews ended long ago, and when a file has just come through the inbox. Such a
date is scored after the event, so its run is a backtest.
"""

import datetime as dt

from pipelines.config.settings import Settings
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.step_records import read_step_record
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.coverage import find_gap
from pipelines.scoring.archive import current_run_ids, dates_in, load_run
from pipelines.scoring.run import run_id
from pipelines.store.store import Store


def reviews_have_ended(evaluation: Evaluation) -> bool:
    """Whether the reviews stop so long before the as-of date that it cannot be scored."""
    gap = find_gap(evaluation.corpus.versions, evaluation.windows)
    return gap is not None and gap.is_ongoing and evaluation.corpus.newest_day < evaluation.as_of


def unscored_newest_date(
    store: Store, audience: str, settings: Settings, latest: dt.date
) -> dt.date | None:
    """The day of the audience's newest review, or `latest` if that is earlier.

    None if the audience has a later run, or if the date has already been tried on these reviews.
    """
    audience_store = store.for_audience(audience)
    day = min(current_corpus(audience_store, settings.scope(audience)).newest_day, latest)
    run_ids = current_run_ids(audience_store)
    if any(scored > day for scored in run_ids):
        return None
    evaluation = Evaluation.of(store, audience, day, settings)
    if day in run_ids and _run_stands(evaluation, run_ids[day]):
        return None
    return None if was_turned_down(evaluation) else day


def _run_stands(evaluation: Evaluation, stored_run_id: str) -> bool:
    """Whether a date's run is a night's own, or was made from the reviews that are stored now.

    Replacing a night's run, or one whose settings alone have changed, is left to a refresh.
    """
    run = load_run(evaluation.audience_store, stored_run_id)
    id_on_these_reviews = run_id(
        run.audience, run.as_of, evaluation.reviews_digest, run.method_id, experiment=False
    )
    return run.occasion == "night" or run.run_id == id_on_these_reviews


def was_turned_down(evaluation: Evaluation) -> bool:
    """Whether these reviews and settings were found to be too few, or were refused by a check."""
    records = [read_step_record(path) for path in evaluation.step_records.folder.glob("*.json")]
    statuses = {
        record.status
        for record in records
        if (record.method, record.reviews) == (evaluation.method.digest, evaluation.reviews_digest)
    }
    has_shortage = evaluation.as_of in dates_in(evaluation.audience_store.insufficient)
    return "refused" in statuses or ("insufficient" in statuses and has_shortage)
