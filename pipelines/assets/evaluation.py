"""The steps of an evaluation as Dagster assets."""

import contextlib
import dataclasses
import inspect
import warnings
from collections.abc import Iterator

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData,
)

from pipelines.assets.partitions import (
    AUDIENCES,
    MODEL_STOPPED,
    NIGHT_BEGAN,
    NIGHTLY,
    partition_key,
    partitions_of,
)
from pipelines.errors import EndpointError, HindcastError, ModelError, RefusalError, unusable
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import Progress, StepResult, run_steps
from pipelines.evaluation.steps import STEPS
from pipelines.resources.home import HomeResource
from pipelines.resources.language_model import LanguageModel

GROUP = "accuracy"
"""One group, so that the UI shows the whole lineage unfolded: it is the argument against leakage."""

REFUSED = "refused"
_ALL_PASSED = "Passed: " + ", ".join(
    dict.fromkeys(check.__name__ for step in STEPS for check in step.checks)
)

Event = dg.AssetMaterialization | dg.AssetCheckEvaluation


@contextlib.contextmanager
def explained(**where: str) -> Iterator[None]:
    """Show an expected failure in the UI by its sentence, and never retry it."""
    try:
        yield
    except HindcastError as error:
        refused = {REFUSED: "yes"} if isinstance(error, RefusalError) else {}
        raise dg.Failure(str(error), refused | where, allow_retries=False) from error
    except OSError as error:
        raise dg.Failure(str(unusable(error))) from unusable(error)


def evaluation_assets(
    partitions: dg.PartitionsDefinition, progress: Progress
) -> dg.AssetsDefinition:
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
    with warnings.catch_warnings(
        action="ignore", category=dg.PreviewWarning
    ):  # For results by partition.
        checks = [
            dg.AssetCheckSpec(
                check.__name__,
                asset=step.name,
                description=check.__doc__,
                blocking=True,
                partitions_def=partitions,
            )
            for step in STEPS
            for check in step.checks
        ]

    # One op takes each date through all its steps, and reports by events where others return outputs. An output would
    # stand for every date of a range, and so would a failure.
    @dg.multi_asset(
        specs=specs,
        check_specs=checks,
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run(),
    )
    def evaluation(
        context: dg.AssetExecutionContext, home: HomeResource, language_model: LanguageModel
    ) -> Iterator[Event]:
        making = [step for step in STEPS if dg.AssetKey(step.name) in context.selected_asset_keys]
        checked = {check.asset_key for check in context.selected_asset_check_keys}
        checking = [
            step for step in STEPS if dg.AssetKey(step.name) in checked and step not in making
        ]
        failures = []
        with explained():
            keys = partitions_of(
                context.run.tags, context.instance.get_dynamic_partitions(AUDIENCES)
            )
            for audience, as_of in keys:
                try:
                    settings = home.settings()
                    one = Evaluation.of(home.store, audience, as_of, settings)
                    one = language_model.equip(
                        one, settings.llm, progress, context.run.tags.get(NIGHT_BEGAN)
                    )
                    if context.run.tags.get(NIGHTLY) == str(as_of):
                        one = dataclasses.replace(one, occasion="night")
                    for taken in run_steps(one, making, checking, progress):
                        yield from _events(context, partition_key(audience, as_of), taken)
                except HindcastError as error:
                    context.log.error("%s as of %s: %s", audience, as_of, error)
                    failures.append((audience, as_of, error))
                    if isinstance(error, ModelError | EndpointError):
                        context.instance.add_run_tags(context.run.run_id, {MODEL_STOPPED: "yes"})
        if failures:
            audience, as_of, first = failures[0]
            reason = str(first)
            if len(keys) > 1:
                several = f"{len(failures)} of {len(keys)} partitions failed"
                reason = f"{several}, the first being {audience} as of {as_of}: {first}"
            with explained(audience=audience, as_of=str(as_of)):
                raise type(first)(reason)

    return evaluation


def _events(
    context: dg.AssetExecutionContext, key: dg.MultiPartitionKey, taken: StepResult
) -> Iterator[Event]:
    asset, target = dg.AssetKey(taken.step.name), None
    if taken.metadata is not None:
        # A partition's page in the UI has no place for checks. A run is stored only if all before it have passed.
        checks = {"checks": _ALL_PASSED} if "run_id" in taken.metadata else {}
        yield dg.AssetMaterialization(asset, partition=key, metadata=taken.metadata | checks)
    findings = {
        name: finding
        for name, finding in taken.findings.items()
        if dg.AssetCheckKey(asset, name) in context.selected_asset_check_keys
    }
    if findings:  # The UI shows a result only beside the materialisation that it names.
        newest = dg.AssetRecordsFilter(asset, asset_partitions=[key])
        for record in context.instance.fetch_materializations(newest, limit=1).records:
            target = AssetCheckEvaluationTargetMaterializationData(
                storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp
            )
    for name, finding in findings.items():
        yield dg.AssetCheckEvaluation(
            asset,
            name,
            finding.passed,
            target_materialization_data=target,
            description=finding.message,
            blocking=True,
            partition=key,
        )
