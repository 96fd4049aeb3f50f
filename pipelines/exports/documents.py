"""Parsing JSON: one document, several in a row, or one a line."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pipelines.config.limits import MAX_NESTING
from pipelines.errors import InputError

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)
"""Numbers stay as they were written: an id may have more digits than a float holds."""


@dataclass(frozen=True)
class Parsed:
    value: object
    line: int | None = None
    fault: str | None = None


def is_json_lines(utf8: bytes) -> bool:
    """Whether the first lines are mostly whole values. Inside a list they would end in commas."""
    lines = [line[0].strip() for line in itertools.islice(re.finditer(rb"[^\r\n]+", utf8), 40) if line[0].strip()]
    whole = [line[:1] + line[-1:] in (b"{}", b"[]") for line in lines]
    return len(lines) > 1 and (whole[0] or sum(whole) > 1) and 2 * sum(whole) >= len(lines)


def parse_lines(utf8: bytes, source: str) -> Iterator[Parsed]:
    for number, line in enumerate(utf8.splitlines(), 1):
        if line.count(b"{") + line.count(b"[") > MAX_NESTING:
            _check_nesting(line, source)
        try:
            if line.strip():
                yield Parsed(_DECODER.decode(line.decode()), number)
        except json.JSONDecodeError:
            yield Parsed(None, number, "the line is not valid JSON")


def parse_whole(utf8: bytes, source: str) -> Iterator[Parsed]:
    _check_nesting(utf8, source)
    text, end, anything = utf8.decode(), 0, re.compile(r"\S")
    while start := anything.search(text, end):
        try:
            value, end = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            if error.msg.startswith("Unterminated") or not re.compile(r"[]}]").search(text, error.pos):
                raise InputError(
                    f"{source} is JSON that is cut short at line {error.lineno}; download it again."
                ) from None
            raise InputError(
                f"{source} is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg.lower()}); "
                "correct it, with no comments or trailing commas, or export it again."
            ) from None
        yield Parsed(value)


def _check_nesting(utf8: bytes, source: str) -> None:
    marks = np.frombuffer(utf8.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE), np.uint8)
    quoted = np.logical_xor.accumulate(marks == ord('"'))
    brackets = marks[~quoted & (marks != ord('"'))]
    if np.cumsum(np.where(np.isin(brackets, list(b"[{")), 1, -1)).max(initial=0) > MAX_NESTING:
        raise InputError(
            f"{source} has JSON nested past the limit of {MAX_NESTING} levels, which reviews never need; "
            "export them as a list of records."
        )
