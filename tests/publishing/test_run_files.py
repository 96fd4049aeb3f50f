"""Runs' files on the site: compressed on request, and drawn in other processes when they are many."""

import gzip

import pytest

from pipelines.errors import DamageError
from pipelines.publishing import run_files
from tests.builders import load, reviews, save
from tests.faults.trial import contents
from tests.publishing.reading import published, store_run
from tests.servers import ask, serving_site


@pytest.fixture
def runs(store):
    load(store, reviews((40, 1, 1, "a"), (40, 2, 5, "a"), (40, 200, 5, "a")))
    return store_run(store, age=1), store_run(store)


def test_a_compressed_run_is_served_and_verified_at_its_own_addresses(hindcast, home, runs):
    old, _ = runs
    published(home)
    plain = contents(home.site, "accuracy/runs/*")
    save("[report]\ncompress_runs = true", home.settings)
    published(home, report={"compress_runs": True})

    stored = contents(home.site, "accuracy/runs/*")
    assert stored.keys() == {f"{path}.gz" if old.run_id in path else path for path in plain}
    with serving_site(home) as address:
        for path, content in plain.items():
            reply = ask(address, f"/{path}")
            assert (reply.status, reply.text) == (200, content.decode(errors="replace"))
            assert ask(address, f"/{path}", {"If-None-Match": reply.headers["ETag"]}).status == 304
        page = ask(address, f"/accuracy/runs/{old.run_id}.html")
        assert page.headers["Content-Type"] == "text/html; charset=utf-8"
        assert page.headers["Access-Control-Allow-Origin"] == "*"
    assert hindcast("verify").status == 0
    for spoilt in (gzip.compress(b"{}"), b"torn"):
        save(spoilt, home.site / f"accuracy/runs/{old.run_id}.json.gz")
        assert hindcast("verify").status == 1

    published(home)
    assert contents(home.site, "accuracy/runs/*") == plain


@pytest.mark.slow
def test_other_processes_draw_the_same_files_and_damage_is_still_named(home, store, runs, monkeypatch):
    published(home)
    drawn_here = contents(home.site, "accuracy/runs/*")
    monkeypatch.setattr(run_files, "_BATCH_RUNS", 1)
    monkeypatch.setattr(run_files, "spare_cores", lambda: 1)
    with monkeypatch.context() as patch:
        patch.setattr(run_files, "run_documents", None)  # Drawing in this process would fail.
        patch.setattr("pipelines.publishing.site.code_version", lambda: "next release")
        for path in home.site.glob("accuracy/runs/*"):
            path.unlink()
        published(home)
    assert contents(home.site, "accuracy/runs/*") == drawn_here

    monkeypatch.setattr("pipelines.publishing.history._file_stamp", lambda _path: (1, 1))
    published(home)
    save("torn", store.for_audience("app").run_file(runs[0].run_id))
    monkeypatch.setattr("pipelines.publishing.site.code_version", lambda: "a later release")
    with pytest.raises(DamageError, match=runs[0].run_id):
        published(home)
