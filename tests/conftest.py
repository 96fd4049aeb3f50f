import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from pipelines.cli.main import main
from pipelines.config.home import Home
from pipelines.operations import earlier_windows
from pipelines.store.store import Store
from tests.builders import app_reviews
from tests.method.llm.chat import KEY, ChatServer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "CONFIG", "WEBHOOK", "APP_TOKEN"):
        monkeypatch.delenv(f"HINDCAST_{name}", raising=False)
    for name in ("DAGSTER_HOME", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session", autouse=True)
def _one_window():
    """Earlier windows would multiply the time of every test that runs, so only some tests have them."""
    shipped = earlier_windows.DEFAULT_COUNT
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(earlier_windows, "DEFAULT_COUNT", 0)
        yield shipped


@pytest.fixture
def with_earlier_windows(_one_window, monkeypatch):
    """A first run or night scores earlier windows, as it does for users."""
    monkeypatch.setattr(earlier_windows, "DEFAULT_COUNT", _one_window)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / ".hindcast")


@pytest.fixture
def store(home):
    return Store(home.store)


@pytest.fixture
def app_file(tmp_path):
    app_reviews().write_csv(tmp_path / "app.csv")
    return tmp_path / "app.csv"


@pytest.fixture
def real_data():
    if not os.environ.get("HINDCAST_TEST_DATA"):
        pytest.skip("HINDCAST_TEST_DATA does not name a folder of real reviews")
    return Path(os.environ["HINDCAST_TEST_DATA"])


@pytest.fixture
def model(monkeypatch):
    """A chat-completions server on loopback, which the environment then names."""
    with ChatServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def documents(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def last_words(self):
        return self.err.splitlines()[-1]


@pytest.fixture
def hindcast(capsys):
    """The command, in this process so that the libraries load once."""

    def call(*arguments):
        return Finished(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return call
