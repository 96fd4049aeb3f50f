"""Prove that the dependencies come as wheels on every platform and Python that the README promises.

They are taken both as locked and as an installer would resolve them today, which is to the newest
release even if it has no wheel. Each set is then installed, for each platform and Python, in a dry
run that may build nothing.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

UV = os.environ.get("UV", "uv")
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
OLDEST_MACOS = "14.0"
PYTORCH_PLATFORMS = ("x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "aarch64-apple-darwin")
PLATFORMS = (*PYTORCH_PLATFORMS, "x86_64-apple-darwin")

LOCKED = ("export", "--frozen", "--no-emit-project")
NEWEST = (
    "pip",
    "compile",
    "pyproject.toml",
    "--no-config",
    "--universal",
    "--python-version",
    PYTHONS[0],
)
INSTALLS = {
    "locked, for development and the image": ((*LOCKED, "--extra", "cluster"), PLATFORMS),
    "locked, with every extra": ((*LOCKED, "--all-extras"), PYTORCH_PLATFORMS),
    "newest": (NEWEST, PLATFORMS),
    "newest, with cluster": ((*NEWEST, "--extra", "cluster"), PLATFORMS),
    "newest, with every extra": ((*NEWEST, "--all-extras"), PYTORCH_PLATFORMS),
}


def faults(project: Path, resolve: tuple[str, ...], platforms: tuple[str, ...]) -> Iterator[str]:
    """Each platform and Python on which some dependency from `resolve` would have to be built."""
    with tempfile.TemporaryDirectory() as folder:
        pins = f"{folder}/pylock.toml"
        subprocess.run([UV, "--quiet", *resolve, "--output-file", pins], cwd=project, check=True)
        for platform, python in itertools.product(platforms, PYTHONS):
            command = [
                UV,
                "--quiet",
                "pip",
                "install",
                "--dry-run",
                "--offline",
                "--target",
                "empty",
                "-r",
                pins,
            ]
            command += [
                "--python",
                sys.executable,
                "--python-platform",
                platform,
                "--python-version",
                python,
            ]
            command += ["--only-binary", ":all:"]
            if platform.endswith("darwin") and python == "3.14":
                command += [
                    "--no-binary",
                    "watchdog",
                ]  # Dagster takes no release that has this wheel.
            environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
            tried = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True
            )
            if tried.returncode:
                yield f"{platform}, Python {python}: {tried.stderr.strip()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "project", nargs="?", type=Path, default=Path(), help="the folder of pyproject.toml"
    )
    project, status = parser.parse_args().project, 0
    for name, (resolve, platforms) in INSTALLS.items():
        found = list(faults(project, resolve, platforms))
        print(f"{name}: {'FAILED' if found else 'ok'}", *found, sep="\n  ")
        status |= bool(found)
    sys.exit(status)


if __name__ == "__main__":
    main()
