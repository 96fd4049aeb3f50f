"""What a night does: which audiences it ingests, which dates it scores, and in what order.

1. Log the night, so that its date is scored later if the night is cut short.
2. Ingest each audience's inbox, and pull its sources.
3. Score each audience as of the night's date, even if its ingest failed. An audience whose reviews
   have ended is passed over.
4. Score the earlier dates, newest first, unless a language model has stopped. They are the dates
   that were missed and, once, the day of the newest review of each audience that was passed over,
   and the earlier windows of an audience that has no track record.
5. Seal the forecasts that are due, and score the trials. `operations/trials.py` decides which.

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
from pipelines.operations.earlier_windows import DEFAULT_COUNT, configured_windows
from pipelines.operations.inbox import inbox_folders
from pipelines.operations.missed import (
    forget_dates,
    forget_nights,
    is_awaited_by_a_night,
    last_nights_date,
    missed_until,
    record_night,
)
from pipelines.operations.newest_reviews import reviews_have_ended, unscored_newest_date
from pipelines.reviews.audiences import all_audiences, audiences_sharing
from pipelines.scoring.archive import current_run_ids, dates_in, load_run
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

    def record_ingest_end(self, audience: str, *, succeeded: bool) -> None:
        """Take out of the logs the dates for which the audience turns out to have no reviews."""
        is_empty = succeeded and not self.store.for_audience(audience).has_reviews
        for name in audiences_sharing(audience, self.settings):
            if is_empty:
                forget_nights(self.store.for_audience(name))
                continue
            # A damaged log must not stop the night. `hindcast status` reports the file.
            with contextlib.suppress(InputError):
                forget_dates(self.store.for_audience(name), self._dates_passed_over(name))

    def notes(self) -> list[str]:
        """A sentence for each audience that is passed over, or that gets no track record."""
        notes = []
        for audience in all_audiences(self.store, self.settings):
            if self._passes_over(audience):
                notes.append(
                    f"The reviews of {audience} have ended, so it is not scored as of "
                    f"{self.as_of}; its nights resume when it has recent reviews."
                )
            if self._leaves_out_paid_windows(audience):
                notes.append(
                    f"A language model scores the earlier windows of {audience} only when asked; "
                    f"set holdout.earlier_windows = {DEFAULT_COUNT}, and see what that would cost "
                    f"with `hindcast run --audience {audience} --dry-run`."
                )
        return notes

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

    def is_catching_up(self, partition: Partition) -> bool:
        """Whether a partition that has yet to be scored is any but the audience's newest."""
        return partition.as_of != self._main_date(partition.audience)

    def _main_date(self, audience: str) -> dt.date | None:
        """The date that is to give the audience its headline, or None if it needs no new one."""
        if not self._passes_over(audience):
            return self.as_of
        try:
            return unscored_newest_date(self.store, audience, self.settings, self.as_of)
        except InputError:
            return None  # `hindcast status` reports the damaged file.

    def _leaves_out_paid_windows(self, audience: str) -> bool:
        """Whether this is a language model's first night, and the settings ask for no more."""
        method = self.settings.method(audience=audience)
        if method.llm is None or self.settings.holdout.earlier_windows is not None:
            return False
        try:
            return set(dates_in(self.store.for_audience(audience).scored)) <= {self.as_of}
        except InputError:
            return False  # `hindcast status` reports the damaged file.

    def _passes_over(self, audience: str) -> bool:
        """Whether the audience's reviews have ended, so that the night's date is not tried."""
        try:
            return self._has_ended_by(audience, self.as_of) and not self._was_live(audience)
        except (InputError, OSError):
            return False  # The night's date is tried, and its run fails with this error.

    def _has_ended_by(self, audience: str, day: dt.date) -> bool:
        return reviews_have_ended(Evaluation.of(self.store, audience, day, self.settings))

    def _was_live(self, audience: str) -> bool:
        """Whether the audience's newest outcome is a night's own run.

        If its reviews have ended since, one more date is tried, which reports that they have.
        """
        audience_store = self.store.for_audience(audience)
        run_ids = current_run_ids(audience_store)
        newest_tried = max([*run_ids, *dates_in(audience_store.insufficient)], default=None)
        if newest_tried not in run_ids:
            return False
        return load_run(audience_store, run_ids[newest_tried]).occasion == "night"

    def _dates_passed_over(self, audience: str) -> set[dt.date]:
        """The logged dates that are not tried, because the audience's reviews had ended by then."""
        if not self._passes_over(audience):
            return set()
        missed = missed_until(self.store.for_audience(audience), self.as_of)
        return {day for day in missed if self._has_ended_by(audience, day)}

    def _dates_to_score(self, audience: str) -> set[dt.date]:
        oldest = self.as_of - dt.timedelta(days=self.settings.nightly.catch_up_days)
        main_date = self._main_date(audience)
        dates = {main_date} if main_date else set()
        # A damaged file must not cost the night its own date. `hindcast status` reports the file.
        with contextlib.suppress(InputError):
            missed = missed_until(self.store.for_audience(audience), self.as_of)
            recent = {day for day in missed if day >= oldest}
            dates.update(recent - self._dates_passed_over(audience))
            dates.update(self._newest_uncovered_dates(audience))
            dates.update(self._earlier_windows(audience, main_date))
        return dates

    def _earlier_windows(self, audience: str, main_date: dt.date | None) -> list[dt.date]:
        """What the track record lacks. An ordinary night leaves stale windows to a refresh."""
        scored = dates_in(self.store.for_audience(audience).scored)
        newest = main_date or max(scored, default=None)
        if newest is None:
            return []
        has_new_reviews = main_date not in (None, self.as_of)
        return configured_windows(
            self.store, audience, newest, self.settings, with_stale=has_new_reviews
        )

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


def partitions_after_delivery(
    store: Store, app: str, settings: Settings, now: dt.datetime
) -> list[Partition]:
    """What need not wait for the night, once the inbox has brought an app new reviews.

    A date that a night has yet to score is never taken from it, since its run would be a backtest.
    """
    partitions = []
    for audience in audiences_sharing(app, settings):
        # The night reports a damaged file, or an audience that none of the reviews belongs to.
        with contextlib.suppress(InputError, OSError):
            latest = last_nights_date(store.for_audience(audience), settings.nightly, now)
            day = unscored_newest_date(store, audience, settings, latest)
            if day and not is_awaited_by_a_night(store.for_audience(audience), day):
                days = [day, *configured_windows(store, audience, day, settings)]
                partitions += [Partition(audience, each) for each in days]
    return partitions
