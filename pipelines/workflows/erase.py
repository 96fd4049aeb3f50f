"""Erasing a review for good, in an order that is safe to interrupt.

1. Finish any earlier erasure that was killed inside a frame, so that every frame can be read.
2. Find the review. A wrong id is refused here, before anything of the review's is changed.
3. Take quoted reviews off the site. The next step may have to wait, and the site must not.
4. Lock out every run and ingest that could read or copy the review, and then find it again, since
   it may have changed during the wait.
5. Delete the copies: rejected rows, a language model's replies, frames, and other audiences.
6. Delete the audience's own copy last. The others are found through it, so an erasure that is
   interrupted can be finished by running it again.
7. List the copies that cannot be deleted, such as inbox files and exported bundles.
8. Publish the site, and then update Dagster's counts of the reviews.

If any of the steps up to publishing fails, whatever may no longer be public is still taken down.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator

import polars as pl

from pipelines.comparisons.frames.erasing import finish_erasure, is_half_erased
from pipelines.operations import erasure
from pipelines.operations.erasure import ErasureResult, ReviewEraser
from pipelines.publishing.exposure import has_quotes
from pipelines.publishing.site import take_down, take_down_on_failure
from pipelines.reviews.ingestion.removal import exclusive_access
from pipelines.scoring.frame import frames_of
from pipelines.store.files import write_atomically
from pipelines.store.store import Store
from pipelines.workflows.choices import audience_with_any_reviews
from pipelines.workflows.workspace import Workspace


def find_reviews(workspace: Workspace, words: str, audience: str | None = None) -> pl.DataFrame:
    """The reviews that contain these words, with the ids that erase them."""
    name = audience_with_any_reviews(audience, workspace.store, in_frames=True)
    return erasure.find_reviews(workspace.store.for_audience(name), words)


def erase_review(
    workspace: Workspace,
    review_id: str,
    *,
    audience: str | None = None,
    platform: str | None = None,
    on_erased: Callable[[ErasureResult], None] = lambda _result: None,
) -> ErasureResult:
    """Delete every copy of a review in the home, and publish the site without it.

    `on_erased` is called before publishing, so the user learns of the erasure even if that fails.
    """
    name = audience_with_any_reviews(audience, workspace.store, in_frames=True)
    with take_down_on_failure(workspace.home, workspace.settings):
        with workspace.reporter.working("Erasing"):
            result = erase_from_store(workspace, name, review_id, platform)
            from pipelines.workflows.launcher import Launcher  # Dagster is slow to import.
        on_erased(result)
        launcher = Launcher(workspace)
        launcher.publish()
    for affected in (name, *result.also_in):
        launcher.recount(affected)
    return result


def erase_from_store(
    workspace: Workspace, audience: str, review_id: str, platform: str | None
) -> ErasureResult:
    """Steps 1 to 7 above, which need no Dagster job."""
    store = workspace.store
    audience_store = store.for_audience(audience)
    _finish_interrupted_erasures(store)
    audiences_with_review = ReviewEraser.locate(audience_store, review_id, platform).copies.keys()
    _take_down_quotes(workspace)
    with _without_readers(store, audiences_with_review):
        eraser = ReviewEraser.locate(audience_store, review_id, platform)
        eraser.erase_rejected_rows()
        eraser.erase_model_replies()
        eraser.erase_from_frames()
        eraser.erase_from_audiences()
    eraser.find_outside_copies(workspace.home, workspace.settings)
    return eraser.result()


def _finish_interrupted_erasures(store: Store) -> None:
    for frame in frames_of(store):
        if is_half_erased(frame):
            with store.lock("frames"):
                finish_erasure(frame)


def _take_down_quotes(workspace: Workspace) -> None:
    if has_quotes(workspace.home):
        write_atomically(workspace.store.takedown, b"")
        take_down(workspace.home, workspace.settings)


@contextlib.contextmanager
def _without_readers(store: Store, audiences: Iterable[str]) -> Iterator[None]:
    """Hold the locks of these audiences and of every frame."""
    with store.lock("frames"), contextlib.ExitStack() as locks:
        for audience in sorted(audiences):
            locks.enter_context(exclusive_access(store.for_audience(audience)))
        for frame in frames_of(store):
            for audience_store in frame.store.audience_stores():
                locks.enter_context(frame.store.lock(f"evaluate-{audience_store.audience}"))
        yield
