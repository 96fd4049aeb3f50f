"""One command gives a track record, and the same verdict wherever it is read."""

import datetime as dt
import re
import shlex

import pytest

import hindcast as library
from pipelines.scoring.archive import current_run_ids
from tests.builders import AS_OF, app_reviews, current_runs, day, load, reviews, save
from tests.publishing.reading import Page, document, files

pytestmark = pytest.mark.usefixtures("with_earlier_windows")

YEAR = reviews(*((2, age, 1 + (age * 7 + age // 60) % 5, "a") for age in range(330)))
MODEL = ("--engine", "llm", "--model", "m")
PRICED = "[personas]\ncount = 2\n[llm.models.m]\ninput_price = 1\noutput_price = 1\n"


def heading(path):
    return Page(re.search(r"<h1.*?</h1>", path.read_text(encoding="utf-8"))[0]).text


@pytest.mark.slow
def test_a_first_run_on_real_reviews_gives_one_verdict_everywhere_and_verify_recomputes_it(hindcast, home, real_data):
    done = hindcast("run", real_data / "reviews/calm.csv")
    headline = document(home, "report.json")["headline"]
    sentence, overall = headline["verdict"], headline["conclusion"]["overall"]
    assert (headline["baseline"], overall["windows"], overall["finding"]) == ("trend_prior", 9, "no better")
    assert done.out.splitlines()[0] == heading(home.front_page) == sentence
    assert sentence in hindcast("status", "--json").documents[0]["audiences"][0]["verdict"]
    assert f"<summary>{sentence}" in files(home)["feed.xml"].decode()
    assert "no better than recency-weighted history over 9 windows" in document(home, "badge.shields.json")["message"]
    assert hindcast("verify").status == 0

    save(home.report.read_text().replace('"finding": "no better"', '"finding": "beats"', 1), home.report)
    verified = hindcast("verify", "--json")
    assert verified.documents[0]["differences"][0]["where"] == "headline.conclusion.overall.finding"


@pytest.mark.slow
def test_a_run_prints_its_own_json_alone_can_skip_the_record_and_completes_it_later(hindcast, home, store):
    file = save(YEAR.write_csv(), "app.csv")
    assert hindcast("run", file, "--earlier-windows", 0).out.startswith("In one window, ")
    (run,) = hindcast("run", "--json").documents
    runs = current_runs(store.for_audience("app"))
    assert (run["as_of"], [str(each.as_of) for each in runs]) == (day(0), [day(180), day(90), day(0)])
    leads = [each.summary.versus["trend_prior"].difference for each in runs]
    result = library.run()
    assert (result.lead_windows, result.lead) == (3, pytest.approx(sum(leads) / 3))
    assert result.tasks["family"].to_list() == ["rating"]


@pytest.mark.slow
def test_a_run_pools_no_window_that_newer_reviews_or_settings_have_outdated(hindcast, home, store):
    hindcast("run", save(YEAR.gather_every(2).write_csv(), "app.csv"))
    done = hindcast("run", save(YEAR.write_csv(), "app.csv"))
    assert [run.holdout.test_reviews for run in current_runs(store.for_audience("app"))] == [180] * 3
    assert "outdated" not in done.err

    save("[personas]\ncount = 2", home.settings)
    older = hindcast("run", "--as-of", day(90))
    assert (older.out.startswith("In one window, "), "outdated 2 windows" in older.err) == (True, True)
    assert hindcast("run").out.startswith("Over 3 windows, ")


@pytest.mark.slow
def test_a_switch_to_a_language_model_borrows_no_verdict_and_says_what_its_own_would_cost(hindcast, home, store, model):
    load(store, YEAR)
    hindcast("run")
    save(PRICED.replace("count = 2", "count = 2\nengine = 'llm'\n[llm]\nmodel = 'm'"), home.settings)
    done = hindcast("run")
    assert (done.out.startswith("In one window, "), "2 earlier windows of app would take" in done.err) == (True, True)
    assert hindcast("run", "--earlier-windows", 8).out.startswith("Over 3 windows, ")


@pytest.mark.slow
def test_a_first_night_gives_a_track_record(hindcast, home, store):
    load(store, YEAR)
    done = hindcast("nightly")
    assert (done.status, len(current_run_ids(store.for_audience("app")))) == (0, 3)
    assert done.out.splitlines()[-1] == f"app: {heading(home.front_page)}"


@pytest.mark.slow
def test_a_language_model_says_what_a_track_record_would_cost_and_scores_it_when_asked(hindcast, home, store, model):
    load(store, YEAR)
    save(PRICED, home.settings)
    offer = re.search(r"2 earlier windows of app would take (\d+) calls to m, costing", hindcast("run", *MODEL).err)
    for_one_window = len(model.requests)
    (plan,) = hindcast("run", *MODEL, "--earlier-windows", 8, "--dry-run", "--json").documents
    assert (plan["as_of"], plan["calls"]) == ([day(0), day(90), day(180)], int(offer[1]))
    assert len(model.requests) == for_one_window

    asked = hindcast("run", *MODEL, "--earlier-windows", 8)
    assert len(model.requests) - for_one_window == int(offer[1])
    (page,) = home.experiments.glob(f"app-{AS_OF}-*.html")
    assert asked.out.splitlines()[0] == heading(page)
    assert (heading(page).startswith("Over 3 windows, "), "unverified" in asked.out) == (True, True)
    assert current_run_ids(store.for_audience("app")) == {}


@pytest.mark.slow
def test_a_language_models_backtest_is_pooled_in_the_terminal_and_on_its_page(hindcast, home, store, model):
    load(store, YEAR)
    save(PRICED, home.settings)
    done = hindcast("backtest", *MODEL, "--count", 3)
    (page,) = home.experiments.glob(f"app-{AS_OF}-*.html")
    assert done.out.splitlines()[0] == heading(page)
    assert heading(page).startswith("Over 3 windows, ")


class Always:
    def __init__(self, *shares):
        self.shares = shares

    def answer(self, question, reviews):
        return self.shares


@pytest.mark.slow
def test_an_outside_audience_is_pooled_by_its_name_and_a_second_try_does_not_count(store):
    load(store, YEAR)
    dates = [AS_OF - dt.timedelta(age) for age in (180, 90, 0)]
    *_, first = [library.score(Always(1, 0, 0, 0, 0), name="Acme", as_of=date) for date in dates]
    assert (first.lead_windows, first.verdict) == (3, "loses")
    assert heading(first.report) == "Over 3 windows, the synthetic audience loses to recency-weighted history."
    assert library.score(Always(*[0.2] * 5), name="Other", as_of=AS_OF).lead_windows == 1
    again = library.score(Always(*[0.2] * 5), name="Acme", as_of=dates[1])
    assert again.lead_windows == 1
    assert library.score(Always(1, 0, 0, 0, 0), name="Acme", as_of=AS_OF).lead == first.lead


def test_flags_that_fix_the_hold_out_have_no_earlier_windows(hindcast, store):
    load(store, app_reviews(800))
    done = hindcast("run", "--split", "random", "--earlier-windows", 2)
    assert (done.status, "leave out --earlier-windows" in done.last_words) == (2, True)


@pytest.mark.slow
def test_the_demos_commands_reproduce_it(hindcast, home):
    hindcast("run", "--sample", "--audience", "mossmile", "--earlier-windows", 0)
    listing = re.search(r"(?s)<pre.*?</pre>", home.sample.front_page.read_text(encoding="utf-8"))[0]
    save("[holdout]\nearlier_windows = 0", home.sample.settings)
    commands = [shlex.split(line, comments=True)[1:] for line in Page(listing).text.splitlines()]
    assert [(words[0], hindcast(*words).status) for words in commands] == [("run", 0), ("verify", 0)]
