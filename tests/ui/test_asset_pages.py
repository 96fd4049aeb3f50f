"""The assets' pages in Chromium, as an engineer opens them from the catalogue."""

import base64

import dagster as dg

from tests.builders import app_reviews, day, load
from tests.servers import eventually
from tests.ui.dev_server import SHARES_THE_SERVER

pytestmark = SHARES_THE_SERVER

KEYS = '{ assetNodeOrError(assetKey: {path: ["scores"]}) { ... on AssetNode { partitionKeys } } }'


def metadata_row(page, key):
    return page.get_by_role("row").filter(has=page.get_by_text(key, exact=True))


def chart_behind(page, key):
    """Open a chart, and return its SVG once the browser has drawn it."""
    metadata_row(page, key).get_by_text("[Show Markdown]").click()
    image = page.get_by_role("img", name="NDAM by as-of date")
    page.wait_for_function("image => image.complete", arg=image.element_handle())
    assert image.evaluate("image => image.naturalWidth") == 750
    return base64.b64decode(image.get_attribute("src").partition(",")[2]).decode()


def test_the_pages_show_the_data_and_the_score_over_time(dev):
    partition = f"{day(0)}|charted"
    load(dev.store, app_reviews(600), "charted")
    eventually(lambda: partition in dev.query(KEYS)["assetNodeOrError"].get("partitionKeys", []))
    # The Overview shows the latest event of any audience, so other tests' runs must have ended.
    eventually(lambda: all(run.is_finished for run in dev.instance.get_runs()))
    assert dev.launch("evaluate", partition).is_success
    report = dg.AssetKey("accuracy_report")

    def is_published():
        event = dev.instance.get_latest_materialization_event(report)
        return event and "run_page/charted" in event.asset_materialization.metadata

    eventually(is_published)

    with dev.page("assets/scores") as page:
        page.get_by_text("Row count").wait_for()
        page.get_by_text("How many held-out reviews answer the question.").wait_for()
        page.get_by_text("NumPy", exact=True).wait_for()
        page.locator("a[href*='evaluation/steps.py']").wait_for()
        metadata_row(page, "preview").get_by_role("columnheader", name="trend_prior").wait_for()
        assert "charted: NDAM by as-of date" in chart_behind(page, "score_over_time")

        # An event without a chart, as from the middle of a backfill, leaves a link in its place.
        dev.instance.report_runless_asset_event(dg.AssetMaterialization("scores", partition=partition))
        page.reload()
        metadata_row(page, "score_over_time").get_by_role("link", name="accuracy_report").click()
        assert "accuracy/runs/" in metadata_row(page, "run_page/charted").inner_text()
        chart = chart_behind(page, "score_over_time/charted")
        assert "charted: NDAM by as-of date" in chart
        assert "Recency-weighted history, 0." in chart
