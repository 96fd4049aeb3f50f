"""Loading the reviews, concepts and judgements of an audience, a frame or a judged set."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from pipelines.audits.retrieval.collection import Collection
from pipelines.audits.retrieval.concepts import Concept, Concepts, Judgements
from pipelines.audits.retrieval.judged_set_files import (
    JudgementsFile,
    read_concepts,
    read_corpus,
    read_judgements,
)
from pipelines.audits.retrieval.measuring import Collections
from pipelines.audits.retrieval.seeding import seed_concepts
from pipelines.errors import InputError, RefusalError
from pipelines.evaluation.context import Evaluation
from pipelines.method.labels.codebook import build_codebook
from pipelines.reviews.split import split
from pipelines.store.files import Document, read_document
from pipelines.store.store import AudienceStore


class FrozenRetrieval(Document):
    """The concepts and judgements that a frame freezes, so that its audit can be repeated."""

    concepts: Concepts
    judgements: Judgements | None


@dataclass(frozen=True)
class RetrievalSubject:
    """What a retrieval audit searches in and for. A judged set has no `evaluation`."""

    name: str
    collections: Collections
    concepts: Concepts
    judgements: Judgements | None
    evaluation: Evaluation | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def is_live(self) -> bool:
        """Whether the reviews are an audience's current ones, and not a frame's or a file's."""
        return self.evaluation is not None and self.evaluation.frame is None

    @property
    def distinct_collections(self) -> list[Collection]:
        """The searched collections, with no review in two of them."""
        if None in self.collections:
            return [self.collections[None]]
        return list(self.collections.values())


def frozen_retrieval_path(audience_store: AudienceStore) -> Path:
    return audience_store.frozen / "retrieval.json"


def load_audience(
    evaluation: Evaluation, concepts_file: Path | None, judgements_file: Path | None
) -> RetrievalSubject:
    """An audience's training reviews, live or in a frame. Concepts are seeded if none is given."""
    training = split(evaluation.corpus, evaluation.windows).training
    if not training.facts["has_text"].any():
        raise RefusalError(
            f"{evaluation.audience} has no review with text up to {training.windows.train_end}, "
            "so there is nothing to search; ingest earlier reviews, or give a later --as-of."
        )
    collection = Collection.of(training)
    collections: Collections = {None: collection}
    if evaluation.frame:
        if concepts_file or judgements_file:
            raise InputError(
                "A frame fixes its concepts and judgements; "
                "audit with these files first, then freeze."
            )
        frozen = read_document(frozen_retrieval_path(evaluation.audience_store), FrozenRetrieval)
        return RetrievalSubject(
            evaluation.audience, collections, frozen.concepts, frozen.judgements, evaluation
        )

    judged = read_judgements(judgements_file) if judgements_file else None
    supplied = _supplied_concepts(concepts_file, judged)
    if supplied:
        concepts = Concepts(kept=_without_apps(supplied), seeded=False)
    else:
        concepts = seed_concepts(build_codebook(training, evaluation.method).themes, collection)
    if judged is None:
        return RetrievalSubject(evaluation.audience, collections, concepts, None, evaluation)
    judgements, warnings = _match_judgements(judged, concepts.kept, collections)
    return RetrievalSubject(
        evaluation.audience, collections, concepts, judgements, evaluation, warnings
    )


def load_judged_set(
    corpus_file: Path, concepts_file: Path | None, judgements_file: Path
) -> RetrievalSubject:
    """A user's corpus. A concept that names an app is searched for in that app's reviews only."""
    judged = read_judgements(judgements_file)
    reviews = read_corpus(corpus_file)
    concepts = _supplied_concepts(concepts_file, judged)
    if not concepts:
        raise InputError(
            f"{judgements_file} does not say what its queries are; give them with --concepts FILE."
        )
    if not reviews["app"].count():
        concepts = _without_apps(concepts)

    collections = {}
    for app in dict.fromkeys(concept.app for concept in concepts):
        searched = reviews if app is None else reviews.filter(pl.col("app") == app)
        if searched.is_empty():
            raise InputError(
                f"{corpus_file} has no review of the app {app!r}, which a query names; "
                "correct one of them."
            )
        if searched["key"].is_duplicated().any():
            raise InputError(f"Apps in {corpus_file} share review ids; give each query an app_id.")
        collections[app] = Collection(searched)

    judgements, warnings = _match_judgements(judged, concepts, collections)
    return RetrievalSubject(
        name=corpus_file.name,
        collections=collections,
        concepts=Concepts(kept=concepts, seeded=False),
        judgements=judgements,
        warnings=warnings,
    )


def _supplied_concepts(concepts_file: Path | None, judged: JudgementsFile | None) -> list[Concept]:
    """The concepts in their own file, or else any that the file of judgements spells out."""
    if concepts_file:
        return read_concepts(concepts_file)
    return judged.concepts if judged else []


def _without_apps(concepts: list[Concept]) -> list[Concept]:
    return [concept.model_copy(update={"app": None}) for concept in concepts]


def _match_judgements(
    judged: JudgementsFile, concepts: list[Concept], collections: Collections
) -> tuple[Judgements, list[str]]:
    """The file's grades by review key in place of review id, and warnings of what did not match.

    A review that no search could return is left out, or it would count toward the ideal ranking.
    """
    keys_by_app = {}
    for app, collection in collections.items():
        unambiguous = collection.reviews.filter(pl.col("review_id").is_unique())
        keys_by_app[app] = dict(unambiguous.select("review_id", "key").iter_rows())
    grades = {}
    for concept in concepts:
        if concept.id in judged.grades:
            keys = keys_by_app[concept.app]
            grades[concept.id] = {
                keys[review_id]: grade
                for review_id, grade in judged.grades[concept.id].items()
                if review_id in keys
            }

    given = sum(map(len, judged.grades.values()))
    used = sum(map(len, grades.values()))
    if not used:
        raise InputError(
            f"No judgement in {judged.path} names both a concept and a review that is searched; "
            "check its ids."
        )
    warnings = []
    if used < given:
        warnings.append(
            f"{given - used:,} of {given:,} judgements name a concept or review "
            "that is not searched, and are left out."
        )
    unjudged = sum(not grades.get(concept.id) for concept in concepts)
    if unjudged:
        warnings.append(
            f"{unjudged:,} concepts have no judgement, and count only toward strict coverage."
        )
    return Judgements(grades=grades), warnings
