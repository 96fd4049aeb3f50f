"""`[[surveys]]`: published surveys that an audience is also asked."""

import datetime as dt
import hashlib
from pathlib import Path

from pydantic import Field

from pipelines.config.names import AudienceName, Label
from pipelines.config.section import Section


class SurveySettings(Section):
    """One survey file. Each optional key takes the place of the file's column of that name."""

    audience: AudienceName
    file: str = Field(min_length=1)
    name: Label | None = None
    source: str | None = None
    population: str | None = None
    field_start: dt.date | None = Field(None, strict=False)
    field_end: dt.date | None = Field(None, strict=False)
    n: int | None = Field(None, ge=1)

    @property
    def key(self) -> str:
        """A hash of this entry. It leaves out the file's folder, so moving the home keeps it."""
        entry = self.model_copy(update={"file": Path(self.file).name})
        return hashlib.sha256(entry.model_dump_json().encode()).hexdigest()[:16]
