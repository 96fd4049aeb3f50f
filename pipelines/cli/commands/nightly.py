"""`hindcast nightly`"""

import datetime as dt
import functools
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import complain, note, warn, working
from pipelines.config.home import Home
from pipelines.errors import HindcastError, InputError, RefusalError
from pipelines.evaluation.checks.validation import load_ahead


@click.command(short_help="Do one night's work now, as cron would.")
@options.home
@options.config
@options.as_json
@options.verbose
def nightly(home: Path | None, config: Path | None, as_json: bool, verbose: bool) -> None:
    """Pull, ingest the inbox, audit new ratings, score each audience as of the last settled day, and publish.

    It also makes up the nights that were missed in the last nightly.catch_up_days, newest first and within the one
    budget. `hindcast ui` does this on a schedule. An audience that fails stops no other, and calls the webhook.
    """
    load_ahead()
    with working("Starting"):
        from pipelines.config.loading import alert_settings, load_settings
        from pipelines.operations.alerts import Alert, send

        folder = Home.find(home)

    def alert(job: str, audience: str | None, day: dt.date | None, error: HindcastError) -> None:
        refused = isinstance(error, RefusalError) and job == "evaluate"
        facts = {"job": job, "audience": audience, "as_of": day and str(day), "reason": str(error)}
        try:
            send(
                Alert(event="refusal" if refused else "failure", **facts),
                alert_settings(folder, config),
            )
        except HindcastError as undelivered:
            complain(str(undelivered))

    try:
        with working("Preparing"):
            from pipelines.operations.nightly import (
                begin_night,
                end_ingest,
                intakes,
                night_partitions,
            )
            from pipelines.operations.ratings import unaudited
            from pipelines.reviews.audiences import unmatched
            from pipelines.store.store import Store

            store, settings = Store(folder.store), load_settings(folder, config)
            if not (pulls := intakes(folder, settings)):
                raise InputError(
                    f"{folder.root} has nothing to score; add a source, or files in inbox/my-app/."
                )
            began = dt.datetime.now(dt.UTC)
            begin_night(folder, settings, began)

            from pipelines.cli.workspace import terminal_workspace
            from pipelines.workflows import audits as audit_jobs
            from pipelines.workflows.batch import Batch
            from pipelines.workflows.launcher import Launcher

            tonight = settings.nightly.settled_day(began)
            batch = Batch(
                Launcher(terminal_workspace(folder, settings, config, verbose=verbose)),
                as_json,
                tonight,
            )
    except HindcastError as error:
        alert("nightly", None, None, error)
        raise

    def gather(audience: str, pull: bool) -> None:
        warn(batch.launcher.gather(audience, pull=pull))
        end_ingest(store, settings, audience)

    for audience, pull in pulls.items():
        batch.attempt("ingest", audience, None, functools.partial(gather, audience, pull))
    warn(unmatched(store, settings))
    for audience in unaudited(folder, settings, dt.datetime.now(dt.UTC)):
        audit = functools.partial(audit_jobs.audit_labels, batch.launcher, {"audience": audience})
        batch.attempt("audit_labels", audience, None, audit)
    batch.score(night_partitions(store, settings, tonight))
    for each in batch.failures:
        alert(each.job, each.audience, each.as_of, each.error)
    batch.finish()
    note(f"Report: {folder.front_page}")
