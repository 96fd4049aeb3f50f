"""Reading files, folders or a connector's pages into exports. Nothing here writes to the store."""

import datetime as dt
import difflib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pipelines.config.input import InputSettings, ReadOptions
from pipelines.config.limits import MAX_FILE_BYTES
from pipelines.errors import InputError
from pipelines.reviews.readers.column_mapping import has_text_column, header_likeness
from pipelines.reviews.readers.column_names import name_key
from pipelines.reviews.readers.containers import open_tables
from pipelines.reviews.readers.export import Delivery, Export
from pipelines.reviews.readers.file_limits import FileLimits
from pipelines.reviews.readers.find_files import find_files
from pipelines.reviews.readers.json_parsing import JsonDocument
from pipelines.reviews.readers.json_records import read_records
from pipelines.reviews.readers.normalise import normalise
from pipelines.reviews.readers.table import NoReviewsError, UnrecognisedError


@dataclass
class _ReadSoFar:
    exports: list[Export] = field(default_factory=list)
    skipped: dict[str, InputError] = field(default_factory=dict)
    """The files and sheets that harmlessly gave no reviews, each with the reason."""
    column_names: set[str] = field(default_factory=set)


def read_files(
    paths: Sequence[Path], settings: InputSettings, flags: ReadOptions, now: dt.datetime
) -> Delivery:
    """Read all the files, or raise an error about the first that cannot be used."""
    found = find_files(paths)
    read = _ReadSoFar()
    try:
        for path in found.files:
            options = settings.for_file(path, flags)
            _read_file(path, options, now, read, optional=path in found.optional)
        if not read.exports:
            raise next(iter(read.skipped.values()))
    except InputError as error:
        if len(found.files) == 1:
            refuse_unused_map(flags, read.column_names)  # A misspelt --map is the likelier cause.
        elif isinstance(error, UnrecognisedError):
            raise InputError(f"{error} If it is not a file of reviews, move it away.") from error
        raise
    refuse_unused_map(flags, read.column_names)
    return Delivery(read.exports, _notes_on_skipped([*read.skipped, *map(str, found.ignored)]))


def read_replies(pages: Sequence[object], source: str, now: dt.datetime) -> Export | None:
    """Read a connector's JSON pages as if they were a saved file. None if they hold no reviews."""
    # The limits for the largest file apply, since each reply was already limited as it arrived.
    file_limits = FileLimits(source, MAX_FILE_BYTES, MAX_FILE_BYTES)
    table = read_records(map(JsonDocument, pages), file_limits, "JSON", header_likeness({}))
    try:
        return normalise(table, ReadOptions(), now)
    except NoReviewsError:
        return None


def refuse_unused_map(flags: ReadOptions, column_names: set[str]) -> None:
    """Raise if --map names a column that none of the files has."""
    keys = set(map(name_key, column_names))
    for field_name, column in flags.map.items():
        if column and keys and name_key(column) not in keys:
            nearest = difflib.get_close_matches(column, sorted(column_names), n=1, cutoff=0)[0]
            raise InputError(
                f"No file has the column {column} that --map gives for {field_name}; "
                f"the nearest is {nearest}."
            )


def _read_file(
    path: Path, options: ReadOptions, now: dt.datetime, read: _ReadSoFar, *, optional: bool
) -> None:
    """Add a file's tables to `read`. Raises if none is recognised, unless the file is optional."""
    likeness = header_likeness(options.map)
    try:
        tables = open_tables(path, options.encoding, likeness)
    except UnrecognisedError as error:
        if not optional:
            raise
        read.skipped[str(path)] = error
        return

    # Beside a sheet of reviews with text, a sheet with only dates and ratings holds totals.
    with_text = []
    without_text = []
    for table in tables:
        has_required_fields, _ = likeness(table.header)
        if has_required_fields and has_text_column(table.header, options.map):
            with_text.append(table)
        else:
            without_text.append(table)
    if with_text:
        tables = with_text
        for table in without_text:
            read.skipped[table.source] = NoReviewsError(f"{table.source} has no text.")

    unrecognised: list[tuple[int, UnrecognisedError]] = []
    for table in tables:
        read.column_names.update(table.header)
        try:
            read.exports.append(normalise(table, options, now))
        except NoReviewsError as error:
            read.skipped[table.source] = error
        except UnrecognisedError as error:  # Perhaps a sheet of notes or totals beside the reviews.
            read.skipped[table.source] = error
            unrecognised.append((table.places.height, error))
    if len(unrecognised) == len(tables) and not optional:
        _, error_of_longest = max(unrecognised, key=lambda rows_and_error: rows_and_error[0])
        raise error_of_longest


def _notes_on_skipped(sources: list[str]) -> list[str]:
    if not sources:
        return []
    listed = ", ".join(Path(source).name for source in sources[:5])
    if len(sources) > 5:
        listed += f" and {len(sources) - 5} more"
    return [f"No reviews were read from {listed}."]
