"""Filled sheets coming back, by a command or by the home's `ratings/` folder."""

import datetime as dt
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pipelines.audits.agreement.ratings_file import is_blank, seconds_in
from pipelines.audits.labels.rounds import (
    Round,
    SheetItem,
    read_numbered,
    rounds_of,
    write_numbered,
)
from pipelines.audits.labels.scales import NO, YES, Choices
from pipelines.audits.labels.workbooks import DONE, OTHER_COLUMNS, SECONDS, TONE
from pipelines.config.labels import Scale
from pipelines.config.names import slugify
from pipelines.errors import DamageError, InputError
from pipelines.reviews.readers.find_files import files_below, kind_of
from pipelines.reviews.readers.sheets import Row, key, read_rows
from pipelines.store.files import Document, digest
from pipelines.store.store import AudienceStore

_SHEETS = {".xlsx", ".xls", ".csv", ".tsv", ".json", ".jsonl", ".parquet"}


class RaterAnswer(Document):
    """One rater's row."""

    item: str
    rater: str
    labels: dict[str, str]
    """By theme, or by the feature whose tone it is."""
    seconds: float | None


class ReturnedSheets(Document):
    content: str
    """The file's hash."""
    answers: list[RaterAnswer]


class LoadReport(NamedTuple):
    notes: list[str]
    refusals: list[str]


def deliveries_of(audience_store: AudienceStore) -> list[ReturnedSheets]:
    return read_numbered(audience_store.ratings, ReturnedSheets)


def answers_of(audience_store: AudienceStore) -> dict[tuple[str, str], RaterAnswer]:
    """By item and rater, in the order of work. A row that comes again replaces the earlier one."""
    return {
        (each.item, each.rater): each
        for delivery in deliveries_of(audience_store)
        for each in delivery.answers
    }


def sheets_in(paths: Sequence[Path]) -> list[Path]:
    """Files as they are named, and a folder's spreadsheets from the oldest to the newest."""
    found = []
    for path in paths:
        inside = (
            [file for file in files_below(path) if kind_of(file) in _SHEETS and file.exists()]
            if path.is_dir()
            else [path]
        )
        found += sorted(inside, key=lambda file: file.stat().st_mtime_ns if path.is_dir() else 0)
    return found


def waiting(audience_store: AudienceStore, folder: Path, settled: dt.datetime) -> dict[Path, str]:
    """The folder's sheets that have not been loaded and have not changed since that time, with their hashes."""
    if not folder.is_dir():
        return {}
    loaded = {delivery.content for delivery in deliveries_of(audience_store)}
    still = (path for path in sheets_in([folder]) if path.stat().st_ctime <= settled.timestamp())
    return {path: content for path in still if (content := digest(path.read_bytes())) not in loaded}


def load(
    audience_store: AudienceStore, named: Sequence[Path], dropped: Sequence[Path]
) -> LoadReport:
    """Notes, and why any dropped file was left. A fault in a named file is an error, and then nothing is stored."""
    if not (rounds := rounds_of(audience_store)):
        raise InputError(
            f"No sheets have been drawn for {audience_store.audience}; run `hindcast audit labels sample` first."
        )
    if named and not sheets_in(named):
        raise InputError(
            f"{named[0]} holds no spreadsheet; name the filled sheets, or their folder."
        )
    notes, refusals, deliveries = list[str](), [], []
    for path in dropped:
        try:
            deliveries.append(_read(path, rounds, notes))
        except DamageError:
            raise
        except InputError as error:
            refusals.append(str(error))
    deliveries += [_read(path, rounds, notes) for path in sheets_in(named)]
    for delivery in deliveries:
        known, loaded = (
            answers_of(audience_store),
            {each.content for each in deliveries_of(audience_store)},
        )
        if delivery.content not in loaded or any(
            known.get((a.item, a.rater)) != a for a in delivery.answers
        ):
            write_numbered(audience_store.ratings, delivery)
    return LoadReport(notes, refusals)


def _read(path: Path, rounds: Sequence[Round], notes: list[str]) -> ReturnedSheets:
    def likeness(header: Sequence[str]) -> tuple[bool, int]:
        keys = set(map(key, header))
        return "item" in keys, len(keys.intersection(OTHER_COLUMNS))

    rows, items = (
        read_rows(path, likeness),
        {item.id: (each, item) for each in rounds for item in each.items},
    )
    if not any("item" in row.cells for row in rows):
        raise InputError(
            f"{path} has no item column; give a sheet from `audit labels sample`, or pass --labelled."
        )
    answers: dict[tuple[str, str], RaterAnswer] = {}
    partial, raters = 0, sorted({rater for each in rounds for rater in each.sheets})
    for row in rows:
        if (name := row.cells.get("item", "").lower()) not in items:
            raise row.error(
                f"{name[:40]!r} is no item of this audience's rounds; restore it, or check --audience"
            )
        asked, item = items[name]
        if not (labels := dict(_labels(row, asked, item))):
            continue
        if (
            rater := slugify(row.cells.get("rater", ""))
        ) not in raters:  # Or one person could count as two.
            raise row.error(
                f"its rater is not one whom sheets were drawn for; give one of {', '.join(raters)}"
            )
        answer = RaterAnswer(
            item=name, rater=rater, labels=labels, seconds=seconds_in(row, SECONDS)
        )
        if answers.setdefault((name, rater), answer) != answer:
            raise row.error(
                f"{rater} has already rated {name} otherwise; remove one of the two rows"
            )
        partial += item.task == "themes" and len(labels) < len(asked.themes)
    if len(answers) < len(rows):
        notes.append(f"{path.name}: {len(answers):,} of {len(rows):,} rows are rated.")
    if partial:
        notes.append(
            f"{path.name}: {partial:,} rows have blank themes, which count as unrated unless the row is done."
        )
    return ReturnedSheets(content=digest(path.read_bytes()), answers=list(answers.values()))


def _labels(row: Row, asked: Round, item: SheetItem) -> Iterator[tuple[str, str]]:
    choices = asked.choices(item.task)
    columns = (
        {TONE: item.feature}
        if item.feature
        else {key(text): name for name, text in asked.headings.items()}
    )
    if stray := next(
        (name for name in row.cells if name not in columns and name[0].isdigit()), None
    ):
        raise row.error(
            f"its column {stray[:60]!r} is not one of round {asked.number}'s; restore the heading"
        )
    done = None if is_blank(row.cells.get(DONE)) else _answer(row, DONE, Choices("themes", Scale()))
    for column, topic in columns.items():
        if not is_blank(row.cells.get(column)):
            yield topic, _answer(row, column, choices)
        elif (
            done == YES and item.task == "themes" and not choices.numeric and column in row.columns
        ):
            yield topic, NO


def _answer(row: Row, column: str, choices: Choices) -> str:
    if (answer := choices.read(row.cells[column])) is None:
        raise row.error(
            f"its {column} is {row.cells[column][:40]!r}; give {', '.join(choices.answers)} or nothing"
        )
    return answer
