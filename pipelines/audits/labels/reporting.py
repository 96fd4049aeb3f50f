"""Putting an audit together, and holding it to gates."""

import datetime as dt
from collections.abc import Iterator

import polars as pl

from pipelines.audits.labels.audit import LabelAudit, Miss
from pipelines.audits.labels.figures import fixture_of
from pipelines.audits.labels.rounds import FixtureKind
from pipelines.audits.labels.subjects import LabelSubject, rules_of
from pipelines.config.settings import METHOD_VERSION
from pipelines.errors import RefusalError

FIXTURES: dict[FixtureKind, str] = {"holdout": "hold-out", "regression": "regression"}
_MISSES = 200


def audit_of(
    subject: LabelSubject,
    cases: pl.DataFrame,
    model: str | None,
    now: dt.datetime,
    *,
    simulated: bool,
) -> LabelAudit:
    """It gets its number when it is stored."""
    decided = cases.drop_nulls("real")
    if decided.is_empty():
        raise RefusalError(
            f"The raters of {subject.name} tied or were unsure on every case; add more ratings."
        )
    wrong = decided.filter(pl.col("real").ne_missing(pl.col("said")), fixture="regression").sort(
        "topic", "item"
    )
    wrong = wrong.sort(pl.int_range(pl.len()).over("topic"), maintain_order=True).head(_MISSES)
    return LabelAudit(
        version=0,
        holdout_versions=0,
        measured_at=now.replace(microsecond=0),
        audience=subject.audience,
        subject=subject.name,
        simulated=simulated,
        labeller="llm" if model else "default",
        model=model,
        method_version=METHOD_VERSION,
        rules={} if model else rules_of(subject.batches),
        rounds=dict(cases.select("round", "fixture").unique().sort("round").iter_rows()),
        fixtures={
            kind: fixture_of(kind, cases.filter(fixture=kind))
            for kind in FIXTURES
            if kind in decided["fixture"]
        },
        reliability=[each.reliability() for each in subject.answers],
        deliveries=subject.deliveries,
        panels=[panel for each in subject.answers if (panel := each.raters())],
        misses=[
            Miss(**row)
            for row in wrong.select("item", "topic", people="real", labeller="said").to_dicts()
        ],
        warnings=subject.warnings,
    )


def failed_gates(
    audit: LabelAudit, min_coverage: float | None, min_accuracy: float | None
) -> Iterator[str]:
    """Each fixture's tasks are held to them apart, so that a good one cannot carry a bad one."""
    for kind, fixture in audit.fixtures.items():
        for task, score in fixture.tasks.items():
            where = f"On the {FIXTURES[kind]} fixture's {task} the labeller"
            if min_coverage is not None and score.coverage < min_coverage:
                yield (
                    f"{where} answered {score.answered:,} of {score.submitted:,}, under --min-coverage "
                    f"{min_coverage:g}; add patterns for the languages that it cannot read."
                )
            if min_accuracy is not None and (score.accuracy or 0) < min_accuracy:
                yield (
                    f"{where} was right in {score.correct:,} of {score.answered:,} answers, under --min-accuracy "
                    f"{min_accuracy:g}; improve it on a regression fixture."
                )
