"""What an ingest did, or would do, as a person reads it in a terminal."""

import itertools
import re

from pipelines.cli.display.terminal import Fact, show_facts, warn
from pipelines.publishing.wording import counted
from pipelines.reviews.ingestion.receipt import FileSummary, Receipt
from pipelines.reviews.readers.normalise import spell_mapping


def sentence(receipt: Receipt) -> str:
    kinds = ["simulated"] * receipt.simulated + ["dry run, nothing stored"] * receipt.dry_run
    return (
        f"{receipt.audience}{''.join(f' ({kind})' for kind in kinds)}: {receipt.read:,} read, "
        f"{receipt.added:,} added, {receipt.updated:,} updated, {receipt.duplicates:,} duplicate, "
        f"{receipt.rejected:,} rejected; it {'would have' if receipt.dry_run else 'now has'} {receipt.total:,}, "
        f"from {receipt.first:%Y-%m-%d} to {receipt.last:%Y-%m-%d}."
    )


def show_notes(receipt: Receipt) -> None:
    """What is said of many files is said once."""
    sources = sorted((file.file for file in receipt.files), key=len, reverse=True)
    alike: dict[str, list[str]] = {}
    for note in receipt.notes:
        source = next((source for source in sources if note.startswith(source)), "")
        alike.setdefault(re.sub(r" \([\d,]+ of them\)", "", note.removeprefix(source)), []).append(
            note
        )
    warn(
        [
            first + f" The same holds for {counted(len(rest), 'more file')}." * bool(rest)
            for first, *rest in alike.values()
        ]
    )


def show_file(file: FileSummary) -> None:
    facts = {
        "Layout": f"{file.layout} ({file.format})",
        "Columns": spell_mapping(file.mapping),
        "App": ", ".join(file.apps) or "not shown",
        "Platform": ", ".join(file.platforms) or "not shown; --platform sets it",
        "Rows": f"{file.read:,}, rated {file.scale.replace('-', ' to ')}",
    }
    if file.first and file.textless_share is not None:
        facts["Dates"] = f"{file.first:%Y-%m-%d %H:%M} to {file.last:%Y-%m-%d %H:%M} UTC"
        facts["No text"] = f"{file.textless_share:.1%}"
    rejections = [
        Fact("Rejected", f"{each.rows:,}: {each.reason} (first on {place})", "yellow")
        for each in file.rejections
        for place in [f"line {each.first_line}" if each.first_line else f"row {each.first_row}"]
    ]
    show_facts(
        file.file,
        [*itertools.starmap(Fact, facts.items()), *(rejections or [Fact("Rejected", "none")])],
    )
