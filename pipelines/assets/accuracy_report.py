"""The asset that publishes."""

import datetime as dt
from collections.abc import Iterator
from typing import Any

import dagster as dg
from pydantic import Field

from pipelines.assets.evaluation import GROUP, explained
from pipelines.assets.metadata import ROWS
from pipelines.publishing.freshness import report_is_fresh
from pipelines.publishing.site import publish
from pipelines.resources.home import HomeResource

_FRESH = dg.AssetCheckSpec(
    report_is_fresh.__name__, asset="accuracy_report", description=report_is_fresh.__doc__
)


class PublishConfig(dg.Config):
    afresh: bool = Field(
        default=False, description="Read every run and draw every file again, changed or not."
    )


@dg.asset(
    deps=["scores", "external_scores"],
    group_name=GROUP,
    check_specs=[_FRESH],
    io_manager_key="published_report",
)
def accuracy_report(
    config: PublishConfig, home: HomeResource
) -> Iterator[dg.MaterializeResult[dict[str, Any]] | dg.AssetCheckResult]:
    """One row per public audience, from its newest scored run: `report.json` and the site, swapped in whole."""
    with explained():
        report, private = publish(
            home.folder, home.settings(), dt.datetime.now(dt.UTC), afresh=config.afresh
        )
    metadata: dict[str, dg.RawMetadataValue] = {
        ROWS: len(report.audiences),
        "status": report.status,
        "simulated": report.simulated,
        "private_audiences": len(private),
        "page": dg.MetadataValue.path(home.folder.front_page),
    }
    if headline := report.headline:
        metadata |= {
            "verdict": headline.verdict,
            "ndam": headline.ndam["audience"],
            "stale": headline.stale,
        }
        metadata |= {
            "leakage_safe": headline.leakage_safe,
            "leakage_reason": headline.leakage_reason,
        }
    yield dg.MaterializeResult(value=report.model_dump(mode="json"), metadata=metadata)
    finding = report_is_fresh([*report.audiences, *private])
    yield dg.AssetCheckResult(
        passed=finding.passed, description=finding.message, severity=dg.AssetCheckSeverity.WARN
    )
