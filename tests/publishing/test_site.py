import datetime as dt
import json
import re
import shutil
from html.parser import HTMLParser
from statistics import fmean

import polars as pl
import pytest

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.publishing.site import publish
from pipelines.publishing.wording import percent
from pipelines.scoring.archive import keep
from tests.builders import AS_OF, NOW, app_reviews, evaluate, load, method, only_patterns, reviews


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self.links = "", [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src") and value != "data:,"]

    def handle_data(self, data):
        self.text += data if self.tags[-1:] != ["style"] else ""


def store_run(store, audience="app", age=0, chosen=None):
    return keep(store.shelf(audience), evaluate(store, chosen, audience, AS_OF - dt.timedelta(age)), experiment=False)


def published(home, now=NOW):
    publish(home, Settings(), now)
    return json.loads((home.site / "accuracy/report.json").read_text(encoding="utf-8"))


def test_with_no_run_the_page_is_whole_pending_and_has_no_number(home):
    report = published(home)
    assert (report["status"], report["headline"]) == ("pending", None)
    html, page = home.front_page.read_text(encoding="utf-8"), Page(home.front_page)
    assert re.findall(r'<dd class="value[^>]*>(.*?)</dd>', html) == ["pending"] * 5
    assert not re.search(r"\d", page.text.replace("1-MAE", ""))
    assert all(heading in page.text for heading in ("Against doing nothing", "By task", "By audience", "The hold-out"))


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
        f"{run.holdout.train_reviews:,}",
        "2 Apr 2026 to 30 Jun 2026",
        "leakage-safe",
        "model-labelled",
    ):
        assert figure in text
    assert run.summary.above_ceiling
    assert "does not mean better than people" in text
    pages = list(home.site.rglob("*.html"))
    assert len(pages) == 3
    assert all((path.parent / link).is_file() for path in pages for link in Page(path).links)


def test_users_words_stay_text_and_no_review_is_quoted(home, store):
    name = "<img src=x>"
    odd = app_reviews().with_columns(platform=pl.col("platform").replace("ios", "<script>"))
    load(store, odd)
    store_run(store, chosen=only_patterns({name: "update"}))
    published(home)
    page = Page(home.site / "accuracy/audiences/app/index.html")
    assert name in page.text
    assert "<script>" in page.text
    assert not {"img", "script"} & set(page.tags)
    assert not any("full of bugs" in path.read_text(encoding="utf-8") for path in home.site.rglob("*.*"))


def test_a_track_record_counts_only_separate_windows_of_one_method(home, store):
    load(store, app_reviews())
    runs = {age: store_run(store, age=age) for age in (0, 89, 90, 270)}
    store_run(store, age=180, chosen=method(personas={"count": 3}))
    record = published(home)["audiences"][0]["track_record"]
    assert record["as_of_dates"] == [str(runs[age].as_of) for age in (270, 90, 0)]
    differences = [runs[age].summary.versus["recent_prior"].difference for age in (270, 90, 0)]
    assert record["versus_recent_prior"]["difference"] == pytest.approx(fmean(differences))


def test_an_unreadable_run_is_an_error_and_the_old_site_stands(home, store):
    load(store, reviews((40, 100, 5, "a"), (40, 1, 1, "a")))
    run = store_run(store)
    before = published(home)
    (store.shelf("app").runs / f"{run.run_id}.json").write_text("{}")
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
    assert [percent(share) for share in (0, 0.004, 0.5, 0.996, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]


def test_a_second_copy_of_an_audience_adds_no_certainty(home, store):
    for name in ("app", "copy"):
        load(store, app_reviews(), name)
        run = store_run(store, name)
    against = published(home)["headline"]["versus"]["recent_prior"]
    assert against["interval"] == pytest.approx(run.summary.versus["recent_prior"].interval)
