"""Detecting a file's format from its content, whatever its name, and opening it as tables."""

import dataclasses
import re
from pathlib import Path

from pipelines.reviews.readers.decoding import decode
from pipelines.reviews.readers.delimited import read_delimited
from pipelines.reviews.readers.file_limits import FileLimits
from pipelines.reviews.readers.find_files import kind_of
from pipelines.reviews.readers.json_parsing import (
    JSON_START,
    is_json_lines,
    parse_lines,
    parse_whole,
)
from pipelines.reviews.readers.json_records import read_records
from pipelines.reviews.readers.parquet import read_parquet
from pipelines.reviews.readers.table import Likeness, Table, UnrecognisedError
from pipelines.reviews.readers.unpacking import limits_for, read_content
from pipelines.reviews.readers.workbook import read_workbook

_PARQUET_SIGNATURE = b"PAR1"
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_UNSUPPORTED_FORMATS = {
    "a PDF": rb"%PDF-",
    "compressed with something other than gzip": (
        rb"BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!"
    ),
    "a tar archive": rb"(?s:.){257}ustar",
    "XML or a web page": rb"(\xef\xbb\xbf)?\s*<(?i:\?xml|!doctype|html|table|feed|rss)",
    "a Git LFS pointer and not the file itself": rb"version https://git-lfs",
}


def open_tables(path: Path, encoding: str | None, likeness: Likeness) -> list[Table]:
    """A file's tables: one for each sheet of a workbook, and one for any other format."""
    content, gzipped = read_content(path)
    for description, signature in _UNSUPPORTED_FORMATS.items():
        if re.match(signature, content[:1000]):
            raise UnrecognisedError(
                f"{path} is {description}; give the reviews as CSV, TSV, XLSX, JSON or Parquet."
            )
    file_limits = limits_for(path, content)
    if content.startswith(_PARQUET_SIGNATURE):
        tables = [read_parquet(content, file_limits)]
    elif content.startswith(_WORKBOOK_SIGNATURES):
        tables = read_workbook(content, file_limits, likeness)
    else:
        decoded = decode(content, str(path), encoding)
        del content  # Frees memory before parsing.
        file_limits = dataclasses.replace(file_limits, unpacked=len(decoded.utf8))
        table = _read_text_format(decoded.utf8, path, file_limits, likeness)
        container = f"{table.container}, {decoded.encoding}"
        tables = [dataclasses.replace(table, container=container, notes=decoded.notes)]
    if gzipped:
        return [
            dataclasses.replace(each, container=f"{each.container}, gzipped") for each in tables
        ]
    return tables


def _read_text_format(
    utf8: bytes, path: Path, file_limits: FileLimits, likeness: Likeness
) -> Table:
    if not utf8 or utf8.isspace():
        raise UnrecognisedError(
            f"{path} is empty, as a failed export leaves it; "
            "export the reviews again, or remove it."
        )
    if is_json_lines(utf8):
        return read_records(parse_lines(utf8, file_limits), file_limits, "JSON Lines", likeness)
    if JSON_START.match(utf8) or ("json" in kind_of(path) and re.search(rb'\{\s*"', utf8[:1000])):
        return read_records(parse_whole(utf8, file_limits), file_limits, "JSON", likeness)
    return read_delimited(utf8, file_limits, likeness)
