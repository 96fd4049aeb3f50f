"""Data versions, from which Dagster works out which dates are stale.

Dagster marks a partition as unsynced when an asset directly upstream of it has a new version.
`raw_reviews` cannot be that asset: it has one version for all of an audience's dates, so each new
review would mark them all. Two external assets carry a version for each date instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import dagster as dg
import polars as pl

from pipelines.assets.metadata import ROWS, Metadata, preview
from pipelines.assets.partitions import partition_key
from pipelines.assets.review_metadata import review_metadata
from pipelines.config.settings import METHOD_VERSION
from pipelines.evaluation.context import Evaluation

REVIEWS_AS_OF = "reviews_as_of"
"""Its version is the digest of the reviews that are known by the date."""
EXPECTED_RUN = "expected_run"
"""Its version is the id of the run that those reviews and today's settings give."""

CODE_VERSION = str(METHOD_VERSION)
DATA_VERSION_TAG = "dagster/data_version"


@dataclass
class PartitionVersions:
    """What Dagster has recorded about one audience at one date."""

    instance: dg.DagsterInstance
    evaluation: Evaluation
    _latest: dict[str, dg.EventLogRecord | None] = field(default_factory=dict)

    @property
    def partition(self) -> str:
        return partition_key(self.evaluation.audience, self.evaluation.as_of)

    def latest(self, asset: str) -> dg.EventLogRecord | None:
        """The event that gave an asset its version. Ask only once this run has reported it."""
        if asset not in self._latest:
            self._latest[asset] = self._fetch(asset)
        return self._latest[asset]

    def storage_id(self, asset: str) -> int | None:
        """The place in Dagster's log of the event that gave an asset its version."""
        record = self.latest(asset)
        return record.storage_id if record else None

    def new_observations(self) -> list[dg.AssetObservation]:
        """An observation for each of the two external assets whose version has changed."""
        versions = {
            REVIEWS_AS_OF: self.evaluation.reviews_digest,
            EXPECTED_RUN: self.evaluation.run_id,
        }
        observations = []
        for asset, version in versions.items():
            if _version_of(self.latest(asset)) != version:
                del self._latest[asset]
                tags = {DATA_VERSION_TAG: version}
                metadata = self._describe(asset)
                observations.append(
                    dg.AssetObservation(asset, None, metadata, self.partition, tags)
                )
        return observations

    def version_tags(self) -> dict[str, str]:
        """The tags that Dagster would give an output. Each step's data version is the run's id."""
        return {
            DATA_VERSION_TAG: self.evaluation.run_id,
            "dagster/data_version_is_user_provided": "true",
            "dagster/code_version": CODE_VERSION,
        }

    def provenance_tags(self, deps: Sequence[str]) -> dict[str, str]:
        """The tags that tell Dagster which versions of its inputs a step was made from.

        Dagster writes these only on an output, and from the versions that it read before the op
        began. The op may have observed newer ones since.
        """
        tags = {}
        for dep in deps:
            tags[f"dagster/input_data_version/{dep}"] = _version_of(self.latest(dep)) or "INITIAL"
            tags[f"dagster/input_event_pointer/{dep}"] = str(self.storage_id(dep) or "NULL")
        return tags

    def _describe(self, asset: str) -> Metadata:
        """What the page of one of the two external assets shows."""
        evaluation = self.evaluation
        if asset == EXPECTED_RUN:
            row = {"run_id": evaluation.run_id, "method_id": evaluation.method.digest}
            return {ROWS: 1, **preview([row])}
        is_known = pl.col("known_from").dt.date() <= evaluation.as_of
        return review_metadata(evaluation.corpus.versions.filter(is_known))

    def _fetch(self, asset: str) -> dg.EventLogRecord | None:
        is_observed = asset in (REVIEWS_AS_OF, EXPECTED_RUN)
        instance = self.instance
        fetch = instance.fetch_observations if is_observed else instance.fetch_materializations
        in_partition = dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=[self.partition])
        return next(iter(fetch(in_partition, limit=1).records), None)


def _version_of(record: dg.EventLogRecord | None) -> str | None:
    if record is None:
        return None
    event = record.asset_materialization or record.asset_observation
    return (event.tags or {}).get(DATA_VERSION_TAG) if event else None
