"""The external asset of stored reviews, which the job `ingest` fills, and its check.

It is external so that Materialize passes over it. Dagster's launch dialog offers the partitions of
a selection's first asset, which would be audiences alone, and then runs every date downstream.
"""

import datetime as dt
from collections.abc import Iterator

import dagster as dg

from pipelines.assets import columns
from pipelines.assets.check_events import check_evaluation, check_summary
from pipelines.assets.details import asset_details, code_of
from pipelines.assets.evaluation import check_spec
from pipelines.assets.failures import as_dagster_failure
from pipelines.assets.partitions import audiences
from pipelines.assets.step_events import Event
from pipelines.evaluation.checks.raw_reviews import check_newest_batch, reviews_are_well_formed
from pipelines.evaluation.checks.suite import CheckResult
from pipelines.resources.home import HomeResource
from pipelines.reviews.ingestion.ingest import ingest

raw_reviews = dg.AssetSpec(
    "raw_reviews",
    description=(
        "One row per version of a review, merged from every file and pull so far. "
        "To load more, launch the job `ingest`, or put a file in the audience's inbox folder."
    ),
    partitions_def=audiences,
    group_name="reviews",
    **asset_details({"polars", "parquet"}, columns.REVIEWS, code_of(ingest)),
)

_CHECK = check_spec("raw_reviews", reviews_are_well_formed, audiences, blocking=False)


# `can_subset` makes the output optional, since each audience is reported as an event.
@dg.multi_asset_check(specs=[_CHECK], can_subset=True)
def check_stored_reviews(
    context: dg.AssetCheckExecutionContext, home: HomeResource
) -> Iterator[Event]:
    """Check each audience's newest batch again. An ingest checks a batch before it is stored."""
    with as_dagster_failure():
        now = dt.datetime.now(dt.UTC)
        store = home.store
        results = {}
        for audience in store.audiences():
            with store.lock(f"evaluate-{audience}", shared=True):
                results[audience] = check_newest_batch(store.for_audience(audience), now)
            yield audience_check(context.instance, audience, results[audience])
    if results:
        yield check_summary(_CHECK.key, results)


def audience_check(
    instance: dg.DagsterInstance, audience: str, result: CheckResult
) -> dg.AssetCheckEvaluation:
    """The check's result for one audience, as of its latest materialisation."""
    in_partition = dg.AssetRecordsFilter(raw_reviews.key, asset_partitions=[audience])
    latest = next(iter(instance.fetch_materializations(in_partition, limit=1).records), None)
    return check_evaluation(_CHECK.key, result, audience, latest, blocking=False)
