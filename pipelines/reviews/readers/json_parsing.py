"""Parsing JSON: one document, several in a row, or one a line."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pipelines.config import limits
from pipelines.errors import InputError
from pipelines.reviews.readers.file_limits import Allowance

JSON_START = re.compile(rb'\s*(\{\s*["}]|\[\s*([\[{\]]|$))')
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_NOT_COUNTED = bytes(set(range(256)) - set(b",[{"))
_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)
"""Numbers stay as they were written: an id may have more digits than a float holds."""


@dataclass(frozen=True)
class Parsed:
    value: object
    line: int | None = None
    fault: str | None = None


def is_json_lines(utf8: bytes) -> bool:
    """Whether the first lines are mostly whole values. Inside a list they would end in commas."""
    lines = [
        line[0].strip()
        for line in itertools.islice(re.finditer(rb"[^\r\n]+", utf8), 40)
        if line[0].strip()
    ]
    whole = [line[:1] + line[-1:] in (b"{}", b"[]") for line in lines]
    return len(lines) > 1 and (whole[0] or sum(whole) > 1) and 2 * sum(whole) >= len(lines)


def parse_lines(utf8: bytes, allowance: Allowance) -> Iterator[Parsed]:
    lines = allowance.split_lines(utf8)
    allowance.check_rows(len(lines) - sum(map(bytes.isspace, lines)))
    _check_counts(utf8, allowance)
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        if line.count(b"{") + line.count(b"[") > limits.MAX_NESTING:
            _check_nesting(line, allowance.source)
        try:
            yield Parsed(_DECODER.decode(line.decode()), number)
        except json.JSONDecodeError:
            yield Parsed(None, number, "the line is not valid JSON")


def parse_whole(utf8: bytes, allowance: Allowance) -> Iterator[Parsed]:
    source, count = allowance.source, 0
    _check_counts(utf8, allowance)
    _check_nesting(utf8, source)
    text, end, anything = utf8.decode(), 0, re.compile(r"\S")
    while start := anything.search(text, end):
        count += 1
        allowance.check_rows(count)
        try:
            value, end = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            if error.msg.startswith("Unterminated") or not re.compile(r"[]}]").search(
                text, error.pos
            ):
                raise InputError(
                    f"{source} is JSON that is cut short at line {error.lineno}; download it again."
                ) from None
            raise InputError(
                f"{source} is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg.lower()}); "
                "correct it, with no comments or trailing commas, or export it again."
            ) from None
        yield Parsed(value)


def _check_counts(utf8: bytes, allowance: Allowance) -> None:
    """Count by commas and brackets before any value is held. Reviews have too few in their text to matter."""
    marks = utf8.translate(None, _NOT_COUNTED)
    allowance.check(len(marks) - marks.count(b","), limits.JSON_OBJECTS)
    allowance.check(len(marks), limits.VALUES)


def _check_nesting(utf8: bytes, source: str) -> None:
    structure = utf8.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    marks = np.frombuffer(structure, np.uint8)
    quoted = np.logical_xor.accumulate(marks == ord('"'))
    brackets = marks[~quoted & (marks != ord('"'))]
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    if np.cumsum(steps, dtype=np.int32).max(initial=0) > limits.MAX_NESTING:
        raise InputError(
            f"{source} has JSON nested past the limit of {limits.MAX_NESTING} levels, which reviews never need; "
            "export them as a list of records."
        )
