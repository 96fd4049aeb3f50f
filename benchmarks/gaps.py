"""How often a test window is refused for a gap, both as it is and with its last days removed."""

import argparse
import datetime as dt
from pathlib import Path

import polars as pl

from pipelines.config.input import InputSettings, ReadOptions
from pipelines.config.settings import MIN_ANSWERS, Settings
from pipelines.reviews.coverage import find_gap
from pipelines.reviews.readers.read_files import read_files
from pipelines.reviews.windows import Windows

REMOVED_DAYS = (0, 30, 43)


def refusals(reviews: pl.DataFrame, removed_days: int) -> list[bool]:
    """Whether each window is refused. Windows are a week apart, and need enough reviews."""
    first, last = reviews.select(first=pl.min("day"), last=pl.max("day")).row(0)
    refused = []
    for back in range(0, (last - first).days, 7):
        windows = Windows.ending(last - dt.timedelta(back), Settings().method())
        remaining = reviews.filter(pl.col("day") <= windows.test_end - dt.timedelta(removed_days))
        held_out = remaining.filter(pl.col("day") >= windows.test_start).height
        if min(held_out, remaining.height - held_out) >= MIN_ANSWERS:
            refused.append(find_gap(remaining, windows) is not None)
    return refused


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="one CSV file for each corpus")
    for file in sorted(parser.parse_args().folder.glob("*.csv")):
        (export,) = read_files(
            [file], InputSettings(), ReadOptions(), dt.datetime.now(dt.UTC)
        ).exports
        reviews = export.reviews.select(known_from="created_at", day=pl.col("created_at").dt.date())
        cells = [file.stem]
        for days in REMOVED_DAYS:
            refused = refusals(reviews, days)
            cells.append(f"{days} days removed: {sum(refused)} of {len(refused)}")
        print(" | ".join(cells))


if __name__ == "__main__":
    main()
