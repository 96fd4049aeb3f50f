"""`[report]`: what the public site says, and where it is."""

import datetime as dt
import re
from typing import Annotated

from pydantic import AfterValidator, Field

from pipelines.config.section import Section


def _checked_site_address(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url) or not url.isprintable():
        raise ValueError('not the address of a folder, such as "https://example.com/accuracy/"')
    return url.removesuffix("index.html").rstrip("/") + "/"


class ReportSettings(Section):
    stale_after_days: int = Field(14, ge=0)
    url: Annotated[str, AfterValidator(_checked_site_address)] | None = None
    """Where `site/accuracy/` is served, for the feed and the search engines' markup."""
    quote_reviews: bool = False
    compress_runs: bool = False
    """Whether the site keeps the JSON and CSV files of earlier dates' runs compressed."""
    public_experiments: list[str] = []
    """The run ids of the experiments that the public site may show."""
    public_trials: list[str] = []
    """The names of the trials that the public site may show."""

    def fresh_until(self, as_of: dt.date) -> dt.date:
        """The last day on which a run of this date is not stale."""
        days_to_calendar_end = (dt.date.max - as_of).days
        return as_of + dt.timedelta(min(self.stale_after_days, days_to_calendar_end))
