"""The real web server and daemon, from an empty home to a published backfill."""

import functools
import json

import pytest

from pipelines.evaluation.steps import SCORING
from pipelines.scoring.archive import current_run_ids, dates_in
from tests.builders import AS_OF, app_reviews, day, reviews, save
from tests.reviews.connectors.webhook import Webhook
from tests.servers import dagster_runs, eventually, finished_backfill, graphql, launch_backfill, no_night, serving

pytestmark = pytest.mark.ui

KEYS = '{ assetNodeOrError(assetKey: {path: ["scores"]}) { ... on AssetNode { partitionKeys } } }'
SHOWN = """query($key: String!) { assetNodeOrError(assetKey: {path: ["scores"]}) { ... on AssetNode {
    assetMaterializations(partitions: [$key], limit: 1) { metadataEntries { label __typename } } } } }"""
OLD = [day(age) for age in (503, 502, 501, 500)]


def test_the_inbox_and_a_backfill_reach_the_site(hindcast, home, store):
    def report():
        path = home.site / "accuracy/report.json"
        return json.loads(path.read_text()) if path.exists() else {"audiences": [], "headline": None}

    with Webhook() as webhook:
        save(f"{no_night()}[inbox]\nsettle_seconds = 1\n[alerts]\nwebhook = '{webhook.url}'", home.settings)
        with serving("ui") as address:
            save(app_reviews().write_csv(), home.inbox / "app/reviews.csv")
            save(reviews((9, 600, 5, "a"), (9, 510, 5, "b")).write_csv(), home.inbox / "Tiny App/reviews.csv")
            save("created_at\n2025-01-01", home.inbox / "Tiny App/unrated.csv")
            wanted = [f"{date}|{audience}" for audience in ("app", "tiny-app") for date in OLD]
            # The calendar grows to reach the reviews, with no reload by hand.
            first = f"{day(510 + 730)}|tiny-app"
            eventually(
                lambda: {first, *wanted} <= set(graphql(address, KEYS)["assetNodeOrError"].get("partitionKeys", []))
            )
            eventually(lambda: store.audiences() == ["app", "tiny-app"])

            (newest,) = hindcast("run", "--audience", "app", "--json").documents
            for assets in ([], [step.name for step in SCORING]):
                backfill = launch_backfill(address, assets, wanted)
                ended = eventually(functools.partial(finished_backfill, address, backfill))
                assert ended == {"status": "COMPLETED_SUCCESS", "error": None, "runs": [{"status": "SUCCESS"}] * 2}
                assert list(map(str, current_run_ids(store.for_audience("app")))) == [*OLD, str(AS_OF)]
            eventually(lambda: report()["audiences"][1]["status"] == "insufficient")

            shown = graphql(address, SHOWN, key=wanted[0])["assetNodeOrError"]["assetMaterializations"][0]
            kinds = {entry["label"]: entry["__typename"] for entry in shown["metadataEntries"]}
            assert (kinds["ndam/audience"], kinds["test_reviews"]) == ("FloatMetadataEntry", "IntMetadataEntry")
            assert "evaluate" in {run["jobName"] for run in dagster_runs(address)}, "the CLI's run shows in the UI"
            (alert,) = eventually(lambda: webhook.alerts)

    assert (alert["event"], alert["job"], alert["audience"]) == ("failure", "ingest", "tiny-app")
    assert "unrated.csv has no rating column" in alert["reason"]
    assert report()["headline"]["members"] == [{"audience": "app", "as_of": str(AS_OF), "run_id": newest["run_id"]}]
    assert list(map(str, dates_in(store.for_audience("tiny-app").insufficient))) == OLD
    history = (home.site / "accuracy/audiences/app/index.html").read_text()
    assert all(f"{date.day} {date:%b %Y}" in history for date in current_run_ids(store.for_audience("app")))
