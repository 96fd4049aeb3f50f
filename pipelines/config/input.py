"""`[input]` and the flags that mirror it: how to read a file of reviews."""

import re
import zoneinfo
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator

from pipelines.config.section import Section

DateOrder = Literal["dmy", "mdy", "ymd"]
Field = Literal[
    "review_id",
    "created_at",
    "rating",
    "title",
    "text",
    "platform",
    "app_version",
    "country",
    "language",
    "app",
]


def _checked_timezone(name: str) -> str:
    if name not in zoneinfo.available_timezones() - {"localtime", "Factory"}:
        raise ValueError("not a time zone such as Europe/London")
    return name


def _checked_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError) as error:
        raise ValueError("not an encoding such as cp1252 or utf-16-le") from error
    return name


def _checked_scale(written: str) -> str:
    if not re.fullmatch(r"[01]-([1-9]|10)", written) or written == "1-1":
        raise ValueError("not a scale from 0 or 1 up to at most 10, such as 0-1, 1-5 or 0-10")
    return written


def _not_blank(name: str) -> str:
    if not name.strip():
        raise ValueError("it is blank")
    return name


class ReadOptions(Section):
    """What the user says about a file. The reader works out whatever is left unset."""

    map: dict[Field, str] = {}
    """Each field's column in the file. An empty name says that the file has no such column."""
    platform: Annotated[str, AfterValidator(_not_blank)] | None = None
    timezone: Annotated[str, AfterValidator(_checked_timezone)] | None = None
    date_order: DateOrder | None = None
    encoding: Annotated[str, AfterValidator(_checked_encoding)] | None = None
    scale: Annotated[str, AfterValidator(_checked_scale)] | None = None

    @property
    def points(self) -> range | None:
        """The possible ratings on `scale`, if it is set."""
        if self.scale is None:
            return None
        lowest, highest = map(int, self.scale.split("-"))
        return range(lowest, highest + 1)


class InputSettings(ReadOptions):
    files: dict[Annotated[str, AfterValidator(_not_blank)], ReadOptions] = {}
    """Options for the files whose paths end in a glob pattern."""

    def for_file(self, path: Path, flags: ReadOptions) -> ReadOptions:
        """The options for one file. Flags override a pattern's, which override the section's."""
        matching = [
            options for pattern, options in self.files.items() if path.absolute().match(pattern)
        ]
        merged: dict[str, object] = {}
        columns: dict[Field, str] = {}
        for layer in (self, *matching, flags):
            merged |= layer.model_dump(exclude_none=True, exclude={"files"})
            columns |= layer.map
        return flags.model_copy(update=merged | {"map": columns})
