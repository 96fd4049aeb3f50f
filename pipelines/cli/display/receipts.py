"""Showing what an ingest did, or would do, in a terminal."""

import re

from pipelines.cli.display.terminal import Fact, emit_json, note, say, show_facts, warn
from pipelines.publishing.wording import counted
from pipelines.reviews.ingestion.receipt import FileSummary, Receipt, Rejection
from pipelines.reviews.readers.normalise import describe_mapping


def show_receipt(receipt: Receipt, *, as_json: bool) -> None:
    """Show an ingest as the command's result. A dry run also shows how each file was read."""
    if receipt.dry_run and not as_json:
        for file in receipt.files:
            _show_file(file)
    show_notes(receipt)
    warn(receipt.warnings)
    if as_json:
        emit_json(receipt.model_dump_json())
    else:
        say(sentence(receipt))


def note_receipt(receipt: Receipt) -> None:
    """Mention an ingest on standard error, where it is only a step towards the result."""
    note(sentence(receipt))
    show_notes(receipt)


def sentence(receipt: Receipt) -> str:
    """The counts of an ingest, in one line."""
    subject = receipt.audience
    if receipt.simulated:
        subject += " (simulated)"
    if receipt.dry_run:
        subject += " (dry run, nothing stored)"
    has = "would have" if receipt.dry_run else "now has"
    return (
        f"{subject}: {receipt.read:,} read, {receipt.added:,} added, {receipt.updated:,} updated, "
        f"{receipt.duplicates:,} duplicate, {receipt.rejected:,} rejected; "
        f"it {has} {receipt.total:,}, from {receipt.first:%Y-%m-%d} to {receipt.last:%Y-%m-%d}."
    )


def show_notes(receipt: Receipt) -> None:
    """Show the notes on the files. Notes that differ only in their file and count appear once."""
    longest_first = sorted((file.file for file in receipt.files), key=len, reverse=True)
    alike: dict[str, list[str]] = {}
    for text in receipt.notes:
        file_name = next((name for name in longest_first if text.startswith(name)), "")
        gist = re.sub(r" \([\d,]+ of them\)", "", text.removeprefix(file_name))
        alike.setdefault(gist, []).append(text)
    for first, *others in alike.values():
        if others:
            warn([f"{first} The same holds for {counted(len(others), 'more file')}."])
        else:
            warn([first])


def _show_file(file: FileSummary) -> None:
    facts = [
        Fact("Layout", f"{file.layout} ({file.format})"),
        Fact("Columns", describe_mapping(file.mapping)),
        Fact("App", ", ".join(file.apps) or "not shown"),
        Fact("Platform", ", ".join(file.platforms) or "not shown; --platform sets it"),
        Fact("Rows", f"{file.read:,}, rated {file.scale.replace('-', ' to ')}"),
    ]
    if file.first and file.textless_share is not None:
        dates = f"{file.first:%Y-%m-%d %H:%M} to {file.last:%Y-%m-%d %H:%M} UTC"
        facts += [Fact("Dates", dates), Fact("No text", f"{file.textless_share:.1%}")]
    facts += [_rejection_fact(rejection) for rejection in file.rejections]
    if not file.rejections:
        facts.append(Fact("Rejected", "none"))
    show_facts(file.file, facts)


def _rejection_fact(rejection: Rejection) -> Fact:
    place = f"line {rejection.first_line}" if rejection.first_line else f"row {rejection.first_row}"
    return Fact("Rejected", f"{rejection.rows:,}: {rejection.reason} (first on {place})", "yellow")
