"""Taking back an ingest, and bringing it back.

An undo goes in this order, so that the site never keeps a run whose reviews are gone:

1. Under the audience's locks, `scoring/retraction.py` keeps a copy of the ingest for a redo, marks
   the site as showing too much, withdraws the runs that used the reviews, and then removes them.
2. Update Dagster's count of the audience's reviews.
3. Publish the site, which clears the mark.

If a step fails, the withdrawn runs are still taken off the site. If the process is killed, the mark
stays, and the next command or sensor that looks at the site takes them off. A redo only adds to
the site, so it needs none of this care.
"""

from collections.abc import Callable

from pipelines.publishing.site import take_down_on_failure
from pipelines.reviews.audiences import refuse_borrower
from pipelines.reviews.ingestion.register import Register, read_register
from pipelines.scoring import retraction
from pipelines.scoring.retraction import Redone, Undone
from pipelines.store.store import AudienceStore
from pipelines.workflows.choices import audience_with_any_reviews
from pipelines.workflows.workspace import Workspace


def list_ingests(workspace: Workspace, audience: str | None = None) -> tuple[str, Register]:
    """The audience's name, and its register of loaded and undone ingests."""
    audience_store = _audience_store(workspace, audience)
    return audience_store.audience, read_register(audience_store)


def undo_ingest(
    workspace: Workspace,
    ingest_id: int | None = None,
    *,
    audience: str | None = None,
    on_undone: Callable[[Undone], None] = lambda _undone: None,
) -> Undone:
    """Take back the ingest with this id, or else the last one, and publish.

    `on_undone` is called before publishing, so the user learns of the undo even if that fails.
    """
    audience_store = _audience_store(workspace, audience)
    with take_down_on_failure(workspace.home, workspace.settings):
        with workspace.reporter.working("Undoing"):
            from pipelines.workflows.launcher import Launcher  # Dagster is slow to import.

            undone = retraction.undo_ingest(audience_store, ingest_id)
        on_undone(undone)
        launcher = Launcher(workspace)
        launcher.recount(audience_store.audience)
        launcher.publish()
    return undone


def redo_ingest(
    workspace: Workspace,
    ingest_id: int,
    *,
    audience: str | None = None,
    on_redone: Callable[[Redone], None] = lambda _redone: None,
) -> Redone:
    """Bring back an undone ingest with its runs, and publish. `on_redone` is called before that."""
    audience_store = _audience_store(workspace, audience)
    refuse_borrower(audience_store.audience, workspace.settings)
    with workspace.reporter.working("Redoing"):
        from pipelines.workflows.launcher import Launcher  # Dagster is slow to import.

        launcher = Launcher(workspace)
        redone = retraction.redo_ingest(audience_store, ingest_id)
    on_redone(redone)
    launcher.recount(audience_store.audience)
    launcher.publish()
    return redone


def _audience_store(workspace: Workspace, audience: str | None) -> AudienceStore:
    return workspace.store.for_audience(audience_with_any_reviews(audience, workspace.store))
