"""The edges and groups of the asset graph, as Dagster's lineage view draws them."""

import dagster as dg

from pipelines.assets import columns
from pipelines.assets.data_versions import EXPECTED_RUN, REVIEWS_AS_OF
from pipelines.assets.details import asset_details, code_of
from pipelines.evaluation import steps
from pipelines.evaluation.step import Step
from pipelines.reviews.corpus import Corpus
from pipelines.scoring.run import run_id

GROUP = "accuracy"
"""The group of a leakage-safe run, so that the UI shows all of it at once."""

REPORT_DEP = steps.external_scores.name
"""The last step. The report also reads `scores`, from which a path leads through this one."""

# Dagster draws an edge straight through any box in its way, so a long edge can seem to join assets
# that it only passes. These are left out. A longer path already leads from each one's start to its
# end, and none brings a hidden review to a step that could not otherwise have one. Any change to
# the edges or groups moves the boxes, and tests/ui/test_lineage.py then checks the picture.
IMPLIED_EDGES = {
    (steps.training_reviews.name, steps.real_answers.name),
    (steps.training_reviews.name, steps.baseline_answers.name),
    (steps.themes.name, steps.baseline_answers.name),
    (steps.training_reviews.name, steps.unseen_answers.name),
    (steps.themes.name, steps.unseen_answers.name),
    (REVIEWS_AS_OF, steps.external_scores.name),
}


def inputs_of(step: Step) -> list[str]:
    """Every asset that a step reads. It reads `raw_reviews` as they were known by its date."""
    inputs = [REVIEWS_AS_OF if name == "raw_reviews" else name for name in step.inputs]
    if step in (steps.scores, steps.external_scores):  # Both are stored under the run's id.
        inputs.append(EXPECTED_RUN)
    return inputs


def deps_of(step: Step) -> list[str]:
    """The assets from which an edge is drawn to a step."""
    return [name for name in inputs_of(step) if (name, step.name) not in IMPLIED_EDGES]


def undrawn_inputs(step: Step) -> dict[str, str]:
    """Metadata that names the inputs of a step which have no edge, if there are any."""
    undrawn = [name for name in inputs_of(step) if name not in deps_of(step)]
    return {"also_reads": ", ".join(undrawn)} if undrawn else {}


def group_of(step: Step) -> str:
    if step in steps.UNSEEN:
        return "unseen"
    return "production" if step is steps.production_personas else GROUP


def version_assets(partitions: dg.PartitionsDefinition) -> list[dg.AssetSpec]:
    """The two external assets whose data versions make a date stale."""
    return [
        dg.AssetSpec(
            REVIEWS_AS_OF,
            deps=["raw_reviews"],
            description=(
                "One row per version of a review that is known by the as-of date. This is a view "
                "of `raw_reviews`, so it is observed and never materialised. Its data version "
                "changes when a late review arrives for the date."
            ),
            group_name=GROUP,
            partitions_def=partitions,
            **asset_details({"polars", "view"}, columns.REVIEWS, code_of(Corpus.digest_until)),
        ),
        dg.AssetSpec(
            EXPECTED_RUN,
            description=(
                "One row per date: the id of the run that today's reviews and settings give, which "
                "is its data version. When that changes, `scores` is unsynced. Launch the job "
                "`refresh` to score all such dates again."
            ),
            group_name=GROUP,
            partitions_def=partitions,
            **asset_details({"python"}, columns.EXPECTED_RUN, code_of(run_id)),
        ),
    ]
