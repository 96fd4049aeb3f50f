"""The base class of every section of `hindcast.toml`: strict, immutable, with no unknown keys."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    # Errors hide the input, since they may be logged and someone may have pasted in an API key.
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, hide_input_in_errors=True)
