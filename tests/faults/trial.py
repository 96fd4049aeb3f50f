"""One `hindcast run FILE` on a home that is in use, and what must be true however it ends."""

import json
import os
import random
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from pipelines.config.home import Home
from pipelines.reviews.corpus import current_corpus
from pipelines.store.store import Store
from tests.builders import current_runs

ROOT = Path(__file__).parents[2]


def copy_home(source, target):
    shutil.copytree(source.root, target.root, symlinks=True)
    return target


def contents(folder, pattern="**/*"):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob(pattern) if path.is_file()}


def versions(home):
    return sorted(current_corpus(Store(home.store).for_audience("app")).versions["version"])


def figures(home):
    return [run.model_dump(exclude={"measured_at"}) for run in current_runs(Store(home.store).for_audience("app"))]


def sabotaged(home, file, fault, moment, journal, wrapper=()):
    command = [*wrapper, sys.executable, "-m", "tests.faults.saboteur", fault, moment, journal]
    command += ["run", file, "--audience", "app", "--earlier-windows", "0"]
    environment = os.environ | {"HINDCAST_HOME": str(home.root), "HINDCAST_CONFIG": ""}
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=300)


@dataclass(frozen=True)
class Trial:
    before: Home
    file: Path
    after: Home
    """As an undisturbed run left it."""
    moments: list[str]
    """All that the undisturbed run passed."""

    def moment(self, kind, seed):
        """A moment of this stage and kind. Different seeds give different ones, while there are any."""
        moments = [each for each in self.moments if each.startswith(kind)]
        random.Random(kind).shuffle(moments)
        return moments[seed % len(moments)]

    def run(self, home, fault, moment, wrapper=()):
        journal = Path("journal").absolute()
        finished = sabotaged(home, self.file, fault, moment, journal, wrapper)
        assert moment in journal.read_text().split(), f"the fault never came: {finished.stderr}"
        return finished

    def assert_whole(self, home, hindcast):
        for kept in ("audiences/*/reviews/*", "audiences/*/runs/*"):
            assert contents(home.store, kept).items() >= contents(self.before.store, kept).items()
        assert versions(home) in (versions(self.before), versions(self.after))
        assert figures(home) in (figures(self.before), figures(self.after))
        status = hindcast("status", "--json", "--home", home.root)
        assert (status.status, status.documents[0]["audiences"][0]["error"]) == (0, None)
        if contents(home.site) != contents(self.before.site):
            self._assert_new_site(home)

    def assert_finishes(self, home, hindcast):
        again = hindcast("run", self.file, "--audience", "app", "--json", "--home", home.root)
        assert again.status == 0, again.err
        assert again.documents[0]["run_id"] == figures(self.after)[-1]["run_id"]
        assert (versions(home), figures(home)) == (versions(self.after), figures(self.after))
        self._assert_new_site(home)

    def _assert_new_site(self, home):
        site = contents(home.site)
        assert site.keys() == contents(self.after.site).keys()
        assert all(is_whole(name, content) for name, content in site.items())
        assert members(home) == members(self.after)


def members(home):
    return json.loads(home.report.read_bytes())["headline"]["members"]


def is_whole(name, content):
    ends = {"html": b"</html>", "css": b"}", "svg": b"</svg>", "xml": b"</feed>", "parquet": b"PAR1", "csv": b"\n"}
    return bool(json.loads(content)) if name.endswith(".json") else content.endswith(ends[name.rpartition(".")[2]])
