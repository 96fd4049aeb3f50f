"""Sliding windows of each corpus in a folder, prepared once so that scoring is quick."""

import argparse
import dataclasses
import datetime as dt
import functools
import multiprocessing
import pickle
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipelines.config.home import Home
from pipelines.config.input import ReadOptions
from pipelines.config.loading import load_settings
from pipelines.config.settings import Method, Settings
from pipelines.method.answerers.baselines import answer_as_baselines
from pipelines.method.answerers.evidence import retrieve
from pipelines.method.answerers.forecast.history import History, Writers, totals
from pipelines.method.answerers.forecast.persona_answers import mixture, persona_answers
from pipelines.method.answerers.forecast.persona_shares import persona_shares
from pipelines.method.answerers.forecast.tuning import SHIPPED, Tuning
from pipelines.method.answerers.local_engine import answer_as_audience
from pipelines.method.answerers.personas import build_personas
from pipelines.method.labels.codebook import build_codebook
from pipelines.method.questions.family import Shares
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.ingestion.ingest import ingest
from pipelines.reviews.readers.read_files import read_files
from pipelines.reviews.split import Split, split
from pipelines.reviews.windows import Windows
from pipelines.scoring.metrics import Scores, family_mean
from pipelines.scoring.question_scores import ScoredQuestion, score_question
from pipelines.scoring.real_answers import count_real_answers
from pipelines.store.store import Store

LEAST_HELD_OUT, LEAST_TRAINING = 100, 200
MEMORIES = (1 / 4, 1, 4)
"""The multiples of the forecast's weights among which an inner backtest may choose."""


@dataclass(frozen=True)
class SlidingWindow:
    """One corpus as of one date, with its real answers and all that a forecast needs."""

    corpus: str
    as_of: dt.date
    questions: list[ScoredQuestion]
    history: History
    """The history at the cut-off only, without the inner backtests."""
    inner_errors: Scores
    """`MEMORIES` × questions: the mean 1 − NDAM over the inner backtests."""

    @functools.cached_property
    def families(self) -> NDArray[np.str_]:
        return np.array([question.family for question in self.questions])

    @functools.cached_property
    def weights(self) -> Shares:
        """Each question's part in the mean over families."""
        return family_mean(np.eye(len(self.families)), self.families)

    @functools.cached_property
    def real(self) -> Shares:
        return np.concatenate([question.real for question in self.questions])

    def score(self, shares: Shares) -> float:
        """The mean NDAM of a forecast that has a share for each slot."""
        ndams = np.add.reduceat(np.minimum(shares, self.real), self.history.starts)
        return float(ndams @ self.weights)

    def baseline(self, name: str) -> float:
        """The mean NDAM of the answerer with this name."""
        return float(
            np.array([question.ndam[name] or 0 for question in self.questions]) @ self.weights
        )

    @property
    def noise_limit(self) -> float:
        return float(np.array([question.noise_limit for question in self.questions]) @ self.weights)


def forecast(history: History, tuning: Tuning = SHIPPED) -> Shares:
    """The audience's shares under these constants, as origins × slots."""
    review_shares = persona_shares(history.writers, tuning)
    return mixture(persona_answers(history, review_shares, tuning), history)


def with_memory(factor: float) -> Tuning:
    """The shipped constants, with the weights of the past multiplied by `factor`."""
    names = (
        "ratings_weight",
        "mood_weight",
        "break_weight",
        "mix_weight",
        "shape_drift_weight",
        "level_weight",
        "answer_break_weight",
        "answer_mood_weight",
    )
    return dataclasses.replace(SHIPPED, **{name: factor * getattr(SHIPPED, name) for name in names})


def by_corpus(
    windows: Sequence[SlidingWindow], measure: Callable[[SlidingWindow], float]
) -> Scores:
    """The mean of a measure over each corpus's windows, in order of the corpus's name."""
    _, corpora = np.unique([window.corpus for window in windows], return_inverse=True)
    return np.bincount(corpora, [measure(window) for window in windows]) / np.bincount(corpora)


def from_command_line(description: str | None) -> list[SlidingWindow]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="one CSV file for each corpus")
    parser.add_argument("--config", type=Path, help="settings, as in hindcast.toml")
    parser.add_argument(
        "--every", type=int, default=30, metavar="DAYS", help="between windows (default: 30)"
    )
    parser.add_argument(
        "--keep", type=Path, metavar="FILE", help="save the windows here, or load them if it exists"
    )
    arguments = parser.parse_args()
    if arguments.every < 1:
        parser.error("--every must be 1 or more")
    with tempfile.TemporaryDirectory() as empty:
        settings = load_settings(Home(Path(empty)), arguments.config)
    files = sorted(arguments.folder.glob("*.csv"), key=lambda file: -file.stat().st_size)
    made_from = repr(
        (
            [(file.name, file.stat().st_size) for file in files],
            settings.method(),
            arguments.every,
            SHIPPED,
        )
    )
    if arguments.keep and arguments.keep.exists():
        saved_from, saved = pickle.loads(arguments.keep.read_bytes())
        if saved_from != made_from:
            sys.exit(f"{arguments.keep} is from other files, settings or constants; delete it.")
        return list(saved)
    with multiprocessing.get_context("spawn").Pool() as pool:
        corpora = pool.starmap(
            windows_of, [(file, settings, arguments.every) for file in files], chunksize=1
        )
    windows = [window for corpus in corpora for window in corpus]
    if not windows:
        sys.exit(
            f"No CSV file in {arguments.folder} has a window of {LEAST_HELD_OUT} reviews after "
            f"{LEAST_TRAINING}."
        )
    if arguments.keep:
        arguments.keep.write_bytes(pickle.dumps((made_from, windows)))
    return windows


def windows_of(file: Path, settings: Settings, every: int) -> list[SlidingWindow]:
    """A file's windows, newest first, in which training is at least as long as the test window."""
    method = settings.method()
    now = dt.datetime.now(dt.UTC)
    found = []
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        ingest(store, "corpus", read_files([file], settings.input, ReadOptions(), now), now=now)
        corpus = current_corpus(store.for_audience("corpus"))
        span = (corpus.newest_day - corpus.versions.select("day").min().item()).days
        for back in range(0, span - 2 * method.test_days, every):
            sides = split(corpus, Windows.ending(corpus.newest_day - dt.timedelta(back), method))
            if len(sides.heldout) >= LEAST_HELD_OUT and len(sides.training) >= LEAST_TRAINING:
                found.append(prepare(file.stem, sides, method))
    print(f"{file.stem}: {len(found)} windows", file=sys.stderr)
    return found


def prepare(name: str, sides: Split, method: Method) -> SlidingWindow:
    training = sides.training
    codebook = build_codebook(training, method)
    personas = build_personas(training, codebook, method.persona_count)
    real = count_real_answers(sides.heldout, codebook, method.questions)
    ours = answer_as_audience(real.blind(), personas, codebook, training, method.retriever)
    baselines = answer_as_baselines(real.blind(), codebook, training)
    by_answerer = ours.by_answerer | baselines.by_answerer
    questions = []
    for truth in real.answers:
        question_id = truth.question.id
        answers = {name: given[question_id] for name, given in by_answerer.items()}
        scored = score_question(truth, answers, baselines.training_counts[question_id])
        expected = ours.expected.get(question_id)
        questions.append(scored.with_expected(expected, ours.no_expected_reason))
    timeline = personas.timeline(training, method.test_days)
    history = retrieve(
        real.blind().questions, timeline, codebook, training, method.retriever
    ).history
    at_cut_off = dataclasses.replace(
        history,
        writers=Writers(*(counts[:, :1].copy() for counts in vars(history.writers).values())),
        chosen=history.chosen[:, :1].copy(),
    )
    errors = np.array([_inner_errors(history, with_memory(factor)) for factor in MEMORIES])
    return SlidingWindow(name, training.windows.test_end, questions, at_cut_off, errors)


def _inner_errors(history: History, tuning: Tuning) -> Scores:
    """Each question's mean 1 − NDAM over the inner backtests. One with under 10 answers adds 0."""
    n = totals(history.next_answers, history.starts)
    real = history.next_answers / np.maximum(n, 1)
    missed = np.where(n >= 10, np.abs(forecast(history, tuning)[1:] - real), 0.0)
    return np.asarray(np.add.reduceat(missed.sum(axis=0), history.starts) / (2 * max(len(n), 1)))
