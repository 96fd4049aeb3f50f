"""Telling Dagster what happened in each step.

An output of an op stands for every partition of its run: Dagster gives them all one data version
and one result of each check, and cannot leave any of them out. So a run of one partition yields
Dagster's own results, while a run of several yields the events that those results would become.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import dagster as dg

from pipelines.assets.check_events import check_evaluation, check_result, check_summary
from pipelines.assets.data_versions import PartitionVersions
from pipelines.assets.failures import for_ui
from pipelines.assets.lineage import REPORT_DEPS, deps_of
from pipelines.assets.metadata import Metadata
from pipelines.evaluation.checks.suite import CheckResult
from pipelines.evaluation.runner import StepResult
from pipelines.reviews.windows import Insufficient

Event = (
    dg.MaterializeResult[None]
    | dg.AssetCheckResult
    | dg.Output[None]
    | dg.AssetMaterialization
    | dg.AssetObservation
    | dg.AssetCheckEvaluation
)


class EventReporter:
    """Reports steps as events, each of which names its own partition."""

    def report(
        self, versions: PartitionVersions, result: StepResult, metadata: Metadata
    ) -> Iterator[Event]:
        """The step's materialisation or its lack of reviews, and then its checks."""
        asset = result.step.name
        if result.is_materialised:
            tags = versions.provenance_tags(deps_of(result.step))
            yield self._materialisation(versions, asset, metadata, tags)
        elif isinstance(result.value, Insufficient):
            reason = for_ui(result.value.reason)
            yield dg.AssetObservation(asset, reason, metadata, versions.partition)
        yield from self._checks(versions, result)

    def finish(self) -> Iterator[Event]:
        """Whatever is left to report once the last partition is done."""
        yield from ()

    def _checks(self, versions: PartitionVersions, result: StepResult) -> Iterator[Event]:
        asset = dg.AssetKey(result.step.name)
        for name, check in result.checks.items():
            yield self._check(versions, dg.AssetCheckKey(asset, name), check)

    def _materialisation(
        self, versions: PartitionVersions, asset: str, metadata: Metadata, tags: dict[str, str]
    ) -> Event:
        tags = versions.version_tags() | tags
        return dg.AssetMaterialization(asset, None, metadata, versions.partition, tags)

    def _check(
        self, versions: PartitionVersions, key: dg.AssetCheckKey, check: CheckResult
    ) -> Event:
        record = versions.latest(key.asset_key.to_user_string())
        return check_evaluation(key, check, versions.partition, record, blocking=True)


@dataclass
class ResultReporter(EventReporter):
    """Reports the selected steps of a run's one partition as the op's own results."""

    context: dg.AssetExecutionContext
    _reported_checks: set[dg.AssetCheckKey] = field(default_factory=set)

    def finish(self) -> Iterator[Event]:
        yield from _check_outputs(self.context, self._reported_checks)

    def _materialisation(
        self, versions: PartitionVersions, asset: str, metadata: Metadata, tags: dict[str, str]
    ) -> Event:
        if dg.AssetKey(asset) not in self.context.selected_asset_keys:
            return super()._materialisation(versions, asset, metadata, tags)
        # Metadata on the result itself would be logged twice, with the output and with the asset.
        self.context.add_asset_metadata(metadata, asset)
        version = dg.DataVersion(versions.evaluation.run_id)
        return dg.MaterializeResult(asset_key=asset, data_version=version, tags=tags)

    def _check(
        self, versions: PartitionVersions, key: dg.AssetCheckKey, check: CheckResult
    ) -> Event:
        if key not in self.context.selected_asset_check_keys:
            return super()._check(versions, key, check)
        self._reported_checks.add(key)
        return check_result(key, check)


@dataclass
class RangeOutputReporter(EventReporter):
    """Reports a range as events, but ends with the outputs that the run's other ops wait for.

    Dagster skips an op whose input is missing. The events of those assets are held back, and are
    replaced by one output if every partition of the range has been materialised.
    """

    context: dg.AssetExecutionContext
    partition_count: int
    _held: dict[str, list[tuple[PartitionVersions, StepResult, Metadata]]] = field(
        default_factory=dict
    )

    def report(
        self, versions: PartitionVersions, result: StepResult, metadata: Metadata
    ) -> Iterator[Event]:
        asset = result.step.name
        if asset in REPORT_DEPS and dg.AssetKey(asset) in self.context.selected_asset_keys:
            self._held.setdefault(asset, []).append((versions, result, metadata))
        else:
            yield from super().report(versions, result, metadata)

    def finish(self) -> Iterator[Event]:
        for asset, held in self._held.items():
            made = [result for _, result, _ in held if result.is_materialised]
            if len(made) < self.partition_count:
                for versions, result, metadata in held:
                    yield from super().report(versions, result, metadata)
                continue
            for versions, _, metadata in held:
                self.context.add_asset_metadata(metadata, asset, versions.partition)
            # The last partition's inputs were reported last, so no other partition's are newer.
            last_versions, last_result, _ = held[-1]
            tags = last_versions.provenance_tags(deps_of(last_result.step))
            yield dg.MaterializeResult(asset_key=asset, tags=tags)
            for versions, result, _ in held:
                yield from self._checks(versions, result)
        yield from _check_outputs(self.context, already_reported=())


@dataclass
class CheckSummaryReporter(EventReporter):
    """Reports checks for each partition, and then one result of each for the run as a whole."""

    _results: dict[dg.AssetCheckKey, dict[str, CheckResult]] = field(default_factory=dict)

    def finish(self) -> Iterator[Event]:
        for key, by_partition in self._results.items():
            yield check_summary(key, by_partition)

    def _check(
        self, versions: PartitionVersions, key: dg.AssetCheckKey, check: CheckResult
    ) -> Event:
        self._results.setdefault(key, {})[versions.partition] = check
        return super()._check(versions, key, check)


def _check_outputs(
    context: dg.AssetExecutionContext, already_reported: Collection[dg.AssetCheckKey]
) -> Iterator[Event]:
    """Without a check's output, Dagster logs that later ops "will proceed without gating on it"."""
    for spec in context.assets_def.check_specs:
        if spec.key.asset_key.to_user_string() in REPORT_DEPS and spec.key not in already_reported:
            yield dg.Output(None, spec.get_python_identifier())
