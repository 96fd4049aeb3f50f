"""Loading `accuracy_report` in other Dagster code."""

import json
from typing import Any

import dagster as dg

from pipelines.resources.home import HomeResource


class PublishedReport(dg.ConfigurableIOManager):
    """The asset's value is the public `report.json`, as a dict."""

    home: HomeResource

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        """Publishing has stored it, together with the site."""

    def load_input(self, context: dg.InputContext) -> dict[str, Any]:
        try:
            document: dict[str, Any] = json.loads(self.home.folder.report.read_bytes())
        except (OSError, ValueError) as error:
            raise dg.Failure(
                f"{self.home.folder.report} is missing or damaged; materialise accuracy_report."
            ) from error
        return document
