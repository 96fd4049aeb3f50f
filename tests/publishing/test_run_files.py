"""Runs' files on the site: smaller for earlier dates, and drawn in other processes when they are many."""

import gzip
import re

import pytest

from pipelines.errors import DamageError
from pipelines.publishing import breakdown, history, run_files
from pipelines.publishing.trust import WeakLabels
from pipelines.scoring.archive import withdraw
from tests.builders import app_reviews, load, reviews, save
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
    row = next(row for row in html.split("<tr")[1:] if Page(f"<tr{row}".split("<td")[0]).text.strip() == heading)
    return [Page(f"<td{cell}".split("</table>")[0]).text.strip() for cell in row.split("<td")[1:]]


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
        scores = (task.compared.ndam["audience"], task.compared.ndam["trend_prior"], task.compared.noise_limit)
        assert cells(short, task.title) == [f"{score:.3f}" for score in scores]
    assert cells(short, "Recency-weighted history")[0] == f"{run.summary.ndam['trend_prior']:.3f}"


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
        published(home)
    assert files(home) == drawn_here

    store.for_audience("app").points.unlink()
    save("torn", store.for_audience("app").run_file(runs[0].run_id))
    with pytest.raises(DamageError, match=runs[0].run_id):
        published(home)
