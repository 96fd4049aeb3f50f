"""The cluster of `deploy/`, as plain processes on loopback."""

import contextlib
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import yaml

from tests.servers import eventually, free_port, is_listening

ROOT = Path(__file__).parents[2]
COMPOSE = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]


def program(name):
    """Debian keeps PostgreSQL's programs off the PATH."""
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    assert found, f"{name} is not installed; Debian has it in the package postgresql or redis-server"
    return found


def kill_tree(process):
    """At once, as when a machine is lost."""
    if process.poll() is None:
        for each in [process, *psutil.Process(process.pid).children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()


class Cluster(contextlib.ExitStack):
    def __init__(self, home, folder):
        super().__init__()
        self.home, self.folder, self.workers = home, folder, {}
        self.ports = {name: free_port() for name in ("postgres", "redis", "code", "webserver")}
        self.address, self._password = f"http://127.0.0.1:{self.ports['webserver']}", secrets.token_hex()
        self.location = f"grpc:127.0.0.1:{self.ports['code']}"
        redis = f"redis://:{self._password}@127.0.0.1:{self.ports['redis']}"
        self.variables = {
            "POSTGRES_HOST": "127.0.0.1",
            "POSTGRES_PORT": str(self.ports["postgres"]),
            "POSTGRES_DB": "postgres",
            "POSTGRES_USER": "dagster",
            "POSTGRES_PASSWORD": self._password,
            "CELERY_BROKER_URL": f"{redis}/0",
            "CELERY_RESULT_BACKEND": f"{redis}/1",
            "OPENAI_API_KEY": "",
            "OPENAI_BASE_URL": "",
        }

    def start(self):
        self.home.dagster.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "deploy/dagster.yaml", self.home.dagster)
        self._start_postgres()
        redis = ["--bind", "127.0.0.1", "--port", self.ports["redis"], "--requirepass", self._password, "--save", ""]
        self._start("redis", [program("redis-server"), *redis], cwd=self.folder)
        for name in ("one", "two"):  # With one slot each, two runs at once are on two workers.
            flags = ["--concurrency", 1, "--hostname", f"{name}@localhost", "--include", "tests.cluster.sabotage"]
            self.workers[name] = self._start_service("worker", *flags, name=name)
        self._start_service("code")
        self._start_service("webserver")
        self._start_service("daemon")

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def _start_postgres(self):
        """It refuses to be root, and nobody else may enter pytest's folders."""
        folder, user = Path(self.enter_context(tempfile.TemporaryDirectory())), {}
        (folder / "password").write_text(self._password)
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (folder, folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        flags = [
            "--username=dagster",
            "--pwfile=password",
            "--auth=scram-sha-256",
            "--no-sync",
            "--no-locale",
            "-EUTF8",
        ]
        subprocess.run([program("initdb"), *flags, "data"], cwd=folder, check=True, **user)
        command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", self.ports["postgres"], "-k", "", "-F"]
        postgres = self._start("postgres", command, cwd=folder, **user)
        self.callback(postgres.wait, 60)
        self.callback(postgres.send_signal, signal.SIGQUIT)  # If killed, it would leave its shared memory behind.

    def _start_service(self, service, *flags, name=None):
        """With the Compose file's own command."""
        here = {
            "code": "127.0.0.1",
            "0.0.0.0": "127.0.0.1",
            "4000": self.ports["code"],
            "3000": self.ports["webserver"],
        }
        first, *rest = (here.get(word, word) for word in COMPOSE[service]["command"].split())
        home = {"HINDCAST_HOME": str(self.home.root), "DAGSTER_HOME": str(self.home.dagster), "HINDCAST_CONFIG": ""}
        environment = os.environ | self.variables | home | {"PYTHONPATH": str(ROOT), "TMPDIR": self._scratch()}
        command = [Path(sys.executable).with_name(first), *rest, *flags]
        return self._start(name or service, command, cwd=self.home.dagster, env=environment)

    def _scratch(self):
        """For the sockets that a killed process leaves. Their paths must be short."""
        return self.enter_context(tempfile.TemporaryDirectory())

    def _start(self, name, command, **options):
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, **options)
        self.callback(kill_tree, process)
        if name in self.ports:
            eventually(lambda: process.poll() is not None or is_listening(self.ports[name]))
            assert process.poll() is None, self.log(name)
        return process
