"""What other sites and other Dagster code read."""

import csv
import datetime as dt
import io
import json
from xml.etree import ElementTree

import dagster as dg
import feedparser
import jsonschema
import polars as pl
import pytest

from pipelines.definitions import build_definitions
from pipelines.publishing.tables import QuestionTable
from pipelines.publishing.trust import WeakLabels
from tests.builders import AS_OF, NOW, app_reviews, load, only_patterns, reviews
from tests.publishing.reading import Page, document, files, published, small_run, store_run


def test_each_document_fits_its_schema_and_a_broken_one_does_not(home, store):
    jsonschema.validate(published(home), document(home, "report.schema.json"))
    load(store, app_reviews(), "badge")
    load(store, reviews((1, 1, 5, "a")), "waiting")
    run = store_run(store, "badge")
    published(home)
    schemas = {"report": "report", "badge": "audience", "waiting": "audience", f"runs/{run.run_id}": "run"}
    for name, kind in schemas.items():
        content, schema = document(home, f"{name}.json"), document(home, f"{kind}.schema.json")
        jsonschema.Draft202012Validator.check_schema(schema)
        jsonschema.validate(content | {"added_later": 1}, schema)
        assert set(schema["required"]) == set(content)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(content | {"simulated": "no"}, schema)
    own, waiting = document(home, "badge.json"), document(home, "waiting.json")
    assert own["headline"] == document(home, "report.json")["headline"]
    assert (own["run_id"], own["measured_at"], own["stale"]) == (run.run_id, "2026-07-02T12:00:00Z", False)
    assert document(home, own["run_url"])["summary"] == run.summary.model_dump(mode="json")
    assert [waiting[key] for key in ("status", "headline", "run_id", "stale")] == ["pending", None, None, None]


def test_a_report_says_when_it_will_be_stale(home, store):
    small_run(store)
    last = dt.datetime.combine(AS_OF + dt.timedelta(14), dt.time(23), dt.UTC)
    assert published(home, last)["headline"]["fresh_until"] == str(last.date())
    assert [published(home, last + dt.timedelta(hours=h))["headline"]["stale"] for h in (0, 1)] == [False, True]
    assert document(home, "badge.shields.json")["message"].endswith("stale")


def test_the_tables_have_a_row_per_question_and_no_formula(home, store):
    names = ["=1+1", "@SUM(A1)", "a;=2+2;b"]
    load(store, app_reviews())
    run = store_run(store, chosen=only_patterns(dict(zip(names, ("update", "the", "and"), strict=True))))
    published(home)
    table = pl.read_parquet(home.site / "accuracy/questions.parquet")
    assert table.select("id", "n", "counts", "ndam_audience").rows() == [
        (each.id, each.n, each.counts, each.ndam["audience"]) for each in run.questions
    ]
    assert table.equals(pl.read_parquet(home.site / f"accuracy/runs/{run.run_id}.parquet"))
    rows = list(csv.DictReader(io.StringIO(files(home)["questions.csv"].decode("utf-8-sig"))))
    assert [(json.loads(row["options"]), float(row["ceiling"])) for row in rows] == table["options", "ceiling"].rows()

    worded = run.model_copy(update={"questions": [run.questions[-1].model_copy(update={"text": "=A1"})]})
    for delimiter in ",;":
        text = QuestionTable([run, worded], WeakLabels()).as_csv().decode("utf-8-sig")
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []


def test_the_badge_the_feed_and_the_markup_give_the_reports_figures(home, store):
    published(home)
    assert document(home, "badge.shields.json")["message"] == "pending"
    load(store, app_reviews())
    runs = [store_run(store), store_run(store, age=30, measured_at=NOW + dt.timedelta(1))]
    headline = published(home, report={"url": "https://example.com/a&b"})["headline"]
    score = f"NDAM {headline['ndam']['audience']:.3f}"

    endpoint = document(home, "badge.shields.json")
    assert (endpoint["schemaVersion"], endpoint["message"].startswith(score)) == (1, True)
    assert headline["conclusion"]["overall"]["finding"] in endpoint["message"]
    assert ElementTree.fromstring(files(home)["badge.svg"])[0].text == f"hindcast: {endpoint['message']}"

    feed = feedparser.parse(files(home)["feed.xml"])
    assert (feed.bozo, feed.version, score in feed.entries[0].title) == (False, "atom10", True)
    assert [entry.link for entry in feed.entries] == [f"https://example.com/a&b/runs/{r.run_id}.html" for r in runs]

    markup = json.loads(Page(home.front_page).scripts[0])
    values = {each["name"]: each["value"] for each in markup["variableMeasured"]}
    assert (values["NDAM"], values["Noise limit"]) == (headline["ndam"]["audience"], headline["noise_limit"])
    assert markup["distribution"][0]["contentUrl"] == "https://example.com/a&b/report.json"


def test_the_asset_loads_as_the_document(hindcast, home, store):
    @dg.asset
    def downstream(accuracy_report: dict) -> str:
        return accuracy_report["headline"]["members"][0]["run_id"]

    run, definitions = small_run(store), dg.Definitions.merge(build_definitions(home), dg.Definitions([downstream]))
    with pytest.raises(dg.Failure, match="materialise accuracy_report"):
        definitions.load_asset_value("accuracy_report")
    (printed,) = hindcast("publish", "--json").documents
    assert definitions.load_asset_value("accuracy_report") == printed == document(home, "report.json")
    job = definitions.resolve_implicit_global_asset_job_def()
    assert job.execute_in_process(asset_selection=[downstream.key]).output_for_node("downstream") == run.run_id
