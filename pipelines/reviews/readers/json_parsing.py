"""Parsing JSON within limits: one document, several in a row, or one on each line."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pipelines.config import limits
from pipelines.errors import InputError
from pipelines.reviews.readers.file_limits import FileLimits

JSON_START = re.compile(rb'\s*(\{\s*["}]|\[\s*([\[{\]]|$))')
_NON_SPACE = re.compile(r"\S")
_CLOSING_BRACKET = re.compile(r"[]}]")
_ALL_BUT_QUOTES_AND_BRACKETS = bytes(set(range(256)) - set(b'"[]{}'))
_ALL_BUT_COMMAS_AND_OPENERS = bytes(set(range(256)) - set(b",[{"))
# Numbers stay as text, because an id may have more digits than a float holds.
_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)


@dataclass(frozen=True)
class JsonDocument:
    value: object
    line: int | None = None
    """The document's line number, in a JSON Lines file."""
    fault: str | None = None
    """The reason that the line could not be parsed."""


def is_json_lines(utf8: bytes) -> bool:
    """Whether the first lines are mostly whole values. Inside a list they would end in commas."""
    first_lines = itertools.islice(re.finditer(rb"[^\r\n]+", utf8), 40)
    lines = [line[0].strip() for line in first_lines if line[0].strip()]
    is_whole = [line[:1] + line[-1:] in (b"{}", b"[]") for line in lines]
    whole = is_whole.count(True)
    return len(lines) > 1 and (is_whole[0] or whole > 1) and whole >= len(lines) / 2


def parse_lines(utf8: bytes, file_limits: FileLimits) -> Iterator[JsonDocument]:
    """Parse JSON Lines. An invalid line gives a document with a fault, and no error."""
    lines = file_limits.split_lines(utf8)
    file_limits.check_rows(len(lines) - sum(map(bytes.isspace, lines)))
    _check_counts(utf8, file_limits)
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        if line.count(b"{") + line.count(b"[") > limits.MAX_NESTING:
            _check_nesting(line, file_limits.source)
        try:
            yield JsonDocument(_DECODER.decode(line.decode()), number)
        except json.JSONDecodeError:
            yield JsonDocument(None, number, "the line is not valid JSON")


def parse_whole(utf8: bytes, file_limits: FileLimits) -> Iterator[JsonDocument]:
    """Parse one JSON document, or several that follow each other."""
    _check_counts(utf8, file_limits)
    _check_nesting(utf8, file_limits.source)
    text = utf8.decode()
    count = 0
    start = _NON_SPACE.search(text)
    while start:
        count += 1
        file_limits.check_rows(count)
        try:
            value, end = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise _syntax_error(error, file_limits.source) from None
        yield JsonDocument(value)
        start = _NON_SPACE.search(text, end)


def _syntax_error(error: json.JSONDecodeError, source: str) -> InputError:
    if error.msg.startswith("Unterminated") or not _CLOSING_BRACKET.search(error.doc, error.pos):
        return InputError(
            f"{source} is JSON that is cut short at line {error.lineno}; download it again."
        )
    return InputError(
        f"{source} is not valid JSON at line {error.lineno}, column {error.colno} "
        f"({error.msg.lower()}); correct it, with no comments or trailing commas, "
        "or export it again."
    )


def _check_counts(utf8: bytes, file_limits: FileLimits) -> None:
    """Estimate the numbers of objects and values from brackets and commas, before parsing.

    Those inside strings are counted too, but reviews have too few to matter.
    """
    marks = utf8.translate(None, _ALL_BUT_COMMAS_AND_OPENERS)
    file_limits.check(len(marks) - marks.count(b","), limits.JSON_OBJECTS)
    file_limits.check(len(marks), limits.VALUES)


def _check_nesting(utf8: bytes, source: str) -> None:
    """Measure the deepest nesting from the brackets outside strings, before parsing."""
    without_escapes = utf8.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(without_escapes.translate(None, _ALL_BUT_QUOTES_AND_BRACKETS), np.uint8)
    del without_escapes  # It may be as large as the file.
    in_string = np.logical_xor.accumulate(marks == ord('"'))
    brackets = marks[~in_string & (marks != ord('"'))]
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    if np.cumsum(steps, dtype=np.int32).max(initial=0) > limits.MAX_NESTING:
        raise InputError(
            f"{source} has JSON nested past the limit of {limits.MAX_NESTING} levels, which "
            "reviews never need; export them as a list of records."
        )
