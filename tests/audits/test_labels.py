import json
import re
import shutil
from pathlib import Path

import dagster as dg
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

from pipelines.audits.labels.archive import newest_audits, save_label_audit
from pipelines.audits.labels.figures import score
from pipelines.audits.labels.filled_sheets import load_sheets, stored_answers
from pipelines.audits.labels.gates import failed_gates
from pipelines.audits.labels.labelled_set import read_labelled_set
from pipelines.audits.labels.labellers import default_labeller
from pipelines.audits.labels.run import build_audit
from pipelines.audits.labels.scales import Choices
from pipelines.audits.labels.subjects import load_rated_rounds
from pipelines.config.labels import Scale
from pipelines.config.loading import load_settings
from pipelines.config.settings import TopicSettings
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.method.labels.codebook import build_codebook, label
from pipelines.method.labels.sentiment import TONES
from pipelines.publishing.trust import audience_trust
from pipelines.resources.home import HomeResource
from pipelines.resources.instance import open_instance
from pipelines.sensors.ratings import audit_new_ratings
from tests.audits.raters import fill, rows_of
from tests.builders import AS_OF, NOW, app_reviews, load, method, reviews, save, sides
from tests.method.llm.chat import completion
from tests.publishing.reading import Page, document, files, mentions, page_of, published, store_run

SETTINGS = """
[themes]
builtin = false
discover = 0
patterns = { ads = 'advert', price = 'price' }
[features]
builtin = false
discover = 0
patterns = { map = 'map' }
[inbox]
settle_seconds = 0
"""
KINDS = (
    (30, 1, "Too many adverts in here", "ios"),
    (30, 1, "The price is much too high", "android"),
    (30, 2, "It costs a fortune these days", "android"),
    (40, 5, "I love the wonderful map", "android"),
    (40, 1, "The map is terrible", "android"),
    (10, 5, "👍", "ios"),
    (20, 4, "=HYPERLINK(1) write to me@example.com", "ios"),
)


@pytest.fixture
def app(home, store):
    save(SETTINGS, home.settings)
    groups = [
        (1, age, stars, f"{text} {number}" if stars < 5 else text, platform)
        for age in (120, 5)
        for count, stars, text, platform in KINDS
        for number in range(count)
    ]
    load(store, reviews(*groups))
    return store.for_audience("app")


@pytest.fixture
def sample(hindcast, app):
    def draw(*flags):
        finished = hindcast(
            "audit", "labels", "sample", "--as-of", AS_OF, "--items", 100, "--tones", 35, "--json", *flags
        )
        assert finished.status == 0, finished.err
        return finished.documents[0]

    return draw


def carefully(row):
    """People know that a fortune is a price, which the pattern does not."""
    if "tone" in row:
        return {"tone": "Positive" if "love" in row["text"] else "negative"}
    found = {"1. ads": "advert" in row["text"], "2. price": "price" in row["text"] or "fortune" in row["text"]}
    return {column: "x" for column, there in found.items() if there} | {"done": "x"}


def audit_sheets(home, store, *folders):
    """Load the folders' sheets and audit the default labeller, without the CLI or Dagster."""
    audience_store = store.for_audience("app")
    load_sheets(audience_store, [Path(each) for each in folders], [])
    subject = load_rated_rounds(Evaluation.of(store, "app", AS_OF, load_settings(home, None)))
    cases = pl.concat(map(default_labeller(1), subject.batches))
    save_label_audit(audience_store, build_audit(subject, cases, None, NOW, simulated=False))
    return newest_audits(audience_store)[0]


def test_sheets_match_the_windows_mix_overlap_between_raters_and_show_no_labels(sample):
    handout = sample("--raters", "Ana,ben")
    ana, ben = (rows_of(Path(handout["folder"], f"{name}.xlsx")) for name in ("ana", "ben"))
    for trait in ("platform", "script"):
        assert all(abs(kind["sample"] - kind["reviews"]) <= 0.02 for kind in handout["mix"][trait].values())
    assert handout["mix"]["awkward"]["no letters"]["sample"] == 0.05
    mine, yours = ({row["item"] for row in rows} for rows in (ana, ben))
    assert (len(mine | yours), len(mine & yours)) == (135, 40)
    assert {name for row in ana for name, cell in row.items() if cell} == {"rater", "item", "text", "about"}
    assert any(row["text"].startswith("=HYPERLINK(1) write to [e-mail]") for row in ana)
    guide = Page(Path(handout["folder"], "guidelines.html")).text
    assert all(words in guide for words in ("How to decide", "Edge cases", "Borderline", "Too many adverts"))


def test_a_seed_gives_the_same_round_and_another_gives_other_reviews(sample, hindcast):
    first, again, other = sample(), sample("--out", "again"), sample("--seed", 1, "--items", 20, "--tones", 0)
    rows = [rows_of(Path(each["folder"], "rater-1.xlsx")) for each in (first, again, other)]
    assert (rows[0] == rows[1], again["round"], other["round"]) == (True, 1, 2)
    assert not {row["item"] for row in rows[0]} & {row["item"] for row in rows[2]}
    assert "not an empty folder" in hindcast("audit", "labels", "sample", "--out", "again").last_words


@pytest.mark.slow
def test_each_fixture_is_scored_separately_and_a_reused_hold_out_is_retired(sample, home, store):
    folders = [sample("--fixture", kind)["folder"] for kind in ("holdout", "regression")]
    for folder in folders:
        fill(folder, carefully)
    audit = audit_sheets(home, store, *folders)
    themes, tone = audit.fixtures["holdout"].tasks.values()
    missed = themes.confusion["yes"]["no"]
    assert (themes.submitted, themes.answered, themes.correct) == (200, 190, 190 - missed)
    assert (themes.coverage, themes.accuracy, themes.end_to_end) == (0.95, themes.correct / 190, themes.correct / 200)
    assert (themes.confusion["no"]["unknown"], themes.by_script["none"].kappa.value) == (10, None)
    assert (themes.by_topic["ads"].kappa.value, tone.kappa.value, 10 < missed < 20) == (1, 1, True)
    assert (themes.by_platform["android"].small, themes.by_script["none"].small) == (False, True)
    assert audit.reliability[0].krippendorff_alpha.value == 1
    regression = {row["item"] for file in Path(folders[1]).glob("*.xlsx") for row in rows_of(file)}
    assert set() < {miss.item for miss in audit.misses} <= regression
    assert [len(list(failed_gates(audit, *gates))) for gates in ((0.95, 0.8), (0.96, None), (None, 0.99))] == [0, 2, 2]

    assert audit_sheets(home, store, *folders).version == 1
    save(SETTINGS.replace("'price'", "'price|fortune'"), home.settings)
    better = audit_sheets(home, store)
    assert (better.version, better.holdout_versions, better.fixtures["holdout"].tasks["themes"].accuracy) == (2, 2, 1)

    fresh = sample("--seed", 1, "--items", 20, "--tones", 5)["folder"]
    fill(fresh, carefully)
    renewed = audit_sheets(home, store, fresh)
    assert (renewed.rounds, renewed.holdout_versions) == ({1: "regression", 2: "regression", 3: "holdout"}, 1)
    save(SETTINGS.replace("'price'", "'price|fortune'").replace("'map'", "'maps?'"), home.settings)
    assert (audit_sheets(home, store).rounds, audit_sheets(home, store).holdout_versions) == (renewed.rounds, 2)


def test_an_audit_vouches_only_for_runs_with_its_labeller(sample, home, store, app):
    folder = sample()["folder"]
    fill(folder, carefully)
    audit = audit_sheets(home, store, folder)
    run = store_run(store, chosen=load_settings(home, None).method())
    with_model = run.model_copy(update={"method": run.method | {"labeller": "nli"}})

    def tone_statuses():
        return [audience_trust(app, each, 0.6).standings["tone"].status for each in (run, with_model)]

    assert tone_statuses() == ["passes", "pending"]
    save_label_audit(app, audit.model_copy(update={"labeller": "nli"}))
    assert tone_statuses() == ["passes", "passes"]


def test_kappa_gives_no_credit_for_knowing_which_theme_is_rare():
    real = {"common": ["yes"] * 18 + ["no"] * 2, "rare": ["yes"] * 2 + ["no"] * 18}
    rows = [(str(at), name, each, labels[9]) for name, labels in real.items() for at, each in enumerate(labels)]
    cases = pl.DataFrame(rows, ["review", "topic", "real", "said"], orient="row")
    assert (score("themes", cases).kappa.value, score("themes", cases).commonest) == (pytest.approx(0), 0.9)
    alone = cases.with_columns(topic=pl.lit("one"))
    assert score("themes", alone).kappa.value == pytest.approx(cohen_kappa_score(cases["real"], cases["said"]))


def test_the_audited_labeller_is_the_one_that_runs_use(hindcast, home, store):
    load(store, app_reviews(800))
    folder = hindcast("audit", "labels", "sample", "--raters", 1, "--items", 60, "--json").documents[0]["folder"]
    fill(folder, lambda row: {"tone": "neutral"} if "tone" in row else {"done": "x"})
    load_sheets(store.for_audience("app"), [Path(folder)], [])
    (batch,) = load_rated_rounds(Evaluation.of(store, "app", AS_OF, load_settings(home, None))).batches
    both = sides(store)
    in_runs = label(both.heldout, build_codebook(both.training, method())).to_dicts()
    by_version = {str(row["version"]): row for row in in_runs}
    said = default_labeller(0)(batch).select("version", "task", "topic", "said").rows()
    assert batch.themes["problem-reports"].lookalikes
    assert {task for _, task, _, _ in said} == {"themes", "tone"}
    for version, task, topic, answer in said:
        row = by_version[version]
        assert answer == (("no", "yes")[row[f"theme:{topic}"]] if task == "themes" else TONES[row[f"feature:{topic}"]])


def test_a_blank_is_no_only_in_a_row_that_is_done(sample, app):
    item = rows_of(Path(sample("--raters", "a,b")["folder"], "a.xlsx"))[0]["item"]
    header = "Item;Rater;1. ads;2. price;done\n"
    for sheet, labels in (
        (f"{header}{item};a;x;;", {"ads": "yes"}),
        (f"{header}{item};a;Y;;x", {"ads": "yes", "price": "no"}),
        (f"item,rater,1. ads,done\n{item},a,?,x", {"ads": "unsure"}),
    ):
        load_sheets(app, [save(sheet)], [])
        assert stored_answers(app)[item, "a"].labels == labels
    for sheet, words in (
        (f"{header}{item};a;maybe;;", "line 2: its 1_ads is 'maybe'"),
        (f"{header}r123;a;x;;", "no item of this audience"),
        (f"{header}{item};Xavier;x;;", "give one of a, b"),
        (f"item,rater,1. adverts\n{item},a,x", "restore the heading"),
    ):
        with pytest.raises(InputError, match=words):
            load_sheets(app, [save(f"{header}{item};b;x;;", "good.csv"), save(sheet)], [])
    assert list(stored_answers(app)) == [(item, "a")]


def test_numeric_scales_map_to_the_labellers_classes(sample, home, store):
    likert = 'theme_scale = { kind = "likert", points = 6 }'
    adjectives = 'tone_scale = { kind = "adjectives", points = 7, adjectives = ["sad", "glad"] }'
    save(f"{SETTINGS}[labels]\n{likert}\n{adjectives}", home.settings)

    def harshly(row):
        given, harsh = carefully(row), row["rater"] == "rater-1"
        if "tone" in row:
            return {"tone": "not about it" if row["text"].endswith(" 7") else (2, 6)["love" in row["text"]] - harsh}
        return {column: 5 if column in given else "Disagree" for column in ("1. ads", "2. price")}

    folder = sample("--overlap", 1, "--tones", 99)["folder"]
    fill(folder, harshly)
    audit = audit_sheets(home, store, folder)
    themes, tone = audit.fixtures["holdout"].tasks.values()
    assert (themes.by_topic["ads"].kappa.value, audit.reliability[1].level) == (1, "ordinal")
    assert tone.correct == tone.submitted - tone.confusion.get("not about it", {}).get("negative", 0)
    assert [rater.bias.found for rater in audit.panels[1].raters] == [True, False, False]
    assert "very glad" in Page(Path(folder, "guidelines.html")).text
    five = Scale(kind="likert")
    assert (Choices("themes", five).class_of("3"), Choices("tone", five).class_of("3")) == (None, "neutral")


def test_an_erased_review_leaves_the_audit(sample, home, store, hindcast):
    folder = sample("--tones", 0, "--items", 200)["folder"]
    fill(folder, carefully)
    assert hindcast("erase", 200).status == 0
    audit = audit_sheets(home, store, folder)
    assert (audit.fixtures["holdout"].tasks["themes"].reviews, audit.warnings[0][:14]) == (199, "1 of the rated")


def test_weak_labels_are_marked_wherever_they_appear(sample, home, store, hindcast):
    run = store_run(store, chosen=load_settings(home, None).method())
    assert (published(home)["labels"]["status"], mentions(home, "weak labels")) == ("pending", [])
    assert "not for decisions about a person" in Page(page_of(home, "labels")).text
    folder = sample("--raters", "zelda,ben")["folder"]
    fill(folder, carefully)
    audit_sheets(home, store, folder)

    def weak(**labels):
        report = published(home, labels=labels)
        table = pl.read_parquet(files(home)[f"runs/{run.run_id}.parquet"])
        return [each["family"] for each in report["families"] if each["weak_labels"]], table.filter("weak_labels")["id"]

    families, questions = weak(min_kappa=0.7)
    assert (families, questions.to_list()) == (
        [],
        ["theme_rating:price", "theme_prevalence:price", "pairwise:ads:price"],
    )
    assert weak(high_stakes=True)[0] == ["theme_rating", "theme_prevalence", "pairwise"]
    assert set(mentions(home, "weak labels</span>")) == {
        "latest/index.html",
        "audiences/app/index.html",
        f"runs/{run.run_id}.html",
    }
    front = Page(home.front_page)
    assert re.search(r"3 of the \d tasks rest on weak labels", front.text)
    assert "labels/index.html" in front.links
    standings = document(home, "app.json")["labels"]["audiences"][0]["standings"]
    assert [each["status"] for each in standings.values()] == ["weak", "passes"]
    assert all(
        word in Page(page_of(home, "labels")).text
        for word in ("Reliability", "Criterion", "Construct", "Content", "Face")
    )
    assert mentions(home, "zelda", rows_of(Path(folder, "ben.xlsx"))[0]["item"]) == []
    assert published(home, audiences={"app": {"private": True}})["labels"]["status"] == "pending"


def test_only_a_hold_out_of_todays_labeller_can_pass(sample, home, store):
    def status():
        standing = published(home)["labels"]["audiences"][0]["standings"]["themes"]
        return f"{standing['status']}: {standing['reason']}"

    store_run(store, chosen=load_settings(home, None).method())
    for kind, words in (("regression", "pending: only a regression"), ("holdout", "passes")):
        folder = sample("--fixture", kind)["folder"]
        fill(folder, carefully)
        audit_sheets(home, store, folder)
        assert status().startswith(words)
        assert ("labels’ κ" in Page(page_of(home, "latest")).text) == (kind == "holdout")
    save(SETTINGS.replace("'advert'", "'advert|map'"), home.settings)
    store_run(store, chosen=load_settings(home, None).method())
    assert status().startswith("pending: the newest run has another labeller")


def test_a_dropped_sheet_is_audited_once_and_gates_fail_the_command(sample, home, hindcast):
    def requested():
        resources = {"home": HomeResource(path=str(home.root))}
        with dg.build_sensor_context(dg.DagsterInstance.ephemeral(), resources=resources) as context:
            requests = audit_new_ratings(context).run_requests
        return [request.run_config["ops"]["label_audit"]["config"] for request in requests]

    folder = sample()["folder"]
    fill(folder, carefully)
    assert requested() == []
    shutil.copytree(folder, home.ratings / "app", dirs_exist_ok=True)
    assert requested() == [{"audience": "app"}]
    finished = hindcast("audit", "labels", "score", "--min-coverage", 0.99)
    assert (finished.status, "answered 190 of 200" in finished.last_words, requested()) == (1, True, [])
    assert "Themes: passes" in finished.out
    assert document(home, "report.json")["labels"]["status"] == "audited"


@pytest.mark.slow
def test_an_unusable_dropped_sheet_names_a_flag_in_the_terminal_and_a_field_in_the_ui(sample, home, hindcast):
    folder = sample()["folder"]
    fill(folder, carefully)
    save("text,tone\nGood,positive\n", home.ratings / "app/stray.csv")
    finished = hindcast("audit", "labels", "score", folder)
    assert "or pass --labelled." in " ".join(finished.err.split())
    with open_instance(home) as instance:
        shown = instance.get_latest_materialization_event(dg.AssetKey("label_ratings")).asset_materialization
    assert shown.metadata["notes"].value[-1].endswith("`labelled` is in the Launchpad, under ops.label_audit.config.")


def test_the_most_informative_items_can_be_asked_again(sample, home, store):
    def sloppily(row):
        slips = row["rater"] == "rater-1" and "advert" in row["text"]
        return {"done": "x"} if slips else carefully(row)

    folder = sample("--tones", 0, "--overlap", 1)["folder"]
    fill(folder, sloppily)
    audit_sheets(home, store, folder)
    again = sample("--seed", 1, "--again", 3, "--items", 1, "--tones", 0, "--raters", "new")
    earlier = {row["item"] for row in rows_of(Path(folder, "rater-1.xlsx"))}
    repeated = [row["text"][:16] for row in rows_of(Path(again["folder"], "new.xlsx")) if row["item"] in earlier]
    assert repeated == ["Too many adverts"] * 3


def test_a_language_model_is_audited_the_same_way(hindcast, model, monkeypatch, home):
    def answer(request):
        facts = json.loads(json.loads(request.body)["messages"][1]["content"])
        if "themes" not in facts:
            return completion("Positive." if "love" in facts["review"] else "unknown")
        said = {"hm": "unknown", "love it": "no"}.get(facts["review"].strip(), "yes")
        return completion(f"```json\n{json.dumps(dict.fromkeys(facts['themes'], said))}\n```")

    monkeypatch.setattr(model, "answer", answer)
    file = save("text,problem report,sentiment\nit died,1,negative\nlove it,0,positive\nhm,0,neutral\nfine,0,\n")
    flags = "--labelled", file, "--fixture", "holdout", "--labeller", "llm", "--model", "m", "--json"
    finished = hindcast("audit", "labels", "score", *flags)
    tasks = finished.documents[0]["fixtures"]["holdout"]["tasks"]
    assert [[task[name] for name in ("submitted", "answered", "correct")] for task in tasks.values()] == [
        [4, 3, 2],
        [3, 1, 1],
    ]
    assert (len(model.requests), "7 calls" in finished.err, "The model m" in Page(page_of(home, "labels")).text) == (
        7,
        True,
        True,
    )


def test_tones_of_0_and_1_are_negative_and_positive(store):
    for cells, tones in (("0,1", ["negative", "positive"]), ("0,-1", ["neutral", "negative"])):
        file = save("text,tone\n" + "\n".join(f"text {at},{cell}" for at, cell in enumerate(cells.split(","))))
        batches = read_labelled_set(store, file, "holdout", {}, {}, TopicSettings()).batches
        assert pl.concat(each.cases for each in batches).sort("item")["real"].to_list() == tones


def test_a_pattern_that_cannot_read_a_language_does_not_say_no(store):
    file = save(
        "text,problem-reports\n자막이 자꾸 밀려요,1\nIt crashes all of the time,1\nThis is my favourite one,0\n"
    )
    subject = read_labelled_set(store, file, "holdout", {}, {}, TopicSettings())
    cases = pl.concat(map(default_labeller(1), subject.batches)).sort("item")
    assert cases.select("script", "language", "said").rows() == [
        ("Hangul", "ko", None),
        ("Latin", "en", "yes"),
        ("Latin", "en", "no"),
    ]


@pytest.mark.parametrize(
    ("file", "where", "least"),
    [
        (
            "minibar_review_type",
            {"app": "Samsung Health", "ori_lang": "en"},
            {"problem-reports": 0.55, "feature-requests": 0.6},
        ),
        ("aware_social_networking", {"app!": "discord"}, {"tone": 0.5}),
    ],
)
@pytest.mark.slow
def test_the_default_labeller_on_apps_that_it_was_not_tuned_on(store, real_data, file, where, least):
    subject = read_labelled_set(store, real_data / f"labelled/{file}.csv", "holdout", {}, where, TopicSettings())
    cases = pl.concat(map(default_labeller(1), subject.batches))
    assert cases["said"].null_count() < 0.02 * len(cases)
    for topic, kappa in least.items():
        assert cohen_kappa_score(*cases.filter(topic=topic).drop_nulls("said").select("real", "said")) >= kappa
