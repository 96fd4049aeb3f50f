"""`hindcast trial result`: bringing a trial up to date, and drawing its pages."""

from pipelines.comparisons.trials.archive import Trial, find_trial
from pipelines.comparisons.trials.result import TrialResult, trial_result
from pipelines.errors import HindcastError
from pipelines.operations.trials import update_trial
from pipelines.publishing.site import is_current
from pipelines.publishing.trials import write_private_page
from pipelines.workflows.site import publish_site
from pipelines.workflows.workspace import Workspace


def result_of(workspace: Workspace, name: str) -> TrialResult:
    """Score whatever is due, and return the result. Its page is then `private_page`."""
    trial = find_trial(workspace.store, name)
    with workspace.reporter.working(f"Updating {name}") as progress:
        result = update_trial(workspace.home, trial, workspace.clock().date(), progress)
    _publish_if_public(workspace, trial)
    return result


def refresh_pages(workspace: Workspace, trial: Trial) -> None:
    """Show a new round or entry. It is stored whether or not this works, so this only warns."""
    try:
        write_private_page(workspace.home, trial_result(trial, workspace.clock().date()))
        _publish_if_public(workspace, trial)
    except (HindcastError, OSError) as error:
        workspace.reporter.warn([f"The trial's page was not updated: {error}"])


def _publish_if_public(workspace: Workspace, trial: Trial) -> None:
    home, settings = workspace.home, workspace.settings
    is_listed = trial.name in settings.report.public_trials
    if is_listed and not is_current(home, settings, workspace.clock()):
        publish_site(workspace)
