"""`[nightly]`, `[inbox]` and `[alerts]`: the settings for unattended work."""

import datetime as dt
import os
import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from pipelines.config.section import Section


def _time_as_text(value: object) -> object:
    """TOML reads an unquoted 03:00:00 as a time."""
    return f"{value:%H:%M}" if isinstance(value, dt.time) else value


def _checked_time(time: str) -> str:
    if not re.fullmatch(r"([01]?[0-9]|2[0-3]):[0-5][0-9]", time):
        raise ValueError('not a time of day such as "03:00"')
    return time


def _checked_webhook(url: str) -> str:
    if not re.fullmatch(r"https?://\S+", url):
        raise ValueError("not an address that starts with https:// or http://")
    return url


class NightlySettings(Section):
    at: Annotated[str, BeforeValidator(_time_as_text), AfterValidator(_checked_time)] = "03:00"
    """The time of the nightly run, in UTC."""
    lag_days: int = Field(3, ge=1, le=90)
    """Score as of this many days ago, since app stores show reviews late."""
    catch_up_days: int = Field(14, ge=0, le=365)
    """A nightly run also scores the missed dates up to this many days before its own."""
    keep_dagster_days: int = Field(30, ge=1, le=36_500)
    """Dagster's record of its runs is deleted after this many days. The store keeps every score."""

    @property
    def time(self) -> dt.time:
        hour, minute = map(int, self.at.split(":"))
        return dt.time(hour, minute)

    @property
    def cron(self) -> str:
        return f"{self.time.minute} {self.time.hour} * * *"

    def settled_day(self, now: dt.datetime) -> dt.date:
        """The newest day whose reviews the app stores have finished showing."""
        return now.astimezone(dt.UTC).date() - dt.timedelta(self.lag_days)


class InboxSettings(Section):
    settle_seconds: int = Field(15, ge=0)
    """How long a file must stay unchanged before it is read."""


class AlertSettings(Section):
    webhook: Annotated[str, AfterValidator(_checked_webhook)] | None = Field(None, repr=False)

    @property
    def address(self) -> str | None:
        return self.webhook or os.environ.get("HINDCAST_WEBHOOK") or None
