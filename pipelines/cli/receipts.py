"""What an ingest did, or would do, as a person reads it in a terminal."""

from rich.padding import Padding
from rich.table import Column, Table

from pipelines.cli.terminal import note, out, plain, say, warn
from pipelines.exports.normalise import spell_mapping
from pipelines.reviews.receipt import FileSummary, Receipt

_MOST_NOTES = 12


def sentence(receipt: Receipt) -> str:
    kinds = ["simulated"] * receipt.simulated + ["dry run, nothing stored"] * receipt.dry_run
    return (
        f"{receipt.audience}{''.join(f' ({kind})' for kind in kinds)}: {receipt.read:,} read, "
        f"{receipt.added:,} added, {receipt.updated:,} updated, {receipt.duplicates:,} duplicate, "
        f"{receipt.rejected:,} rejected; it {'would have' if receipt.dry_run else 'now has'} {receipt.total:,}, "
        f"from {receipt.first:%Y-%m-%d} to {receipt.last:%Y-%m-%d}."
    )


def show_notes(receipt: Receipt) -> None:
    warn(receipt.notes[-_MOST_NOTES:])
    if (unsaid := len(receipt.notes) - _MOST_NOTES) > 0:
        note(f"--json has {unsaid:,} more notes like these.")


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
    table = Table.grid(Column(style="dim"), Column(overflow="fold"), padding=(0, 2))
    for name, fact in facts.items():
        table.add_row(name, plain(fact))
    for each in file.rejections:
        place = f"line {each.first_line}" if each.first_line else f"row {each.first_row}"
        table.add_row("Rejected", plain(f"{each.rows:,}: {each.reason} (first on {place})", "yellow"))
    if not file.rejections:
        table.add_row("Rejected", "none")
    say(file.file, "bold", wrap=False)
    out.print(Padding(table, (0, 0, 0, 2), expand=False))
    say()
