"""The asset that publishes the report and the site."""

import datetime as dt
from collections.abc import Iterator
from typing import Any

import dagster as dg
from pydantic import Field

from pipelines.assets.evaluation import GROUP
from pipelines.assets.failures import as_dagster_failure
from pipelines.assets.metadata import ROWS, Metadata
from pipelines.audits.registry import AUDITS
from pipelines.publishing.freshness import report_is_fresh
from pipelines.publishing.site import publish
from pipelines.resources.home import HomeResource

_AUDIT_ASSETS = [asset.key for audit in AUDITS for asset in audit.assets]
_FRESHNESS_CHECK = dg.AssetCheckSpec(
    report_is_fresh.__name__, asset="accuracy_report", description=report_is_fresh.__doc__
)


class PublishConfig(dg.Config):
    afresh: bool = Field(
        default=False, description="Read every run and draw every file again, changed or not."
    )


@dg.asset(
    # From `raw_reviews` the site takes each audience's counts, and the reviews that it quotes.
    deps=["scores", "external_scores", "raw_reviews", *_AUDIT_ASSETS],
    group_name=GROUP,
    check_specs=[_FRESHNESS_CHECK],
    io_manager_key="published_report",
)
def accuracy_report(
    config: PublishConfig, home: HomeResource
) -> Iterator[dg.MaterializeResult[dict[str, Any]] | dg.AssetCheckResult]:
    """One row per public audience, from its newest scored run: `report.json` and the site."""
    with as_dagster_failure():
        now = dt.datetime.now(dt.UTC)
        report, private_audiences = publish(home.folder, home.settings(), now, afresh=config.afresh)
    metadata: Metadata = {
        ROWS: len(report.audiences),
        "status": report.status,
        "simulated": report.simulated,
        "private_audiences": len(private_audiences),
        "page": dg.MetadataValue.path(home.folder.front_page),
    }
    headline = report.headline
    if headline:
        metadata |= {
            "verdict": headline.verdict,
            "ndam": headline.ndam["audience"],
            "stale": headline.stale,
            "leakage_safe": headline.leakage_safe,
            "leakage_reason": headline.leakage_reason,
        }
    yield dg.MaterializeResult(value=report.model_dump(mode="json"), metadata=metadata)
    freshness = report_is_fresh([*report.audiences, *private_audiences])
    yield dg.AssetCheckResult(
        passed=freshness.passed, description=freshness.message, severity=dg.AssetCheckSeverity.WARN
    )
