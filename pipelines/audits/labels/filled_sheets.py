"""Loading the sheets that raters filled, named in a command or left in the home's `ratings/`."""

import datetime as dt
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pipelines.audits.cells import is_blank, seconds_in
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

_SHEET_SUFFIXES = {".xlsx", ".xls", ".csv", ".tsv", ".json", ".jsonl", ".parquet"}


class RaterAnswer(Document):
    """One rater's labels for one item."""

    item: str
    rater: str
    labels: dict[str, str]
    """The answer for each theme, or for the feature whose tone was asked for."""
    seconds: float | None


class ReturnedSheets(Document):
    """The answers in one loaded file."""

    content: str
    """The file's hash."""
    answers: list[RaterAnswer]


class LoadReport(NamedTuple):
    """What the user should be told about the sheets that were loaded."""

    notes: list[str]
    refusals: list[str]
    """Why each unusable file in `ratings/` was not loaded."""


def deliveries_of(audience_store: AudienceStore) -> list[ReturnedSheets]:
    """Every file that has been loaded, oldest first."""
    return read_numbered(audience_store.ratings, ReturnedSheets)


def stored_answers(audience_store: AudienceStore) -> dict[tuple[str, str], RaterAnswer]:
    """The answers by item and rater, in the order of work. A later one replaces an earlier one."""
    return {
        (answer.item, answer.rater): answer
        for delivery in deliveries_of(audience_store)
        for answer in delivery.answers
    }


def find_new_sheets(
    audience_store: AudienceStore, folder: Path, unchanged_since: dt.datetime
) -> dict[Path, str]:
    """The hash of each sheet in the folder that is not yet loaded and has stopped changing."""
    if not folder.is_dir():
        return {}
    loaded = {delivery.content for delivery in deliveries_of(audience_store)}
    new = {}
    for path in _list_sheets([folder]):
        if path.stat().st_ctime <= unchanged_since.timestamp():
            content = digest(path.read_bytes())
            if content not in loaded:
                new[path] = content
    return new


def load_sheets(
    audience_store: AudienceStore, named: Sequence[Path], dropped: Sequence[Path]
) -> LoadReport:
    """Store the answers in the files that the user named, and in those dropped into `ratings/`.

    A fault in a named file is an error, and then nothing is stored. A dropped file with a fault is
    only reported.
    """
    rounds = rounds_of(audience_store)
    if not rounds:
        raise InputError(
            f"No sheets have been drawn for {audience_store.audience}; "
            "run `hindcast audit labels sample` first."
        )
    named_sheets = _list_sheets(named)
    if named and not named_sheets:
        raise InputError(
            f"{named[0]} holds no spreadsheet; name the filled sheets, or their folder."
        )

    report = LoadReport(notes=[], refusals=[])
    deliveries = []
    for path in dropped:
        try:
            deliveries.append(_read_sheet(path, rounds, report.notes))
        except DamageError:
            raise
        except InputError as error:
            report.refusals.append(str(error))
    deliveries += [_read_sheet(path, rounds, report.notes) for path in named_sheets]

    for delivery in deliveries:
        if _changes_anything(audience_store, delivery):
            write_numbered(audience_store.ratings, delivery)
    return report


def _list_sheets(paths: Sequence[Path]) -> list[Path]:
    """The paths, with each folder replaced by its spreadsheets from oldest to newest."""
    sheets = []
    for path in paths:
        if not path.is_dir():
            sheets.append(path)
            continue
        inside = [
            file for file in files_below(path) if kind_of(file) in _SHEET_SUFFIXES and file.exists()
        ]
        sheets += sorted(inside, key=lambda file: file.stat().st_mtime_ns)
    return sheets


def _changes_anything(audience_store: AudienceStore, delivery: ReturnedSheets) -> bool:
    """Whether the file is new, or has answers that a later file replaced."""
    if all(loaded.content != delivery.content for loaded in deliveries_of(audience_store)):
        return True
    known = stored_answers(audience_store)
    return any(known.get((answer.item, answer.rater)) != answer for answer in delivery.answers)


def _read_sheet(path: Path, rounds: Sequence[Round], notes: list[str]) -> ReturnedSheets:
    """Read one file's answers, and append to `notes` what was left unrated."""
    rows = read_rows(path, _header_likeness)
    if not any("item" in row.cells for row in rows):
        raise InputError(
            f"{path} has no item column; "
            "give a sheet from `audit labels sample`, or pass --labelled."
        )
    items = {item.id: (round_, item) for round_ in rounds for item in round_.items}
    raters = sorted({rater for round_ in rounds for rater in round_.sheets})
    answers: dict[tuple[str, str], RaterAnswer] = {}
    partly_rated = 0
    for row in rows:
        item_id = row.cells.get("item", "").lower()
        if item_id not in items:
            raise row.error(
                f"{item_id[:40]!r} is no item of this audience's rounds; "
                "restore it, or check --audience"
            )
        round_, item = items[item_id]
        labels = _read_labels(row, round_, item)
        if not labels:
            continue
        # Were any name accepted, one person could count as two.
        rater = slugify(row.cells.get("rater", ""))
        if rater not in raters:
            raise row.error(
                f"its rater is not one whom sheets were drawn for; give one of {', '.join(raters)}"
            )
        answer = RaterAnswer(
            item=item_id, rater=rater, labels=labels, seconds=seconds_in(row, SECONDS)
        )
        if answers.setdefault((item_id, rater), answer) != answer:
            raise row.error(
                f"{rater} has already rated {item_id} otherwise; remove one of the two rows"
            )
        if item.task == "themes" and len(labels) < len(round_.themes):
            partly_rated += 1

    if len(answers) < len(rows):
        notes.append(f"{path.name}: {len(answers):,} of {len(rows):,} rows are rated.")
    if partly_rated:
        notes.append(
            f"{path.name}: {partly_rated:,} rows have blank themes, "
            "which count as unrated unless the row is done."
        )
    return ReturnedSheets(content=digest(path.read_bytes()), answers=list(answers.values()))


def _header_likeness(header: Sequence[str]) -> tuple[bool, int]:
    """Whether a row can be a sheet's header, and how many of the usual columns it has."""
    keys = set(map(key, header))
    return "item" in keys, len(keys.intersection(OTHER_COLUMNS))


def _read_labels(row: Row, round_: Round, item: SheetItem) -> dict[str, str]:
    """The row's answers by topic. In a row that is marked done, a blank theme means no."""
    if item.feature:
        topics_by_column = {TONE: item.feature}
    else:
        topics_by_column = {key(heading): theme for theme, heading in round_.headings.items()}
    for column in row.cells:
        if column[0].isdigit() and column not in topics_by_column:
            raise row.error(
                f"its column {column[:60]!r} is not one of round {round_.number}'s; "
                "restore the heading"
            )

    is_done = False
    if not is_blank(row.cells.get(DONE)):
        yes_or_no = Choices("themes", Scale())
        is_done = _read_answer(row, DONE, yes_or_no) == YES
    choices = round_.choices(item.task)
    blank_means_no = is_done and item.task == "themes" and not choices.numeric

    labels = {}
    for column, topic in topics_by_column.items():
        if not is_blank(row.cells.get(column)):
            labels[topic] = _read_answer(row, column, choices)
        elif blank_means_no and column in row.columns:
            labels[topic] = NO
    return labels


def _read_answer(row: Row, column: str, choices: Choices) -> str:
    answer = choices.read(row.cells[column])
    if answer is None:
        raise row.error(
            f"its {column} is {row.cells[column][:40]!r}; "
            f"give {', '.join(choices.answers)} or nothing"
        )
    return answer
