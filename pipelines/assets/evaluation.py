"""The steps in `evaluation/steps.py`, presented as Dagster assets and asset checks."""

import datetime as dt
import inspect
import warnings
from collections.abc import Iterator, Sequence

import dagster as dg

from pipelines.assets.data_versions import CODE_VERSION
from pipelines.assets.details import step_details
from pipelines.assets.failures import as_dagster_failure
from pipelines.assets.lineage import deps_of, group_of, undrawn_inputs
from pipelines.assets.partition_scorer import PartitionScorer
from pipelines.assets.partitions import AUDIENCES, has_partition, partition_key, partitions_of
from pipelines.assets.step_events import (
    CheckSummaryReporter,
    Event,
    EventReporter,
    RangeOutputReporter,
    ResultReporter,
)
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.outdated import has_stored_results
from pipelines.evaluation.runner import Progress
from pipelines.evaluation.step import Check, Step
from pipelines.evaluation.steps import STEPS, UNSEEN
from pipelines.resources.home import HomeResource
from pipelines.resources.language_model import LanguageModel
from pipelines.reviews.audiences import all_audiences
from pipelines.scoring.archive import dates_in

Partitions = Sequence[tuple[str, dt.date]]


def evaluation_assets(
    partitions: dg.PartitionsDefinition, progress: Progress
) -> dg.AssetsDefinition:
    """One op that takes each of its run's dates through the selected steps."""
    specs = [
        dg.AssetSpec(
            step.name,
            deps=deps_of(step),
            description=inspect.getdoc(step.compute),
            group_name=group_of(step),
            partitions_def=partitions,
            code_version=CODE_VERSION,
            skippable=True,
            **step_details(step),
        ).merge_attributes(metadata=undrawn_inputs(step))
        for step in STEPS
    ]
    check_specs = [
        check_spec(step.name, check, partitions, blocking=True)
        for step in STEPS
        for check in step.checks
    ]

    @dg.multi_asset(
        specs=specs,
        check_specs=check_specs,
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run(),
    )
    def evaluation(
        context: dg.AssetExecutionContext, home: HomeResource, language_model: LanguageModel
    ) -> Iterator[Event]:
        to_make, to_check = _selected_steps(context)
        with as_dagster_failure():
            dates: Partitions
            reporter: EventReporter
            if to_make or has_partition(context.run.tags):
                audiences = context.instance.get_dynamic_partitions(AUDIENCES)
                dates = partitions_of(context.run.tags, audiences)
                reporter = _reporter_for(context, dates)
                if len(dates) > 1:
                    context.log.info("Each date is reported by itself, so the op has no outputs.")
            else:
                # "Execute all" on a Checks tab launches a run with no partition.
                dates = _newest_checkable_dates(context, home, to_check)
                reporter = CheckSummaryReporter()
            scorer = PartitionScorer(
                context, home, language_model, progress, reporter, to_make, to_check
            )
            yield from scorer.score(dates)

    return evaluation


def check_spec(
    asset: str, check: Check, partitions: dg.PartitionsDefinition, *, blocking: bool
) -> dg.AssetCheckSpec:
    """Declare a check that has a result for each partition, which Dagster calls a preview."""
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return dg.AssetCheckSpec(
            check.__name__,
            asset=asset,
            description=check.__doc__,
            blocking=blocking,
            partitions_def=partitions,
        )


def _selected_steps(context: dg.AssetExecutionContext) -> tuple[list[Step], list[Step]]:
    """The steps that the run materialises, and those of which it only runs the checks."""
    checked_assets = {check.asset_key for check in context.selected_asset_check_keys}
    to_make, to_check = [], []
    for step in STEPS:
        if dg.AssetKey(step.name) in context.selected_asset_keys:
            to_make.append(step)
        elif dg.AssetKey(step.name) in checked_assets:
            to_check.append(step)
    return to_make, to_check


def _reporter_for(context: dg.AssetExecutionContext, dates: Partitions) -> EventReporter:
    keys = [partition_key(audience, as_of) for audience, as_of in dates]
    # In a job's backfill Dagster can mistake a run's partitions. See `partitions_of`.
    believed = context.partition_key_range
    if (believed.start, believed.end) != (keys[0], keys[-1]):
        return EventReporter()
    if len(keys) == 1:
        return ResultReporter(context)
    has_other_ops = len(context.job_def.nodes) > 1
    return RangeOutputReporter(context, len(keys)) if has_other_ops else EventReporter()


def _newest_checkable_dates(
    context: dg.AssetExecutionContext, home: HomeResource, steps: Sequence[Step]
) -> Partitions:
    """For each audience, the newest scored date whose stored results are up to date."""
    store, settings = home.store, home.settings()
    steps = [step for step in steps if step not in UNSEEN] or steps  # Most dates pass them over.
    dates = []
    for audience in all_audiences(store, settings):
        for day in reversed(dates_in(store.for_audience(audience).scored)):
            if has_stored_results(Evaluation.of(store, audience, day, settings), steps):
                dates.append((audience, day))
                break
        else:
            context.log.warning("%s has no up-to-date partition to check.", audience)
    return dates
