import polars as pl
import pytest

from pipelines.cli.main import main
from pipelines.config.home import Home
from tests.builders import app_reviews, day, save
from tests.faults.trial import Trial, copy_home, figures, sabotaged


@pytest.fixture(scope="session")
def used_home(tmp_path_factory):
    """It has all but the last 60 days of an app's reviews, a run and a site."""
    folder = tmp_path_factory.mktemp("used")
    file = save(app_reviews().filter(pl.col("created_at").cast(pl.String) < day(59)).write_csv(), folder / "old.csv")
    assert main(["run", str(file), "--audience", "app", "--home", str(folder / "home")]) == 0
    return Home(folder / "home")


@pytest.fixture(scope="session")
def trial(tmp_path_factory, used_home):
    folder = tmp_path_factory.mktemp("undisturbed")
    file, after = save(app_reviews().tail(500).write_csv(), folder / "new.csv"), Home(folder / "home")
    finished = sabotaged(copy_home(used_home, after), file, "none", "never", folder / "journal")
    assert (finished.returncode, len(figures(after))) == (0, 2), finished.stderr
    return Trial(used_home, file, after, (folder / "journal").read_text().split())
