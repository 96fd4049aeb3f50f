"""From files, folders or a store's replies to exports. Nothing here touches the store."""

import datetime as dt
import difflib
from collections.abc import Iterator, Sequence
from pathlib import Path

from pipelines.config.input import InputSettings, ReadOptions
from pipelines.config.limits import MAX_FILE_BYTES
from pipelines.errors import InputError
from pipelines.reviews.readers.column_mapping import has_words, header_likeness
from pipelines.reviews.readers.column_names import key
from pipelines.reviews.readers.containers import open_tables
from pipelines.reviews.readers.export import Delivery, Export
from pipelines.reviews.readers.file_limits import Allowance
from pipelines.reviews.readers.find_files import find_files
from pipelines.reviews.readers.json_parsing import Parsed
from pipelines.reviews.readers.json_records import read_records
from pipelines.reviews.readers.normalise import normalise
from pipelines.reviews.readers.table import NoReviewsError, UnrecognisedError


def read_files(
    paths: Sequence[Path], settings: InputSettings, flags: ReadOptions, now: dt.datetime
) -> Delivery:
    """All the files, or an error about the first that cannot be used."""
    found = find_files(paths)
    exports: list[Export] = []
    passed_over: dict[str, InputError] = {}
    headers: set[str] = set()
    try:
        for path in found.files:
            options = settings.for_file(path, flags)
            for source, read in _read_file(
                path, options, now, headers, optional=path in found.perhaps
            ):
                if isinstance(read, Export):
                    exports.append(read)
                else:
                    passed_over[source] = read
        if not exports:
            raise next(iter(passed_over.values()))
    except InputError as error:
        if len(found.files) == 1:  # A misspelt column is the likelier cause.
            refuse_unused_map(flags, headers)
        elif isinstance(error, UnrecognisedError):
            raise InputError(f"{error} If it is not a file of reviews, move it away.") from error
        raise
    refuse_unused_map(flags, headers)
    skipped = [*passed_over, *map(str, found.others)]
    listed = ", ".join(
        Path(name).name for name in skipped[:5]
    ) + f" and {len(skipped) - 5} more" * (len(skipped) > 5)
    return Delivery(exports, [f"No reviews were read from {listed}."] if skipped else [])


def read_replies(pages: Sequence[object], source: str, now: dt.datetime) -> Export | None:
    """A store's JSON pages, which are read as a saved copy of them would be."""
    allowance = Allowance(
        source, MAX_FILE_BYTES, MAX_FILE_BYTES
    )  # Each reply was limited as it came.
    try:
        return normalise(
            read_records(map(Parsed, pages), allowance, "JSON", header_likeness({})),
            ReadOptions(),
            now,
        )
    except NoReviewsError:
        return None


def _read_file(
    path: Path, options: ReadOptions, now: dt.datetime, headers: set[str], *, optional: bool
) -> Iterator[tuple[str, Export | InputError]]:
    """Each table's export, or the reason that it has no reviews where that is no fault."""
    likeness = header_likeness(options.map)
    try:
        tables = open_tables(path, options.encoding, likeness)
    except UnrecognisedError as error:
        if not optional:
            raise
        yield str(path), error
        return
    worded = [
        table
        for table in tables
        if has_words(table.header, options.map) and likeness(table.header)[0]
    ]
    for table in tables if worded else []:
        if not any(
            table is each for each in worded
        ):  # Beside a sheet of reviews, dates and ratings alone are totals.
            yield table.source, NoReviewsError(f"{table.source} has no text.")
    tables = worded or tables
    strangers: list[tuple[int, UnrecognisedError]] = []
    for table in tables:
        headers.update(table.header)
        try:
            yield table.source, normalise(table, options, now)
        except NoReviewsError as error:
            yield table.source, error
        except UnrecognisedError as error:  # Perhaps a sheet of notes or totals beside the reviews.
            strangers.append((table.places.height, error))
            yield table.source, error
    if len(strangers) == len(tables) and not optional:
        raise max(strangers, key=lambda stranger: stranger[0])[1]


def refuse_unused_map(flags: ReadOptions, headers: set[str]) -> None:
    for field, column in flags.map.items():
        if column and headers and key(column) not in map(key, headers):
            nearest = difflib.get_close_matches(column, sorted(headers), n=1, cutoff=0)[0]
            raise InputError(
                f"No file has the column {column} that --map gives for {field}; the nearest is {nearest}."
            )
