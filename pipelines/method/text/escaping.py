"""Making other people's text safe to write out. Stored text is never changed."""

import functools
import json
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # The command line prints with this before any slow library is loaded.
    import polars as pl

_BREAKS = "[\x0b\x0c\x85\u2028\u2029]"
_CONTROLS = "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]"
"""Control characters, and those that embed, isolate or override a direction.

Tabs and newlines are not among them, nor the marks and joiners of right-to-left text and emoji.
"""
_UNSAFE = re.compile(f"{_BREAKS}|{_CONTROLS}")
_JSON_ESCAPE = re.compile(r"\\u[0-9a-fA-F]{4}|\\.")
_FORMULA = re.compile(r"^(?=\s*[=+@-]|[\t\r\n])")


def without_controls(text: str) -> str:
    """Remove the characters that could control a terminal or reorder the surrounding text.

    An unusual line break becomes a space.
    """
    if text.isprintable():  # Most text is, and this is much quicker than a pattern.
        return text
    return re.sub(_CONTROLS, "", re.sub(_BREAKS, " ", text))


def column_without_controls(texts: "pl.Expr") -> "pl.Expr":
    """`without_controls` for a column."""
    return texts.str.replace_all(_BREAKS, " ").str.replace_all(_CONTROLS, "")


def json_without_controls(document: str) -> str:
    """Apply `without_controls` to a JSON document's strings, including their escaped characters."""
    return without_controls(_JSON_ESCAPE.sub(lambda found: _safe_escape(found[0]), document))


@functools.cache
def _safe_escape(escape: str) -> str:
    character = json.loads(f'"{escape}"')
    return without_controls(character) if _UNSAFE.match(character) else escape


def json_with_escaped_controls(document: str) -> str:
    """Escape a JSON document's control characters. It keeps its values, and is safe to print."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", document)


def column_as_csv_cells(texts: "pl.Expr") -> "pl.Expr":
    """`csv_cell` for a column."""
    return column_without_controls(texts).str.replace_all(r"(^|;)(\s*[=+@-]|[\t\r\n])", "${1}'${2}")


def csv_cell(text: str) -> str:
    """Remove control characters, and quote anything that a spreadsheet would run as a formula.

    A spreadsheet that expects semicolons splits at them, so each part is treated as a cell.
    """
    return ";".join(_FORMULA.sub("'", part) for part in without_controls(text).split(";"))
