"""Holding a label audit to the gates `--min-coverage` and `--min-accuracy`."""

from collections.abc import Iterator

from pipelines.audits.labels.audit import LabelAudit
from pipelines.audits.labels.rounds import FixtureKind

FIXTURES: dict[FixtureKind, str] = {"holdout": "hold-out", "regression": "regression"}
"""How each kind of fixture is written in a sentence."""


def failed_gates(
    audit: LabelAudit, min_coverage: float | None, min_accuracy: float | None
) -> Iterator[str]:
    """A sentence for each gate that fails.

    Each task of each fixture is checked by itself, so that a good one cannot carry a bad one.
    """
    for kind, fixture in audit.fixtures.items():
        for task, score in fixture.tasks.items():
            opening = f"On the {FIXTURES[kind]} fixture's {task} the labeller"
            if min_coverage is not None and score.coverage < min_coverage:
                yield (
                    f"{opening} answered {score.answered:,} of {score.submitted:,}, "
                    f"under --min-coverage {min_coverage:g}; "
                    "add patterns for the languages that it cannot read."
                )
            if min_accuracy is not None and (score.accuracy or 0) < min_accuracy:
                yield (
                    f"{opening} was right in {score.correct:,} of {score.answered:,} answers, "
                    f"under --min-accuracy {min_accuracy:g}; improve it on a regression fixture."
                )
