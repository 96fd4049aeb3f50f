"""The time zone that is written after a clock."""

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
"""CST, IST and BST each name several zones, so they need --timezone."""
_HOURS = {name: hours for hours, names in _NAMES_BY_HOURS.items() for name in names.split()}
_NAME = re.compile(
    rf"\b(?i:{'|'.join(_HOURS)})\b|\b[A-Z]{{1,4}}T\b|(?:[A-Z]\w+ )+Time\b|[A-Z]\w+/[A-Z][\w/-]+"
)
"""A known abbreviation, another such as IST, a name such as Pacific Time, or one such as Europe/Berlin."""
_OFFSET = re.compile(
    r"(?i)(?:^|(?<=[ (\[m])|utc|gmt)([+-])(1[0-4]|0?\d)(?::?([0-5]\d))?\b(?: *[(\[].*)?"
)
"""Brackets after an offset only repeat it in words."""


@dataclass(frozen=True)
class Zone:
    offset: int | None = None
    """Minutes ahead of UTC."""
    unknown: bool = False
    """A zone is named, and its offset is not known."""


def split_zone(text: str) -> tuple[Zone, str]:
    """The zone that a text gives, and the text without it."""
    if found := _OFFSET.search(text):
        sign, hours, minutes = found.groups("0")
        offset = 60 * int(sign + hours) + int(sign + minutes)
        return Zone(offset), _NAME.sub(" ", _OFFSET.sub(" ", text, count=1))
    if found := _NAME.search(text):
        name = found[0].lower()
        return Zone(60 * _HOURS[name]) if name in _HOURS else Zone(unknown=True), _NAME.sub(
            " ", text
        )
    return Zone(), text
