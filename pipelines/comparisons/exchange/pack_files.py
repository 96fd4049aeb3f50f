"""Writing a pack's folder: instructions, a form, and each audience's reviews and questions."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import jinja2
import polars as pl

from pipelines.bundled import REPORTS
from pipelines.comparisons.exchange.pack import Pack
from pipelines.errors import InputError
from pipelines.method.text.escaping import csv_cell, json_without_controls
from pipelines.store.files import Document, write_atomically


def require_empty_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"{folder} is not an empty folder, and may hold answers; choose another with --out."
        )


def write_pack(
    folder: Path, parts: Sequence[tuple[Pack, pl.DataFrame]], terms: Document | None = None
) -> None:
    """Write each audience's pack and reviews, in a folder for each if there are several.

    `terms` are those of the trial that the pack is for, if it is for one.
    """
    for pack, reviews in parts:
        own_folder = folder / pack.audience if len(parts) > 1 else folder
        description = json_without_controls(pack.model_dump_json(indent=2))
        dated = reviews.with_columns(pl.col("created_at").dt.strftime("%Y-%m-%dT%H:%M:%SZ"))
        write_atomically(own_folder / "pack.json", description.encode())
        write_atomically(own_folder / "reviews.jsonl", dated.write_ndjson().encode())
    packs = [pack for pack, _ in parts]
    write_atomically(folder / "README.md", _instructions(packs, terms))
    write_atomically(folder / "answers.csv", _blank_form(packs, is_for_trial=terms is not None))


def as_sheet(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A CSV file that a spreadsheet opens with its text as text."""
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(header)
    for row in rows:
        writer.writerow(csv_cell(cell) if isinstance(cell, str) else cell for cell in row)
    return sheet.getvalue().encode("utf-8-sig")


def _instructions(packs: Sequence[Pack], terms: Document | None) -> bytes:
    template: jinja2.Template = jinja2.Template(
        (REPORTS / "pack.md").read_text(encoding="utf-8"),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    return template.render(packs=packs, terms=terms).encode()


def _blank_form(packs: Sequence[Pack], *, is_for_trial: bool) -> bytes:
    header = ("audience", "question_id", "option", "share", "as_of", "wording")
    rows = [
        [pack.audience, question.id, option, "", pack.as_of, question.text]
        for pack in packs
        for question in pack.questions
        for option in question.options
    ]
    columns = slice(None) if is_for_trial else slice(1, -1)
    return as_sheet(header[columns], (row[columns] for row in rows))
