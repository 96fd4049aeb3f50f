"""Telling Dagster what happened in each step.

An output of an op stands for every partition of its run: Dagster gives them all one data version
and one result of each check, and cannot leave any of them out. So a run of one partition yields
Dagster's own results, while a run of several yields the events that those results would become.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import dagster as dg

from pipelines.assets.check_events import check_evaluation, check_result, check_summary
from pipelines.assets.data_versions import PartitionVersions
from pipelines.assets.failures import for_ui
from pipelines.assets.lineage import REPORT_DEP, deps_of
from pipelines.assets.metadata import Metadata
from pipelines.evaluation.checks.suite import CheckResult
from pipelines.evaluation.runner import StepResult
from pipelines.evaluation.steps import external_scores, scores
from pipelines.reviews.windows import Insufficient

Event = (
    dg.MaterializeResult[None]
    | dg.AssetCheckResult
    | dg.AssetMaterialization
    | dg.AssetObservation
    | dg.AssetCheckEvaluation
)

_NOW_TOO_FEW = "Yes. The date now has too few reviews, so it cannot be scored again."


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
            if result.step is scores and versions.latest(asset):
                metadata = {"stale": _NOW_TOO_FEW, **metadata}
            yield dg.AssetObservation(asset, reason, metadata, versions.partition)
        for name, check in result.checks.items():
            yield self._check(versions, dg.AssetCheckKey(dg.AssetKey(asset), name), check)

    def finish(self) -> Iterator[Event]:
        """Whatever is left to report once the last partition is done."""
        yield from ()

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
        return check_result(key, check)


@dataclass
class RangeOutputReporter(EventReporter):
    """Reports a range as events, but ends with the output that the report's op waits for.

    Dagster skips an op whose input is missing. So the last step's events are held back, and one
    output takes their place if every partition of the range has been materialised.
    """

    context: dg.AssetExecutionContext
    partition_count: int
    _held: list[tuple[PartitionVersions, StepResult, Metadata]] = field(default_factory=list)

    def report(
        self, versions: PartitionVersions, result: StepResult, metadata: Metadata
    ) -> Iterator[Event]:
        if result.step.name == REPORT_DEP:
            self._held.append((versions, result, metadata))
        else:
            yield from super().report(versions, result, metadata)

    def finish(self) -> Iterator[Event]:
        made = [result for _, result, _ in self._held if result.is_materialised]
        if len(made) < self.partition_count:
            for versions, result, metadata in self._held:
                yield from super().report(versions, result, metadata)
            return
        for versions, _, metadata in self._held:
            self.context.add_asset_metadata(metadata, REPORT_DEP, versions.partition)
        yield dg.MaterializeResult(asset_key=REPORT_DEP, tags=self._provenance_tags())

    def _provenance_tags(self) -> dict[str, str]:
        """One set of tags has to serve every partition, so it names the newest of their inputs."""
        tags: dict[str, str] = {}
        partitions = [versions for versions, _, _ in self._held]
        for dep in deps_of(external_scores):
            newest = max(partitions, key=lambda versions: versions.storage_id(dep) or 0)
            tags |= newest.provenance_tags([dep])
        return tags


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
