"""Storing reviews in their audiences: all of them, or none."""

from typing import TYPE_CHECKING

from pipelines.config.input import ReadOptions
from pipelines.reviews.ingestion.receipt import Receipt
from pipelines.scoring.retraction import roll_back
from pipelines.workflows.loads import Load, ReviewSource, plan_loads
from pipelines.workflows.workspace import Workspace

if TYPE_CHECKING:
    from pipelines.resources.language_model import LanguageModel
    from pipelines.workflows.launcher import Launcher


def ingest_reviews(
    workspace: Workspace,
    source: ReviewSource,
    audience: str | None,
    flags: ReadOptions,
    *,
    per_file: bool = False,
    dry_run: bool = False,
) -> list[Receipt]:
    """Read and store the reviews, and return a receipt for each audience."""
    loads = plan_loads(workspace, source, audience, flags, per_file=per_file)
    if dry_run:
        return [load.merge_into(workspace.store, dry_run=True) for load in loads]
    launcher = start_launcher(workspace)
    receipts = store_loads(launcher, loads)
    launcher.publish_first_site()
    return receipts


def start_launcher(workspace: Workspace, model: "LanguageModel | None" = None) -> "Launcher":
    """Import Dagster and open the home's instance."""
    with workspace.reporter.working("Preparing"):
        # Dagster is slow to import, and a dry run or a mistake in the input need not wait for it.
        from pipelines.workflows.launcher import Launcher

        return Launcher(workspace, model)


def store_loads(launcher: "Launcher", loads: list[Load]) -> list[Receipt]:
    """Store each load by a Dagster run. If one fails, those before it are rolled back.

    The list is emptied on the way, so that scoring can use the memory that the loads held.
    """
    receipts: list[Receipt] = []
    try:
        while loads:
            receipts.append(launcher.ingest(loads.pop(0)))
    except BaseException:
        _roll_back_all(launcher, receipts)
        raise
    return receipts


def _roll_back_all(launcher: "Launcher", receipts: list[Receipt]) -> None:
    for receipt in reversed(receipts):
        if receipt.ingest_id:
            roll_back(launcher.store.for_audience(receipt.audience), receipt.ingest_id)
            launcher.workspace.reporter.note(
                f"The reviews of {receipt.audience} were taken out again, "
                "since an ingest is all or none."
            )
    for receipt in receipts:
        launcher.recount(receipt.audience)
