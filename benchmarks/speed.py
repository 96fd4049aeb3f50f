"""Time whole commands on a folder of reviews, in floors: the time to import the libraries."""

import argparse
import datetime as dt
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HINDCAST = Path(sys.executable).with_name("hindcast")
IMPORTS = "import dagster, duckdb, great_expectations, polars, scipy.stats"
LAST_DAY = dt.date(2024, 12, 31)


def measure(*command: str | Path) -> tuple[float, float]:
    """Run a command, and return its time in seconds and the GiB that its largest process needed."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed, so it has no time.")
    elapsed = time.perf_counter() - start
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return elapsed, usage.ru_maxrss * bytes_per_unit / 2**30


def seconds(*command: str | Path) -> float:
    return measure(*command)[0]


def floor_seconds() -> float:
    """The time to import the libraries. It drifts, so measure it around each timed command."""
    return statistics.median(seconds(sys.executable, "-c", IMPORTS) for _ in range(3))


def write_many(files: list[Path], size: int, path: Path) -> None:
    """Write three years of reviews, each spliced from two real ones with the same rating."""
    # Imported here to keep the parent small, since a command inherits its peak of memory.
    import numpy as np
    import polars as pl

    random, text = np.random.default_rng(0), pl.col("text").fill_null("")
    real = pl.concat(
        pl.read_csv(file, infer_schema=False).select("rating", "text") for file in files
    )
    words = text.str.split(" ")
    start, end = words.list.head(words.list.len() // 2), words.list.slice(words.list.len() // 2)
    halves = real.select("rating", start=start.list.join(" "), end=end.list.join(" "))
    ages = pl.duration(seconds=pl.lit(random.integers(3 * 365 * 86_400, size=size)))
    halves.sample(size, with_replacement=True, seed=0).select(
        "rating",
        review_id=pl.int_range(size),
        created_at=(pl.lit(dt.datetime.combine(LAST_DAY, dt.time(23))) - ages).dt.strftime(
            "%Y-%m-%dT%H:%M:%SZ"
        ),
        text=pl.col("start") + " " + pl.col("end").shuffle(0).over("rating"),
        platform=pl.Series(random.choice(["ios", "android"], size)),
    ).write_csv(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reviews", type=Path, help="a CSV file, or a folder whose largest is used")
    parser.add_argument(
        "--weeks", type=int, default=0, help="how many weekly dates to backtest after the first run"
    )
    parser.add_argument(
        "--many",
        type=int,
        nargs="+",
        default=[],
        metavar="N",
        help="also run on N reviews made from all the files",
    )
    arguments = parser.parse_args()
    files = (
        sorted(arguments.reviews.glob("*.csv"))
        if arguments.reviews.is_dir()
        else [arguments.reviews]
    )
    if not files or not files[0].exists():
        parser.error(f"{arguments.reviews} has no CSV file")
    largest = max(files, key=lambda file: file.stat().st_size)
    floors = [floor_seconds()]
    with tempfile.TemporaryDirectory() as folder:

        def report(name: str, home: str, *command: str | Path) -> None:
            elapsed, memory = measure(HINDCAST, *command, "--home", Path(folder, home))
            floors.append(floor_seconds())
            floor = statistics.mean(floors[-2:])
            print(
                f"{name}: {elapsed / floor:.1f} floors of {floor:.1f} s, "
                f"{memory:.1f} GiB in its largest process",
                flush=True,
            )

        report(f"first run on {largest.name}", "real", "run", largest)
        if arguments.weeks:
            report(
                f"{arguments.weeks} weekly dates",
                "real",
                "backtest",
                "--every=7",
                f"--count={arguments.weeks}",
            )
        for size in arguments.many:
            many, home = Path(folder, "many.csv"), f"many-{size}"
            # Write in another process, since a command would inherit this one's peak of memory.
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                pool.apply(write_many, (files, size, many))
            day_before = LAST_DAY - dt.timedelta(1)
            report(f"first run on {size:,}", home, "run", many, f"--as-of={day_before}")
            report("the next day", home, "run", f"--as-of={LAST_DAY}")


if __name__ == "__main__":
    main()
