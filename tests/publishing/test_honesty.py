"""What is said beside a score: whether it is verified, how much it covers, and what it is compared with."""

import csv
import datetime as dt
import io
import json
import re

import polars as pl
import pytest

from pipelines.assets.step_metadata import describe
from pipelines.cli.display.runs import show_backtest, show_outcomes
from pipelines.comparisons.frames.bundle import Dataset
from pipelines.comparisons.frames.finding import find_run
from pipelines.comparisons.frames.gates import Gates
from pipelines.comparisons.frames.record import first_difference, scores_follow_from_counts
from pipelines.config.settings import Settings
from pipelines.method.answerers.answers import PersonaReply
from pipelines.method.answerers.baselines import answer_as_baselines
from pipelines.method.answerers.local_engine import answer_as_audience
from pipelines.method.answerers.personas import build_personas
from pipelines.method.labels.codebook import build_codebook
from pipelines.publishing import wording
from pipelines.publishing.pages import TOPICS
from pipelines.publishing.trend import trend
from pipelines.publishing.verdict_wording import window_lead
from pipelines.scoring.archive import load_run, store_outcome
from pipelines.scoring.point import Point
from pipelines.scoring.real_answers import count_real_answers
from pipelines.scoring.run import score_run
from pipelines.store.files import digest
from tests.builders import AS_OF, NOW, TEST_START, app_reviews, evaluate, load, method, only_patterns, reviews, sides
from tests.publishing.reading import SMALL, Page, document, files, page_of, published, store_run

NO_CUT_OFF = "m has no stated knowledge cut-off"
STEADY = reviews(*((10, age, rating, "a") for age in range(1, 400, 7) for rating in (1, 5)))


def model_run(store, audience="app", age=0, cutoff=None, silent=(), copying=None):
    """A language model's run, in which the `silent` personas abstain on every question."""
    chosen = method(
        personas={"engine": "llm"},
        llm={"model": "m", "models": {"m": {"knowledge_cutoff": cutoff}}},
        questions={"max_per_family": 1},
    )
    as_of = AS_OF - dt.timedelta(age)
    both = sides(store, chosen, audience, as_of)
    codebook = build_codebook(both.training, chosen)
    real = count_real_answers(both.heldout, codebook, chosen.questions)
    personas = build_personas(both.training, codebook, chosen.persona_count)
    synthetic = answer_as_audience(real.blind(), personas, codebook, both.training)
    baselines = answer_as_baselines(real.blind(), codebook, both.training)
    answers = synthetic.by_answerer | ({"audience": baselines.by_answerer[copying]} if copying else {})
    replies = [
        PersonaReply(
            answerer=answerer,
            question=question,
            persona=persona,
            repeat=0,
            order=[],
            shares=None if persona in silent else answer.shares,
            abstention="no" if persona in silent else None,
        )
        for answerer, given in answers.items()
        for question, answer in given.items()
        for persona in range(len(personas.personas))
    ]
    run = score_run(
        synthetic.model_copy(update={"by_answerer": answers, "replies": replies}),
        baselines,
        real,
        audience=audience,
        reviews_digest=both.corpus.digest_until(as_of),
        method=chosen,
        experiment=False,
        simulated=False,
        now=NOW,
    )
    return store_outcome(store.for_audience(audience), run, experiment=False)


def as_released(run):
    """The run's JSON as the first release stored it."""
    stored = run.model_dump(mode="json") | {"leakage_safe": run.leakage_safe is not False}
    del stored["leakage_reason"]
    stored["summary"]["coverage"] = stored["summary"].pop("answered_share")
    for question in stored["questions"]:
        del question["abstained_weight"]
    for comparison in stored["summary"]["versus"].values():
        comparison["verdict"] = comparison["verdict"] and comparison["verdict"].replace("the same", "too close to call")
    return json.dumps(stored).encode()


def printed(run, home, capsys):
    show_outcomes([run], home, Settings(), as_json=False)
    return " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(("cutoff", "safe"), [(None, None), (TEST_START - dt.timedelta(1), True), (TEST_START, False)])
def test_a_model_is_leakage_safe_only_if_its_stated_cut_off_precedes_the_window(store, cutoff, safe):
    load(store, SMALL)
    run = model_run(store, cutoff=cutoff)
    assert (run.leakage_safe, run.leakage_reason is None) == (safe, safe is True)


def test_an_unverified_score_has_its_label_and_reason_wherever_it_appears(home, store, capsys):
    load(store, STEADY)
    load(store, SMALL, "local")
    runs = [model_run(store, age=age) for age in (0, 90, 180)]
    store_run(store, "local")
    report = published(home)
    assert (report["headline"]["leakage_safe"], report["audiences"][0]["track_record"]["leakage_safe"]) == (None, None)
    assert report["headline"]["leakage_reason"].startswith(f"for app, {NO_CUT_OFF}")
    site = files(home)
    own = {"audiences/local/" + name for name in ("index.html", "badge.svg", "badge.shields.json")} | {"local.json"}
    own |= {name for name in site if report["audiences"][1]["run"]["run_id"] in name}
    own |= {"style.css", *(f"{topic}/index.html" for topic in TOPICS)}  # These show no score of an audience.
    for name, content in site.items():
        if name.endswith(".parquet"):
            content = pl.read_parquet(io.BytesIO(content)).write_json().encode()
        if not name.endswith("schema.json"):
            assert (NO_CUT_OFF.encode() in content) == (name not in own), name
    front = Page(home.front_page)
    assert ("unverified" in json.loads(front.scripts[0])["description"], "leakage-safe" in front.text) == (True, False)
    rows = csv.DictReader(io.StringIO(site["questions.csv"].decode("utf-8-sig")))
    assert {(row["leakage_safe"], row["leakage"]) for row in rows} == {("", "unverified"), ("true", "leakage-safe")}
    show_backtest(runs, store)
    backtest = capsys.readouterr().out
    for shown in (backtest, printed(runs[0], home, capsys), window_lead(runs[0]), describe(runs[0])["verdict"]):
        assert f"unverified: {NO_CUT_OFF}" in shown


def test_a_known_leak_in_one_window_marks_the_track_record(home, store):
    load(store, STEADY)
    for age in (0, 90, 180):
        model_run(store, age=age, cutoff=AS_OF - dt.timedelta(200))
    entry = published(home)["audiences"][0]
    assert (entry["run"]["leakage_safe"], entry["track_record"]["leakage_safe"]) == (True, False)
    assert "in some windows, m may have read the answers" in Page(home.front_page).text
    assert document(home, "report.json")["headline"]["leakage_safe"] is False
    assert "not leakage-safe" in document(home, "badge.shields.json")["message"]


def test_coverage_counts_the_weight_that_abstained(home, store):
    load(store, app_reviews(800))
    run = model_run(store, silent=range(6, 10))
    answered = pytest.approx(sum(persona.weight for persona in run.personas[:6]))
    report = published(home)
    for figures in (run.summary.model_dump(), report["headline"], *report["families"], *report["by_options"]):
        assert [figures["coverage"][name] for name in ("audience", "ungrounded", "uniform")] == [answered, answered, 1]
        assert figures["answered_share"]["audience"] == 1
    assert "under --min-coverage" in " ".join(Gates(min_coverage=0.99).failures([run]))
    verdict, coverage = report["headline"]["verdict"], wording.percent(run.summary.coverage["audience"])
    assert (f"a coverage of {coverage}" in verdict, "of questions that it answered" in verdict) == (True, False)
    assert f"{coverage} coverage" in document(home, "badge.shields.json")["message"]


def test_an_audience_with_a_baselines_answers_is_the_same(home, store, capsys):
    load(store, STEADY)
    runs = [model_run(store, age=age, copying="trend_prior") for age in (0, 90, 180)]
    report = published(home)
    assert report["headline"]["verdict"].startswith(
        "Over 3 windows, the synthetic audience is the same as recency-weighted history."
    )
    assert report["audiences"][0]["track_record"]["versus_trend_prior"]["verdict"] == "the same"
    show_backtest(runs, store)
    shown = [capsys.readouterr().out, printed(runs[0], home, capsys), Page(home.front_page).text]
    shown += [files(home)[name].decode() for name in ("feed.xml", "badge.svg")]
    assert all("the same" in each for each in shown)
    assert not any("0.000 to 0.000" in each for each in shown[:1] + shown[3:])


def test_a_run_in_the_released_shape_is_read_as_it_would_be_scored_today(hindcast, home, store, tmp_path):
    load(store, app_reviews(800))
    run = model_run(store, silent=range(6, 10), copying="recent_prior")
    path, rest = store.for_audience("app").runs / f"{run.run_id}.json", as_released(run).removeprefix(b"{")
    stored = b'{"checksum":"' + digest(rest).encode() + b'",' + rest
    path.write_bytes(stored)
    read = load_run(store.for_audience("app"), run.run_id)
    assert (read.leakage_safe, read.summary.versus["recent_prior"].verdict) == (None, "the same")
    assert read.summary.coverage["audience"] < 1
    assert (read, find_run(store, str(path))) == (run, run)
    assert (first_difference(run, read), scores_follow_from_counts(read)) == (None, True)
    assert Dataset.of(run).model_copy(update={"leakage_safe": True, "leakage_reason": None}).describes(read)
    published(home)
    assert (hindcast("verify").status, path.read_bytes()) == (0, stored)

    outside = tmp_path / "outside.json"
    outside.write_bytes(as_released(run.model_copy(update={"model": None, "outside": "Acme", "replies": []})))
    assert "outside audience" in find_run(store, str(outside)).leakage_reason


def test_the_chart_draws_the_lead_that_the_table_gives(store):
    load(store, reviews((40, 200, 5, "a"), (40, 200, 1, "ads"), (40, 100, 4, "a"), (40, 1, 4, "a"), (40, 1, 2, "ads")))
    chosen = only_patterns({"ads": "ads"}, families=["rating", "theme_rating"])
    points = [Point.of(evaluate(store, chosen, as_of=AS_OF - dt.timedelta(age))) for age in (90, 0)]
    assert [len(point.families) for point in points] == [1, 2]
    assert [mark.lead for mark in trend(points)] == [point.versus_trend_prior.difference for point in points]


def test_audiences_are_side_by_side_only_on_the_questions_that_they_share(home, store):
    load(store, app_reviews(800), "big")
    load(store, SMALL, "small")
    big, _ = store_run(store, "big"), store_run(store, "small")
    shared = published(home)["shared_questions"]
    rating = big.questions[0].ndam
    assert (shared["ids"], shared["audiences"]["big"]["ndam"]) == (["rating"], pytest.approx(rating))
    table = Page(
        re.search(r'(?s)<table class="stacked audiences">.*?</table>', page_of(home, "latest").read_text())[0]
    ).text
    assert (f"{rating['audience']:.3f}" in table, f"{big.summary.ndam['audience']:.3f}" in table) == (True, False)
    assert wording.signed(rating["audience"] - rating["trend_prior"]) in table


def test_a_lead_is_shown_with_scores_on_its_own_questions(home, store, capsys):
    load(store, reviews((40, 100, 5, "old ads"), (40, 1, 5, "launch"), (40, 2, 1, "ads")))
    run = store_run(store, chosen=only_patterns({"launch": "launch", "ads": "ads"}, families=["theme_rating"]))
    against = run.summary.versus["recent_prior"]
    assert (against.questions, run.summary.questions) == (1, 2)
    scores = f"{against.baseline:.3f} {against.audience:.3f} {wording.signed(against.difference)}"
    assert f"Repeating the last window 1 {scores}" in printed(run, home, capsys)
    published(home)
    tasks = re.search(r'(?s)id="tasks".*?</table>', page_of(home, "latest").read_text())[0]
    assert f'data-label="Audience" class=ours>{against.audience:.3f}' in tasks


def test_the_lead_over_the_profiles_is_not_credited_to_retrieval(home, store):
    load(store, SMALL)
    store_run(store)
    published(home)
    text = Page(page_of(home, "latest")).text
    assert ("retrieval was worth" in text, "includes what recency is worth" in text) == (False, True)
