"""Opening a file by what it holds, whatever it is called."""

import dataclasses
import re
from pathlib import Path

from pipelines.reviews.readers.decoding import decode
from pipelines.reviews.readers.delimited import read_delimited
from pipelines.reviews.readers.file_limits import Allowance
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
from pipelines.reviews.readers.unpacking import allowance_of, read_content
from pipelines.reviews.readers.workbook import read_workbook

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_UNREAD = {
    rb"%PDF-": "a PDF",
    rb"BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!": "compressed with something other than gzip",
    rb"(?s:.){257}ustar": "a tar archive",
    rb"(\xef\xbb\xbf)?\s*<(?i:\?xml|!doctype|html|table|feed|rss)": "XML or a web page",
    rb"version https://git-lfs": "a Git LFS pointer and not the file itself",
}


def open_tables(path: Path, encoding: str | None, likeness: Likeness) -> list[Table]:
    source, (content, gzipped) = str(path), read_content(path)
    for signature, kind in _UNREAD.items():
        if re.match(signature, content[:1000]):
            raise UnrecognisedError(
                f"{source} is {kind}; give the reviews as CSV, TSV, XLSX, JSON or Parquet."
            )
    allowance = allowance_of(path, content)
    if content.startswith(b"PAR1"):
        tables = [read_parquet(content, allowance)]
    elif content.startswith(_WORKBOOKS):
        tables = read_workbook(content, allowance, likeness)
    else:
        decoded = decode(content, source, encoding)
        del content
        table = _read_text(
            decoded.utf8, path, dataclasses.replace(allowance, unpacked=len(decoded.utf8)), likeness
        )
        tables = [
            dataclasses.replace(
                table, container=f"{table.container}, {decoded.encoding}", notes=decoded.notes
            )
        ]
    return [
        dataclasses.replace(table, container=table.container + ", gzipped" * gzipped)
        for table in tables
    ]


def _read_text(utf8: bytes, path: Path, allowance: Allowance, likeness: Likeness) -> Table:
    source = str(path)
    if not utf8 or utf8.isspace():
        raise UnrecognisedError(
            f"{source} is empty, as a failed export leaves it; export the reviews again, or remove it."
        )
    if is_json_lines(utf8):
        return read_records(parse_lines(utf8, allowance), allowance, "JSON Lines", likeness)
    if JSON_START.match(utf8) or ("json" in kind_of(path) and re.search(rb'\{\s*"', utf8[:1000])):
        return read_records(parse_whole(utf8, allowance), allowance, "JSON", likeness)
    return read_delimited(utf8, allowance, likeness)
