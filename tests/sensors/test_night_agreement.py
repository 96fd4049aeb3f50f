"""`hindcast nightly` and the daemon do the same night's work, in the same order."""

import dagster as dg
import pytest

from pipelines.config.home import Home
from pipelines.config.loading import load_settings
from pipelines.errors import HindcastError
from pipelines.operations.missed import missed_until
from pipelines.operations.nightly import begin_night
from pipelines.resources.instance import open_instance
from pipelines.scoring.archive import dates_in
from pipelines.store.store import Store
from pipelines.workflows.night import run_night
from pipelines.workflows.workspace import Workspace
from tests.builders import AS_OF, current_runs, day, load, reviews, save
from tests.sensors.daemon import Daemon, night_begins

TONIGHT = 3
"""The night that begins this many days after the as-of date scores that date."""
SETTINGS = "[inbox]\nsettle_seconds = 0\n[nightly]\ncatch_up_days = 1\n[audiences.app-copy]\napp = 'app'\n"
MODEL_WITH_NO_BUDGET = (
    "[personas]\nengine = 'llm'\n[llm]\nmodel = 'm'\nbudget = 0\nmodels.m = { input_price = 1, output_price = 10 }\n"
)


def troubled_home(folder, settings):
    """A home with two missed nights, a refused inbox file, an empty inbox folder and two new audiences.

    One of those is small, and the reviews of the other ended long ago.
    """
    home = Home(folder)
    save(settings, home.settings)
    load(Store(home.store), reviews((40, 100, 5, "a"), (40, 2, 5, "a")))
    begin_night(home, load_settings(home), night_begins(TONIGHT - 2))
    save("created_at\n2025-01-01", home.inbox / "app/no-ratings.csv")
    save(reviews((5, 1, 5, "a")).write_csv(), home.inbox / "small/a.csv")
    save(reviews((40, 400, 5, "b"), (40, 300, 5, "b")).write_csv(), home.inbox / "old/a.csv")
    (home.inbox / "empty").mkdir()
    return home


def jobs_run(instance):
    """The job, partition and success of each ingest and evaluation, oldest first."""
    runs = reversed(instance.get_runs())
    return [
        (run.job_name, run.tags["dagster/partition"], run.is_success)
        for run in runs
        if run.job_name in ("ingest", "evaluate")
    ]


def outcomes(home):
    """Each audience's runs, dates with too few reviews, and dates that are still missed."""
    found = {}
    for name in ("app", "app-copy", "small", "empty", "old"):
        audience_store = Store(home.store).for_audience(name)
        runs = [(run.run_id, run.as_of, run.occasion, run.summary) for run in current_runs(audience_store)]
        found[name] = runs, dates_in(audience_store.insufficient), missed_until(audience_store, AS_OF)
    return found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("more_settings", "caught_up"),
    [("", [f"{day(1)}|app", f"{day(1)}|app-copy", f"{day(300)}|old"]), (MODEL_WITH_NO_BUDGET, [])],
    ids=["local engine", "model that stops"],
)
@pytest.mark.usefixtures("model")
def test_the_command_and_the_daemon_run_the_same_jobs_and_store_the_same_outcomes(tmp_path, more_settings, caught_up):
    command_home = troubled_home(tmp_path / "command", SETTINGS + more_settings)
    with pytest.raises(HindcastError, match=r"no-ratings\.csv"):
        run_night(Workspace(command_home, load_settings(command_home)), night_begins(TONIGHT))
    with open_instance(command_home) as instance:
        command_jobs = jobs_run(instance)

    daemon_home = troubled_home(tmp_path / "daemon", SETTINGS + more_settings)
    with dg.instance_for_test() as instance:
        Daemon(daemon_home, instance).finish_night(TONIGHT)
        daemon_jobs = jobs_run(instance)

    assert command_jobs == daemon_jobs
    assert outcomes(command_home) == outcomes(daemon_home)
    own_dates = [f"{AS_OF}|{name}" for name in ("app", "app-copy", "small")]
    assert [partition for _, partition, _ in command_jobs] == ["app", "empty", "old", "small", *own_dates, *caught_up]
