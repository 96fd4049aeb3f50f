"""Detecting a text file's encoding, and converting its bytes to UTF-8."""

import codecs
import io
import itertools
import re
from dataclasses import dataclass

import chardet

from pipelines.errors import InputError
from pipelines.reviews.readers.table import NOT_TEXT, UnrecognisedError

_PROVABLE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
"""The encodings that a file's bytes or its byte-order mark prove. Any other is a guess."""
_CODE_PAGES = ("cp874", "cp932", "cp949", "cp950", "gb18030", "mac_roman")
_ENCODINGS = ("ascii", *_PROVABLE, *_CODE_PAGES, *(f"cp{page}" for page in range(1250, 1259)))
_CHUNK_BYTES = 2**16
_NOT_ASCII = re.compile(rb"[\0\x80-\xff]")

codecs.register_error("hindcast.mark", lambda error: (NOT_TEXT, getattr(error, "end", 0)))


@dataclass(frozen=True)
class Decoded:
    utf8: bytes
    encoding: str
    notes: list[str]


def decode(content: bytes, source: str, user_encoding: str | None) -> Decoded:
    """Convert a file to UTF-8, with `NOT_TEXT` in place of any bytes that cannot be decoded.

    `user_encoding` applies only if the file does not prove its own, so that one flag can serve a
    folder of mixed files.
    """
    sample = _sample_lines(content)
    found = chardet.detect(
        sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS, compat_names=False
    )
    detected = "utf-8" if found["encoding"] == "ascii" else found["encoding"]
    encoding = user_encoding if user_encoding and detected not in _PROVABLE else detected
    if encoding is None:
        raise UnrecognisedError(
            f"{source} is not text, a workbook or Parquet; export the reviews as CSV, XLSX or "
            "JSON, or name its encoding with --encoding."
        )
    notes = []
    if not user_encoding and not encoding.startswith("utf"):
        _refuse_damaged_utf8(sample, source)
        notes.append(f"{source} is not UTF-8 and was read as {encoding}; --encoding changes that.")
    # Decode in chunks, since one emoji makes Python use four bytes for every character of a string.
    starts = range(0, len(content), _CHUNK_BYTES)
    chunks = (content[start : start + _CHUNK_BYTES] for start in starts)
    try:
        texts = codecs.iterdecode(chunks, encoding, "hindcast.mark")
        utf8 = b"".join(text.encode(errors="replace") for text in texts)
    except UnicodeError as error:
        raise InputError(
            f"{source} is not in the encoding {encoding}; correct --encoding, or leave it out."
        ) from error
    # Files that were joined end to end each bring a byte-order mark.
    utf8 = utf8.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
    return Decoded(utf8.replace(b"\0", b""), encoding, notes)


def _sample_lines(content: bytes) -> bytes:
    """The first few lines, then only lines that are not ASCII, since the others show nothing."""
    lines = io.BytesIO(content)
    first = list(itertools.islice(lines, 5))
    informative = list(itertools.islice(filter(_NOT_ASCII.search, lines), 2_000))
    return b"".join(first + informative)


def _refuse_damaged_utf8(content: bytes, source: str) -> None:
    """Raise for a file that is UTF-8 apart from a few bytes.

    Half an emoji is enough to rule UTF-8 out, and a code page would then garble every accent.
    """
    text = content.decode("utf-8", "replace")
    invalid = text.count("\ufffd")
    valid_non_ascii = len(text) - len(text.encode("ascii", "ignore")) - invalid
    if invalid and valid_non_ascii >= 3 * invalid:
        raise InputError(
            f"{source} is UTF-8 with some bytes that are not; correct them, "
            "or pass --encoding utf-8 to reject only their rows."
        )
