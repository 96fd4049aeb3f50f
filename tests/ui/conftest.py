import pytest

from pipelines.config.home import Home
from tests.ui.dev_server import dagster_dev


@pytest.fixture(scope="package")
def dev(tmp_path_factory):
    """One `dagster dev` for all the tests that can share it, since it takes long to start."""
    with dagster_dev(Home(tmp_path_factory.mktemp("dev") / "home")) as server:
        yield server
