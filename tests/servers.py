"""Starting Hindcast's servers on loopback, and talking to Dagster as its UI does."""

import contextlib
import http.client
import json
import signal
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from pathlib import Path
from urllib.parse import urlencode

import psutil
import uvicorn

from pipelines.config.loading import load_settings
from pipelines.publishing.server import build_app
from pipelines.workflows.ask import ask_in_app
from pipelines.workflows.workspace import Workspace

TOKEN = "a-long-token-for-the-tests"
HINDCAST = Path(sys.executable).with_name("hindcast")
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
ONE_WINDOW = "[holdout]\nearlier_windows = 0\n"


def no_night():
    """Settings that keep the nightly schedule from firing during a test, and a delivery to one date."""
    return f"{ONE_WINDOW}[nightly]\nat = '{(time.gmtime().tm_hour + 12) % 24}:00'\n"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(probe, seconds=240):
    """The probe's first true result. The deadline is only there to end a hang."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.5)
    return result


def is_listening(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@contextlib.contextmanager
def serving(*command, program=HINDCAST, **options):
    """The address of a server such as `hindcast ui`, which Ctrl-C must then stop, with all that it started."""
    port = free_port()
    process = subprocess.Popen([program, *command, "--port", str(port)], **options)
    try:
        eventually(lambda: process.poll() is not None or is_listening(port))
        assert process.poll() is None
        yield f"http://127.0.0.1:{port}"
    finally:
        children = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
        process.send_signal(signal.SIGINT)
        status = process.wait(90)
        left = [each for each in psutil.wait_procs(children, 30)[1] if each.status() != psutil.STATUS_ZOMBIE]
        for each in left:
            each.kill()
    assert (status, left) == (0, [])


@contextlib.contextmanager
def serving_site(home, token=TOKEN):
    """The address of what `hindcast serve` runs, in this process so that the libraries load once."""

    def ask_audience(*question):
        return ask_in_app(Workspace(home, load_settings(home)), *question)

    app = build_app(home, lambda: load_settings(home), token, ask_audience)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


def ask(address, path, headers=None, method="GET", form=None):
    connection = http.client.HTTPConnection(address.removeprefix("http://"), timeout=60)
    connection.request(method, path, form and urlencode(form), headers or {})
    response = connection.getresponse()
    response.text = response.read().decode(errors="replace")
    connection.close()
    return response


def graphql(address, query, **variables):
    body = json.dumps({"query": query, "variables": variables}).encode()
    reply = json.load(
        DIRECT.open(urllib.request.Request(f"{address}/graphql", body, {"Content-Type": "application/json"}))
    )
    assert "errors" not in reply, reply["errors"]
    return reply["data"]


def launch_backfill(address, assets, partitions):
    """Of some assets, as from the lineage, or with none of the evaluate job, as from its page."""
    launch = """mutation($backfill: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $backfill) {
        ... on LaunchBackfillSuccess { backfillId } ... on Error { message } } }"""
    location = {"repositoryName": "__repository__", "repositoryLocationName": "pipelines.definitions"}
    job = {"selector": {"partitionSetName": "evaluate_partition_set", "repositorySelector": location}}
    backfill = {"partitionNames": partitions} | (
        {"assetSelection": [{"path": [name]} for name in assets]} if assets else job
    )
    launched = graphql(address, launch, backfill=backfill)["launchPartitionBackfill"]
    assert "backfillId" in launched, launched
    return launched["backfillId"]


def finished_backfill(address, backfill):
    """Its status and runs once it has ended, and otherwise None."""
    query = """query($id: String!) { partitionBackfillOrError(backfillId: $id) {
        ... on PartitionBackfill { status error { message } runs { status } } } }"""
    found = graphql(address, query, id=backfill)["partitionBackfillOrError"]
    return found if found["status"] not in ("REQUESTED", "FAILING", "CANCELING") else None


def dagster_runs(address):
    return graphql(address, "{ runsOrError { ... on Runs { results { id jobName status } } } }")["runsOrError"][
        "results"
    ]
