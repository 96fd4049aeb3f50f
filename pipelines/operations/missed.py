"""The dates that a night should have scored and did not, because it was killed, failed or never ran.

A night writes its date down before it does anything else. The date is missed until it has an outcome: a run, too few
reviews, or a check's refusal.
"""

import datetime as dt
from pathlib import Path

from pipelines.config.automation import NightlySettings
from pipelines.errors import DamageError
from pipelines.evaluation.step_records import read_step_record
from pipelines.publishing.history import history_of
from pipelines.scoring.archive import dates_in
from pipelines.store.files import Document, read_document, write_document
from pipelines.store.store import AudienceStore

_GRACE = dt.timedelta(hours=1)
"""How late a night may begin before it counts as missed."""


class NightLog(Document):
    """One audience's nights."""

    began_at: dt.datetime
    as_of: dt.date
    """These two are of the latest night."""
    unfinished: tuple[dt.date, ...]
    """The dates that had no outcome when it began, its own among them."""


class Missed(Document):
    as_of: dt.date
    next_night: bool
    """Whether the next night makes it up. An older date waits for `hindcast refresh`."""


def record_night(audience_store: AudienceStore, timing: NightlySettings, now: dt.datetime) -> None:
    """Note that a night has begun, with the dates of any nights that did not."""
    tonight = timing.settled_day(now)
    with audience_store.store.lock("nights"):
        log = _read_log(audience_store)
        due = {tonight, *log.unfinished, *_days_after(log.as_of, tonight)} if log else {tonight}
        unfinished = tuple(sorted(_without_outcome(audience_store, due)))
        write_document(
            _log_path(audience_store), NightLog(began_at=now, as_of=tonight, unfinished=unfinished)
        )


def forget_nights(audience_store: AudienceStore) -> None:
    _log_path(audience_store).unlink(missing_ok=True)


def missed_until(audience_store: AudienceStore, last: dt.date) -> list[dt.date]:
    """Newest first. An audience that has never had a night has missed none."""
    log = _read_log(audience_store)
    if log is None:
        return []
    due = {day for day in log.unfinished if day <= last} | _days_after(log.as_of, last)
    return sorted(_without_outcome(audience_store, due), reverse=True)


def missed_dates(
    audience_store: AudienceStore, timing: NightlySettings, now: dt.datetime
) -> list[Missed]:
    """Those that are missed at this moment, newest first."""
    log = _read_log(audience_store)
    if log is None:
        return []
    # Cron may start the night later in the day than `nightly.at` says.
    usual_time = max(timing.time, log.began_at.astimezone(dt.UTC).time())
    since_midnight = dt.timedelta(hours=usual_time.hour, minutes=usual_time.minute)
    last_due = timing.settled_day(now - since_midnight - _GRACE)
    last = max(last_due, min(log.as_of, timing.settled_day(now)))
    oldest_made_up = last + dt.timedelta(1 - timing.catch_up_days)
    return [
        Missed(as_of=day, next_night=day >= oldest_made_up)
        for day in missed_until(audience_store, last)
    ]


def _days_after(first: dt.date, last: dt.date) -> set[dt.date]:
    return {first + dt.timedelta(days) for days in range(1, (last - first).days + 1)}


def _without_outcome(audience_store: AudienceStore, days: set[dt.date]) -> set[dt.date]:
    unscored = days - {*dates_in(audience_store.scored), *dates_in(audience_store.insufficient)}
    return {day for day in unscored if not _was_refused(audience_store, day)}


def _was_refused(audience_store: AudienceStore, day: dt.date) -> bool:
    return any(
        read_step_record(path).status == "refused"
        for path in (audience_store.steps / str(day)).glob("*.json")
    )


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
    """Earlier releases kept no log, but their runs say whether a night made them."""
    history = history_of(audience_store)
    nights = [
        point for point in (*history.points, *history.superseded) if point.occasion == "night"
    ]
    if not nights:
        return None
    latest = max(nights, key=lambda point: point.as_of)
    since_the_first = _days_after(min(point.as_of for point in nights), latest.as_of)
    return NightLog(
        began_at=latest.measured_at, as_of=latest.as_of, unfinished=tuple(sorted(since_the_first))
    )
