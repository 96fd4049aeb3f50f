"""Publishing the site without scoring anything, and getting it ready to be served."""

import datetime as dt

from pipelines.errors import InputError
from pipelines.publishing.privacy import unknown_experiments
from pipelines.publishing.site import is_current, take_down, take_down_on_failure
from pipelines.publishing.trials import unpublished_trials
from pipelines.reviews.audiences import unmatched_settings
from pipelines.workflows.workspace import Workspace


def publish_site(workspace: Workspace, *, afresh: bool = False) -> None:
    """Draw the site from the stored runs, and warn of settings that have no effect."""
    store, settings = workspace.store, workspace.settings
    with take_down_on_failure(workspace.home, settings):
        _run_publish_job(workspace, afresh=afresh)
    for find_warnings in (unmatched_settings, unknown_experiments, unpublished_trials):
        workspace.reporter.warn(find_warnings(store, settings))


def prepare_to_serve(workspace: Workspace) -> None:
    """Take down what may no longer be public, or publish if there is no site at all.

    A site that is only out of date gets a warning, and is served as it stands.
    """
    home, settings, reporter = workspace.home, workspace.settings, workspace.reporter
    takedown_notice = take_down(home, settings)
    if takedown_notice:
        reporter.warn([takedown_notice])
    elif not home.front_page.exists():
        _run_publish_job(workspace)
    try:
        if not is_current(home, settings, dt.datetime.now(dt.UTC)):
            warning = (
                "The site is not up to date with the runs, the settings or the day; "
                "`hindcast publish` draws it."
            )
            reporter.warn([warning])
    except InputError as error:
        reporter.warn([str(error)])


def _run_publish_job(workspace: Workspace, *, afresh: bool = False) -> None:
    # Dagster is slow to import, and serving a site that exists does not need it.
    from pipelines.workflows.launcher import Launcher

    Launcher(workspace).publish(afresh=afresh)
