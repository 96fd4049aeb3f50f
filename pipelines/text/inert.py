"""Text that a spreadsheet will not run."""

import re

_FORMULA = re.compile(r"^(?=\s*[=+@-]|[\t\r\n])")


def inert(cell: str) -> str:
    """A spreadsheet that expects semicolons splits at them, so each part is treated as a cell."""
    return ";".join(_FORMULA.sub("'", part) for part in cell.split(";"))
