"""Finding a run by its id, live or on any frame, or in the JSON that a command printed."""

import re
from pathlib import Path

from pydantic import ValidationError

from pipelines.comparisons.frames.record import record_ids, record_store
from pipelines.errors import InputError
from pipelines.reviews.readers.sheets import read_text
from pipelines.scoring.archive import load_run
from pipelines.scoring.frame import frames_of
from pipelines.scoring.rescoring import rescore
from pipelines.scoring.run import Run
from pipelines.store.store import AudienceStore, Store


def all_run_stores(store: Store) -> list[AudienceStore]:
    """Every audience store that can hold runs: live, on a frame, or in a snapshot's record."""
    stores = list(store.audience_stores())
    for frame in frames_of(store):
        stores += frame.store.audience_stores()
        stores += [record_store(frame, audience) for audience in record_ids(frame)]
    return stores


def find_run(store: Store, reference: str) -> Run:
    """Load the run that `reference` names, which is a stored run's id or a file's path."""
    if re.fullmatch("[0-9a-f]{20}", reference):
        for audience_store in all_run_stores(store):
            if audience_store.run_file(reference).exists():
                return load_run(audience_store, reference)
    if not Path(reference).is_file():
        raise InputError(
            f"{reference!r} is neither a stored run's id nor a file; "
            "copy an id from `hindcast leaderboard`."
        )
    try:
        # A file may have been edited, so its figures are worked out again from its counts.
        return rescore(Run.model_validate_json(read_text(Path(reference))))
    except (InputError, ValidationError, ValueError, LookupError):
        raise InputError(
            f"{reference} is not one scored run; "
            "save one with `hindcast run --json --audience NAME`."
        ) from None
