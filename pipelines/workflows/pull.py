"""Fetching new reviews from the sources in the settings."""

from collections.abc import Callable

from pipelines.config.sources import Source
from pipelines.errors import HindcastError, InputError
from pipelines.reviews.ingestion.pulling import Pull
from pipelines.workflows.workspace import Workspace


def pull_sources(
    workspace: Workspace,
    audience: str | None = None,
    *,
    full: bool = False,
    on_pulled: Callable[[Pull], None] = lambda _pull: None,
) -> None:
    """Pull each source of one audience, or of every audience.

    A source that fails stops no other. The first failure is raised at the end.
    """
    sources = _sources_of(workspace, audience)
    with workspace.reporter.working("Preparing"):
        from pipelines.workflows.launcher import Launcher  # Dagster is slow to import.

        launcher = Launcher(workspace)

    failures: list[HindcastError] = []
    for source in sources:
        try:
            pull = launcher.pull(source, full=full)
        except HindcastError as error:
            failures.append(error)
            pull = Pull(audience=source.audience, source=source.name, error=str(error))
        on_pulled(pull)
    launcher.publish_first_site()
    if failures:
        workspace.reporter.warn([str(failure) for failure in failures[1:]])
        raise failures[0]


def _sources_of(workspace: Workspace, audience: str | None) -> list[Source]:
    sources = [each for each in workspace.settings.sources if audience in (None, each.audience)]
    if not sources:
        settings_file = workspace.settings_path or workspace.home.settings
        missing = f"no source for {audience}" if audience else "no source"
        raise InputError(
            f"{settings_file} has {missing}; "
            "add a [[sources]] section, as `hindcast pull --help` shows."
        )
    return sources
