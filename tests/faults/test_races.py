"""Four runs and two publishers at once, against a reader."""

import contextlib
import datetime as dt
import json
import shutil
import subprocess
import sys
import time

import polars as pl
import psutil
import pytest

from pipelines.publishing.pages import TOPICS
from pipelines.resources.instance import open_instance
from pipelines.reviews.corpus import current_corpus
from tests.builders import app_reviews, current_runs, day, evaluate, save
from tests.faults.trial import ROOT, contents, copy_home, is_whole, members
from tests.servers import DIRECT, HINDCAST, eventually, serving

FOLDERS = ("methodology", "latest", *TOPICS)

pytestmark = pytest.mark.faults


def reviews_between(first, last):
    written = pl.col("created_at").cast(pl.String).str.head(10)
    return app_reviews().filter(written.is_between(pl.lit(day(first)), pl.lit(day(last)))).write_csv()


def read_everything(home, store, address):
    """Whatever is partial or missing raises. Returns the run ids in the headline."""
    site = contents(home.site.resolve())
    report = json.loads(site["accuracy/report.json"])
    pages = {f"audiences/{each['audience']}/index.html" for each in report["audiences"]} | {
        f"runs/{point['run_id']}.html"
        for each in report["audiences"]
        for point in json.loads(site[f"accuracy/{each['audience']}.json"])["history"]
    }
    assert {name for name in site if name.endswith(".html")} == {
        f"accuracy/{name}" for name in (*pages, "index.html", *(f"{folder}/index.html" for folder in FOLDERS))
    }
    for name, content in site.items():
        assert is_whole(name, content)
        assert is_whole(name, (home.site / name).read_bytes())
        assert is_whole(name, DIRECT.open(f"{address}/{name}", timeout=120).read())
    for audience_store in map(store.for_audience, store.audiences()):
        assert current_corpus(audience_store).versions.height
        current_runs(audience_store)
    return tuple(member["run_id"] for member in report["headline"]["members"])


def waits_for_dagster(process):
    assert process.poll() is None
    with contextlib.suppress(OSError, psutil.Error):
        return any(file.path.endswith(".dagster.lock") for file in psutil.Process(process.pid).open_files())


def test_nothing_is_lost_and_nothing_partial_is_seen(used_home, home, store, monkeypatch):
    shutil.rmtree(copy_home(used_home, home).dagster)
    monkeypatch.setenv("HINDCAST_HOME", str(home.root))
    # No run's date is late enough to see another's file, so their order cannot change a score.
    twice = ("app", day(30), save(reviews_between(59, 30), "earlier.csv"))
    later = ("app", day(200), save(reviews_between(29, 0), "later.csv"))
    asked = [twice, twice, later, ("other", day(0), save(app_reviews(1800).write_csv(), "other.csv"))]

    with serving("serve") as address, contextlib.ExitStack() as started:

        def start(*command, **options):
            process = started.enter_context(subprocess.Popen(command, cwd=ROOT, **options))
            started.callback(process.kill)
            return process

        seen = [read_everything(home, store, address)]
        with store.lock("dagster"):  # The starting line: all six then want to create Dagster's database.
            run = (HINDCAST, "run", "--earlier-windows", "0")
            runs = [start(*run, file, "--audience", name, "--as-of", date) for name, date, file in asked]
            publishers = [start(sys.executable, "-m", "tests.faults.publisher", stdin=subprocess.PIPE) for _ in "ab"]
            eventually(lambda: all(map(waits_for_dagster, runs + publishers)))
        deadline = time.monotonic() + 600
        while any(each.poll() is None for each in runs + publishers):
            assert time.monotonic() < deadline, "they hang"
            seen.append(read_everything(home, store, address))
            for each in publishers if all(run.poll() is not None for run in runs) else ():
                each.stdin.close()
            time.sleep(0.05)
        assert [each.returncode for each in runs + publishers] == [0] * 6

    assert [current_corpus(store.for_audience(name)).versions.height for name in ("app", "other")] == [2000, 1800]
    stored = {
        (name, str(run.as_of)): run for name in store.audiences() for run in current_runs(store.for_audience(name))
    }
    assert list(stored) == [("app", day(200)), ("app", day(60)), ("app", day(30)), ("other", day(0))]
    for (name, date), run in stored.items():
        alone = evaluate(store, audience=name, as_of=dt.date.fromisoformat(date))
        assert (run.run_id, run.summary) == (alone.run_id, alone.summary)
    newest = (stored["app", day(30)].run_id, stored["other", day(0)].run_id)
    assert tuple(member["run_id"] for member in members(home)) == newest
    assert (seen[0], seen[-1]) == ((stored["app", day(60)].run_id,), newest)
    with open_instance(home) as instance:
        assert {run.status.name for run in instance.get_runs()} == {"SUCCESS"}
