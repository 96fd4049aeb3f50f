"""Which stored outcomes no longer follow from the reviews and the settings."""

import contextlib
import datetime as dt
from typing import Literal

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.surveys import content_of
from pipelines.evaluation.uncovered import shows_uncovered_run
from pipelines.reviews.audiences import all_audiences
from pipelines.reviews.corpus import current_corpus
from pipelines.scoring.archive import current_run_ids, dates_in, load_run
from pipelines.scoring.surveys.scores import stored_surveys
from pipelines.scoring.surveys.survey_file import read_survey
from pipelines.store.files import Document
from pipelines.store.store import Store


class Stale(Document):
    as_of: dt.date
    changed: Literal["reviews", "settings", "coverage"]
    """`coverage` is for a run whose test window has too many days with next to no reviews."""


def stale_partitions(store: Store, audience: str, settings: Settings) -> list[Stale]:
    """Newest first. A date that was tried again and now has too few reviews is not stale: it keeps its old run."""
    audience_store = store.for_audience(audience)
    scored, stale = current_run_ids(audience_store), []
    for day in sorted({*scored, *dates_in(audience_store.insufficient)}, reverse=True):
        evaluation = Evaluation.of(store, audience, day, settings)
        if day in scored and not (audience_store.runs / f"{scored[day]}.json").exists():
            stale.append(
                Stale(as_of=day, changed="reviews")
            )  # `status` names the missing file and never shows this.
            continue
        if day in scored and shows_uncovered_run(evaluation, scored[day]):
            stale.append(Stale(as_of=day, changed="coverage"))
            continue
        if scored.get(day) == evaluation.run_id:
            if day == max(scored) and _has_unasked_survey(evaluation):
                stale.append(Stale(as_of=day, changed="settings"))
            continue
        last, now = (
            evaluation.step_records.entry("scores"),
            (evaluation.method.digest, evaluation.reviews_digest),
        )
        if last and last.status == "insufficient" and (last.method, last.reviews) == now:
            continue
        method = (
            load_run(audience_store, scored[day]).method_id
            if day in scored
            else last.method
            if last
            else now[0]
        )
        stale.append(Stale(as_of=day, changed="reviews" if method == now[0] else "settings"))
    return stale


def _has_unasked_survey(evaluation: Evaluation) -> bool:
    asked = {
        (each.entry, each.content)
        for each in stored_surveys(evaluation.audience_store, evaluation.run_id)
    }
    try:
        return any(
            (entry.key, content_of(read_survey(entry))) not in asked for entry in evaluation.surveys
        )
    except InputError:  # Asking it says what is wrong.
        return True


def grown_old(home: Home, settings: Settings, now: dt.datetime) -> list[str]:
    """A sentence for each audience whose newest run is old or, sooner, whose reviews have stopped coming."""
    store, sentences = Store(home.store), []
    for audience_store in map(store.for_audience, all_audiences(store, settings)):
        with contextlib.suppress(InputError):  # Its runs report that.
            if not (scored := dates_in(audience_store.scored)):
                continue
            if now.date() > settings.report.fresh_until(scored[-1]):
                sentences.append(
                    f"The newest run of {audience_store.audience} is as of {scored[-1]}."
                )
                continue
            newest_day = current_corpus(
                audience_store, settings.scope(audience_store.audience)
            ).newest_day
            if settings.nightly.settled_day(now) > settings.report.fresh_until(newest_day):
                sentences.append(
                    f"The newest review of {audience_store.audience} is from {newest_day}."
                )
    return sentences
