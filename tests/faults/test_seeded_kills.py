"""SIGKILL at 200 seeded moments of the commands that change a home."""

import contextlib
import io
import itertools
import json
import multiprocessing
import os
import random
import runpy
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pytest

from pipelines.cli.main import main
from pipelines.comparisons.trials.archive import trials_of
from pipelines.comparisons.trials.result import trial_result
from pipelines.config.home import Home
from pipelines.reviews.corpus import open_corpus
from pipelines.scoring.archive import load_run, standing_run_ids, stored_run_ids
from pipelines.store.store import Store
from tests.builders import NOW, app_reviews, as_format_1, day, everything_in, save
from tests.faults.trial import contents, copy_home, is_whole, versions

pytestmark = [pytest.mark.faults, pytest.mark.kills]

KILLS = {"ingest": 35, "undo": 30, "erase": 35, "open": 20, "submit": 15, "migrate": 30, "publish": 35}
ERASED = "Please forget the zanzibar incident"
MIGRATED_RUNS = 8


def sabotage(home, fault, moment, command):
    """Run a command in a process of its own, and return its exit code and the moments that it reached."""
    journal = home.root.with_name(f"{home.root.name}.journal")
    context = multiprocessing.get_context("forkserver")  # The libraries then load once, and not for each kill.
    context.set_forkserver_preload(["dagster", "great_expectations", "scipy.stats"])
    arguments = [fault, moment, str(journal), *command]
    process = context.Process(target=run_saboteur, args=(home.root, arguments))
    process.start()
    process.join()
    return process.exitcode, journal.read_text().split()


def run_saboteur(root, arguments):
    os.environ["HINDCAST_HOME"] = str(root)
    os.chdir(root.parent)
    sys.argv[1:] = arguments
    runpy.run_module("tests.faults.saboteur", run_name="__main__")


def runs(home):
    app = Store(home.store).for_audience("app")
    return {run_id: load_run(app, run_id) for run_id in stored_run_ids(app)}


def state(home):
    """What a command changes in one step: the reviews, and each trial's entrants."""
    open_corpus.cache_clear()
    results = {trial.name: trial_result(trial, NOW.date()) for trial in trials_of(Store(home.store))}
    return versions(home), {name: [entry.name for entry in result.entries] for name, result in results.items()}


def public(home):
    """The runs that stand and the files of the site, which follow from that step."""
    return standing_run_ids(Store(home.store).for_audience("app")), contents(home.site).keys()


@dataclass(frozen=True)
class Scenario:
    before: Home
    command: list[str]
    after: Home
    moments: list[str]
    """Those of an undisturbed command, shuffled, with the stages and kinds of write taking turns."""


def prepare(name, home, folder):
    """Bring a used home to where the command starts, and return the command."""

    def hindcast(*arguments):
        with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
            assert main([*map(str, arguments), "--home", str(home.root)]) == 0

    late = app_reviews().tail(500)
    late = late.with_columns(text=pl.when(pl.int_range(500) == 499).then(pl.lit(ERASED)).otherwise("text"))
    new_reviews = str(save(late.write_csv(), folder / "new.csv"))
    if name in ("undo", "erase"):
        hindcast("run", new_reviews, "--audience", "app")
    if name == "erase":
        hindcast("frame", "freeze", "kept")
    if name == "submit":
        hindcast("trial", "open", "spring", "--past")
        hindcast("trial", "submit", "spring", save("rating\n1\n", folder / "first.csv"), "--name", "First")
    if name == "migrate":
        hindcast("backtest", "--as-of", day(61), "--every", 1, "--count", MIGRATED_RUNS - 1)
        as_format_1(Store(home.store))
    second_entry = str(save("rating\n5\n", folder / "second.csv"))
    return {
        "ingest": ["ingest", new_reviews, "--audience", "app"],
        "undo": ["undo"],
        "erase": ["erase", str(late["review_id"][-1])],
        "open": ["trial", "open", "autumn"],
        "submit": ["trial", "submit", "spring", second_entry, "--name", "Second"],
        "migrate": ["publish"],
        "publish": ["publish", "--afresh"],
    }[name]


def in_turns(moments):
    by_kind = {}
    for moment in random.Random(0).sample(moments, len(moments)):
        by_kind.setdefault(moment.rpartition("-")[0], []).append(moment)
    return [moment for turn in itertools.zip_longest(*by_kind.values()) for moment in turn if moment]


@pytest.fixture(scope="session")
def scenarios(tmp_path_factory, used_home):
    made = {}

    def scenario(name):
        if name not in made:
            folder = tmp_path_factory.mktemp(name)
            before = copy_home(used_home, Home(folder / "before"))
            command = prepare(name, before, folder)
            after = copy_home(before, Home(tmp_path_factory.mktemp(name) / "after"))
            status, moments = sabotage(after, "none", "never", command)
            assert status == 0
            if name == "migrate":  # It ends by deleting the last plain run, and publishing follows.
                moments = [each for each in moments if "database" not in each][: 3 + 4 * MIGRATED_RUNS]
            made[name] = Scenario(before, command, after, in_turns(moments))
        return made[name]

    return scenario


@pytest.mark.parametrize(
    ("name", "seed"),
    [
        pytest.param(name, seed, marks=[pytest.mark.thorough, pytest.mark.xdist_group(name)])
        for name, count in KILLS.items()
        for seed in range(count)
    ],
)
def test_a_killed_command_loses_nothing_and_can_be_finished(name, seed, scenarios, home, hindcast):
    scenario = scenarios(name)
    before, after, moment = scenario.before, scenario.after, scenario.moments[seed]
    status, reached = sabotage(copy_home(before, home), "kill", moment, scenario.command)
    assert (status, reached[-1]) == (-signal.SIGKILL, moment)

    assert state(home) in (state(before), state(after)), moment
    assert runs(home).items() >= runs(before).items(), moment
    assert all(is_whole(file, content) for file, content in contents(home.site).items()), moment
    assert json.loads(Path(home.report).read_bytes())["audiences"], moment
    checked = hindcast("status", "--json")
    assert (checked.status, checked.documents[0]["audiences"][0]["error"]) == (0, None), moment

    again = hindcast(*scenario.command, *(["--out", "second-pack"] if name == "open" else []))
    assert again.status == 0, f"{moment}: {again.err}"
    assert (state(home), public(home)) == (state(after), public(after)), moment
    assert hindcast("verify").status == 0, moment
    if name == "erase":
        assert ERASED.encode() in everything_in(before)
        assert ERASED.encode() not in everything_in(home), moment
    if name == "migrate":
        assert contents(home.store, "audiences/*/runs/[!.]*") == contents(after.store, "audiences/*/runs/*"), moment
