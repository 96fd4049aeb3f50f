"""Links from an asset's page to the site. Only a page that has been published is linked to."""

import functools
from dataclasses import dataclass

import dagster as dg

from pipelines.assets.metadata import Metadata
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.publishing.privacy import private_audiences
from pipelines.store.store import Store

Link = dg.UrlMetadataValue | dg.PathMetadataValue


@dataclass(frozen=True)
class SiteLinks:
    """Gives a page's address under `report.url` or, if that is not set, its path in the home."""

    home: Home
    settings: Settings

    def front_page(self) -> Metadata:
        link = self._link("index.html")
        return {"site": link} if link else {}

    def audience_page(self, audience: str) -> Metadata:
        link = self._link(f"audiences/{audience}/index.html")
        return {"audience_page": link} if link and audience not in self.private else {}

    def run_page(self, audience: str, run_id: str) -> Link | str:
        """A link to the run's page, or else a sentence that says why there is none."""
        if audience in self.private:
            return "None, since the audience is private."
        page = f"runs/{run_id}.html"
        return self._link(page) or f"Once scored and published: {self._address(page)}"

    @functools.cached_property
    def private(self) -> set[str]:
        return private_audiences(Store(self.home.store), self.settings)

    def _link(self, page: str) -> Link | None:
        if not (self.home.front_page.parent / page).exists():
            return None
        if self.settings.report.url:
            return dg.MetadataValue.url(self._address(page))
        return dg.MetadataValue.path(self._address(page))

    def _address(self, page: str) -> str:
        folder = self.settings.report.url or f"{self.home.front_page.parent}/"
        return folder + page
