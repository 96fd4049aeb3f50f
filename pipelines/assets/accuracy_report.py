"""The asset that publishes the report and the site."""

import contextlib
import datetime as dt
from collections.abc import Iterator
from typing import Any

import dagster as dg
import sqlalchemy
from pydantic import Field

from pipelines.assets import columns
from pipelines.assets.details import asset_details, code_of
from pipelines.assets.failures import as_dagster_failure
from pipelines.assets.lineage import GROUP, REPORT_DEP
from pipelines.assets.metadata import ROWS, Cell, Metadata, preview
from pipelines.assets.score_over_time import SCORE_OVER_TIME, score_over_time
from pipelines.assets.site_links import SiteLinks
from pipelines.errors import HindcastError
from pipelines.operations.tidying import tidy_store
from pipelines.publishing.freshness import report_is_fresh
from pipelines.publishing.report import AudienceReport, Report
from pipelines.publishing.site import publish
from pipelines.resources.home import HomeResource
from pipelines.resources.retention import forget_history

_FRESHNESS_CHECK = dg.AssetCheckSpec(
    report_is_fresh.__name__, asset="accuracy_report", description=report_is_fresh.__doc__
)


class PublishConfig(dg.Config):
    afresh: bool = Field(
        default=False, description="Read every run and draw every file again, changed or not."
    )


@dg.asset(
    # The site also shows the audits. With edges from them, selecting the pipeline would run them.
    deps=[REPORT_DEP],
    # A run may select `scores` and this without the step between them. This must still come last.
    op_tags={"dagster/priority": "-1"},
    group_name=GROUP,
    check_specs=[_FRESHNESS_CHECK],
    io_manager_key="published_report",
    **asset_details({"python", "json", "report"}, columns.REPORT, code_of(publish)),
)
def accuracy_report(
    context: dg.AssetExecutionContext, config: PublishConfig, home: HomeResource
) -> Iterator[dg.MaterializeResult[dict[str, Any]] | dg.AssetCheckResult]:
    """One row per public audience, from its newest scored run: `report.json` and the site.

    Under Metadata, `score_over_time` charts each audience's score by as-of date.
    """
    with as_dagster_failure():
        now = dt.datetime.now(dt.UTC)
        settings = home.settings()
        with _only_warning(context):  # It comes first, since compressing a run changes its file.
            tidy_store(home.store, now)
        report, private_audiences = publish(home.folder, settings, now, afresh=config.afresh)
        with _only_warning(context):
            oldest_kept = now - dt.timedelta(settings.nightly.keep_dagster_days)
            forget_history(home.folder, context.instance, oldest_kept)
    charts = {
        f"{SCORE_OVER_TIME}/{entry.audience}": score_over_time(
            home.store.for_audience(entry.audience)
        )
        for entry in (*report.audiences, *private_audiences)
    }
    metadata = {
        **charts,
        **_links(report, SiteLinks(home.folder, settings)),
        **_summary(report),
        "private_audiences": ", ".join(entry.audience for entry in private_audiences) or "none",
    }
    yield dg.MaterializeResult(value=report.model_dump(mode="json"), metadata=metadata)
    freshness = report_is_fresh([*report.audiences, *private_audiences])
    yield dg.AssetCheckResult(
        passed=freshness.passed, description=freshness.message, severity=dg.AssetCheckSeverity.WARN
    )


@contextlib.contextmanager
def _only_warning(context: dg.AssetExecutionContext) -> Iterator[None]:
    """Log a failure to tidy, which must not keep the report from being published."""
    try:
        yield
    except (HindcastError, OSError, sqlalchemy.exc.OperationalError) as error:
        context.log.warning("Tidying stopped, and goes on at the next publication: %s", error)


def _links(report: Report, site: SiteLinks) -> Metadata:
    """The front page, and the page of each public audience's newest run."""
    run_pages = {
        f"run_page/{entry.audience}": site.run_page(entry.audience, entry.run.run_id)
        for entry in report.audiences
        if entry.run
    }
    return site.front_page() | run_pages


def _summary(report: Report) -> Metadata:
    metadata: Metadata = {
        ROWS: len(report.audiences),
        "status": report.status,
        "simulated": report.simulated,
    }
    headline = report.headline
    if headline:
        metadata |= {
            "verdict": headline.verdict,
            # Dagster would plot a number by the time of publishing, which says nothing of a trend.
            "ndam": f"{headline.ndam['audience']:.3f}",
            "stale": headline.stale,
            "leakage_safe": headline.leakage_safe,
            "leakage_reason": headline.leakage_reason,
        }
    return metadata | preview([_audience_row(entry) for entry in report.audiences])


def _audience_row(entry: AudienceReport) -> dict[str, Cell]:
    ndam = entry.run.summary.ndam if entry.run else {}
    return {
        "audience": entry.audience,
        "status": entry.status,
        "as_of": str(entry.run.as_of) if entry.run else None,
        "ndam": ndam.get("audience"),
        "trend_prior": ndam.get("trend_prior"),
        "stale": entry.stale,
    }
