"""A check's result, in each of the forms that Dagster takes."""

import typing
from collections.abc import Mapping
from typing import Any

import dagster as dg

from pipelines.assets.failures import for_ui
from pipelines.assets.metadata import check_metadata
from pipelines.evaluation.checks.suite import CheckResult

# Dagster exports `AssetCheckEvaluation`, but not the type of this one of its arguments.
_TargetMaterialization: Any
_TargetMaterialization, _ = typing.get_args(
    typing.get_type_hints(dg.AssetCheckEvaluation)["target_materialization_data"]
)


def check_result(key: dg.AssetCheckKey, check: CheckResult) -> dg.AssetCheckResult:
    """A check's result in a run of one partition."""
    return dg.AssetCheckResult(
        asset_key=key.asset_key,
        check_name=key.name,
        passed=check.passed,
        description=for_ui(check.message),
        metadata=check_metadata(check),
    )


def check_evaluation(
    key: dg.AssetCheckKey,
    check: CheckResult,
    partition: str,
    checked: dg.EventLogRecord | None,
    *,
    blocking: bool,
) -> dg.AssetCheckEvaluation:
    """A check's result for one partition. The UI shows it only if it names what was checked."""
    target = checked and _TargetMaterialization(
        storage_id=checked.storage_id, run_id=checked.run_id, timestamp=checked.timestamp
    )
    return dg.AssetCheckEvaluation(
        key.asset_key,
        key.name,
        check.passed,
        metadata=check_metadata(check),
        target_materialization_data=target,
        description=for_ui(check.message),
        blocking=blocking,
        partition=partition,
    )


def check_summary(
    key: dg.AssetCheckKey, by_partition: Mapping[str, CheckResult]
) -> dg.AssetCheckEvaluation:
    """A check's result in a run that has no partition, and so can have no `AssetCheckResult`."""
    passed = all(check.passed for check in by_partition.values())
    findings = [f"{partition}: {for_ui(each.message)}" for partition, each in by_partition.items()]
    return dg.AssetCheckEvaluation(key.asset_key, key.name, passed, description=" ".join(findings))
