"""`[input]` and the flags that mirror it: what a file does not say about itself."""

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


def _zone(name: str) -> str:
    if name not in zoneinfo.available_timezones() - {"localtime", "Factory"}:
        raise ValueError("not a time zone such as Europe/London")
    return name


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError) as error:
        raise ValueError("not an encoding such as cp1252 or utf-16-le") from error
    return name


def _scale(written: str) -> str:
    if not re.fullmatch(r"[01]-([1-9]|10)", written) or written == "1-1":
        raise ValueError("not a scale from 0 or 1 up to at most 10, such as 0-1, 1-5 or 0-10")
    return written


def _not_blank(name: str) -> str:
    if not name.strip():
        raise ValueError("it is blank")
    return name


class ReadOptions(Section):
    map: dict[Field, str] = {}
    """The file's column for a field. An empty name says that the file has none."""
    platform: Annotated[str, AfterValidator(_not_blank)] | None = None
    timezone: Annotated[str, AfterValidator(_zone)] | None = None
    date_order: DateOrder | None = None
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    scale: Annotated[str, AfterValidator(_scale)] | None = None

    @property
    def points(self) -> range | None:
        if self.scale is None:
            return None
        lowest, highest = map(int, self.scale.split("-"))
        return range(lowest, highest + 1)


class InputSettings(ReadOptions):
    files: dict[Annotated[str, AfterValidator(_not_blank)], ReadOptions] = {}
    """Options for the files whose paths end in a glob pattern."""

    def for_file(self, path: Path, flags: ReadOptions) -> ReadOptions:
        """Flags come before a pattern's options, and those before the section's own."""
        layers = [
            self,
            *(options for pattern, options in self.files.items() if path.absolute().match(pattern)),
            flags,
        ]
        given = [layer.model_dump(exclude_none=True, exclude={"files"}) for layer in layers]
        columns = {field: column for layer in layers for field, column in layer.map.items()}
        return flags.model_copy(
            update={key: value for each in given for key, value in each.items()} | {"map": columns}
        )
