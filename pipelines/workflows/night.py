"""One night's work in one process, for `hindcast nightly`.

`operations/nightly.py` decides what is ingested and scored, as it does for the daemon. Between the
two, this audits any new ratings. It then follows the trials, publishes, and calls the webhook for
each failure.
"""

import contextlib
import dataclasses
import datetime as dt
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.clock import running_from
from pipelines.config.home import Home
from pipelines.config.loading import alert_settings
from pipelines.errors import HindcastError, InputError, RefusalError
from pipelines.operations.alerts import Alert, send_alert
from pipelines.operations.inbox import Inbox, misplaced_file_warnings
from pipelines.operations.nightly import (
    Night,
    NightlyIngest,
    NightProgress,
    Partition,
    begin_night,
    nightly_ingests,
)
from pipelines.operations.ratings import unaudited_ratings
from pipelines.operations.trials import TrialWork
from pipelines.reviews.audiences import unmatched_settings
from pipelines.workflows.workspace import Reporter, Workspace

# Whatever imports Dagster is imported only once the night has been logged. That takes seconds,
# and a night that is killed during them must still count as missed.
if TYPE_CHECKING:
    from pipelines.workflows.batch import Batch, JobFailure, ScoredDate

_LONGEST_WAIT_SECONDS = 60
"""How long the night waits for an inbox file that has only just been written."""


def run_night(
    workspace: Workspace,
    now: dt.datetime,
    on_scored: Callable[["ScoredDate"], None] = lambda _scored: None,
) -> None:
    """Do the work of the night that begins at `now`, and then raise its first failure, if any."""
    workspace = dataclasses.replace(workspace, clock=running_from(now))
    home, settings, reporter = workspace.home, workspace.settings, workspace.reporter
    with alert_on_error(home, workspace.settings_path, reporter), reporter.working("Preparing"):
        reporter.warn(misplaced_file_warnings(home))
        ingests = nightly_ingests(home, settings)
        if not ingests:
            raise InputError(
                f"{home.root} has nothing to score; add a source, or files in inbox/my-app/."
            )
        night = begin_night(home, settings, now)
        batch = _new_batch(workspace)

    _ingest(night, ingests, batch)
    reporter.warn([*unmatched_settings(workspace.store, settings), *night.notes()])
    _audit_new_ratings(workspace, batch)
    _score(night, ingests, batch, on_scored)
    with batch.attempt("trials"):
        if TrialWork(home, settings, workspace.clock).tonight():
            batch.launcher.update_trials()
    batch.publish()
    for failure in batch.failures:
        _send(_alert_for(failure), home, workspace.settings_path, reporter)
    batch.raise_first_problem()


@contextlib.contextmanager
def alert_on_error(home: Home, settings_path: Path | None, reporter: Reporter) -> Iterator[None]:
    """Call the webhook if the block fails, since the night then cannot start.

    This takes no workspace, so that it can also wrap the loading of the settings.
    """
    try:
        yield
    except HindcastError as error:
        alert = Alert(event="failure", job="nightly", reason=str(error))
        _send(alert, home, settings_path, reporter)
        raise


def _new_batch(workspace: Workspace) -> "Batch":
    from pipelines.workflows.batch import Batch
    from pipelines.workflows.launcher import Launcher

    return Batch(Launcher(workspace))


def _ingest(night: Night, ingests: list[NightlyIngest], batch: "Batch") -> None:
    for ingest in ingests:
        succeeded = False
        with batch.attempt("ingest", ingest.audience):
            _wait_for_new_files(batch.launcher.workspace, ingest.audience)
            notes = batch.launcher.gather(ingest.audience, pull=ingest.pull)
            batch.launcher.workspace.reporter.warn(notes)
            succeeded = True
        with batch.attempt("ingest", ingest.audience):
            night.record_ingest_end(ingest.audience, succeeded=succeeded)


def _wait_for_new_files(workspace: Workspace, audience: str) -> None:
    """Let files that were copied in just before the command settle, and warn of any that do not."""
    inbox = Inbox(workspace.home, workspace.settings, audience)
    # An inbox that cannot be read is reported by the ingest.
    with contextlib.suppress(InputError, OSError):
        waits = inbox.unsettled_files(dt.datetime.now(dt.UTC)).values()
        short_waits = [seconds for seconds in waits if seconds <= _LONGEST_WAIT_SECONDS]
        if short_waits:
            with workspace.reporter.working(f"Waiting for the files of {audience} to settle"):
                time.sleep(max(short_waits))
        workspace.reporter.warn(
            [
                f"{path} changed within inbox.settle_seconds, so it is left for the next night."
                for path in inbox.unsettled_files(dt.datetime.now(dt.UTC))
            ]
        )


def _audit_new_ratings(workspace: Workspace, batch: "Batch") -> None:
    from pipelines.workflows.audits import audit_labels

    for audience in unaudited_ratings(workspace.home, workspace.settings, dt.datetime.now(dt.UTC)):
        with batch.attempt("audit_labels", audience):
            audit_labels(batch.launcher, {"audience": audience})


def _score(
    night: Night,
    ingests: list[NightlyIngest],
    batch: "Batch",
    on_scored: Callable[["ScoredDate"], None],
) -> None:
    from pipelines.workflows.many_dates import ScoringRequest

    ingested = frozenset(ingest.audience for ingest in ingests)

    def may_start(request: ScoringRequest) -> bool:
        progress = NightProgress(ingested, model_stopped=batch.model_stopped)
        return night.may_start(Partition(request.audience, request.as_of), progress)

    requests = [
        ScoringRequest(audience, as_of, night=as_of == night.as_of)
        for audience, as_of in night.partitions()
    ]
    startable = [request for request in requests if may_start(request)]
    catching_up = [
        request
        for request in startable
        if night.is_catching_up(Partition(request.audience, request.as_of))
    ]
    batch.score(startable, on_scored, may_start, catching_up)


def _alert_for(failure: "JobFailure") -> Alert:
    is_refusal = failure.job == "evaluate" and isinstance(failure.error, RefusalError)
    return Alert(
        event="refusal" if is_refusal else "failure",
        job=failure.job,
        audience=failure.audience,
        as_of=str(failure.as_of) if failure.as_of else None,
        reason=str(failure.error),
    )


def _send(alert: Alert, home: Home, settings_path: Path | None, reporter: Reporter) -> None:
    """An alert that cannot be delivered is only a warning, so it hides no other failure."""
    try:
        send_alert(alert, alert_settings(home, settings_path))
    except HindcastError as undelivered:
        reporter.warn([str(undelivered)])
