"""Backtest every CSV in a folder on windows that do not overlap, and print the mean NDAM of each answerer."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

HINDCAST = Path(sys.executable).with_name("hindcast")


def backtest(file: Path, options: list[str]) -> list[dict[str, object]]:
    """One row for each window that could be scored."""
    with tempfile.TemporaryDirectory() as home:
        subprocess.run([HINDCAST, "ingest", file, "--home", home, "--json"], check=True, stdout=subprocess.DEVNULL)
        done = subprocess.run([HINDCAST, "backtest", *options, "--home", home, "--json"], stdout=subprocess.PIPE)
    runs = [json.loads(line) for line in done.stdout.splitlines()]
    summaries = [run["summary"] for run in runs if run["status"] == "scored"]
    return [
        {"app": file.stem, **s["ndam"], "ceiling": s["ceiling"], "noise_limit": s["noise_limit"]} for s in summaries
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `hindcast backtest`.")
    parser.add_argument("folder", type=Path)
    arguments, options = parser.parse_known_args()
    windows = pl.DataFrame([row for file in sorted(arguments.folder.glob("*.csv")) for row in backtest(file, options)])
    if windows.is_empty():
        sys.exit(f"No window could be scored in {arguments.folder}.")
    apps = windows.group_by("app", maintain_order=True).agg(pl.len().alias("windows"), pl.all().mean())
    overall = apps.select(pl.lit("mean").alias("app"), pl.sum("windows"), pl.exclude("app", "windows").mean())
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, float_precision=4, tbl_formatting="MARKDOWN"):
        print(pl.concat([apps, overall]))
    mean = overall.row(0, named=True)
    for answerer in ("audience", "trend_prior", "ungrounded"):
        closed = (mean[answerer] - mean["recent_prior"]) / (mean["noise_limit"] - mean["recent_prior"])
        print(f"{answerer} closes {closed:.1%} of the gap from the recent prior to the noise limit")


if __name__ == "__main__":
    main()
