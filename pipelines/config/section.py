"""What every part of `hindcast.toml` has in common."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    # An error may be logged, and someone may have pasted a key into the file.
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, hide_input_in_errors=True)
