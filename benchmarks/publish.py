"""Time publishing one more run on a long history, in floors: the time to import the libraries.

The history is one real run of the file, copied to every audience and date with jittered figures.
"""

import argparse
import datetime as dt
import os
import random
import shutil
import statistics
import tempfile
from pathlib import Path

from speed import HINDCAST, floor_seconds, seconds

from pipelines.config.home import Home
from pipelines.scoring.archive import current_run_ids, load_run, store_outcome
from pipelines.scoring.run import Run
from pipelines.store.files import digest
from pipelines.store.store import Store


def copy_of(run: Run, audience: str, days_back: int) -> Run:
    """The run, moved to another audience and an earlier date, with slightly lower scores."""
    back = dt.timedelta(days_back)
    jitter = random.Random(f"{audience} {days_back}").uniform(0.97, 1)
    days = {
        name: getattr(run.holdout, name) - back for name in ("train_end", "test_start", "test_end")
    }
    questions = [
        each.model_copy(
            update={"ndam": each.ndam | {"audience": (each.ndam["audience"] or 0) * jitter}}
        )
        for each in run.questions
    ]
    changes = {
        "run_id": digest(audience, str(days_back)),
        "audience": audience,
        "as_of": run.as_of - back,
    }
    return run.model_copy(
        update=changes | {"holdout": run.holdout.model_copy(update=days), "questions": questions}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="over a year of reviews")
    parser.add_argument("--audiences", type=int, default=30)
    parser.add_argument("--dates", type=int, default=365)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        store, names = Store(home.store), [f"app-{number}" for number in range(arguments.audiences)]
        one_window = ("--audience", names[0], "--earlier-windows=0")
        seconds(HINDCAST, "run", arguments.file, *one_window, "--home", folder)
        first = store.for_audience(names[0])
        run = load_run(first, *current_run_ids(first).values())
        for audience_store in map(store.for_audience, names[1:]):
            shutil.copytree(first.batches, audience_store.batches)
            shutil.copy(first.catalogue, audience_store.catalogue)
        for name in names:
            for days_back in range(1, arguments.dates + 1):
                store_outcome(
                    store.for_audience(name), copy_of(run, name, days_back), experiment=False
                )

        floor_before = floor_seconds()
        whole = seconds(HINDCAST, "publish", "--home", folder)
        floor = (floor_before + floor_seconds()) / 2
        times = []
        for name in names[-3:]:
            store_outcome(store.for_audience(name), copy_of(run, name, 0), experiment=False)
            # Age the earlier builds, so that publishing deletes them as it would a night later.
            for build in home.root.glob(".sites/*"):
                os.utime(build, (0, 0))
            times.append(seconds(HINDCAST, "publish", "--home", folder))
        size = sum(path.stat().st_size for path in home.site.rglob("*"))
        print(f"floor: {floor:.1f} s")
        print(
            f"publishing {arguments.audiences * arguments.dates:,} runs for the first time: "
            f"{whole / floor:.0f} floors"
        )
        print(
            f"publishing one more: {statistics.median(times) / floor:.1f} floors, "
            f"and at most {max(times) / floor:.1f}"
        )
        print(
            f"front page: {home.front_page.stat().st_size / 1000:.0f} kB; whole site: "
            f"{size / 1e9:.1f} GB"
        )


if __name__ == "__main__":
    main()
