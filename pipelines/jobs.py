"""The Dagster jobs.

Ingesting, evaluating and publishing are separate jobs, so that one audience's failure never stops
another's report.
"""

import dagster as dg

from pipelines.assets.experiment import default_run_config, experiment_op
from pipelines.assets.ingest import load_reviews
from pipelines.assets.partitions import audiences
from pipelines.assets.refresh import refresh_op
from pipelines.assets.trials import trials_op
from pipelines.audits.registry import AUDITS
from pipelines.clock import Clock
from pipelines.evaluation.runner import Progress
from pipelines.evaluation.steps import SCORING


@dg.job(partitions_def=audiences)
def ingest() -> None:
    """Merge files, or pull from the stores, into one audience."""
    load_reviews()


evaluate = dg.define_asset_job(
    "evaluate",
    [step.name for step in SCORING],
    description=(
        "Score an audience at a date, or a range of them, by the configured method. "
        "Backfill from here."
    ),
)

publish = dg.define_asset_job(
    "publish", ["accuracy_report"], description="Draw the site from the stored runs."
)

audits = {
    audit.job: dg.define_asset_job(
        audit.job, dg.AssetSelection.groups(audit.op), description=audit.description
    )
    for audit in AUDITS
}
audit_labels = audits["audit_labels"]


def refresh(progress: Progress) -> dg.JobDefinition:
    @dg.job(name="refresh")
    def job() -> None:
        """Score every date that is stale, or that a night missed. It needs no configuration."""
        refresh_op(progress)()

    return job


def trials(progress: Progress, clock: Clock) -> dg.JobDefinition:
    @dg.job(name="trials")
    def job() -> None:
        """Seal each audience's next forecast, and score the trials that are due."""
        trials_op(progress, clock)()

    return job


def experiment(progress: Progress) -> dg.JobDefinition:
    """The job that evaluates another method. It has no assets, so it records no partition."""

    @dg.job(
        name="experiment",
        config=default_run_config(),
        description=(
            "The steps and checks of `evaluate` under another method. "
            "It never changes a partition or the headline."
        ),
    )
    def job() -> None:
        experiment_op(progress)()

    return job
