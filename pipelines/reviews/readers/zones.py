"""Parsing the time zone that is written after a time of day."""

import re
from dataclasses import dataclass

_NAMES_BY_HOURS = {
    -8: "pst",
    -7: "pdt mst",
    -6: "mdt",
    -5: "est cdt",
    -4: "edt",
    0: "z ut utc gmt wet",
    1: "cet mez west",
    2: "cest mesz eet",
    3: "eest msk",
    7: "wib",
    8: "hkt sgt wita",
    9: "jst kst",
    10: "aest",
    11: "aedt",
    12: "nzst",
    13: "nzdt",
}
"""CST, IST and BST are left out. Each names several zones, so they need --timezone."""
_HOURS = {name: hours for hours, names in _NAMES_BY_HOURS.items() for name in names.split()}
_NAME = re.compile(
    rf"\b(?i:{'|'.join(_HOURS)})\b"  # A known abbreviation
    r"|\b[A-Z]{1,4}T\b"  # IST
    r"|(?:[A-Z]\w+ )+Time\b"  # Pacific Time
    r"|[A-Z]\w+/[A-Z][\w/-]+"  # Europe/Berlin
)
_OFFSET = re.compile(
    r"(?i)(?:^|(?<=[ (\[m])|utc|gmt)([+-])(1[0-4]|0?\d)(?::?([0-5]\d))?\b(?: *[(\[].*)?"
)
"""An offset such as +02:00, with any brackets after it, which only repeat it in words."""


@dataclass(frozen=True)
class Zone:
    offset: int | None = None
    """Minutes ahead of UTC."""
    unknown: bool = False
    """True if a zone is named but its offset is not known."""


def split_zone(text: str) -> tuple[Zone, str]:
    """The zone that a text gives, and the text without it."""
    offset = _OFFSET.search(text)
    if offset:
        sign, hours, minutes = offset.groups("0")
        zone = Zone(60 * int(sign + hours) + int(sign + minutes))
        return zone, _NAME.sub(" ", _OFFSET.sub(" ", text, count=1))
    found = _NAME.search(text)
    if not found:
        return Zone(), text
    name = found[0].lower()
    zone = Zone(60 * _HOURS[name]) if name in _HOURS else Zone(unknown=True)
    return zone, _NAME.sub(" ", text)
