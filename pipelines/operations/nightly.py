"""What a night does: which audiences it ingests, which dates it scores, and in what order.

1. Log the night, so that its date is scored later if the night is cut short.
2. Ingest each audience's inbox, and pull its sources.
3. Score each audience as of the night's date, even if its ingest failed.
4. Score the earlier dates that were missed, newest first, unless a language model has stopped.

This module makes those decisions and starts no job. `workflows/night.py` carries them out in one
process for `hindcast nightly`, and `sensors/nightly.py` as separate runs for the daemon. Auditing
new ratings and publishing have sensors of their own, so the command does those two by itself.
"""

import contextlib
import datetime as dt
from dataclasses import dataclass
from typing import NamedTuple

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.uncovered import shows_uncovered_run
from pipelines.operations.inbox import inbox_folders
from pipelines.operations.missed import forget_nights, missed_until, record_night
from pipelines.reviews.audiences import all_audiences, audiences_sharing
from pipelines.scoring.archive import current_run_ids
from pipelines.store.store import Store


class Partition(NamedTuple):
    audience: str
    as_of: dt.date


class NightlyIngest(NamedTuple):
    """One audience's ingest. It always loads the inbox, and pulls if the audience has a source."""

    audience: str
    pull: bool


@dataclass(frozen=True)
class NightProgress:
    """How far a night has got."""

    ingested: frozenset[str]
    """The audiences whose ingest has succeeded or failed."""
    is_ingesting: bool = False
    """Whether any audience's ingest is still queued or running."""
    model_stopped: bool = False
    """Whether a language model has failed, or its budget has run out."""


@dataclass(frozen=True)
class Night:
    """The plan of one night."""

    store: Store
    settings: Settings
    as_of: dt.date
    """The night's own date. Any other date that it scores is an earlier one that it catches up."""

    def record_ingest_success(self, audience: str) -> None:
        """Clear the log of an audience that still has no reviews, since it has missed nothing."""
        if not self.store.for_audience(audience).has_reviews:
            for name in audiences_sharing(audience, self.settings):
                forget_nights(self.store.for_audience(name))

    def partitions(self) -> list[Partition]:
        """Every partition to score, newest first, so that a budget goes to the newest dates."""
        partitions = []
        for audience in all_audiences(self.store, self.settings):
            partitions += [Partition(audience, day) for day in self._dates_to_score(audience)]
        return sorted(partitions, key=lambda each: (self.as_of - each.as_of, each.audience))

    def may_start(self, partition: Partition, progress: NightProgress) -> bool:
        """Whether a partition may be scored now."""
        has_its_reviews = any(
            partition.audience in audiences_sharing(audience, self.settings)
            for audience in progress.ingested
        )
        if not has_its_reviews:
            return False
        if partition.as_of == self.as_of:
            return True
        # Earlier dates wait for every audience's own date. Once the model has stopped, they would
        # fail in the same way, and might still be paid for.
        return not progress.is_ingesting and not progress.model_stopped

    def _dates_to_score(self, audience: str) -> set[dt.date]:
        oldest = self.as_of - dt.timedelta(days=self.settings.nightly.catch_up_days)
        dates = {self.as_of}
        # A damaged file must not cost the night its own date. `hindcast status` reports the file.
        with contextlib.suppress(InputError):
            missed = missed_until(self.store.for_audience(audience), self.as_of)
            dates.update(day for day in missed if day >= oldest)
            dates.update(self._newest_uncovered_dates(audience))
        return dates

    def _newest_uncovered_dates(self, audience: str) -> list[dt.date]:
        """The dates of the newest runs, back to the first whose test window has enough reviews.

        Scoring such a date again withdraws its run, and the run before becomes the headline.
        """
        run_ids = current_run_ids(self.store.for_audience(audience))
        dates = []
        for day, run_id in reversed(run_ids.items()):
            if day > self.as_of:
                continue
            evaluation = Evaluation.of(self.store, audience, day, self.settings)
            if not shows_uncovered_run(evaluation, run_id):
                break
            dates.append(day)
        return dates


def nightly_ingests(home: Home, settings: Settings) -> list[NightlyIngest]:
    """An ingest for each audience that has its own reviews, a source or an inbox folder."""
    with_source = {source.audience for source in settings.sources}
    audiences = {*Store(home.store).audiences(), *with_source, *inbox_folders(home)}
    return [NightlyIngest(name, pull=name in with_source) for name in sorted(audiences)]


def begin_night(home: Home, settings: Settings, now: dt.datetime) -> Night:
    """Log the night for every audience, and return its plan. Call this before any of its work."""
    store = Store(home.store)
    for ingest in nightly_ingests(home, settings):
        for audience in audiences_sharing(ingest.audience, settings):
            # A damaged log must not stop the night. `hindcast status` reports the file.
            with contextlib.suppress(InputError):
                record_night(store.for_audience(audience), settings.nightly, now)
    return Night(store, settings, settings.nightly.settled_day(now))
