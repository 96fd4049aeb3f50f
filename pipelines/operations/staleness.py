"""Finding dates whose reviews or settings have changed, and audiences whose data is old."""

import contextlib
import datetime as dt
from typing import Literal

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.surveys import content_of
from pipelines.evaluation.uncovered import shows_uncovered_run
from pipelines.operations.missed import missed_dates
from pipelines.reviews.audiences import all_audiences
from pipelines.reviews.corpus import current_corpus
from pipelines.scoring.archive import current_run_ids, dates_in, load_run
from pipelines.scoring.surveys.scores import stored_surveys
from pipelines.scoring.surveys.survey_file import read_survey
from pipelines.store.files import Document
from pipelines.store.store import AudienceStore, Store

StaleCause = Literal["reviews", "settings", "coverage"]
"""`coverage` means that the run's test window has too many days with almost no reviews."""


class StaleDate(Document):
    as_of: dt.date
    changed: StaleCause


def stale_dates(store: Store, audience: str, settings: Settings) -> list[StaleDate]:
    """The dates whose outcome no longer follows from the reviews and settings, newest first."""
    audience_store = store.for_audience(audience)
    run_ids = current_run_ids(audience_store)
    newest_scored = max(run_ids, default=None)
    stale = []
    for day in sorted({*run_ids, *dates_in(audience_store.insufficient)}, reverse=True):
        evaluation = Evaluation.of(store, audience, day, settings)
        cause = stale_cause(evaluation, run_ids.get(day), is_newest=day == newest_scored)
        if cause:
            stale.append(StaleDate(as_of=day, changed=cause))
    return stale


def dates_to_refresh(
    store: Store, audience: str, settings: Settings, now: dt.datetime
) -> list[dt.date]:
    """The audience's stale dates, and then those that a night missed."""
    stale = stale_dates(store, audience, settings)
    missed = missed_dates(store.for_audience(audience), settings.nightly, now)
    return [date.as_of for date in stale] + [date.as_of for date in missed]


def stale_cause(
    evaluation: Evaluation, stored_run_id: str | None, *, is_newest: bool
) -> StaleCause | None:
    """Why a date has to be scored again, or None if it is up to date."""
    audience_store = evaluation.audience_store
    if stored_run_id:
        if not audience_store.run_file(stored_run_id).exists():
            # This makes `refresh` replace a deleted run. `status` reports the missing file instead.
            return "reviews"
        if shows_uncovered_run(evaluation, stored_run_id):
            return "coverage"
        if stored_run_id == evaluation.run_id:
            return "settings" if is_newest and _has_unasked_survey(evaluation) else None

    last_attempt = evaluation.step_records.entry("scores")
    method, reviews = evaluation.method.digest, evaluation.reviews_digest
    if (
        last_attempt
        and last_attempt.status == "insufficient"
        and (last_attempt.method, last_attempt.reviews) == (method, reviews)
    ):
        # The date was tried as things stand and had too few reviews, so it keeps any old run.
        return None

    if stored_run_id:
        earlier_method = load_run(audience_store, stored_run_id).method_id
    elif last_attempt:
        earlier_method = last_attempt.method
    else:
        earlier_method = method
    return "reviews" if earlier_method == method else "settings"


def _has_unasked_survey(evaluation: Evaluation) -> bool:
    stored = stored_surveys(evaluation.audience_store, evaluation.run_id)
    asked = {(survey.entry, survey.content) for survey in stored}
    try:
        configured = {(entry.key, content_of(read_survey(entry))) for entry in evaluation.surveys}
    except InputError:
        # Scoring the date again will report what is wrong with the survey's file.
        return True
    return not configured <= asked


def old_data_warnings(home: Home, settings: Settings, now: dt.datetime) -> list[str]:
    """A warning for each audience whose newest run is old, or whose reviews have stopped coming."""
    store = Store(home.store)
    warnings = []
    for audience in all_audiences(store, settings):
        # An audience with a damaged file is reported when its runs fail.
        with contextlib.suppress(InputError):
            warning = _old_data_warning(store.for_audience(audience), settings, now)
            if warning:
                warnings.append(warning)
    return warnings


def _old_data_warning(
    audience_store: AudienceStore, settings: Settings, now: dt.datetime
) -> str | None:
    audience = audience_store.audience
    scored_dates = dates_in(audience_store.scored)
    if not scored_dates:
        return None
    if now.date() > settings.report.fresh_until(scored_dates[-1]):
        return f"The newest run of {audience} is as of {scored_dates[-1]}."
    newest_review_day = current_corpus(audience_store, settings.scope(audience)).newest_day
    if settings.nightly.settled_day(now) > settings.report.fresh_until(newest_review_day):
        return f"The newest review of {audience} is from {newest_review_day}."
    return None
