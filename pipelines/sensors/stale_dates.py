"""The sensor that tells Dagster which scored dates have become stale."""

import contextlib
import json
import time
from typing import TypedDict

import dagster as dg

from pipelines.assets.data_versions import version_changes
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.operations.staleness import stale_dates
from pipelines.resources.home import HomeResource
from pipelines.reviews.audiences import all_audiences
from pipelines.reviews.corpus import read_catalogue, source_of
from pipelines.sensors.runs import unfinished_runs
from pipelines.store.files import digest
from pipelines.store.store import Store

_SECONDS_PER_TICK = 20
"""Dagster ends a tick after a minute, so further audiences are left for the next one."""
_DATES_LISTED = 10


class _Finding(TypedDict):
    state: str
    """A digest of the audience's reviews, settings and scored dates when it was looked at."""
    stale: str
    """Its stale dates in words, or nothing if it has none."""


@dg.sensor(minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
def mark_stale_dates(context: dg.SensorEvaluationContext, home: HomeResource) -> dg.SensorResult:
    """Mark as unsynced each scored date whose reviews or settings have changed, and list them."""
    store, settings = home.store, home.settings()
    if any(run.job_name != "publish" for run in unfinished_runs(context.instance)):
        return dg.SensorResult(skip_reason="Waiting for runs to finish.")
    deadline = time.monotonic() + _SECONDS_PER_TICK
    earlier: dict[str, _Finding] = json.loads(context.cursor or "{}")
    audiences = all_audiences(store, settings)
    findings = {audience: earlier[audience] for audience in audiences if audience in earlier}
    observations: list[dg.AssetObservation] = []
    for audience in audiences:
        # An audience with a damaged file is reported when its runs fail.
        with contextlib.suppress(InputError):
            state = _state_of(store, audience, settings)
            is_known = audience in findings and findings[audience]["state"] == state
            if is_known or time.monotonic() > deadline:
                continue
            for of_one_date in version_changes(context.instance, store, audience, settings):
                observations += of_one_date
            findings[audience] = _Finding(state=state, stale=_describe(store, audience, settings))
    stale = " ".join(finding["stale"] for finding in findings.values() if finding["stale"])
    message = f"{stale} Launch the job refresh to score them." if stale else "No date is stale."
    return dg.SensorResult(
        skip_reason=message, asset_events=list(observations), cursor=json.dumps(findings)
    )


def _state_of(store: Store, audience: str, settings: Settings) -> str:
    audience_store = store.for_audience(audience)
    catalogue = read_catalogue(source_of(audience_store, settings.scope(audience)))
    # Scoring a date replaces a file in one of these folders, which changes the folder's time.
    folders = [audience_store.scored, audience_store.insufficient]
    times = [folder.stat().st_mtime_ns for folder in folders if folder.exists()]
    return digest(catalogue.model_dump_json(), settings.model_dump_json(), str(times))


def _describe(store: Store, audience: str, settings: Settings) -> str:
    days = [str(date.as_of) for date in stale_dates(store, audience, settings)]
    if not days:
        return ""
    listed = ", ".join(days[:_DATES_LISTED])
    if len(days) > _DATES_LISTED:
        listed += f" and {len(days) - _DATES_LISTED} earlier dates"
    return f"{audience} is stale as of {listed}."
