"""`[[sources]]` and `[pull]`: the app stores that `hindcast pull` asks, and its time limits."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from pipelines.config.names import AudienceName
from pipelines.config.section import Section

StoreName = Literal["app-store-connect", "google-play", "apple-feed"]


def _id_as_text(app: object) -> object:
    """TOML reads an unquoted App Store id as a number."""
    return str(app) if type(app) is int else app


class PullSettings(Section):
    timeout: float = Field(30, gt=0, le=3600)
    longest_wait: float = Field(900, ge=0, le=86400)


class Source(Section):
    """One app in one app store. It holds no secret: keys come from the environment or a file."""

    audience: AudienceName
    store: StoreName
    app: Annotated[str, BeforeValidator(_id_as_text)]
    country: str | None = None
    key_file: str | None = Field(None, repr=False)
    key_id: str | None = None
    issuer_id: str | None = None
    url: str | None = Field(None, repr=False)
    """An address to use in place of the app store's own."""

    @property
    def name(self) -> str:
        return " ".join(part for part in (self.store, self.app, self.country) if part)

    @model_validator(mode="after")
    def _fits_its_store(self) -> Self:
        is_package_name = re.fullmatch(r"[A-Za-z]\w*(\.\w+)+", self.app, re.ASCII)
        if self.store == "google-play" and not is_package_name:
            raise ValueError("for google-play, app is a package name such as com.example.app")
        if self.store != "google-play" and not re.fullmatch(r"[0-9]+", self.app):
            raise ValueError(
                f"for {self.store}, app is the number after id in the app's App Store link"
            )
        if self.store == "apple-feed" and not re.fullmatch(r"[a-z]{2}", self.country or ""):
            raise ValueError(
                'apple-feed needs a country in two lower-case letters, such as country = "us"'
            )
        if self.store != "apple-feed" and self.country:
            raise ValueError(f"{self.store} gives every country's reviews, so it takes no country")
        return self
