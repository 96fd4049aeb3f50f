"""From the bytes of a text file to UTF-8."""

import codecs
import io
import itertools
import re
from dataclasses import dataclass

import chardet

from pipelines.errors import InputError
from pipelines.reviews.readers.table import NOT_TEXT, UnrecognisedError

_CERTAIN = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
"""What a file proves by its bytes, or by a byte-order mark."""
_GUESSED = "cp874 cp932 cp949 cp950 gb18030 mac_roman"
_ENCODINGS = ("ascii", *_CERTAIN, *_GUESSED.split(), *(f"cp{page}" for page in range(1250, 1259)))
_PIECE = 2**16
_NOT_PLAIN = re.compile(rb"[\0\x80-\xff]")

codecs.register_error("hindcast.mark", lambda error: (NOT_TEXT, getattr(error, "end", 0)))


@dataclass(frozen=True)
class Decoded:
    utf8: bytes
    encoding: str
    notes: list[str]


def decode(content: bytes, source: str, told: str | None) -> Decoded:
    """`told` is for files that do not prove their encoding, so one flag can serve a mixed folder."""
    lines = io.BytesIO(
        content
    )  # Past the first few, plain ASCII lines would only drown out the others.
    sample = b"".join(
        [*itertools.islice(lines, 5), *itertools.islice(filter(_NOT_PLAIN.search, lines), 2_000)]
    )
    found = chardet.detect(
        sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS, compat_names=False
    )
    detected = "utf-8" if found["encoding"] == "ascii" else found["encoding"]
    encoding = told if told and detected not in _CERTAIN else detected
    if encoding is None:
        raise UnrecognisedError(
            f"{source} is not text, a workbook or Parquet; export the reviews as CSV, XLSX or JSON, or name its "
            "encoding with --encoding."
        )
    notes = []
    if not told and not encoding.startswith("utf"):
        _refuse_damaged_utf8(sample, source)
        notes.append(f"{source} is not UTF-8 and was read as {encoding}; --encoding changes that.")
    # A piece at a time, since one emoji makes a whole string four bytes a character.
    pieces = (content[start : start + _PIECE] for start in range(0, len(content), _PIECE))
    try:
        utf8 = b"".join(
            text.encode(errors="replace")
            for text in codecs.iterdecode(pieces, encoding, "hindcast.mark")
        )
    except UnicodeError as error:
        raise InputError(
            f"{source} is not in the encoding {encoding}; correct --encoding, or leave it out."
        ) from error
    # Files that were joined end to end each bring a byte-order mark.
    utf8 = utf8.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
    return Decoded(utf8.replace(b"\0", b""), encoding, notes)


def _refuse_damaged_utf8(content: bytes, source: str) -> None:
    """Half an emoji is enough to rule UTF-8 out, and a code page would then garble every other accent in the file."""
    text = content.decode("utf-8", "replace")
    bad_count = text.count("\ufffd")
    good_count = len(text) - len(text.encode("ascii", "ignore")) - bad_count
    if good_count >= 3 * bad_count > 0:
        raise InputError(
            f"{source} is UTF-8 with some bytes that are not; correct them, or pass --encoding utf-8 to reject only "
            "their rows."
        )
