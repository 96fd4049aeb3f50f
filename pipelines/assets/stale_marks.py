"""Telling Dagster that dates which it has recorded now have other reviews or settings."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass

import dagster as dg

from pipelines.assets.data_versions import EXPECTED_RUN, PartitionVersions
from pipelines.config.settings import Settings
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.steps import scores
from pipelines.operations.staleness import stale_cause
from pipelines.scoring.archive import current_run_ids, dates_in
from pipelines.store.store import Store

_CHANGED = (
    "Yes, the reviews or settings have changed. "
    "Materialise this partition, or launch the job refresh for every stale date."
)
_WITHDRAWN = "Yes, this run has left the report. Materialise this partition to score it afresh."


@dataclass(frozen=True)
class RecordedDate:
    """A date that has been evaluated, as it stands under today's reviews and settings."""

    versions: PartitionVersions
    stored_run_id: str | None
    """None if the date had too few reviews, or its run has been withdrawn."""
    has_outcome: bool
    is_newest_scored: bool

    @property
    def as_of(self) -> dt.date:
        return self.versions.evaluation.as_of

    def is_stale(self) -> bool:
        """Whether a refresh would score this date again."""
        if not self.has_outcome:
            return False
        evaluation = self.versions.evaluation
        return bool(stale_cause(evaluation, self.stored_run_id, is_newest=self.is_newest_scored))

    def is_known_to_dagster(self) -> bool:
        """False for a date that an earlier release evaluated, which has no version to compare."""
        return self.versions.latest(EXPECTED_RUN) is not None

    def new_observations(self) -> list[dg.AssetObservation]:
        """The date's new versions, if any, and a note for its page on `scores`."""
        is_known = self.is_known_to_dagster()
        observations = self.versions.new_observations() if is_known else []
        needs_note = bool(observations) if is_known else self.is_stale()
        if needs_note and self.versions.latest(scores.name):
            note = {"stale": self._note()}
            partition = self.versions.partition
            observations.append(dg.AssetObservation(scores.name, None, note, partition))
        return observations

    def _note(self) -> str:
        if self.stored_run_id is None:
            return _WITHDRAWN
        return "No." if self.stored_run_id == self.versions.evaluation.run_id else _CHANGED


def recorded_dates(
    instance: dg.DagsterInstance, store: Store, audience: str, settings: Settings
) -> Iterator[RecordedDate]:
    """Each date that has an outcome in the store or is green in Dagster, newest first."""
    audience_store = store.for_audience(audience)
    run_ids = current_run_ids(audience_store)
    with_outcome = {*run_ids, *dates_in(audience_store.insufficient)}
    green = {
        dt.date.fromisoformat(key.removesuffix(f"|{audience}"))
        for key in instance.get_materialized_partitions(dg.AssetKey(scores.name))
        if key.endswith(f"|{audience}")
    }
    newest_scored = max(run_ids, default=None)
    for day in sorted(with_outcome | green, reverse=True):
        versions = PartitionVersions(instance, Evaluation.of(store, audience, day, settings))
        yield RecordedDate(versions, run_ids.get(day), day in with_outcome, day == newest_scored)
