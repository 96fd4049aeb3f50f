"""Turning an audience's rated rounds into the cases that a labeller is scored on."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from pipelines.audits.labels.archive import Rules, count_pattern_versions, rule_id
from pipelines.audits.labels.audit import LabelAudit
from pipelines.audits.labels.filled_sheets import deliveries_of, stored_answers
from pipelines.audits.labels.labellers import LabellerInput
from pipelines.audits.labels.reference import RatedTask, group_by_task
from pipelines.audits.labels.rounds import Round, read_numbered, rounds_of
from pipelines.audits.labels.scales import Task
from pipelines.audits.labels.traits import fetch_with_traits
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
    """What a label audit measures: an audience's rated rounds, or a labelled set."""

    name: str
    audience_store: AudienceStore
    audience: str | None
    batches: list[LabellerInput]
    """The labeller's input. Its cases also have `round`, `fixture` and people's label, `real`."""
    rated_tasks: list[RatedTask] = field(default_factory=list)
    deliveries: int = 0
    warnings: list[str] = field(default_factory=list)


def load_rated_tasks(evaluation: Evaluation) -> list[RatedTask]:
    """The audience's ratings, without those of reviews that have since been erased or undone."""
    rounds = rounds_of(evaluation.audience_store)
    stored = _corpus_rows(evaluation, rounds)
    item_ids = {item.id for round_ in rounds for item in round_.items if item.version in stored}
    return group_by_task(rounds, stored_answers(evaluation.audience_store), item_ids)


def load_rated_rounds(evaluation: Evaluation) -> LabelSubject:
    """The cases of every round that has ratings, in a batch for each round."""
    audience_store = evaluation.audience_store
    tasks = load_rated_tasks(evaluation)
    if not tasks:
        raise InputError(
            f"{audience_store.audience} has no ratings yet; fill in the sheets from "
            "`hindcast audit labels sample`, and name them here."
        )
    reference = pl.concat(task.reference() for task in tasks)
    rated = set(reference["item"])
    batches = [
        _round_batch(evaluation, round_, reference)
        for round_ in rounds_of(audience_store)
        if any(item.id in rated for item in round_.items)
    ]

    warnings = []
    erased = {item for item, _ in stored_answers(audience_store)} - rated
    if erased:
        warnings.append(
            f"{len(erased):,} of the rated reviews are no longer stored, and are left out."
        )
    return LabelSubject(
        name=audience_store.audience,
        audience_store=audience_store,
        audience=audience_store.audience,
        batches=_retire_holdouts(audience_store, batches),
        rated_tasks=tasks,
        deliveries=len(deliveries_of(audience_store)),
        warnings=warnings,
    )


def rules_of(batches: Sequence[LabellerInput]) -> Rules:
    """A hash of the pattern of each theme and feature that these batches have cases of."""
    rules: Rules = {}
    for batch in batches:
        topics_by_task: dict[Task, Mapping[str, Topic]] = {
            "themes": batch.themes,
            "tone": batch.features,
        }
        for task, topics in topics_by_task.items():
            rated = sorted(topics.keys() & set(batch.cases.filter(task=task)["topic"]))
            rules.setdefault(task, {}).update({name: rule_id(topics[name]) for name in rated})
    return rules


def _retire_holdouts(
    audience_store: AudienceStore, batches: list[LabellerInput]
) -> list[LabellerInput]:
    """Count a hold-out as a regression fixture once it is no longer unseen and has a successor.

    That is when a pattern has changed since it was first scored, and fresh hold-outs cover all of
    its tasks. A round that an earlier audit retired stays retired.
    """
    earlier = read_numbered(audience_store.label_audits, LabelAudit)
    retired = {
        number for audit in earlier for number, kind in audit.rounds.items() if kind == "regression"
    }
    fresh_tasks: set[str] = set()
    reused_rounds: dict[int, set[str]] = {}
    for batch in batches:
        number = batch.cases["round"][0]
        if number in retired or "holdout" not in batch.cases["fixture"]:
            continue
        tasks = set(batch.cases["task"])
        if count_pattern_versions(earlier, number, rules_of([batch])) > 1:
            reused_rounds[number] = tasks
        else:
            fresh_tasks |= tasks
    retired |= {number for number, tasks in reused_rounds.items() if tasks <= fresh_tasks}

    is_retired = pl.col("round").is_in(list(retired))
    fixture = pl.when(is_retired).then(pl.lit("regression")).otherwise("fixture")
    return [
        dataclasses.replace(batch, cases=batch.cases.with_columns(fixture=fixture))
        for batch in batches
    ]


def _round_batch(evaluation: Evaluation, round_: Round, reference: pl.DataFrame) -> LabellerInput:
    """A round's cases with today's patterns. All that is learnt comes from its training window."""
    method = evaluation.method.model_copy(update={"test_days": round_.test_days})
    windows = dataclasses.replace(evaluation, as_of=round_.order.as_of, method=method).windows
    corpus = evaluation.corpus
    codebook = build_codebook(split(corpus, windows).training, method)

    rows = pl.Series(list(_corpus_rows(evaluation, [round_]).values()), dtype=pl.UInt32)
    reviews = fetch_with_traits(Selection(corpus, rows, windows))
    reviews = reviews.with_columns(
        stars=polarity(reviews["rating"].to_numpy(), corpus.catalogue.scale)
    )
    items = pl.DataFrame(
        {
            "item": [item.id for item in round_.items],
            "version": [item.version for item in round_.items],
        }
    )
    cases = (
        reference.join(items, on="item")
        .join(reviews, on="version")
        .with_columns(fixture=pl.lit(round_.order.fixture), round=round_.number)
    )
    return LabellerInput(
        cases,
        _current_topics(round_.themes, codebook.themes),
        _current_topics(round_.features, codebook.features),
        codebook.lexicon,
    )


def _current_topics(asked: Sequence[Topic], current: Sequence[Topic]) -> dict[str, Topic]:
    """Today's topics by name. One that has since been dropped is audited as it was asked."""
    return {topic.name: topic for topic in (*asked, *current)}


def _corpus_rows(evaluation: Evaluation, rounds: Sequence[Round]) -> dict[str, int]:
    """The row in the corpus of each of the rounds' reviews that is still stored, by version."""
    versions = evaluation.corpus.stored.select(pl.col("version").cast(pl.String), "row")
    wanted = [item.version for round_ in rounds for item in round_.items]
    return dict(versions.filter(pl.col("version").is_in(wanted)).iter_rows())
