"""The dates that a night should have scored and did not, because it failed or never ran.

A night writes its date in each audience's log before it does anything else. The date is missed
until it has an outcome: a run, too few reviews, or a check's refusal. A night takes out of the log
the dates that it passes over because the audience's reviews have ended.
"""

import datetime as dt
from pathlib import Path

from pipelines.config.automation import NightlySettings
from pipelines.errors import DamageError
from pipelines.evaluation.step_records import read_step_record
from pipelines.publishing.history import readable_history_of
from pipelines.scoring.archive import dates_in
from pipelines.store.files import Document, read_document, write_document
from pipelines.store.store import AudienceStore

_GRACE_PERIOD = dt.timedelta(hours=1)
"""How late a night may begin before it counts as missed."""


class NightLog(Document):
    """What one audience's latest night had to score."""

    began_at: dt.datetime
    as_of: dt.date
    unfinished: tuple[dt.date, ...]
    """The dates that had no outcome when the night began, including its own."""


class MissedDate(Document):
    as_of: dt.date
    next_night: bool
    """Whether the next night will score this date. An older date waits for `hindcast refresh`."""


def record_night(audience_store: AudienceStore, timing: NightlySettings, now: dt.datetime) -> None:
    """Log that a night has begun, along with the earlier dates that still have no outcome."""
    tonight = timing.settled_day(now)
    with audience_store.store.lock("nights"):
        due = {tonight}
        previous = _read_log(audience_store)
        if previous:
            due.update(previous.unfinished, _days_after(previous.as_of, until=tonight))
        unfinished = tuple(sorted(_without_outcome(audience_store, due)))
        log = NightLog(began_at=now, as_of=tonight, unfinished=unfinished)
        write_document(_log_path(audience_store), log)


def forget_nights(audience_store: AudienceStore) -> None:
    _log_path(audience_store).unlink(missing_ok=True)


def forget_dates(audience_store: AudienceStore, days: set[dt.date]) -> None:
    """Take dates out of the log, so that they do not count as missed."""
    with audience_store.store.lock("nights"):
        log = _read_log(audience_store)
        if log and days.intersection(log.unfinished):
            unfinished = tuple(day for day in log.unfinished if day not in days)
            updated = log.model_copy(update={"unfinished": unfinished})
            write_document(_log_path(audience_store), updated)


def missed_until(audience_store: AudienceStore, last: dt.date) -> list[dt.date]:
    """The missed dates up to `last`, newest first. Before its first night, an audience has none."""
    log = _read_log(audience_store)
    if log is None:
        return []
    due = {day for day in log.unfinished if day <= last} | _days_after(log.as_of, until=last)
    return sorted(_without_outcome(audience_store, due), reverse=True)


def is_awaited_by_a_night(audience_store: AudienceStore, day: dt.date) -> bool:
    """Whether the latest night has taken this as its own date, and has yet to score it."""
    log = _read_log(audience_store)
    return log is not None and day == log.as_of and day in missed_until(audience_store, day)


def missed_dates(
    audience_store: AudienceStore, timing: NightlySettings, now: dt.datetime
) -> list[MissedDate]:
    """The dates that count as missed at this moment, newest first."""
    log = _read_log(audience_store)
    if log is None:
        return []
    last = _newest_due_date(log, timing, now)
    next_nights_date = last + dt.timedelta(days=1)
    oldest_to_catch_up = next_nights_date - dt.timedelta(days=timing.catch_up_days)
    return [
        MissedDate(as_of=day, next_night=day >= oldest_to_catch_up)
        for day in missed_until(audience_store, last)
    ]


def last_nights_date(
    audience_store: AudienceStore, timing: NightlySettings, now: dt.datetime
) -> dt.date:
    """The as-of date of the latest night whose time has passed. Nights score the later ones."""
    return _should_have_begun(_read_log(audience_store), timing, now)


def _newest_due_date(log: NightLog, timing: NightlySettings, now: dt.datetime) -> dt.date:
    """The as-of date of the latest night that has begun, or that should have begun by now."""
    # If `lag_days` has been raised since, the logged date may not be due yet.
    has_begun = min(log.as_of, timing.settled_day(now))
    return max(_should_have_begun(log, timing, now), has_begun)


def _should_have_begun(log: NightLog | None, timing: NightlySettings, now: dt.datetime) -> dt.date:
    """The as-of date of the latest night that should have begun by now."""
    # Cron may start the night later in the day than `nightly.at` says.
    usual_time = max(timing.time, log.began_at.astimezone(dt.UTC).time()) if log else timing.time
    since_midnight = dt.timedelta(hours=usual_time.hour, minutes=usual_time.minute)
    return timing.settled_day(now - since_midnight - _GRACE_PERIOD)


def _days_after(start: dt.date, *, until: dt.date) -> set[dt.date]:
    return {start + dt.timedelta(days) for days in range(1, (until - start).days + 1)}


def _without_outcome(audience_store: AudienceStore, days: set[dt.date]) -> set[dt.date]:
    unscored = days - {*dates_in(audience_store.scored), *dates_in(audience_store.insufficient)}
    return {day for day in unscored if not _was_refused(audience_store, day)}


def _was_refused(audience_store: AudienceStore, day: dt.date) -> bool:
    paths = (audience_store.steps / str(day)).glob("*.json")
    return any(read_step_record(path).status == "refused" for path in paths)


def _log_path(audience_store: AudienceStore) -> Path:
    return audience_store.root / "nights.json"


def _read_log(audience_store: AudienceStore) -> NightLog | None:
    path = _log_path(audience_store)
    if not path.exists():
        return _log_from_runs(audience_store)
    try:
        return read_document(path, NightLog)
    except DamageError:
        raise DamageError(
            f"The stored file {path} is damaged; delete it, which loses no run."
        ) from None


def _log_from_runs(audience_store: AudienceStore) -> NightLog | None:
    """Rebuild a missing log from the stored runs, each of which says whether a night made it.

    A deleted or damaged run must not fail this, or `hindcast refresh` could not make it again.
    """
    history = readable_history_of(audience_store)
    points = (*history.points, *history.superseded)
    nights = [point for point in points if point.occasion == "night"]
    if not nights:
        return None
    first_date = min(point.as_of for point in nights)
    latest = max(nights, key=lambda point: point.as_of)
    unfinished = tuple(sorted(_days_after(first_date, until=latest.as_of)))
    return NightLog(began_at=latest.measured_at, as_of=latest.as_of, unfinished=unfinished)
