"""The asset that publishes."""

import datetime as dt

import dagster as dg

from pipelines.assets.metadata import ROWS
from pipelines.assets.wiring import GROUP, explained
from pipelines.publishing.site import publish
from pipelines.resources.home import HomeResource


@dg.asset(deps=["scores"], group_name=GROUP)
def accuracy_report(home: HomeResource) -> dg.MaterializeResult[None]:
    """One row per audience, from its newest scored run: `report.json` and the static site, swapped in whole."""
    with explained():
        report = publish(home.folder, home.settings(), dt.datetime.now(dt.UTC))
    metadata: dict[str, dg.RawMetadataValue] = {
        ROWS: len(report.audiences),
        "status": report.status,
        "simulated": report.simulated,
        "page": dg.MetadataValue.path(home.folder.front_page),
    }
    if headline := report.headline:
        metadata |= {"verdict": headline.verdict, "ndam": headline.ndam["audience"], "stale": headline.stale}
    return dg.MaterializeResult(metadata=metadata)
