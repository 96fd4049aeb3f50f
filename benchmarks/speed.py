"""Time a first run on a file, and a weekly backtest after it, in multiples of the time to import the libraries."""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HINDCAST = Path(sys.executable).with_name("hindcast")
IMPORTS = "import dagster, duckdb, great_expectations, polars, scipy.stats"


def seconds(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def peak_gib() -> float:
    """The most memory that any command has used so far."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 2**30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--weeks", type=int, default=0, help="how many weekly dates to backtest")
    arguments = parser.parse_args()
    floor = statistics.median(seconds(sys.executable, "-c", IMPORTS) for _ in range(3))
    commands = {"first run": ["run", str(arguments.file)]}
    if arguments.weeks:
        commands[f"{arguments.weeks} weekly dates"] = ["backtest", "--every", "7", "--count", str(arguments.weeks)]
    with tempfile.TemporaryDirectory() as home:
        times = {name: seconds(HINDCAST, *command, "--home", home) for name, command in commands.items()}
    print(f"floor: {floor:.1f} s")
    for name, taken in times.items():
        print(f"{name}: {taken / floor:.1f} floors")
    print(f"peak memory: {peak_gib():.1f} GiB")


if __name__ == "__main__":
    main()
