"""The two servers, as real processes on loopback."""

import contextlib
import json
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextlib.contextmanager
def serving(command):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = subprocess.Popen([Path(sys.executable).with_name("hindcast"), command, "--port", str(port)])
    try:
        for _ in range(600):
            assert process.poll() is None
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(60)


def test_serve_answers_the_public_routes_and_nothing_else():
    with serving("serve") as address:
        assert b"The verdict is pending" in DIRECT.open(f"{address}/accuracy").read()
        assert b"The hold-out" in DIRECT.open(f"{address}/accuracy/methodology").read()
        assert json.load(DIRECT.open(f"{address}/accuracy/report.json"))["headline"] is None
        with pytest.raises(urllib.error.HTTPError, match="404"):
            DIRECT.open(f"{address}/../../dagster/dagster.yaml")


def test_the_ui_shows_the_graph_and_what_the_cli_ran(hindcast, app_file):
    assert hindcast("ingest", app_file).status == 0
    query = "{ assetNodes { assetKey { path } } runsOrError { ... on Runs { results { jobName status } } } }"
    with serving("ui") as address:
        body = json.dumps({"query": query}).encode()
        request = urllib.request.Request(f"{address}/graphql", body, {"Content-Type": "application/json"})
        data = json.load(DIRECT.open(request))["data"]
    assert len(data["assetNodes"]) == 12
    assert {"jobName": "ingest", "status": "SUCCESS"} in data["runsOrError"]["results"]


def test_a_busy_port_is_explained(hindcast):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = hindcast("ui", "--port", taken.getsockname()[1])
    assert done.status == 2
    assert "choose another with --port" in done.last_words
