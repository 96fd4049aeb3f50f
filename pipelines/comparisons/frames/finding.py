"""A run by its id, in the live store or any frame, or from the JSON that a command printed."""

import re
from pathlib import Path

from pydantic import ValidationError

from pipelines.comparisons.frames.record import record_ids, record_shelf
from pipelines.errors import InputError
from pipelines.reviews.readers.sheets import read_text
from pipelines.scoring.archive import load_run
from pipelines.scoring.frame import frames_of
from pipelines.scoring.rescoring import rescore
from pipelines.scoring.run import Run
from pipelines.store.store import AudienceStore, Store


def all_shelves(store: Store) -> list[AudienceStore]:
    """All that can hold runs."""
    framed = (
        [
            *frame.store.audience_stores(),
            *(record_shelf(frame, audience) for audience in record_ids(frame)),
        ]
        for frame in frames_of(store)
    )
    return [
        *store.audience_stores(),
        *(audience_store for audience_stores in framed for audience_store in audience_stores),
    ]


def find_run(store: Store, reference: str) -> Run:
    if re.fullmatch("[0-9a-f]{20}", reference):
        for audience_store in all_shelves(store):
            if (audience_store.runs / f"{reference}.json").exists():
                return load_run(audience_store, reference)
    if not Path(reference).is_file():
        raise InputError(
            f"{reference!r} is neither a stored run's id nor a file; copy an id from `hindcast leaderboard`."
        )
    try:
        run = Run.model_validate_json(read_text(Path(reference)))
        run = rescore(
            run
        )  # A file may have been edited, so its figures are worked out from its counts.
    except (InputError, ValidationError, ValueError, LookupError):
        raise InputError(
            f"{reference} is not one scored run; save one with `hindcast run --json --audience NAME`."
        ) from None
    return run
