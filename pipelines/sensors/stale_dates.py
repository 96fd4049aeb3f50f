"""The sensor that tells Dagster which scored dates have become stale."""

import datetime as dt
import time
from collections.abc import Iterator

import dagster as dg
from pydantic import BaseModel, TypeAdapter, ValidationError

from pipelines import jobs
from pipelines.assets.failures import for_ui
from pipelines.assets.stale_marks import RecordedDate, recorded_dates
from pipelines.config.settings import METHOD_VERSION, Settings
from pipelines.errors import InputError
from pipelines.resources.home import HomeResource
from pipelines.reviews.audiences import all_audiences
from pipelines.reviews.corpus import read_catalogue, source_of
from pipelines.sensors.runs import unfinished_runs
from pipelines.store.files import digest
from pipelines.store.store import Store

_SECONDS_PER_TICK = 20
"""Dagster ends a tick after a minute, so what is left by then waits for the next one."""
_DATES_LISTED = 10


class _Scan(BaseModel):
    """How far the sensor has gone through one audience's dates, newest first."""

    stale: list[dt.date] = []
    """The newest of the stale dates."""
    stale_count: int = 0
    reached: dt.date = dt.date.max
    is_finished: bool = False
    state: str
    """A digest of the audience's reviews, settings and outcomes. A change starts the scan anew."""

    def advance(self, dates: Iterator[RecordedDate], deadline: float) -> list[dg.AssetObservation]:
        """Look at further dates until the deadline, and return what Dagster has to be told."""
        observations = []
        for date in dates:
            if date.as_of >= self.reached:
                continue
            observations += date.new_observations()
            if date.is_stale():
                self.stale_count += 1
                self.stale = [*self.stale, date.as_of][:_DATES_LISTED]
            self.reached = date.as_of
            if time.monotonic() > deadline:
                return observations
        self.is_finished = True
        return observations

    def describe(self, audience: str) -> str | None:
        if not self.is_finished:
            return f"The dates of {audience} are still being looked at."
        if not self.stale:
            return None
        listed = ", ".join(str(day) for day in self.stale)
        if self.stale_count > len(self.stale):
            listed += f" and {self.stale_count - len(self.stale)} earlier dates"
        return f"{audience} is stale as of {listed}; launch the job refresh."


_CURSOR = TypeAdapter(dict[str, _Scan])


@dg.sensor(minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
def mark_stale_dates(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SensorResult:
    """Mark as unsynced each scored date whose reviews or settings have changed, and list them."""
    if any(run.job_name != jobs.publish.name for run in unfinished_runs(context.instance)):
        return dg.SensorResult(skip_reason="Waiting for runs to finish.")
    store, settings = home.store, home.settings()
    deadline = time.monotonic() + _SECONDS_PER_TICK
    is_out_of_time = False
    earlier = _read_cursor(context.cursor)
    scans, notes = {}, []
    observations: list[dg.AssetObservation] = []
    for audience in all_audiences(store, settings):
        try:
            state = _state_of(store, audience, settings)
            scan = earlier.get(audience)
            if scan is None or scan.state != state:
                scan = _Scan(state=state)
            if not scan.is_finished and not is_out_of_time:
                dates = recorded_dates(context.instance, store, audience, settings)
                observations += scan.advance(dates, deadline)
                is_out_of_time = time.monotonic() > deadline
        except InputError as error:
            notes.append(f"The dates of {audience} cannot be looked at: {for_ui(error)}")
            continue
        scans[audience] = scan
        notes.append(scan.describe(audience) or "")
    return dg.SensorResult(
        skip_reason=" ".join(filter(None, notes)) or "No date is stale.",
        asset_events=list(observations),
        cursor=_CURSOR.dump_json(scans).decode(),
    )


def _read_cursor(cursor: str | None) -> dict[str, _Scan]:
    try:
        return _CURSOR.validate_json(cursor or "{}")
    except ValidationError:  # Someone has edited it.
        return {}


def _state_of(store: Store, audience: str, settings: Settings) -> str:
    audience_store = store.for_audience(audience)
    catalogue = read_catalogue(source_of(audience_store, settings.scope(audience)))
    # Scoring a date replaces a file in one of these folders, which changes the folder's time.
    folders = [audience_store.scored, audience_store.insufficient]
    times = [folder.stat().st_mtime_ns for folder in folders if folder.exists()]
    return digest(
        catalogue.model_dump_json(), settings.model_dump_json(), str(METHOD_VERSION), str(times)
    )
