"""An audience's rated rounds, made ready for a labeller."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

import polars as pl

from pipelines.audits.labels.archive import Rules, rule_id, wear
from pipelines.audits.labels.audit import LabelAudit
from pipelines.audits.labels.labellers import LabellerInput
from pipelines.audits.labels.reference import RatedTask, answered
from pipelines.audits.labels.returns import answers_of, deliveries_of
from pipelines.audits.labels.rounds import Round, read_numbered, rounds_of
from pipelines.audits.labels.scales import Task
from pipelines.audits.labels.traits import described
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.method.labels.codebook import build_codebook
from pipelines.method.labels.sentiment import polarity
from pipelines.method.labels.topics import Topic
from pipelines.reviews.selection import Selection
from pipelines.reviews.split import split
from pipelines.store.store import AudienceStore


@dataclass(frozen=True)
class LabelSubject:
    name: str
    audience_store: AudienceStore
    audience: str | None
    batches: list[LabellerInput]
    """Their cases also have `round`, `fixture` and `real`."""
    rated_tasks: list[RatedTask] = field(default_factory=list)
    deliveries: int = 0
    warnings: list[str] = field(default_factory=list)


def load_rated_tasks(evaluation: Evaluation) -> list[RatedTask]:
    """Without those about reviews that have since been erased or undone."""
    rounds = rounds_of(evaluation.audience_store)
    stored = _rows(evaluation, rounds)
    kept = {item.id for each in rounds for item in each.items if item.version in stored}
    return answered(rounds, answers_of(evaluation.audience_store), kept)


def of_audience(evaluation: Evaluation) -> LabelSubject:
    """Each round is labelled by today's patterns, with all that is learnt taken from its own training window."""
    audience_store, answers = evaluation.audience_store, load_rated_tasks(evaluation)
    if not answers:
        raise InputError(
            f"{audience_store.audience} has no ratings yet; fill in the sheets from `hindcast audit labels sample`, and name "
            "them here."
        )
    reference, rounds = pl.concat(each.reference() for each in answers), rounds_of(audience_store)
    rated = set(reference["item"])
    gone = len({item for item, _ in answers_of(audience_store)} - rated)
    batches = [
        _batch(evaluation, each, reference)
        for each in rounds
        if any(i.id in rated for i in each.items)
    ]
    return LabelSubject(
        name=audience_store.audience,
        audience_store=audience_store,
        audience=audience_store.audience,
        batches=_retiring(audience_store, batches),
        rated_tasks=answers,
        deliveries=len(deliveries_of(audience_store)),
        warnings=[f"{gone:,} of the rated reviews are no longer stored, and are left out."]
        * bool(gone),
    )


def rules_of(batches: Sequence[LabellerInput]) -> Rules:
    rules: Rules = {}
    for batch in batches:
        for task, topics in (("themes", batch.themes), ("tone", batch.features)):
            rated = sorted(topics.keys() & set(batch.cases.filter(task=task)["topic"]))
            rules.setdefault(cast(Task, task), {}).update(
                {name: rule_id(topics[name]) for name in rated}
            )
    return rules


def _retiring(audience_store: AudienceStore, batches: list[LabellerInput]) -> list[LabellerInput]:
    """Once a fresh hold-out is rated, one that patterns were changed against is a regression fixture for good."""
    earlier = read_numbered(audience_store.label_audits, LabelAudit)
    retired = {
        number for audit in earlier for number, kind in audit.rounds.items() if kind == "regression"
    }
    held = [
        each
        for each in batches
        if "holdout" in each.cases["fixture"] and each.cases["round"][0] not in retired
    ]
    worn = [each for each in held if wear(earlier, each.cases["round"][0], rules_of([each])) > 1]
    fresh = {
        task
        for each in held
        for task in each.cases["task"]
        if all(each is not other for other in worn)
    }
    retired |= {each.cases["round"][0] for each in worn if set(each.cases["task"]) <= fresh}
    fixture = (
        pl.when(pl.col("round").is_in(list(retired)))
        .then(pl.lit("regression"))
        .otherwise("fixture")
    )
    return [
        dataclasses.replace(each, cases=each.cases.with_columns(fixture=fixture))
        for each in batches
    ]


def _batch(evaluation: Evaluation, asked: Round, reference: pl.DataFrame) -> LabellerInput:
    method = evaluation.method.model_copy(update={"test_days": asked.test_days})
    windows, corpus = (
        dataclasses.replace(evaluation, as_of=asked.order.as_of, method=method).windows,
        evaluation.corpus,
    )
    codebook, rows = (
        build_codebook(split(corpus, windows).training, method),
        _rows(evaluation, [asked]),
    )
    reviews = described(Selection(corpus, pl.Series(list(rows.values()), dtype=pl.UInt32), windows))
    reviews = reviews.with_columns(
        stars=polarity(reviews["rating"].to_numpy(), corpus.catalogue.scale)
    )
    items = pl.DataFrame(
        {
            "item": [each.id for each in asked.items],
            "version": [each.version for each in asked.items],
        }
    )
    cases = (
        reference.join(items, on="item")
        .join(reviews, on="version")
        .with_columns(fixture=pl.lit(asked.order.fixture), round=asked.number)
    )
    return LabellerInput(
        cases,
        _today(asked.themes, codebook.themes),
        _today(asked.features, codebook.features),
        codebook.lexicon,
    )


def _today(asked: Sequence[Topic], current: Sequence[Topic]) -> dict[str, Topic]:
    """A topic that has since been dropped is audited as it was."""
    return {topic.name: topic for topic in (*asked, *current)}


def _rows(evaluation: Evaluation, rounds: Sequence[Round]) -> dict[str, int]:
    """By version."""
    versions = evaluation.corpus.stored.select(pl.col("version").cast(pl.String), "row")
    wanted = [item.version for each in rounds for item in each.items]
    return dict(versions.filter(pl.col("version").is_in(wanted)).iter_rows())
