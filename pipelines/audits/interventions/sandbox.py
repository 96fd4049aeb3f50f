"""A throwaway store, where the real ingest code adds, changes and undoes reviews."""

import contextlib
import dataclasses
import datetime as dt
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from pipelines.audits.interventions.engines import ProbeInputs
from pipelines.config.input import InputSettings, ReadOptions
from pipelines.config.settings import Method
from pipelines.errors import RefusalError
from pipelines.evaluation.context import Evaluation
from pipelines.method.answerers.personas import build_personas
from pipelines.method.labels.codebook import build_codebook
from pipelines.method.questions.registry import shortlist
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.ingestion.ingest import ingest
from pipelines.reviews.readers.read_files import read_files
from pipelines.reviews.split import split
from pipelines.reviews.training import TrainingReviews
from pipelines.reviews.windows import Windows
from pipelines.scoring.retraction import undo_ingest
from pipelines.store.store import Store

_MAX_REVIEWS = 10_000
_QUESTIONS_PER_FAMILY = 2


@dataclass(frozen=True)
class Sandbox:
    """One audience in a temporary store."""

    store: Store
    audience: str
    reviews: pl.DataFrame
    """The newest training reviews, in order. Each one's `review_id` is its position."""
    scale: range
    windows: Windows
    method: Method

    def load(self, reviews: pl.DataFrame) -> None:
        """Ingest these reviews through a file, as a user would."""
        path = self.store.root.with_name("reviews.parquet")
        reviews.write_parquet(path)
        now = dt.datetime.now(dt.UTC)
        options = ReadOptions(scale=f"{self.scale[0]}-{self.scale[-1]}")
        files = read_files([path], InputSettings(), options, now)
        ingest(self.store, self.audience, files, now=now)

    def undo(self) -> None:
        """Undo the last `load`."""
        undo_ingest(self.store.for_audience(self.audience), None)

    def with_audience(self, audience: str) -> "Sandbox":
        """Another audience in the same store."""
        return dataclasses.replace(self, audience=audience)

    def with_empty_store(self) -> "Sandbox":
        """The same audience in an empty store."""
        return dataclasses.replace(
            self, store=Store(self.store.root.with_name(f"{self.store.root.name}-apart"))
        )

    def training(self) -> TrainingReviews:
        return split(current_corpus(self.store.for_audience(self.audience)), self.windows).training

    def engine_inputs(self) -> ProbeInputs:
        """Inputs built afresh from the store, with each family's two best-known questions."""
        training = self.training()
        codebook = build_codebook(training, self.method)
        personas = build_personas(training, codebook, self.method.persona_count)
        settings = self.method.questions.model_copy(
            update={"max_per_family": _QUESTIONS_PER_FAMILY}
        )
        questions = shortlist(codebook, list(codebook.platforms), settings).questions
        members = personas.timeline(training).members
        return ProbeInputs(
            training, codebook, personas, members, questions, np.arange(len(personas.personas))
        )


def sandbox_positions(training: TrainingReviews) -> pl.Series:
    """The position in `Sandbox.reviews` of each of a sandbox's training reviews."""
    return training.fetch("review_id").to_series().cast(pl.Int64)


def sufficient_training(evaluation: Evaluation) -> TrainingReviews:
    """The training reviews. Raises a `RefusalError` if they are too few to answer from."""
    training = split(evaluation.corpus, evaluation.windows).training
    needed = evaluation.method.questions.min_answers
    if len(training) < needed:
        raise RefusalError(
            f"{evaluation.audience} has {len(training)} training reviews up to "
            f"{training.windows.train_end} and needs {needed}; "
            "ingest earlier ones, or give a later --as-of."
        )
    return training


@contextlib.contextmanager
def open_sandbox(training: TrainingReviews, method: Method) -> Iterator[Sandbox]:
    """A sandbox that holds a copy of the newest training reviews, and is deleted afterwards."""
    newest = training.take(np.arange(len(training))[-_MAX_REVIEWS:])
    reviews = newest.fetch("created_at", "rating", "title", "text", "platform")
    with tempfile.TemporaryDirectory(prefix="hindcast-") as folder:
        sandbox = Sandbox(
            store=Store(Path(folder, "store")),
            audience=training.audience,
            reviews=reviews.with_row_index("review_id"),
            scale=training.scale,
            windows=training.windows,
            method=method,
        )
        sandbox.load(sandbox.reviews)
        yield sandbox
