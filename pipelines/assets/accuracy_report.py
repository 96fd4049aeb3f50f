"""The asset that publishes."""

import datetime as dt
from collections.abc import Iterator

import dagster as dg

from pipelines.assets.metadata import ROWS
from pipelines.assets.wiring import GROUP, explained
from pipelines.checks.freshness import report_is_fresh
from pipelines.publishing.site import publish
from pipelines.resources.home import HomeResource

_FRESH = dg.AssetCheckSpec(report_is_fresh.__name__, asset="accuracy_report", description=report_is_fresh.__doc__)


@dg.asset(deps=["scores"], group_name=GROUP, check_specs=[_FRESH])
def accuracy_report(home: HomeResource) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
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
    yield dg.MaterializeResult(metadata=metadata)
    finding = report_is_fresh(report)
    yield dg.AssetCheckResult(passed=finding.passed, description=finding.message, severity=dg.AssetCheckSeverity.WARN)
