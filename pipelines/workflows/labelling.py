"""An audience's reviews under the themes and personas that a run of one date would have."""

import datetime as dt
import functools
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from pipelines.config.settings import Method
from pipelines.errors import InputError, RefusalError
from pipelines.evaluation.context import Evaluation
from pipelines.method.answerers.personas import build_personas
from pipelines.method.labels.codebook import (
    Codebook,
    build_codebook,
    feature_column,
    label,
    theme_column,
)
from pipelines.method.labels.sentiment import TONES
from pipelines.method.text.escaping import column_as_csv_cells
from pipelines.reviews.corpus import source_of
from pipelines.reviews.readers.export import COLUMNS
from pipelines.reviews.split import all_reviews, split
from pipelines.reviews.training import TrainingReviews
from pipelines.store.files import as_parquet, write_atomically
from pipelines.store.handouts import record_handout
from pipelines.workflows.choices import newest_day, stored_audience
from pipelines.workflows.workspace import Workspace


@dataclass(frozen=True)
class Labelling:
    """The themes and personas are learnt from training, and applied to all reviews to the date."""

    evaluation: Evaluation

    @classmethod
    def of(cls, workspace: Workspace, audience: str | None, as_of: dt.date | None) -> "Labelling":
        store, settings = workspace.store, workspace.settings
        name = stored_audience(audience, store, settings)
        return cls(Evaluation.of(store, name, as_of or newest_day(store, name, settings), settings))

    @functools.cached_property
    def reviews(self) -> TrainingReviews:
        return all_reviews(self.evaluation.corpus, self.evaluation.windows)

    @functools.cached_property
    def training(self) -> TrainingReviews:
        """The training reviews or, for an audience that is too young to have them, all reviews."""
        evaluation = self.evaluation
        needed = evaluation.method.questions.min_answers
        if len(self.reviews) < needed:
            raise RefusalError(
                f"{evaluation.audience} has {len(self.reviews)} reviews up to {evaluation.as_of} "
                f"and needs {needed}; give a later --as-of, or ingest more reviews."
            )
        training = split(evaluation.corpus, evaluation.windows).training
        return training if len(training) >= needed else self.reviews

    def codebook(self, method: Method | None = None) -> Codebook:
        return build_codebook(self.training, method or self.evaluation.method)

    def table(self) -> pl.DataFrame:
        """A row for each review, oldest first, with its persona, its themes and its tones."""
        codebook = self.codebook()
        personas = build_personas(self.training, codebook, self.evaluation.method.persona_count)
        names = pl.Series([persona.name for persona in personas.personas])
        labels = label(self.reviews, codebook)
        mentioned = [
            pl.when(pl.col(theme_column(theme.name))).then(pl.lit(theme.name))
            for theme in codebook.themes
        ]
        tones = {
            f"tone_{feature.name}": pl.Series(TONES).gather(labels[feature_column(feature.name)])
            for feature in codebook.features
        }
        themes = pl.concat_list(*mentioned, pl.lit(None, pl.String)).list.drop_nulls()
        return self.reviews.fetch(*COLUMNS).with_columns(
            persona=names.gather(personas.members(self.reviews)),
            themes=labels.with_columns(themes=themes)["themes"],
            **tones,
        )


def export_table(workspace: Workspace, labelling: Labelling, file: Path) -> int:
    """Write the labelled reviews as Parquet or CSV, by the file's ending. Returns the row count."""
    if file.suffix.lower() not in (".parquet", ".csv"):
        raise InputError(f"{file} must end with .parquet or .csv; rename it.")
    if file.exists():
        raise InputError(f"{file} already exists; delete it, or give another path.")
    home = workspace.home
    if any(file.resolve().is_relative_to(each.resolve()) for each in (home.site, home.inbox)):
        raise InputError(
            f"{file} would be published or ingested, and it holds the reviews; give another path."
        )
    with workspace.reporter.working("Labelling"):
        table = labelling.table()
    evaluation = labelling.evaluation
    source = source_of(evaluation.audience_store, evaluation.method.scope)
    if source != evaluation.audience_store:
        evaluation.audience_store.borrow_from(source)
    record_handout(evaluation.audience_store, "table", file, through=evaluation.as_of)
    write_atomically(file, as_parquet(table) if file.suffix.lower() == ".parquet" else _csv(table))
    return table.height


def _csv(table: pl.DataFrame) -> bytes:
    flat = table.with_columns(pl.col("themes").list.join("|"))
    safe = flat.with_columns(column_as_csv_cells(pl.col(pl.String)))
    return safe.write_csv(datetime_format="%Y-%m-%dT%H:%M:%SZ").encode("utf-8-sig")
