"""What an audit is of: an audience's training reviews, a frame's, or a judged set."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from pipelines.audits.retrieval.collection import Collection
from pipelines.audits.retrieval.concepts import Concept, Concepts, Judgements
from pipelines.audits.retrieval.judged_set_files import (
    Judged,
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


class Bench(Document):
    """What a frame fixes of an audit."""

    concepts: Concepts
    judgements: Judgements | None


@dataclass(frozen=True)
class RetrievalSubject:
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


def bench_path(audience_store: AudienceStore) -> Path:
    return audience_store.frozen / "retrieval.json"


def of_audience(
    evaluation: Evaluation, concepts: Path | None, judgements: Path | None
) -> RetrievalSubject:
    training = split(evaluation.corpus, evaluation.windows).training
    if not training.facts["has_text"].any():
        raise RefusalError(
            f"{evaluation.audience} has no review with text up to {training.windows.train_end}, so there is nothing "
            "to search; ingest earlier reviews, or give a later --as-of."
        )
    collections: Collections = {None: (collection := Collection.of(training))}
    if evaluation.frame:
        if concepts or judgements:
            raise InputError(
                "A frame fixes its concepts and judgements; audit with these files first, then freeze."
            )
        bench = read_document(bench_path(evaluation.audience_store), Bench)
        return RetrievalSubject(
            evaluation.audience, collections, bench.concepts, bench.judgements, evaluation
        )
    judged = read_judgements(judgements) if judgements else None
    if given := read_concepts(concepts) if concepts else judged.concepts if judged else None:
        asked = Concepts(
            kept=[each.model_copy(update={"app": None}) for each in given], seeded=False
        )
    else:
        asked = seed_concepts(build_codebook(training, evaluation.method).themes, collection)
    grades, warnings = (
        _matched(judged, judgements, asked.kept, collections) if judged else (None, [])
    )
    return RetrievalSubject(evaluation.audience, collections, asked, grades, evaluation, warnings)


def of_judged_set(corpus: Path, concepts: Path | None, judgements: Path) -> RetrievalSubject:
    """A concept that names an app is searched for in that app's reviews, and any other in all."""
    judged, reviews = read_judgements(judgements), read_corpus(corpus)
    if not (asked := read_concepts(concepts) if concepts else judged.concepts):
        raise InputError(
            f"{judgements} does not say what its queries are; give them with --concepts FILE."
        )
    if not reviews["app"].count():
        asked = [each.model_copy(update={"app": None}) for each in asked]
    collections = {}
    for app in dict.fromkeys(each.app for each in asked):
        collections[app] = Collection(
            reviews if app is None else reviews.filter(pl.col("app") == app)
        )
        if not len(collections[app]):
            raise InputError(
                f"{corpus} has no review of the app {app!r}, which a query names; correct one of them."
            )
        if collections[app].reviews["key"].is_duplicated().any():
            raise InputError(f"Apps in {corpus} share review ids; give each query an app_id.")
    grades, warnings = _matched(judged, judgements, asked, collections)
    return RetrievalSubject(
        corpus.name, collections, Concepts(kept=asked, seeded=False), grades, None, warnings
    )


def _matched(
    judged: Judged, path: Path | None, concepts: list[Concept], collections: Collections
) -> tuple[Judgements, list[str]]:
    """By key in place of id. A review that no search could return must not count toward the best ranking."""
    keys = {
        app: dict(
            each.reviews.filter(pl.col("review_id").is_unique())
            .select("review_id", "key")
            .iter_rows()
        )
        for app, each in collections.items()
    }
    grades = {
        each.id: {
            keys[each.app][name]: grade
            for name, grade in judged.grades[each.id].items()
            if name in keys[each.app]
        }
        for each in concepts
        if each.id in judged.grades
    }
    given, used = (sum(map(len, each.values())) for each in (judged.grades, grades))
    if not used:
        raise InputError(
            f"No judgement in {path} names both a concept and a review that is searched; check its ids."
        )
    unjudged = sum(not grades.get(each.id) for each in concepts)
    warnings = [
        f"{given - used:,} of {given:,} judgements name a concept or review that is not searched, and are left out."
    ] * (used < given)
    warnings += [
        f"{unjudged:,} concepts have no judgement, and count only toward strict coverage."
    ] * bool(unjudged)
    return Judgements(grades=grades), warnings
