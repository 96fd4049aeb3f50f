"""Taking reviews out of the store, together with what the stored runs made of them."""

import contextlib
import datetime as dt
import functools
from collections.abc import Iterator

import polars as pl

from pipelines.config.scope import Scope
from pipelines.reviews import erasing, undoing
from pipelines.reviews.corpus import Corpus, read_catalogue, source_of
from pipelines.reviews.known import among
from pipelines.reviews.sweeping import replace_register
from pipelines.scoring.archive import current_run_ids, keep, load_run, standing_run_ids, withdraw, write_run
from pipelines.scoring.frame import Frame, frames_of
from pipelines.scoring.run import Run, run_id
from pipelines.store.files import Document, read_table
from pipelines.store.store import Shelf


class Undone(Document):
    audience: str
    ingest_id: int
    sources: tuple[str, ...]
    removed: int
    """Versions of reviews."""
    total: int
    withdrawn: list[dt.date]


class Erased(Document):
    audience: str
    review_id: str
    versions: int
    total: int
    also_in: list[str]
    in_frames: list[str]
    """A frame is never changed, so these keep the review until they are dropped."""


def undo_ingest(shelf: Shelf, ingest_id: int | None) -> Undone:
    with _locked(shelf):
        plan = undoing.plan_undo(shelf, ingest_id)
        withdrawn = sorted({day for each in shelf.with_borrowers() for day in _withdraw(each, shelf, plan)})
        replace_register(shelf, plan.register)
        return Undone(
            audience=shelf.audience,
            ingest_id=plan.ingest.id,
            sources=plan.ingest.sources,
            removed=plan.leaving.height,
            total=_total(shelf),
            withdrawn=withdrawn,
        )


def erase_review(shelf: Shelf, review_id: str, platform: str | None) -> Erased:
    with _locked(shelf):
        versions = erasing.versions_of(shelf, review_id, platform)
        for each in shelf.with_borrowers():
            _forget_typical(each, set(versions["version"].cast(pl.String)))
        erasing.erase(shelf, review_id, versions)
        return Erased(
            audience=shelf.audience,
            review_id=review_id,
            versions=versions.height,
            total=_total(shelf),
            also_in=erasing.other_holders(shelf, versions),
            in_frames=[frame.label for frame in frames_of(shelf.store) if _holds(frame, versions)],
        )


def _holds(frame: Frame, versions: pl.DataFrame) -> bool:
    batches = frame.root.glob("audiences/*/reviews/*.parquet")
    return any(read_table(path, ["review"]).filter(among("review", versions)).height for path in batches)


@contextlib.contextmanager
def _locked(shelf: Shelf) -> Iterator[None]:
    with shelf.store.lock(f"evaluate-{shelf.audience}"), shelf.store.lock(f"reviews-{shelf.audience}"):
        yield


def _total(shelf: Shelf) -> int:
    catalogue = read_catalogue(shelf)
    return Corpus(shelf, catalogue).versions["review"].n_unique() if catalogue.batches else 0


def _withdraw(shelf: Shelf, source: Shelf, plan: undoing.Undo) -> list[dt.date]:
    """Return each date to its run without the ingest, or else to having none. The runs themselves are kept."""
    if plan.leaving.is_empty():
        return []
    first: dt.date = plan.leaving.select(pl.min("known_from").dt.date()).item()
    corpus, catalogues = (
        functools.cache(functools.partial(Corpus, shelf)),
        (read_catalogue(source), plan.register.catalogue),
    )
    withdrawn, before = [], current_run_ids(shelf)
    for day, current in before.items():
        if day < first and plan.register.batches:
            continue
        run = load_run(shelf, current)
        scope = _scope(run)
        if source_of(shelf, scope) != source:
            continue
        ids = [  # With the ingest, and without it.
            run_id(shelf.audience, day, corpus(catalogue, scope).digest_until(day), run.method_id, experiment=False)
            for catalogue in catalogues
            if catalogue.batches
        ]
        if ids[1:] and (shelf.runs / f"{ids[1]}.json").exists():
            keep(shelf, load_run(shelf, ids[1]), experiment=False)
        elif current == ids[0] or not ids[1:] or not plan.ingest.at or run.measured_at >= plan.ingest.at:
            (shelf.scored / f"{day}.json").unlink()
            withdrawn.append(day)
    current_now = set(current_run_ids(shelf).values())
    for name in standing_run_ids(shelf) - current_now:
        run = load_run(shelf, name)
        used = not plan.register.batches or (
            run.as_of >= first and run.measured_at >= (plan.ingest.at or run.measured_at)
        )
        if name in before.values() or (used and source_of(shelf, _scope(run)) == source):
            withdraw(shelf, name)
    for path in shelf.insufficient.glob("*.json"):
        if path.stem >= str(first) or not plan.register.batches:
            path.unlink()
    return withdrawn


def _scope(run: Run) -> Scope | None:
    return Scope.model_validate(run.method["scope"]) if run.method.get("scope") else None


def _forget_typical(shelf: Shelf, versions: set[str]) -> None:
    """The one change ever made to a stored run. It holds no review's text, but may refer to one by its id."""
    for path in shelf.runs.glob("*.json"):
        content = path.read_text(encoding="utf-8")
        if any(version in content for version in versions):
            run = load_run(shelf, path.stem)
            personas = [
                each.model_copy(
                    update={"typical_reviews": [r for r in each.typical_reviews if r.version not in versions]}
                )
                for each in run.personas
            ]
            write_run(shelf, run.model_copy(update={"personas": personas}))
