"""The steps in `evaluation/steps.py`, presented as Dagster assets and asset checks."""

import dataclasses
import datetime as dt
import inspect
import typing
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import dagster as dg

from pipelines.assets.failures import as_dagster_failure
from pipelines.assets.metadata import check_metadata
from pipelines.assets.partitions import (
    AUDIENCES,
    MODEL_STOPPED,
    NIGHT_BEGAN,
    NIGHTLY,
    partition_key,
    partitions_of,
)
from pipelines.assets.step_metadata import step_metadata
from pipelines.errors import EndpointError, HindcastError, ModelError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import Progress, StepResult, run_steps
from pipelines.evaluation.step import Check, Step
from pipelines.evaluation.steps import STEPS
from pipelines.resources.home import HomeResource
from pipelines.resources.language_model import LanguageModel
from pipelines.scoring.run import Run

GROUP = "accuracy"
"""One group, so that the UI shows the whole lineage at once. It is the evidence against leakage."""

_CHECK_NAMES = dict.fromkeys(check.__name__ for step in STEPS for check in step.checks)

# Dagster exports `AssetCheckEvaluation`, but not the type of this one of its arguments.
_TargetMaterialization: Any
_TargetMaterialization, _ = typing.get_args(
    typing.get_type_hints(dg.AssetCheckEvaluation)["target_materialization_data"]
)

Event = dg.AssetMaterialization | dg.AssetCheckEvaluation


class _FailedPartition(NamedTuple):
    audience: str
    as_of: dt.date
    error: HindcastError


def evaluation_assets(
    partitions: dg.PartitionsDefinition, progress: Progress
) -> dg.AssetsDefinition:
    """One op that takes each of its run's dates through the selected steps."""
    specs = [
        dg.AssetSpec(
            step.name,
            deps=list(step.inputs),
            description=inspect.getdoc(step.compute),
            group_name=GROUP,
            partitions_def=partitions,
        )
        for step in STEPS
    ]
    check_specs = [
        check_spec(step.name, check, partitions, blocking=True)
        for step in STEPS
        for check in step.checks
    ]

    # The op yields events and no outputs. An output would stand for every date of a range, and so
    # would a failure, whereas each date has to have its own figures and be able to fail alone.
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
        tags = context.run.tags
        failures = []
        with as_dagster_failure():
            dates = partitions_of(tags, context.instance.get_dynamic_partitions(AUDIENCES))
            for audience, as_of in dates:
                try:
                    settings = home.settings()
                    current = Evaluation.of(home.store, audience, as_of, settings)
                    night = tags.get(NIGHT_BEGAN)
                    current = language_model.attach_to(current, settings.llm, progress, night)
                    if tags.get(NIGHTLY) == str(as_of):
                        current = dataclasses.replace(current, occasion="night")
                    for result in run_steps(current, to_make, to_check, progress):
                        yield from _events(context, current, result)
                except HindcastError as error:
                    context.log.error("%s as of %s: %s", audience, as_of, error)
                    failures.append(_FailedPartition(audience, as_of, error))
                    if isinstance(error, ModelError | EndpointError):
                        context.instance.add_run_tags(context.run.run_id, {MODEL_STOPPED: "yes"})
        if failures:
            _fail_run(failures, len(dates))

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


def _events(
    context: dg.AssetExecutionContext, evaluation: Evaluation, result: StepResult
) -> Iterator[Event]:
    """The step's materialisation, if it has one, and then the results of its selected checks."""
    asset = dg.AssetKey(result.step.name)
    partition = partition_key(evaluation.audience, evaluation.as_of)
    if result.is_materialised:
        metadata = step_metadata(evaluation, result)
        if isinstance(result.value, Run):
            # A partition's page has no place for checks, and a run is stored only if all passed.
            metadata["checks"] = "Passed: " + ", ".join(_CHECK_NAMES)
        yield dg.AssetMaterialization(asset, partition=partition, metadata=metadata)
    selected = context.selected_asset_check_keys
    names = [name for name in result.checks if dg.AssetCheckKey(asset, name) in selected]
    target = _latest_materialisation(context.instance, asset, partition) if names else None
    for name in names:
        check = result.checks[name]
        yield dg.AssetCheckEvaluation(
            asset,
            name,
            check.passed,
            metadata=check_metadata(check),
            target_materialization_data=target,
            description=check.message,
            blocking=True,
            partition=partition,
        )


def _latest_materialisation(
    instance: dg.DagsterInstance, asset: dg.AssetKey, partition: str
) -> Any:
    """What a check's result must name for the UI to show it. None if there is none yet."""
    in_partition = dg.AssetRecordsFilter(asset, asset_partitions=[partition])
    records = instance.fetch_materializations(in_partition, limit=1).records
    if not records:
        return None
    return _TargetMaterialization(
        storage_id=records[0].storage_id, run_id=records[0].run_id, timestamp=records[0].timestamp
    )


def _fail_run(failures: Sequence[_FailedPartition], partition_count: int) -> None:
    first = failures[0]
    reason = str(first.error)
    if partition_count > 1:
        reason = (
            f"{len(failures)} of {partition_count} partitions failed, "
            f"the first being {first.audience} as of {first.as_of}: {reason}"
        )
    with as_dagster_failure(audience=first.audience, as_of=str(first.as_of)):
        raise type(first.error)(reason)
