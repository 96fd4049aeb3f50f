"""Ingest, evaluate and publish are apart so that one audience's failure never stops another's report."""

import dagster as dg

from pipelines.assets.evaluation import STEPS, production_personas
from pipelines.assets.wiring import Progress, as_op

ingest = dg.define_asset_job(
    "ingest", ["raw_reviews"], description="Merge files, or pull from the stores, into one audience."
)

evaluate = dg.define_asset_job(
    "evaluate",
    [step.name for step in STEPS if step is not production_personas],
    description="Score one audience at one as-of date by the configured method.",
)

publish = dg.define_asset_job("publish", ["accuracy_report"], description="Draw the site from the stored runs.")


def experiment(progress: Progress) -> dg.JobDefinition:
    @dg.job(name="experiment")
    def job() -> None:
        """The steps and checks of `evaluate` under another method. It never changes a partition or the headline."""
        before: list[object] = []
        for step in STEPS:
            before = [as_op(step, progress)(after=before) if before else as_op(step, progress)()]

    return job
