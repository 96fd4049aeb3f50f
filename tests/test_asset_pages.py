"""What each asset's page in the Dagster UI is given to show."""

import datetime as dt
from pathlib import Path

import dagster as dg
import polars as pl
import pytest

from pipelines.assets.partitions import AUDIENCES
from pipelines.assets.review_metadata import review_metadata
from pipelines.assets.site_links import SiteLinks
from pipelines.audits.registry import AUDITS
from pipelines.config.settings import Settings
from pipelines.definitions import build_definitions
from pipelines.evaluation.steps import STEPS
from tests.builders import app_reviews, day, load, reviews, save

KINDS_WITH_ICONS = {"duckdb", "json", "numpy", "parquet", "polars", "python", "report", "scipy", "view"}
"""Those that are in use. Dagster lists them all in its UI's `graph/OpTags.tsx`."""
RANGE = {"dagster/asset_partition_range_start": f"{day(1)}|app", "dagster/asset_partition_range_end": f"{day(0)}|app"}


@pytest.fixture
def specs(home):
    return {spec.key.to_user_string(): spec for spec in build_definitions(home).resolve_all_asset_specs()}


def column_names(spec):
    return [column.name for column in spec.metadata["dagster/column_schema"].columns]


def test_every_asset_has_kinds_described_columns_and_a_link_to_its_code(specs):
    for name, spec in specs.items():
        assert set() < spec.kinds <= KINDS_WITH_ICONS, name
        assert {bool(column.description) for column in spec.metadata["dagster/column_schema"].columns} == {True}, name
        (code,) = spec.metadata["dagster/code_references"].code_references
        assert Path(code.file_path).is_file(), name


def test_a_step_links_to_its_own_function(specs):
    for step in STEPS:
        (code,) = specs[step.name].metadata["dagster/code_references"].code_references
        decorator, signature, *_ = Path(code.file_path).read_text().splitlines()[code.line_number - 1 :]
        assert (decorator[:6], signature.partition("(")[0]) == ("@step(", f"def {step.name}")


def test_the_reviews_have_the_columns_that_are_stored(specs, store):
    load(store, reviews((1, 1, 5, "a")))
    (batch,) = store.for_audience("app").batches.iterdir()
    assert column_names(specs["raw_reviews"]) == list(pl.read_parquet_schema(batch))


def test_reviews_are_previewed_as_monthly_totals_that_give_away_no_single_rating():
    days = [dt.date(2025, 1, 31)] * 5 + [dt.date(2025, 2, 1)]
    versions = pl.DataFrame({"day": days, "rating": [1, 2, 3, 4, 4, 5], "has_text": [False] + [True] * 5})
    shown = review_metadata(versions)
    assert shown["dagster/row_count"] == 6
    assert [record.data for record in shown["preview_by_month"].records] == [
        {"month": "2025-02", "rows": 1, "with_text": 1, "mean_rating": None},
        {"month": "2025-01", "rows": 5, "with_text": 4, "mean_rating": 2.8},
    ]


def test_only_a_published_page_of_a_public_audience_is_linked_to(home, store):
    load(store, reviews((1, 1, 5, "a")))
    served = SiteLinks(home, Settings.model_validate({"report": {"url": "https://example.com/accuracy"}}))
    address = "https://example.com/accuracy/runs/abc.html"
    assert served.run_page("app", "abc") == f"Once scored and published: {address}"
    assert served.audience_page("app") == served.front_page() == {}

    page = save("", home.site / "accuracy/runs/abc.html")
    save("", home.site / "accuracy/audiences/app/index.html")
    assert served.run_page("app", "abc") == dg.MetadataValue.url(address)
    assert list(served.audience_page("app")) == ["audience_page"]
    assert SiteLinks(home, Settings()).run_page("app", "abc") == dg.MetadataValue.path(page)

    private = SiteLinks(home, Settings.model_validate({"audiences": {"app": {"private": True}}}))
    assert (private.run_page("app", "abc"), private.audience_page("app")) == (
        "None, since the audience is private.",
        {},
    )


@pytest.mark.slow
def test_every_asset_shows_its_rows_and_a_preview_without_review_text(home, specs):
    written = app_reviews(700)
    with dg.DagsterInstance.ephemeral() as instance:
        instance.add_dynamic_partitions(AUDIENCES, ["app"])

        def launch(job, op=None, config=None, **options):
            run_config = {"ops": {op: {"config": config}}} if op else {}
            result = build_definitions(home).resolve_job_def(job).execute_in_process(run_config, instance, **options)
            return asset_events(result)

        made = launch("ingest", "raw_reviews", {"paths": [str(save(written.write_csv()))]}, partition_key="app")
        two_dates = launch("evaluate", tags=RANGE)
        definitions = build_definitions(home)
        production = dg.materialize(
            definitions.assets,
            selection=["production_personas"],
            partition_key=f"{day(0)}|app",
            instance=instance,
            resources=definitions.resources,
        )
        made += [*two_dates, *asset_events(production), *launch("publish")]

    shown = {each.asset_key.to_user_string(): each.metadata for each in made}
    # An audit cannot leave out a preview, and its own tests fail if that lacks one of its columns.
    assert shown.keys() == specs.keys() - {asset.key for audit in AUDITS for asset in audit.assets}
    for name, metadata in shown.items():
        (key,) = (key for key in metadata if key.startswith("preview"))
        assert (metadata["dagster/row_count"].value > 0) == isinstance(metadata[key], dg.TableMetadataValue), name
        if metadata["dagster/row_count"].value and key == "preview":
            documented = specs[name].metadata["dagster/column_schema"].columns
            expected = {column.name for column in documented if "Not in the preview" not in column.description}
            assert set(metadata[key].records[0].data) == expected, name
    assert all("run_page" in shown[step.name] for step in STEPS)
    assert Path(shown["accuracy_report"]["run_page/app"].value).stem == shown["scores"]["run_id"].value

    logged = "".join(map(dg.serialize_value, made))
    texts = [text for text in written["text"].drop_nulls() if len(text) > 25]
    assert len(texts) > 100
    assert [text for text in texts if text in logged] == []

    scores = [each.metadata for each in two_dates if each.asset_key == dg.AssetKey("scores")]
    assert ["score_over_time" in metadata for metadata in scores] == [False, True]
    assert len("".join(map(dg.serialize_value, two_dates))) < 2 * 55_000


def asset_events(result):
    observed = [event.event_specific_data.asset_observation for event in result.get_asset_observation_events()]
    return observed + [event.materialization for event in result.get_asset_materialization_events()]
