"""Time the ingest of a large CSV file against that of its first tenth, and measure its memory."""

import argparse
import tempfile
from pathlib import Path

import polars as pl
from speed import HINDCAST, measure, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    whole = parser.parse_args().file
    rows = pl.scan_csv(whole, infer_schema=False)
    count = rows.select(pl.len()).collect().item()
    with tempfile.TemporaryDirectory() as name:
        tenth = Path(name, "tenth.csv")
        rows.head(count // 10).sink_csv(tenth)
        small = seconds(HINDCAST, "ingest", tenth, "--home", Path(name, "small"))
        large, memory = measure(HINDCAST, "ingest", whole, "--home", Path(name, "large"))
    print(
        f"{count:,} rows take {large / small:.1f} times as long as {count // 10:,}, "
        f"in {memory:.1f} GiB"
    )


if __name__ == "__main__":
    main()
