"""Audience × as-of date."""

import datetime as dt
from dataclasses import dataclass

import dagster as dg

from pipelines.config.settings import Method, Overrides, Settings
from pipelines.store.ledger import Ledger
from pipelines.store.store import Shelf, Store

AUDIENCES = "audience"
audiences = dg.DynamicPartitionsDefinition(name=AUDIENCES)


def evaluations(store: Store) -> dg.MultiPartitionsDefinition:
    """Every audience on every day from the home's calendar start to today."""
    start = store.manifest.calendar_start or dt.datetime.now(dt.UTC).date() - dt.timedelta(730)
    days = dg.DailyPartitionsDefinition(start_date=start.isoformat(), end_offset=1)
    return dg.MultiPartitionsDefinition({"as_of": days, "audience": audiences})


@dataclass(frozen=True)
class Evaluation:
    """One audience at one as-of date under one method: a partition, or an experiment beside it."""

    store: Store
    audience: str
    as_of: dt.date
    method: Method
    experiment: bool

    @classmethod
    def of(
        cls, store: Store, audience: str, as_of: dt.date, settings: Settings, overrides: Overrides | None = None
    ) -> "Evaluation":
        return cls(store, audience, as_of, settings.method(overrides), experiment=overrides is not None)

    @property
    def partition_key(self) -> dg.MultiPartitionKey:
        return dg.MultiPartitionKey({"as_of": self.as_of.isoformat(), "audience": self.audience})

    @property
    def shelf(self) -> Shelf:
        return self.store.shelf(self.audience)

    @property
    def ledger(self) -> Ledger:
        folder = f"{self.as_of}-{self.method.digest}" if self.experiment else str(self.as_of)
        return Ledger(self.shelf.steps / folder, self.method.digest)
