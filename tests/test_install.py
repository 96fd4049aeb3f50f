"""Installed outside the checkout, with dependencies resolved afresh, the sample runs."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
UV = os.environ.get("UV", "uv")

pytestmark = pytest.mark.install


def wheel(folder):
    subprocess.run([UV, "build", "--quiet", "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def last_commit(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, last_commit])
def test_the_sample_runs(source, tmp_path):
    environment = tmp_path / "environment"
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, environment], check=True)
    subprocess.run([UV, "pip", "install", "--quiet", "--python", environment, source(tmp_path / "dist")], check=True)
    subprocess.run([environment / "bin/hindcast", "run", "--sample"], check=True)
    ask = "import hindcast; hindcast.ask('Why?', ['a', 'b'], audience='fernwallet', home='.hindcast/sample')"
    subprocess.run([environment / "bin/python", "-c", ask], check=True)
    subprocess.run([environment / "bin/hindcast", "extension", "--sample", "--out", "built"], check=True)
    shipped = {path.name for path in (ROOT / "extension/src").iterdir()} - {"study.d.ts"}
    assert {path.name for path in (tmp_path / "built").iterdir()} == shipped | {"study.js"}
    assert list(environment.glob("lib/*/site-packages/hindcast/py.typed"))
    report = json.loads((tmp_path / ".hindcast/sample/site/accuracy/report.json").read_text(encoding="utf-8"))
    assert (report["status"], report["simulated"], len(report["audiences"])) == ("published", True, 2)
