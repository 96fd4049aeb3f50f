"""`[nightly]`, `[inbox]` and `[alerts]`: what happens while nobody is there."""

import datetime as dt
import os
import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from pipelines.config.section import Section


def _clock(time: str) -> str:
    if not re.fullmatch(r"([01]?[0-9]|2[0-3]):[0-5][0-9]", time):
        raise ValueError('not a time of day such as "03:00"')
    return time


def _address(url: str) -> str:
    if not re.fullmatch(r"https?://\S+", url):
        raise ValueError("not an address that starts with https:// or http://")
    return url


class NightlySettings(Section):
    at: Annotated[
        str,
        BeforeValidator(lambda at: f"{at:%H:%M}" if isinstance(at, dt.time) else at),
        AfterValidator(_clock),
    ] = "03:00"
    lag_days: int = Field(3, ge=1, le=90)
    catch_up_days: int = Field(14, ge=0, le=365)
    """A night makes up the missed dates that are at most this many days before its own."""

    @property
    def time(self) -> dt.time:
        hour, minute = map(int, self.at.split(":"))
        return dt.time(hour, minute)

    @property
    def cron(self) -> str:
        return f"{self.time.minute} {self.time.hour} * * *"

    def settled_day(self, now: dt.datetime) -> dt.date:
        """The newest day whose reviews the stores have finished showing."""
        return now.astimezone(dt.UTC).date() - dt.timedelta(self.lag_days)


class InboxSettings(Section):
    settle_seconds: int = Field(15, ge=0)


class AlertSettings(Section):
    webhook: Annotated[str, AfterValidator(_address)] | None = Field(None, repr=False)

    @property
    def address(self) -> str | None:
        return self.webhook or os.environ.get("HINDCAST_WEBHOOK") or None
