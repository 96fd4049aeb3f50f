"""Publishing the site, and what its pages say."""

import datetime as dt
import json
import os
import re
import shutil
from statistics import fmean

import polars as pl
import pytest

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.publishing import history, pages, run_files, site
from pipelines.publishing.rendering import render
from pipelines.publishing.site import publish
from pipelines.publishing.terms import NDAM_EXPLAINED
from pipelines.publishing.trend import trend
from pipelines.publishing.wording import percent
from pipelines.scoring.archive import store_outcome
from pipelines.scoring.point import Point
from pipelines.scoring.retraction import undo_ingest
from tests.builders import NOW, alter_run, app_reviews, load, method, only_patterns, reviews
from tests.publishing.reading import Page, files, page_of, published, small_run, store_run

SECTIONS = [
    "Against the other baselines",
    "By task",
    "By audience",
    "The hold-out",
    "External benchmarks",
    "Look further",
]


def sections(home):
    return re.findall(r"<h2 id=[^>]*>(.*?)</h2>", home.front_page.read_text(encoding="utf-8"))


def test_with_no_run_the_page_is_whole_pending_and_has_no_number(home):
    report = published(home)
    assert (report["status"], report["headline"]) == ("pending", None)
    html, page = home.front_page.read_text(encoding="utf-8"), Page(home.front_page)
    assert re.findall(r"<dd><b[^>]*>(.*?)</b>", html) == ["pending"] * 3
    latest = page_of(home, "latest").read_text(encoding="utf-8")
    assert re.findall(r'<p class="value[^>]*>(.*?)</p>', latest) == ["pending"] * 3
    assert re.findall(r"<dd[^>]*>(.*?)</dd>", latest) == ["pending"] * 9
    for text in (page.text, Page(latest).text):
        assert not re.search(r"\d", text.replace("1-MAE", "").replace(NDAM_EXPLAINED, ""))
    assert sections(home) == SECTIONS


def test_the_headline_is_the_mean_of_each_audiences_newest_run(home, store):
    load(store, app_reviews(), "big")
    load(store, reviews((40, 100, 5, "a"), (40, 1, 1, "a")), "small")
    load(store, reviews((1, 1, 5, "a")), "waiting")
    big, small = store_run(store, "big"), store_run(store, "small")
    store_run(store, "big", age=100)
    report = published(home)
    headline = report["headline"]

    assert [member["run_id"] for member in headline["members"]] == [big.run_id, small.run_id]
    for figure in ("ndam", "ndam_when_answered", "one_minus_mae"):
        for answerer, score in headline[figure].items():
            assert score == pytest.approx(fmean(getattr(run.summary, figure)[answerer] for run in (big, small)))
    assert headline["ceiling"] == pytest.approx((big.summary.ceiling + small.summary.ceiling) / 2)
    assert headline["interval"]["audience"] is headline["versus"]["recent_prior"]["verdict"] is None
    assert next(family["questions"] for family in report["families"]) == 2
    assert [entry["status"] for entry in report["audiences"]] == ["scored", "scored", "pending"]
    assert (headline["stale"], published(home, NOW + dt.timedelta(30))["headline"]["stale"]) == (False, True)


def test_the_page_shows_the_stored_run_and_links_only_to_itself(home, store):
    load(store, app_reviews())
    run = store_run(store)
    published(home)
    text = Page(home.front_page).text
    shown = [f"{score:.3f}" for score in (*run.summary.ndam.values(), run.summary.ceiling, run.summary.noise_limit)]
    for figure in (
        *shown,
        f"{run.holdout.test_reviews:,} real reviews",
        "2 Apr 2026 to 30 Jun 2026",
        "leakage-safe",
        "Repeating the last window",
        f"hindcast run --audience app --as-of 2026-06-30  # {run.run_id}",
        "model-labelled",
    ):
        assert figure in text
    assert run.summary.above_ceiling
    assert "does not mean better than people" in text
    assert sections(home) == SECTIONS
    read = {path.resolve(): Page(path) for path in home.site.rglob("*.html")}
    assert f"{run.holdout.train_reviews:,}" in Page(page_of(home, "latest")).text
    assert len(read) == 5 + len(pages.TOPICS)
    assert not {f"{topic}/index.html" for topic in pages.TOPICS} & set(Page(home.front_page).links)
    assert not any("last quarter" in page.text.lower() for page in read.values())
    for path, page in read.items():
        for file, _, place in (link.partition("#") for link in page.links):
            target = (path.parent / file).resolve() if file else path
            assert target.is_file()
            assert not place or place in read[target].ids


def test_every_page_says_what_ndam_means_where_it_first_shows_it(home, store):
    run = small_run(store)
    published(home)
    explanations = {
        "index.html": NDAM_EXPLAINED,
        "latest/index.html": NDAM_EXPLAINED,
        "audiences/app/index.html": NDAM_EXPLAINED,
        f"runs/{run.run_id}.html": NDAM_EXPLAINED,
        "methodology/index.html": "NDAM is the overlap of two distributions",
    }
    for path, explanation in explanations.items():
        text = Page(home.site / "accuracy" / path).text
        assert text.index("NDAM") == text.index(explanation)


def test_users_words_stay_text_and_no_review_is_quoted(home, store):
    name = "</script><img src=x>"
    odd = app_reviews().with_columns(platform=pl.col("platform").replace("ios", "<script>"))
    load(store, odd)
    store_run(store, chosen=only_patterns({name: "update"}))
    published(home)
    page = Page(home.site / "accuracy/audiences/app/index.html")
    assert name in page.text
    assert "<script>" in page.text
    for page in map(Page, home.site.rglob("*.html")):
        *markup, script = page.scripts
        assert ("img" not in page.tags, script) == (True, render("page.js").decode())
        assert [json.loads(each)["@type"] for each in markup] in ([], ["Dataset"])
    assert not any(b"full of bugs" in content for content in files(home).values())


@pytest.mark.slow
def test_a_track_record_counts_only_separate_windows_of_one_method(home, store):
    load(store, app_reviews())
    runs = {age: store_run(store, age=age) for age in (0, 89, 90, 270)}
    store_run(store, age=180, chosen=method(personas={"count": 3}))
    record = published(home)["audiences"][0]["track_record"]
    assert record["as_of_dates"] == [str(runs[age].as_of) for age in (270, 90, 0)]
    for baseline in ("trend_prior", "recent_prior"):
        differences = [runs[age].summary.versus[baseline].difference for age in (270, 90, 0)]
        assert record[f"versus_{baseline}"]["difference"] == pytest.approx(fmean(differences))


def test_an_unreadable_run_is_an_error_and_the_old_site_stands(home, store):
    load(store, reviews((40, 100, 5, "a"), (40, 1, 1, "a")))
    run = store_run(store)
    before = published(home)
    store.for_audience("app").run_file(run.run_id).write_text("{}")
    with pytest.raises(InputError, match=run.run_id):
        publish(home, Settings(), NOW)
    assert json.loads((home.site / "accuracy/report.json").read_text(encoding="utf-8")) == before


def test_a_copied_home_publishes_but_someone_elses_site_is_left_alone(home, tmp_path):
    published(home)
    copy = Home(shutil.copytree(home.root, tmp_path / "copy"))
    assert published(copy)["status"] == "pending"
    (tmp_path / "other/site").mkdir(parents=True)
    (tmp_path / "other/site/index.html").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        published(Home(tmp_path / "other"))
    assert (tmp_path / "other/site/index.html").read_text() == "mine"


def test_a_share_is_never_rounded_to_all_or_nothing():
    assert [percent(share) for share in (-0.001, 1e-12, 0, 0.004, 0.5, 0.996, 1)] == [
        "0%",
        "0%",
        "0%",
        "<1%",
        "50%",
        ">99%",
        "100%",
    ]


@pytest.mark.slow
def test_a_second_copy_of_an_audience_adds_no_certainty(home, store):
    for name in ("app", "copy"):
        load(store, app_reviews(), name)
        run = store_run(store, name)
    against = published(home)["headline"]["versus"]["recent_prior"]
    assert against["interval"] == pytest.approx(run.summary.versus["recent_prior"].interval)


def test_a_page_says_how_long_a_window_is_and_the_method_page_what_is_in_force(home, store):
    load(store, app_reviews())
    run = store_run(store, chosen=method(holdout={"test_days": 60}))
    published(home, audiences={"app": {"test_days": 60}}, questions={"max_per_family": 7, "families": ["rating"]})
    assert "in each 60-day window" in Page(home.front_page).text
    text, question = Page(home.site / "accuracy/methodology/index.html").text, run.questions[0]
    assert "The 60 days that end" in text
    assert "up to 7 questions" in text
    assert "Rating by theme" not in text
    assert "made under other settings" in text
    assert f"add up to an NDAM of {question.ndam['audience']:.3f}" in text
    assert f"{question.counts[0]}{question.real[0]:.3f}{question.answers['audience'][0]:.3f}" in text


def test_the_public_gets_a_warning_without_its_advice_to_the_operator(home, store):
    load(store, reviews((40, 100, 5, "a"), (40, 1, 1, "a")))
    store_run(store, warnings=["Reviews stop early; give an earlier --as-of."])
    published(home)
    text = Page(home.front_page).text
    assert ("Reviews stop early." in text, "earlier --as-of" in text) == (True, False)


def test_a_runs_files_outlast_a_later_run_but_not_an_undo(home, store):
    first = small_run(store)
    published(home)
    before = {name: content for name, content in files(home).items() if first.run_id in name}
    load(store, reviews((5, 2, 3, "late")).with_columns(review_id=pl.col("review_id") + 500))
    second = store_run(store)
    assert published(home, NOW + dt.timedelta(400))["audiences"][0]["run_url"] == f"runs/{second.run_id}.json"
    assert len(before) == 4
    assert before.items() <= files(home).items()
    assert f"../../runs/{first.run_id}.html" in Page(home.site / "accuracy/audiences/app/index.html").links
    undo_ingest(store.for_audience("app"), None)
    published(home)
    assert {name: content for name, content in files(home).items() if name.startswith("runs/")} == before


@pytest.mark.parametrize("links", [True, False])
def test_publishing_one_more_run_reads_only_the_last_two_and_gives_the_same_site(home, store, monkeypatch, links):
    def no_links(*_):
        raise PermissionError

    load(store, reviews(*((40, age, 1 + age % 5, "a") for age in (1, 2, 3, 4, 200))))
    previous, *_ = [store_run(store, age=age) for age in (1, 2, 3)]
    published(home)
    newest, read, load_run = store_run(store), set(), history.load_run
    if not links:
        monkeypatch.setattr(os, "link", no_links)
    for module in (history, run_files):
        monkeypatch.setattr(
            module, "load_run", lambda audience_store, run_id: read.add(run_id) or load_run(audience_store, run_id)
        )
    published(home)
    assert read == {newest.run_id, previous.run_id}
    incremental = files(home)
    publish(home, Settings(), NOW, afresh=True)
    assert (len(read), files(home)) == (4, incremental)


def test_damage_to_an_old_run_is_found_although_it_is_not_drawn_again(home, store):
    load(store, reviews((40, 1, 1, "a"), (40, 2, 5, "a"), (40, 200, 5, "a")))
    old, _ = store_run(store, age=1), store_run(store)
    published(home)
    store.for_audience("app").points.write_text("torn")
    before = published(home)
    path = store.for_audience("app").run_file(old.run_id)
    status = path.stat()
    alter_run(path, b'"n":80', b'"n":81')
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(InputError, match=old.run_id):
        published(home)
    assert json.loads(home.report.read_bytes()) == before


def test_a_new_release_draws_every_run_again(home, store, monkeypatch):
    page = home.site / f"accuracy/runs/{small_run(store).run_id}.html"
    published(home)
    page.write_text("an older design")
    monkeypatch.setattr(site, "code_version", lambda: "newer")
    published(home)
    assert "By task" in page.read_text()


def test_a_baseline_that_abstains_gives_the_audience_no_lead(home, store):
    load(store, reviews((40, 100, 5, "old"), (20, 1, 5, "launch"), (20, 2, 1, "launch")))
    run = store_run(store, chosen=only_patterns({"launch": "launch"}))
    against = run.summary.versus["recent_prior"]
    assert run.summary.ndam["audience"] - run.summary.ndam["recent_prior"] > against.difference + 0.1
    assert trend([Point.of(run)])[0].lead == pytest.approx(run.summary.versus["trend_prior"].difference)
    report = published(home)
    assert report["headline"]["both_answered"][:2] == pytest.approx([against.audience, against.baseline])
    assert {each["family"]: each["both_answered"] for each in report["families"]}["theme_rating"] is None


def test_reviews_that_two_audiences_share_are_not_added_up(home, store):
    narrowed = {"app-ios": {"app": "app", "platform": "ios"}}
    load(store, app_reviews())
    run = store_run(store)
    scope = Settings.model_validate({"audiences": narrowed}).scope("app-ios").model_dump(mode="json")
    part = run.model_copy(update={"audience": "app-ios", "run_id": "0" * 20, "method": run.method | {"scope": scope}})
    store_outcome(store.for_audience("app-ios"), part, experiment=False)
    published(home, audiences=narrowed)
    text = Page(home.front_page).text
    assert ("asked about the real reviews" in text, "so those weigh twice" in text) == (True, True)


def test_an_audiences_page_is_drawn_again_only_when_it_would_change(home, store, monkeypatch):
    small_run(store)
    published(home)
    drawn = []
    monkeypatch.setattr(pages, "render", lambda name, **values: drawn.append(name) or render(name, **values))
    for days, count in ((1, 0), (30, 1)):  # By then it is stale.
        published(home, NOW + dt.timedelta(days))
        assert drawn.count("audience.html") == count
