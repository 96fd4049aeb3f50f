"""Stored scores on new questions. Each file is named after its run, and never changes."""

import contextlib
from collections.abc import Collection

from pipelines.errors import DamageError
from pipelines.scoring.unseen.scores import UnseenScores
from pipelines.store.files import read_document, write_document
from pipelines.store.store import AudienceStore


def store_unseen(audience_store: AudienceStore, scores: UnseenScores) -> None:
    write_document(audience_store.unseen / f"{scores.run_id}.json", scores)


def unseen_run_ids(audience_store: AudienceStore) -> set[str]:
    return {path.stem for path in audience_store.unseen.glob("[!.]*.json")}


def load_unseen(audience_store: AudienceStore, run_id: str) -> UnseenScores | None:
    """The scores that go with a run, or None if its new questions have not been asked."""
    path = audience_store.unseen / f"{run_id}.json"
    if not path.exists():
        return None
    with contextlib.suppress(DamageError):
        return read_document(path, UnseenScores)
    raise DamageError(
        f"The stored file {path} is damaged; restore it from a backup, "
        "or delete it and score its date again."
    )


def stored_unseen(
    audience_store: AudienceStore, run_ids: Collection[str] | None = None
) -> list[UnseenScores]:
    """The scores that go with these runs, or with any, from the oldest date to the newest."""
    stored = unseen_run_ids(audience_store)
    wanted = stored if run_ids is None else stored.intersection(run_ids)
    found = filter(None, (load_unseen(audience_store, run_id) for run_id in wanted))
    return sorted(found, key=lambda scores: (scores.as_of, scores.run_id))
