"""What a night does, for `hindcast nightly` and the daemon alike."""

import contextlib
import datetime as dt
from typing import NamedTuple

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.uncovered import shows_uncovered_run
from pipelines.operations.inbox import folders
from pipelines.operations.missed import forget_nights, missed_until, record_night
from pipelines.reviews.audiences import all_audiences, sharing
from pipelines.scoring.archive import current_run_ids
from pipelines.store.store import Store


class Partition(NamedTuple):
    audience: str
    as_of: dt.date


def intakes(home: Home, settings: Settings) -> dict[str, bool]:
    """Each audience that has reviews of its own or may get some, and whether it has a source to pull."""
    pulled = {source.audience for source in settings.sources}
    return {
        name: name in pulled
        for name in sorted({*Store(home.store).audiences(), *pulled, *folders(home)})
    }


def begin_night(home: Home, settings: Settings, now: dt.datetime) -> None:
    """Write the night down before any of its work, so that it is made up if that is cut short."""
    store = Store(home.store)
    for app in intakes(home, settings):
        for audience in sharing(app, settings):
            with contextlib.suppress(
                InputError
            ):  # `status` names a damaged file, which must not cost the night.
                record_night(store.for_audience(audience), settings.nightly, now)


def end_ingest(store: Store, settings: Settings, app: str) -> None:
    """After an ingest that succeeded. An audience that still has no reviews has had nothing to miss."""
    if not store.for_audience(app).has_reviews:
        for audience in sharing(app, settings):
            forget_nights(store.for_audience(audience))


def night_partitions(store: Store, settings: Settings, tonight: dt.date) -> list[Partition]:
    """Every audience's own date and then the earlier ones to make up, newest first, so that a budget goes to those."""
    oldest = tonight - dt.timedelta(settings.nightly.catch_up_days)
    partitions = []
    for audience in all_audiences(store, settings):
        days = {tonight}
        with contextlib.suppress(InputError):  # As above.
            days.update(
                day for day in missed_until(store.for_audience(audience), tonight) if day >= oldest
            )
            days.update(_newest_uncovered(store, settings, audience, tonight))
        partitions += [Partition(audience, day) for day in days]
    return sorted(partitions, key=lambda each: (tonight - each.as_of, each.audience))


def _newest_uncovered(
    store: Store, settings: Settings, audience: str, tonight: dt.date
) -> list[dt.date]:
    """The newest runs, for as long as their windows are not covered. Each would be the headline in its turn."""
    days = []
    for day, run_id in reversed(current_run_ids(store.for_audience(audience)).items()):
        if day > tonight:
            continue
        if not shows_uncovered_run(Evaluation.of(store, audience, day, settings), run_id):
            break
        days.append(day)
    return days
