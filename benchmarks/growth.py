"""Measure the bytes that each further date adds to the store, the site and Dagster's state."""

import argparse
import tempfile
from pathlib import Path

from speed import HINDCAST, seconds

from pipelines.config.home import Home

FIRST_DATES, MORE_DATES = 5, 15


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def sizes_after(home: Home, dates: int) -> dict[str, int]:
    """Score this many of the newest days, and publish both ways."""
    seconds(HINDCAST, "backtest", "--every=1", f"--count={dates}", "--home", home.root)
    sizes = {"store": size(home.store), "site": size(home.site), "Dagster": size(home.dagster)}
    compressing = home.root / "compressing.toml"
    compressing.write_text("[report]\ncompress_runs = true\n")
    seconds(HINDCAST, "publish", "--home", home.root, "--config", compressing)
    return sizes | {"site with compress_runs": size(home.site)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="over a year of reviews")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        seconds(HINDCAST, "ingest", arguments.file, "--home", folder)
        before = sizes_after(home, FIRST_DATES)
        after = sizes_after(home, FIRST_DATES + MORE_DATES)
    for name, bytes_before in before.items():
        print(f"{name}: {(after[name] - bytes_before) / MORE_DATES / 1000:.0f} kB for each date")


if __name__ == "__main__":
    main()
