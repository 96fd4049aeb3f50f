"""Undoing and redoing an ingest, together with the runs that used its reviews."""

import datetime as dt
import functools

import polars as pl
from pydantic import Field

from pipelines.config.scope import Scope
from pipelines.errors import InputError
from pipelines.reviews.corpus import Catalogue, Corpus, count_reviews, read_catalogue, source_of
from pipelines.reviews.ingestion import undoing
from pipelines.reviews.ingestion.register import Ingest, Register, UndoneIngest, read_register
from pipelines.reviews.ingestion.removal import exclusive_access, replace_register
from pipelines.scoring.archive import current_run_ids, load_run, standing_run_ids, store_outcome
from pipelines.scoring.run import Run, run_id
from pipelines.store.files import Document, read_document, write_document
from pipelines.store.store import AudienceStore


class Undone(Document):
    """The result of `hindcast undo`."""

    audience: str
    ingest_id: int | None
    """Null if nothing was undone."""
    reason: str | None = None
    """Why nothing was undone."""
    sources: tuple[str, ...] = ()
    removed: int = 0
    """How many versions of reviews were removed."""
    total: int
    """How many reviews the audience has now."""
    withdrawn: list[dt.date] = Field(default_factory=list)
    """The as-of dates that were left without a run."""
    kept_until: dt.date | None = None
    """The last day on which a redo is sure to work."""


class Redone(Document):
    """The result of redoing an ingest."""

    audience: str
    ingest_id: int
    sources: tuple[str, ...]
    restored: int
    """How many versions of reviews were restored."""
    total: int
    """How many reviews the audience has now."""


class Withdrawal(Document):
    """A record of which undo took a run off the report, so that a redo can put the run back."""

    source: str
    ingest_id: int
    was_current: bool


def undo_ingest(
    audience_store: AudienceStore, ingest_id: int | None, now: dt.datetime | None = None
) -> Undone:
    """Undo the ingest with this id.

    Without an id, undo the audience's last action, provided that it was a user's adding reviews.
    """
    with exclusive_access(audience_store):
        register = read_register(audience_store)
        reason = _why_nothing_to_undo(register, ingest_id)
        if reason:
            return Undone(
                audience=audience_store.audience,
                ingest_id=None,
                reason=reason,
                total=count_reviews(audience_store),
            )
        chosen = _find_ingest(audience_store, register, ingest_id)
        undone = undoing.save_for_redo(
            audience_store, register, chosen, now or dt.datetime.now(dt.UTC)
        )
        register = register.model_copy(
            update={"undone": (*register.undone, undone), "last_action": "undo"}
        )
        with audience_store.store.removing_from_site():
            removed, withdrawn = _remove(audience_store, register, chosen)
        return Undone(
            audience=audience_store.audience,
            ingest_id=chosen.id,
            sources=chosen.sources,
            removed=removed,
            total=count_reviews(audience_store),
            withdrawn=withdrawn,
            kept_until=undone.kept_until,
        )


def roll_back(audience_store: AudienceStore, ingest_id: int) -> None:
    """Remove an ingest whose command failed. No copy is kept: the user still has the files."""
    with exclusive_access(audience_store):
        register = read_register(audience_store).model_copy(update={"last_action": "empty ingest"})
        _remove(audience_store, register, _find_ingest(audience_store, register, ingest_id))


def redo_ingest(audience_store: AudienceStore, ingest_id: int) -> Redone:
    """Bring back an undone ingest's reviews, and the runs that left the report with them."""
    with exclusive_access(audience_store):
        register = read_register(audience_store)
        restored = 0
        undone = next((each for each in register.undone if each.ingest.id == ingest_id), None)
        if undone:
            audience_store.store.admit(simulated=undone.simulated)
            register, restored = undoing.plan_redo(audience_store, register, undone)
            for each in audience_store.with_borrowers():
                _reinstate(each, audience_store, ingest_id, register.undone)
            replace_register(audience_store, register)
        sources = _find_ingest(audience_store, register, ingest_id).sources
        total = count_reviews(audience_store)
        return Redone(
            audience=audience_store.audience,
            ingest_id=ingest_id,
            sources=sources,
            restored=restored,
            total=total,
        )


def _why_nothing_to_undo(register: Register, ingest_id: int | None) -> str | None:
    if ingest_id is not None:
        already = any(each.ingest.id == ingest_id for each in register.undone)
        return f"ingest {ingest_id} is already undone" if already else None
    reasons = {
        "undo": "the last ingest is already undone",
        "empty ingest": "the last ingest added nothing",
        "nightly pull": "the last ingest was the night's own pull",
        "erasure": "the last change was an erasure, which is for good",
    }
    return reasons.get(register.last_action)


def _find_ingest(
    audience_store: AudienceStore, register: Register, ingest_id: int | None
) -> Ingest:
    """The ingest with this id, or the newest ingest if no id is given."""
    for ingest in reversed(register.ingests):
        if ingest_id in (None, ingest.id):
            return ingest
    raise InputError(
        f"{audience_store.audience} has no ingest {ingest_id}; "
        "`hindcast undo --list` shows those that it still has."
    )


def _remove(
    audience_store: AudienceStore, register: Register, ingest: Ingest
) -> tuple[int, list[dt.date]]:
    """Remove an ingest's reviews, and withdraw the runs that used them.

    Returns how many versions of reviews were removed, and the dates that were left without a run.
    """
    plan = undoing.plan_undo(audience_store, register, ingest)
    withdrawn = {
        day
        for each in audience_store.with_borrowers()
        for day in _withdraw(each, audience_store, plan)
    }
    replace_register(audience_store, plan.register)
    return plan.leaving.height, sorted(withdrawn)


def _withdraw(
    audience_store: AudienceStore, source: AudienceStore, plan: undoing.Undo
) -> list[dt.date]:
    """Withdraw an audience's runs that used the ingest that is being undone in `source`.

    Each date goes back to its run without the ingest, if that is stored. Returns the dates for
    which it is not. No run is deleted.
    """
    if plan.leaving.is_empty():
        return []
    first_affected: dt.date = plan.leaving.select(pl.min("known_from").dt.date()).item()
    catalogue_before = read_catalogue(source)
    reviews_remain = bool(plan.register.batches)
    corpus_of = functools.cache(functools.partial(Corpus, audience_store))

    def run_id_with(catalogue: Catalogue, run: Run, day: dt.date) -> str | None:
        """The id that the run would have if it were scored on the reviews of this catalogue."""
        if not catalogue.batches:
            return None
        reviews_digest = corpus_of(catalogue, _scope(run)).digest_until(day)
        return run_id(audience_store.audience, day, reviews_digest, run.method_id, experiment=False)

    def may_have_used(run: Run) -> bool:
        if not reviews_remain:
            return True
        scored_after_ingest = plan.ingest.at is None or run.measured_at >= plan.ingest.at
        return run.as_of >= first_affected and scored_after_ingest

    def mark(name: str, *, was_current: bool) -> None:
        withdrawal = Withdrawal(
            source=source.audience, ingest_id=plan.ingest.id, was_current=was_current
        )
        write_document(audience_store.withdrawn / name, withdrawal)

    emptied = []
    for day, current in current_run_ids(audience_store).items():
        if day < first_affected and reviews_remain:
            continue
        run = load_run(audience_store, current)
        if source_of(audience_store, _scope(run)) != source:
            continue
        with_ingest = run_id_with(catalogue_before, run, day)
        without = run_id_with(plan.register.catalogue, run, day)
        if current == without:
            continue
        if without and audience_store.run_file(without).exists():
            mark(current, was_current=True)
            store_outcome(audience_store, load_run(audience_store, without), experiment=False)
        elif current == with_ingest or may_have_used(run):
            mark(current, was_current=True)
            (audience_store.scored / f"{day}.json").unlink()
            emptied.append(day)
    for name in standing_run_ids(audience_store) - set(current_run_ids(audience_store).values()):
        run = load_run(audience_store, name)
        if may_have_used(run) and source_of(audience_store, _scope(run)) == source:
            mark(name, was_current=False)
    for path in audience_store.insufficient.glob("*.json"):
        if path.stem >= str(first_affected) or not reviews_remain:
            path.unlink()
    return emptied


def _reinstate(
    audience_store: AudienceStore,
    source: AudienceStore,
    ingest_id: int,
    still_undone: tuple[UndoneIngest, ...],
) -> None:
    """Put back the runs that undoing this ingest withdrew.

    A run that also used another undone ingest stays withdrawn until that ingest is redone.
    """
    for path in audience_store.withdrawn.glob("[!.]*"):
        if not path.stat().st_size:  # An empty marker is from `archive.withdraw`, not from an undo.
            continue
        withdrawal = read_document(path, Withdrawal)
        if (withdrawal.source, withdrawal.ingest_id) != (source.audience, ingest_id):
            continue
        run = load_run(audience_store, path.name)
        needed = [each for each in still_undone if each.was_in_use(run.as_of, run.measured_at)]
        if needed:
            write_document(path, withdrawal.model_copy(update={"ingest_id": needed[0].ingest.id}))
            continue
        current = current_run_ids(audience_store).get(run.as_of)
        superseded = (
            withdrawal.was_current
            and current is not None
            and load_run(audience_store, current).measured_at > run.measured_at
        )
        if withdrawal.was_current and not superseded:
            store_outcome(audience_store, run, experiment=False)
        path.unlink(missing_ok=True)


def _scope(run: Run) -> Scope | None:
    return Scope.model_validate(run.method["scope"]) if run.method.get("scope") else None
