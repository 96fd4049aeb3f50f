"""Printing what one source gave to `hindcast pull`."""

from pipelines.cli.display import receipts
from pipelines.cli.display.terminal import emit_json, say, warn
from pipelines.reviews.ingestion.pulling import Pull


def show_pull(pull: Pull, *, as_json: bool) -> None:
    """Print a pull's notes and its result. The workflow itself reports a pull that failed."""
    warn(pull.notes)
    if pull.ingest:
        receipts.show_notes(pull.ingest)
        warn(pull.ingest.warnings)
    if as_json:
        emit_json(pull.model_dump_json())
    elif pull.ingest:
        say(f"From {pull.source}, {receipts.sentence(pull.ingest)}")
    elif not pull.error:
        say(f"From {pull.source}, {pull.audience}: no reviews.")
