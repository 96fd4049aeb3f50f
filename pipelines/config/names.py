"""Audience names, which become folder names, URLs and partition keys."""

import re
import unicodedata
from typing import Annotated

from anyascii import anyascii
from pydantic import AfterValidator

from pipelines.errors import InputError

_SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
RESERVED = ("methodology", "report")
"""The site has pages of its own with these names, so no audience may have one."""


def slugify(text: str) -> str:
    """The nearest audience name to some text. Text with no Latin letter is transliterated."""
    decomposed = unicodedata.normalize("NFKD", text)
    plain = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    if not re.search("[A-Za-z]", plain):
        plain = anyascii(unicodedata.normalize("NFC", text))
    return re.sub(r"[^a-z0-9_]+", "-", plain.lower()).strip("-_")[:64]


def checked_audience(name: str) -> str:
    if name in RESERVED:
        raise InputError(f"The site uses the name {name!r} itself; choose another with --audience.")
    if not _SLUG.fullmatch(name):
        raise InputError(
            f"The audience name {name!r} is not a slug of up to 64 lower-case letters, "
            f"digits, hyphens and underscores; try --audience {slugify(name) or 'my-app'}."
        )
    return name


def _checked_audience_setting(name: str) -> str:
    if name in RESERVED or not _SLUG.fullmatch(name):
        raise ValueError(
            f"an audience's name is a slug such as my-app, and not {' or '.join(RESERVED)}"
        )
    return name


def _checked_label(name: str) -> str:
    if not (name.strip() and name.isprintable() and len(name) <= 200):
        raise ValueError("a name is one line of 1 to 200 characters")
    return name.strip()


AudienceName = Annotated[str, AfterValidator(_checked_audience_setting)]
Label = Annotated[str, AfterValidator(_checked_label)]
"""A name that is only ever shown, such as a model's."""
