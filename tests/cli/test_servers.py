"""The two servers, as real processes on loopback."""

import json
import socket
import urllib.error

import pytest

from tests.servers import DIRECT, serving


def test_serve_answers_the_public_routes_and_nothing_else():
    with serving("serve") as address:
        assert b"The verdict is pending" in DIRECT.open(f"{address}/accuracy").read()
        assert b"The hold-out" in DIRECT.open(f"{address}/accuracy/methodology").read()
        assert json.load(DIRECT.open(f"{address}/accuracy/report.json"))["headline"] is None
        with pytest.raises(urllib.error.HTTPError, match="404"):
            DIRECT.open(f"{address}/../../dagster/dagster.yaml")


def test_a_busy_port_is_explained(hindcast):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = hindcast("ui", "--port", taken.getsockname()[1])
    assert done.status == 2
    assert "choose another with --port" in done.last_words
