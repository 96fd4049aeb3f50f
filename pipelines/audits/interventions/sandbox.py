"""A throwaway store, in which reviews are added, changed and undone by the code that does so in a real one."""

import contextlib
import dataclasses
import datetime as dt
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from pipelines.audits.interventions.engines import Scene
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

_MOST_REVIEWS = 10_000
_PER_FAMILY = 2


@dataclass(frozen=True)
class Sandbox:
    store: Store
    audience: str
    reviews: pl.DataFrame
    """The newest training reviews, in order. Each one's `review_id` is its position."""
    scale: range
    windows: Windows
    method: Method

    def load(self, reviews: pl.DataFrame) -> None:
        reviews.write_parquet(path := self.store.root.with_name("reviews.parquet"))
        now, options = (
            dt.datetime.now(dt.UTC),
            ReadOptions(scale=f"{self.scale[0]}-{self.scale[-1]}"),
        )
        ingest(
            self.store, self.audience, read_files([path], InputSettings(), options, now), now=now
        )

    def undo(self) -> None:
        undo_ingest(self.store.for_audience(self.audience), None)

    def beside(self, audience: str) -> "Sandbox":
        """Another audience in the same store."""
        return dataclasses.replace(self, audience=audience)

    def apart(self) -> "Sandbox":
        """The same audience in an empty store."""
        return dataclasses.replace(
            self, store=Store(self.store.root.with_name(f"{self.store.root.name}-apart"))
        )

    def training(self) -> TrainingReviews:
        return split(current_corpus(self.store.for_audience(self.audience)), self.windows).training

    def engine_inputs(self) -> Scene:
        """Everything built afresh from what the store holds, with each family's best-known questions."""
        training = self.training()
        codebook = build_codebook(training, self.method)
        personas = build_personas(training, codebook, self.method.persona_count)
        settings = self.method.questions.model_copy(update={"max_per_family": _PER_FAMILY})
        questions = shortlist(codebook, list(codebook.platforms), settings).questions
        members = personas.timeline(training).members
        return Scene(
            training, codebook, personas, members, questions, np.arange(len(personas.personas))
        )


def positions(training: TrainingReviews) -> pl.Series:
    """Of each of a sandbox's reviews in `Sandbox.reviews`."""
    return training.fetch("review_id").to_series().cast(pl.Int64)


def sufficient_training(evaluation: Evaluation) -> TrainingReviews:
    training, needed = (
        split(evaluation.corpus, evaluation.windows).training,
        evaluation.method.questions.min_answers,
    )
    if len(training) < needed:
        raise RefusalError(
            f"{evaluation.audience} has {len(training)} training reviews up to {training.windows.train_end} and needs "
            f"{needed}; ingest earlier ones, or give a later --as-of."
        )
    return training


@contextlib.contextmanager
def open_sandbox(training: TrainingReviews, method: Method) -> Iterator[Sandbox]:
    newest = training.take(np.arange(len(training))[-_MOST_REVIEWS:])
    reviews = newest.fetch("created_at", "rating", "title", "text", "platform")
    with tempfile.TemporaryDirectory(prefix="hindcast-") as folder:
        store, audience = Store(Path(folder, "store")), training.audience
        box = Sandbox(
            store,
            audience,
            reviews.with_row_index("review_id"),
            training.scale,
            training.windows,
            method,
        )
        box.load(box.reviews)
        yield box
