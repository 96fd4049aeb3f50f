"""Runs' files on the site: smaller for earlier dates, and drawn in other processes when they are many."""

import datetime as dt
import gzip
import re

import numpy as np
import pytest

from pipelines.errors import DamageError
from pipelines.processes import map_on_every_core
from pipelines.publishing import breakdown, history, run_files, wording
from pipelines.publishing.trust import WeakLabels
from pipelines.scoring.archive import withdraw
from pipelines.scoring.summary import summarise
from tests.builders import AS_OF, app_reviews, evaluate, load, reviews, save, scored
from tests.faults.trial import contents
from tests.publishing.reading import Page, files, published, store_run
from tests.servers import ask, serving_site


@pytest.fixture
def runs(store):
    load(store, reviews((40, 1, 1, "a"), (40, 2, 5, "a"), (40, 200, 5, "a")))
    return store_run(store, age=1), store_run(store)


def files_of(home, run):
    return {name.rpartition(".")[2]: content for name, content in files(home).items() if run.run_id in name}


def cells(html, heading):
    """The text of each cell in the table row that has this heading."""
    rows = {Page(re.split("<td|<small", f"<tr{row}")[0]).text.strip(): row for row in html.split("<tr")[1:]}
    row = rows[heading]
    return [Page(f"<td{cell}".split("</table>")[0]).text.strip() for cell in row.split("<td")[1:]]


def section(html, heading_id):
    return html.partition(f'<h2 id="{heading_id}"')[2].partition("</section>")[0]


def column_headings(html, heading_id):
    return [heading.strip() for heading in re.findall("<th>([^<]+)", section(html, heading_id))]


def test_a_later_date_shortens_a_runs_page_and_leaves_its_data_and_scores_as_they_were(home, store):
    load(store, app_reviews())
    run = store_run(store, age=1)
    published(home)
    as_newest = files_of(home, run)
    store_run(store)
    published(home)
    as_earlier = files_of(home, run)

    full, short = as_newest.pop("html").decode(), as_earlier.pop("html").decode()
    assert as_earlier == as_newest
    assert len(short) < len(full) / 5
    assert re.findall("<h1.*</h1>", short) == re.findall("<h1.*</h1>", full) != []
    assert {name for name in Page(full).ids if name.startswith("q-")} < Page(short).ids
    for question in run.questions:
        scores = (question.ndam["audience"], question.ndam["trend_prior"], question.noise_limit)
        assert cells(short, question.text)[1:] == [f"{score:.3f}" for score in scores]
    for task in breakdown.break_down([run], WeakLabels()).families:
        compared = task.compared
        answerers = ("audience", "trend_prior", "recent_prior")
        scores = (*(compared.ndam[name] for name in answerers), compared.ceiling, compared.noise_limit)
        assert [cell.rstrip("*") for cell in cells(short, task.title)] == [f"{score:.3f}" for score in scores]
    assert column_headings(short, "tasks") == column_headings(full, "tasks")
    assert cells(short, "Recency-weighted history")[0] == f"{run.summary.ndam['trend_prior']:.3f}"


def notes(html, heading_id):
    """The notes in and under the tables of one section."""
    found = re.findall('<small>.*?</small>|<p class="(?:footnote|pull)">.*?</p>', section(html, heading_id), re.DOTALL)
    return {Page(note).text.strip() for note in found}


def test_the_shorter_page_qualifies_an_abstaining_audiences_scores_as_the_full_page_does(home, store):
    load(store, app_reviews())
    run = evaluate(store, as_of=AS_OF - dt.timedelta(1))
    counts = [[30, 10]] * 13
    questions = [
        scored(counts, "rating", "all", audience=None),
        scored(counts, "theme_prevalence", "easy", audience=[3, 1], ungrounded=[2, 1]),
        scored(counts, "theme_prevalence", "hard", audience=None),
    ]
    summary = summarise(questions, run.holdout.test_days, np.random.default_rng(0))
    summary = summary.model_copy(update={"calibration": run.summary.calibration})
    run = store_run(store, age=1, questions=questions, summary=summary, over_limit=["theme_prevalence:rare"])
    published(home)
    full = files_of(home, run)["html"].decode()
    store_run(store)
    published(home)
    short = files_of(home, run)["html"].decode()

    assert notes(short, "tasks") == notes(full, "tasks")
    assert {"Compared on 1. On all, the audience scores 0.500.", "answered 50%"} < notes(short, "tasks")
    assert notes(short, "baselines") < notes(full, "baselines")
    for sentence in (
        "the audience answered none",
        "Not asked, so not in the score",
        "1 question that both answered, on which it scored 0.750 and the audience 1.000",
        "is no measure of search",
        wording.calibration_sentence(run.summary.calibration),
        "1 more were past the limit",
    ):
        assert (sentence in Page(short).text, sentence in Page(full).text) == (True, True), sentence


def test_a_run_that_is_the_newest_again_gets_its_full_page_back(home, store):
    load(store, reviews((40, 1, 1, "a"), (40, 2, 5, "a"), (40, 200, 5, "a")))
    old = store_run(store, age=1)
    published(home)
    as_newest = files_of(home, old)
    new = store_run(store)
    published(home)
    assert files_of(home, old) != as_newest
    (store.for_audience("app").scored / f"{new.as_of}.json").unlink()
    withdraw(store.for_audience("app"), new.run_id)
    published(home)
    assert files_of(home, old) == as_newest


@pytest.mark.parametrize("compress", [False, True])
def test_every_link_of_an_earlier_runs_page_leads_to_a_file(home, runs, compress):
    published(home, report={"compress_runs": compress})
    path = home.site / f"accuracy/runs/{runs[0].run_id}.html"
    page = Page(path)
    assert "../style.css" in page.links
    for target, _, anchor in (link.partition("#") for link in page.links):
        assert (path.parent / target).is_file() if target else anchor in page.ids


def test_a_compressed_run_is_served_and_verified_at_its_own_addresses(hindcast, home, runs):
    old, _ = runs
    published(home)
    plain = contents(home.site, "accuracy/runs/*")
    save("[report]\ncompress_runs = true", home.settings)
    published(home, report={"compress_runs": True})

    stored = contents(home.site, "accuracy/runs/*")
    packed = {f"accuracy/runs/{old.run_id}.{kind}" for kind in ("json", "csv")}
    assert stored.keys() == {f"{path}.gz" if path in packed else path for path in plain}
    with serving_site(home) as address:
        for path in packed:
            reply = ask(address, f"/{path}")
            assert (reply.status, reply.text) == (200, plain[path].decode())
            assert reply.headers["Access-Control-Allow-Origin"] == "*"
            assert ask(address, f"/{path}", {"If-None-Match": reply.headers["ETag"]}).status == 304
            assert ask(address, f"/{path}.gz").headers["Content-Type"] == "application/gzip"
        assert ask(address, "/accuracy/style.css").headers["Content-Type"] == "text/css; charset=utf-8"
    assert hindcast("verify").status == 0
    for spoilt in (gzip.compress(b"{}"), b"torn"):
        save(spoilt, home.site / f"accuracy/runs/{old.run_id}.json.gz")
        assert hindcast("verify").status == 1

    published(home)
    assert contents(home.site, "accuracy/runs/*") == plain


def leaving_a_draft(draw, batches):
    """Draw on every core, and leave what a worker does if it is killed while it writes."""
    yield from map_on_every_core(draw, batches)
    save("half", batches[0].draft.folder / "runs/.0123.draft")


@pytest.mark.slow
def test_other_processes_draw_the_same_files_and_damage_is_still_named(home, store, runs, monkeypatch):
    load(store, reviews((40, 1, 1, "a"), (40, 200, 5, "a")), "other")
    store_run(store, "other")
    published(home)
    drawn_here = files(home)
    for module in (history, run_files):
        monkeypatch.setattr(module, "MANY_RUNS", 1)
    monkeypatch.setattr("pipelines.processes.spare_cores", lambda: 1)
    for audience in ("app", "other"):
        store.for_audience(audience).points.unlink()
    for path in home.site.glob("accuracy/runs/*"):
        path.unlink()
    with monkeypatch.context() as patch:
        for module in (history, run_files):
            patch.setattr(module, "load_run", None)  # Reading a run in this process would fail.
        patch.setattr(run_files, "map_on_every_core", leaving_a_draft)
        published(home)
    assert files(home) == drawn_here

    store.for_audience("app").points.unlink()
    save("torn", store.for_audience("app").run_file(runs[0].run_id))
    with pytest.raises(DamageError, match=runs[0].run_id):
        published(home)
