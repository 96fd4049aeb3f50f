"""Printing an audience's ingests, and what an undo or a redo did."""

import json
from collections.abc import Sequence

from pipelines.cli.display.terminal import emit_json, note, say, show_rows, warn
from pipelines.reviews.ingestion.register import Register
from pipelines.scoring.retraction import Redone, Undone

_MAX_LISTED = 3


def show_ingests(audience: str, register: Register, *, as_json: bool) -> None:
    """Print the loaded ingests. The table also has the undone ones, which can be redone."""
    if as_json:
        for ingest in register.ingests:
            fields = ingest.model_dump(mode="json", include={"at", "added", "updated", "sources"})
            emit_json(json.dumps({"audience": audience, "ingest_id": ingest.id, **fields}))
        return
    ingests_with_state = [(ingest, "loaded") for ingest in register.ingests]
    for undone in register.undone:
        ingests_with_state.append((undone.ingest, f"undone; kept until {undone.kept_until}"))
    rows = []
    for ingest, state in sorted(ingests_with_state, key=lambda pair: pair[0].id):
        when = f"{ingest.at:%Y-%m-%d %H:%M}" if ingest.at else None
        sources = _short_list(ingest.sources)
        rows.append((ingest.id, when, ingest.added, ingest.updated, sources, state))
    show_rows(("ID", "When (UTC)", "Added", "Updated", "From", "State"), rows)


def show_undone(undone: Undone, *, as_json: bool) -> None:
    if as_json:
        emit_json(undone.model_dump_json())
    elif undone.reason:
        say(
            f"{undone.audience}: {undone.reason}, so nothing was taken back; "
            f"it has {undone.total:,} reviews."
        )
    else:
        say(
            f"{undone.audience}: undid ingest {undone.ingest_id} ({_sources(undone.sources)}), "
            f"removing {undone.removed:,} reviews and edits; it now has {undone.total:,} reviews."
        )


def show_next_steps(undone: Undone, flags: str) -> None:
    """Say which runs were withdrawn, and suggest a command, which ends with `flags`."""
    if undone.withdrawn:
        dates = _short_list([str(day) for day in undone.withdrawn])
        opening = "Runs that used those reviews have left the report"
        warn([f"{opening}, until they are run again: {dates}."])
    if undone.reason:
        note(f"To take back another ingest, give its id from: hindcast undo --list {flags}")
    else:
        note(
            f"They are kept until {undone.kept_until}. "
            f"To bring them back: hindcast redo {undone.ingest_id} {flags}"
        )


def show_redone(redone: Redone, *, as_json: bool) -> None:
    if as_json:
        emit_json(redone.model_dump_json())
    elif redone.restored:
        say(
            f"{redone.audience}: ingest {redone.ingest_id} ({_sources(redone.sources)}) is back, "
            f"adding {redone.restored:,} reviews and edits; it now has {redone.total:,} reviews."
        )
    else:
        say(
            f"{redone.audience}: the reviews of ingest {redone.ingest_id} are all there already; "
            f"it has {redone.total:,}."
        )


def _sources(sources: Sequence[str]) -> str:
    return _short_list(sources) or "files unknown"


def _short_list(names: Sequence[str]) -> str:
    listed = ", ".join(names[:_MAX_LISTED])
    remaining = len(names) - _MAX_LISTED
    return f"{listed} and {remaining:,} more" if remaining > 0 else listed
