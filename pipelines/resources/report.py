"""Loading `accuracy_report` in other Dagster code."""

import json
from pathlib import Path
from typing import Any

import dagster as dg


class PublishedReport(dg.ConfigurableIOManager):
    """The asset's value is the public `report.json`, as a dict."""

    path: str

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        """Publishing has stored it, together with the site."""

    def load_input(self, context: dg.InputContext) -> dict[str, Any]:
        try:
            document: dict[str, Any] = json.loads(Path(self.path).read_bytes())
        except (OSError, ValueError):
            raise dg.Failure(
                f"{self.path} is missing or damaged; materialise accuracy_report."
            ) from None
        return document
