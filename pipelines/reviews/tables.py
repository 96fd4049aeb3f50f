"""Opening a user's file as a table with the canonical columns."""

import codecs
import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from pipelines.errors import InputError

COLUMNS = ("review_id", "created_at", "rating", "title", "text", "platform", "app_version", "country", "language")
REQUIRED = ("created_at", "rating")

_SUFFIXES = (".csv", ".tsv", ".parquet")
_SEPARATORS = ",;\t|"
_OTHER_FORMATS = {b"PK\x03\x04": "a workbook or archive", b"\x1f\x8b": "gzipped", b"{": "JSON", b"[": "JSON"}


def find_files(paths: Sequence[Path]) -> list[Path]:
    """The files named, and the CSV and Parquet files below the folders named."""
    files: list[Path] = []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist; check the path.")
        found = [path] if not path.is_dir() else [file for file in sorted(path.rglob("*")) if _wanted(file, path)]
        if not found:
            raise InputError(f"{path} holds no reviews in a .csv or .parquet file; name a file or another folder.")
        files += found
    return files


def _wanted(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
    return file.suffix.lower() in _SUFFIXES and file.is_file() and not hidden


def read_columns(path: Path) -> tuple[pl.DataFrame, list[str]]:
    """The canonical columns, with `row` as a spreadsheet would number it, and the names of those the file lacks.

    Other columns, such as reviewers' names, go no further than this.
    """
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}); check its permissions.") from error
    header, table = _parquet(content, path) if content.startswith(b"PAR1") else _csv(content, path)
    names = [re.sub(r"[\s-]+", "_", name.strip().lower()) for name in header]
    for column in COLUMNS:
        if names.count(column) > 1:
            raise InputError(f"{path} has more than one {column} column; remove or rename all but one.")
        if column in REQUIRED and column not in names:
            raise InputError(
                f"{path} has no {column} column; name the columns in its first row as {', '.join(COLUMNS)} "
                f"(only {' and '.join(REQUIRED)} are required)."
            )
    columns = {
        name: _plain(table.to_series(names.index(name)), name, path) if name in names else pl.lit(None, pl.String)
        for name in COLUMNS
    }
    return table.select(**columns).with_row_index("row", offset=2), [name for name in COLUMNS if name not in names]


def _plain(values: pl.Series, name: str, path: Path) -> pl.Series:
    """The column, provided that its values can be spelt as text."""
    values = values.ext.storage() if isinstance(values.dtype, pl.BaseExtension) else values
    try:
        spelt = values.cast(pl.String)
    except pl.exceptions.PolarsError as error:
        if name == "review_id" and values.dtype == pl.Binary:  # Such as a UUID.
            return values.bin.encode("hex")
        raise InputError(f"{path} has {values.dtype} values in its {name} column; export them as text.") from error
    if values.dtype.is_nested():
        raise InputError(f"{path} has lists or records in its {name} column; give each review one plain value.")
    return spelt if values.dtype == pl.Binary else values


def _parquet(content: bytes, path: Path) -> tuple[list[str], pl.DataFrame]:
    try:
        table = pl.read_parquet(content)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{path} is a damaged or incomplete Parquet file; export it again.") from error
    return table.columns, table


def _csv(content: bytes, path: Path) -> tuple[list[str], pl.DataFrame]:
    content = _as_utf8(content, path).lstrip(b"\r\n")
    if not content or content.isspace():
        raise InputError(f"{path} is empty; export the reviews again.")
    first_line = content[:65536].splitlines()[0].decode(errors="replace")
    separator = max(_SEPARATORS, key=first_line.count)
    line_end = "\n" if b"\n" in content[: len(first_line.encode()) + 2] else "\r"
    try:
        table = pl.read_csv(content, has_header=False, infer_schema=False, separator=separator, eol_char=line_end)
    except pl.exceptions.PolarsError:
        table = _row_by_row(content, separator, path)
    return [name or "" for name in table.row(0)], table.slice(1)


def _as_utf8(content: bytes, path: Path) -> bytes:
    for signature, kind in _OTHER_FORMATS.items():
        if content.removeprefix(codecs.BOM_UTF8).startswith(signature):
            raise InputError(f"{path} is {kind}, which Hindcast does not read; save it as plain CSV or Parquet.")
    try:
        wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8.") from error
    if "\0" in text[:4]:  # UTF-16 with no byte-order mark
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8.")
    return text.encode()


def _row_by_row(content: bytes, separator: str, path: Path) -> pl.DataFrame:
    """For a file that Polars refuses. This reader allows a quote inside a bare value, and knows which line is wrong."""
    cure = "keep the header on the first line, put text in double quotes, and double any quote inside it"
    reader = csv.reader(io.StringIO(content.decode(), newline=""), delimiter=separator, strict=True)
    rows: list[list[str]] = []
    line = 1
    try:
        for values in reader:
            width = len(rows[0] if rows else values)
            if len(values) > width:
                raise InputError(f"{path} has {len(values)} values on line {line} but {width} in its header; {cure}.")
            rows.append(values + [""] * (width - len(values)))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path} has a quote that is never closed, or closed too soon, on line {line}; {cure}."
        ) from error
    return pl.DataFrame(rows, orient="row")
