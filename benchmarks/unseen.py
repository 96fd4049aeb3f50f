"""Score the local engine on unseen topics, with each app and its topics left out of the tuning.

    python benchmarks/unseen.py FOLDER [--config SETTINGS]

Two sets of themes are asked about: each app's own, and general topics that any app might have.
"""

import argparse
import datetime as dt
import itertools
import multiprocessing
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from tables import markdown

from pipelines.config.home import Home
from pipelines.config.input import ReadOptions
from pipelines.config.loading import load_settings
from pipelines.config.settings import Method, Settings, TopicSettings
from pipelines.method.answerers.unseen.baselines import BaselineCounter
from pipelines.method.answerers.unseen.blind import without
from pipelines.method.answerers.unseen.engine import theme_of
from pipelines.method.answerers.unseen.forecast import SHIPPED, Tuning, read_signals
from pipelines.method.labels.codebook import build_codebook
from pipelines.reviews.corpus import Corpus, current_corpus
from pipelines.reviews.ingestion.ingest import ingest
from pipelines.reviews.readers.read_files import read_files
from pipelines.reviews.split import Split, split
from pipelines.reviews.windows import Windows
from pipelines.scoring.metrics import ndam
from pipelines.scoring.real_answers import count_theme_ratings
from pipelines.scoring.references import noise_limit
from pipelines.store.store import Store

WINDOWS = 9
GENERAL_TOPICS = {
    "cancelling": "cancel|unsubscri",
    "choice": "variety|selection|choice|range",
    "device": "phone|android|ipad|tablet|samsung",
    "email": "e-?mail",
    "family": r"family|kids?\b|child|wife|husband|friend",
    "health": "health|stress|anxi|mood",
    "information": "information|detail|content",
    "installing": "install|download",
    "learning": "learn|teach|lesson|tip",
    "location": r"location|\bgps\b|\bmap",
    "messages": "messag|chat|text",
    "offers": r"\bfree\b|discount|offer|deal",
    "photos": "photo|picture|image|camera",
    "recommending": "recommend",
    "routine": "daily|every ?day|routine",
    "saving": r"\bsav(e|ing)|favou?rite|history",
    "screens": "screen|button|page|menu",
    "search": "search|filter|sort",
    "sound": "voice|audio|sound|music",
    "staff": "staff|agent|representative|employee|team",
    "travel": "travel|abroad|trip|holiday",
    "trust": "trust|reliab|honest|scam",
    "waiting": r"minutes?\b|hours?\b|wait",
    "website": "website|browser|desktop|online",
}
GRID = [
    Tuning(*constants)
    for constants in itertools.product(
        (0, 0.25, 0.5, 0.75, 1), (0, 0.5, 1, 1.25, 1.5, 1.75, 2), (0, 0.1, 0.2, 0.3, 0.4)
    )
]
COLUMNS = ("overall", "other_topics", "left_out", "shipped", "sighted", "noise_limit")

Row = dict[str, object]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="one CSV file for each corpus")
    parser.add_argument("--config", type=Path, help="settings whose themes are a third set")
    arguments = parser.parse_args()
    general = TopicSettings(builtin=False, discover=0, patterns=GENERAL_TOPICS)
    sets = {"own themes": Settings(), "general topics": Settings(themes=general)}
    if arguments.config:
        with tempfile.TemporaryDirectory() as empty:
            sets["configured themes"] = load_settings(Home(Path(empty)), arguments.config)
    methods = {name: settings.method() for name, settings in sets.items()}
    files = sorted(arguments.folder.glob("*.csv"), key=lambda file: -file.stat().st_size)
    with multiprocessing.get_context("spawn").Pool() as pool:
        corpora = pool.starmap(questions_of, [(file, methods) for file in files], chunksize=1)
    questions = pl.DataFrame([row for rows in corpora for row in rows])
    print(f"Best on everything: {GRID[best_tuning(questions)]}. Shipped: {SHIPPED}.\n")
    show(with_left_out_scores(questions))


def questions_of(file: Path, methods: dict[str, Method]) -> list[Row]:
    """A row for each question in the corpus's latest windows that have any."""
    now = dt.datetime.now(dt.UTC)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        ingest(store, "corpus", read_files([file], Settings().input, ReadOptions(), now), now=now)
        corpus = current_corpus(store.for_audience("corpus"))
        for name, method in methods.items():
            scored = filter(None, (score(sides, method) for sides in splits(corpus, method)))
            for window in itertools.islice(scored, WINDOWS):
                rows += [{"app": file.stem, "set": name, **row} for row in window]
    return rows


def splits(corpus: Corpus, method: Method) -> Iterator[Split]:
    """The windows that have enough reviews, newest first."""
    span = (corpus.newest_day - corpus.versions.select("day").min().item()).days
    for back in range(0, span, method.test_days):
        sides = split(corpus, Windows.ending(corpus.newest_day - dt.timedelta(back), method))
        if min(len(sides.training), len(sides.heldout)) >= method.questions.min_answers:
            yield sides


def score(sides: Split, method: Method) -> list[Row]:
    codebook = build_codebook(sides.training, method)
    counter = BaselineCounter(sides.training, codebook.themes)
    rows: list[Row] = []
    for truth in count_theme_ratings(sides.heldout, codebook, method.questions.min_answers):
        theme, real = theme_of(truth.question, codebook.themes), truth.counts / truth.counts.sum()
        signals = read_signals(theme, without(sides.training, [theme]))
        baselines = counter.answers(theme, [theme])
        if signals is None or not all(answer.shares for answer in baselines.values()):
            continue
        rows.append(
            {
                "half": zlib.crc32(theme.name.encode()) % 2,
                "grid": [float(ndam(signals.forecast(tuning), real)) for tuning in GRID],
                "shipped": float(ndam(signals.forecast(), real)),
                "noise_limit": noise_limit(truth.counts),
                **{name: float(ndam(np.array(a.shares), real)) for name, a in baselines.items()},
            }
        )
    return rows


def best_tuning(questions: pl.DataFrame) -> int:
    """The position in `GRID` with the best mean over the apps and sets of themes."""
    means = [np.mean(own["grid"].to_list(), axis=0) for own in questions.partition_by("app", "set")]
    return int(np.mean(means, axis=0).argmax())


def with_left_out_scores(questions: pl.DataFrame) -> pl.DataFrame:
    """Score each question with constants from the other apps, on the other half of the topics."""
    parts = []
    for (app, half), own in questions.partition_by("app", "half", as_dict=True).items():
        chosen = best_tuning(questions.filter(pl.col("app") != app, pl.col("half") != half))
        parts.append(own.with_columns(left_out=pl.col("grid").list.get(chosen)))
    return pl.concat(parts)


def show(questions: pl.DataFrame) -> None:
    """Print the means over the apps for each set of themes, and then each app's gap closed."""
    baseline = pl.col("other_topics")
    gap_closed = (pl.col("left_out") - baseline) / (pl.col("noise_limit") - baseline)
    by_app = questions.group_by("set", "app").agg(pl.mean(*COLUMNS), questions=pl.len())
    by_set = by_app.group_by("set").agg(pl.mean(*COLUMNS), pl.sum("questions"))
    markdown(
        [
            {
                "Themes": row["set"],
                "Questions": str(row["questions"]),
                **{name: f"{row[name]:.3f}" for name in COLUMNS},
                "Gap closed": f"{row['closed']:.0%}",
            }
            for row in by_set.with_columns(closed=gap_closed).sort("set").iter_rows(named=True)
        ]
    )
    closed = by_app.with_columns(closed=(100 * gap_closed).round().cast(pl.Int64))
    with pl.Config(tbl_rows=-1):
        print(closed.pivot("set", index="app", values="closed").sort("app"))


if __name__ == "__main__":
    main()
