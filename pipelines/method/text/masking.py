"""Hiding the contact details that reviewers leave in their text."""

import re
import textwrap

_ADDRESS = re.compile(r"(?<![\w.+%'-])[\w.+%'-]+ ?[@＠] ?[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}")
_NUMBER = re.compile(r"(?<!\d)\+?\(?\d(?:[\s()./\u2010-\u2015-]{0,3}\d){6,}")
_DATE = re.compile(r"\d{4}([./-])\d\d?\1\d\d?|\d\d?([./-])\d\d?\2\d{4}")


def excerpt(text: str, length: int) -> str:
    """The start of a review, on one line and with contact details masked."""
    # Mask before cutting, so that no half of a telephone number is left.
    first, *rest = textwrap.wrap(mask_contacts(" ".join(text.split())), length) or [""]
    return f"{first} …" if rest else first


def mask_contacts(text: str) -> str:
    """Mask e-mail addresses, and any run of seven digits or more that is not a date."""
    text = _ADDRESS.sub("[e-mail]", text)
    return _NUMBER.sub(lambda found: found[0] if _DATE.fullmatch(found[0]) else "[number]", text)
