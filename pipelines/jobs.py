"""Ingest, evaluate and publish are apart so that one audience's failure never stops another's report."""

import dagster as dg

from pipelines.assets import interventions, label_audit, retrieval_audit, simulator_audit
from pipelines.assets.experiment import experiment_op
from pipelines.evaluation.runner import Progress
from pipelines.evaluation.steps import SCORING

ingest = dg.define_asset_job(
    "ingest",
    ["raw_reviews"],
    description="Merge files, or pull from the stores, into one audience.",
)

evaluate = dg.define_asset_job(
    "evaluate",
    [step.name for step in SCORING],
    description="Score an audience at a date, or a range of them, by the configured method. Backfill from here.",
)

publish = dg.define_asset_job(
    "publish", ["accuracy_report"], description="Draw the site from the stored runs."
)

audit_retrieval = dg.define_asset_job(
    "audit_retrieval",
    dg.AssetSelection.groups(retrieval_audit.GROUP),
    description="Measure how well search finds reviews.",
)

audit_labels = dg.define_asset_job(
    "audit_labels",
    dg.AssetSelection.groups(label_audit.GROUP),
    description="Load filled sheets, and measure the labeller against the people who filled them.",
)

audit_interventions = dg.define_asset_job(
    "audit_interventions",
    dg.AssetSelection.groups(interventions.GROUP),
    description="Change one thing at a time about an audience, and watch its answers.",
)

audit_simulator = dg.define_asset_job(
    "audit_simulator",
    dg.AssetSelection.groups(simulator_audit.GROUP),
    description="Score a simulator on logged behaviour, or check generated text against a canon.",
)


def experiment(progress: Progress) -> dg.JobDefinition:
    @dg.job(name="experiment")
    def job() -> None:
        """The steps and checks of `evaluate` under another method. It never changes a partition or the headline."""
        experiment_op(progress)()

    return job
