"""Bringing one source's new reviews from its store."""

import dataclasses
import datetime as dt
from collections.abc import Callable

import polars as pl

from pipelines.config.sources import Source
from pipelines.reviews.connectors.fetched import Fetched
from pipelines.reviews.ingestion.ingest import ingest
from pipelines.reviews.ingestion.receipt import Receipt
from pipelines.reviews.ingestion.register import read_register
from pipelines.reviews.readers.export import Delivery
from pipelines.reviews.readers.read_files import read_replies
from pipelines.store.files import Document
from pipelines.store.store import Store

Fetch = Callable[[Source, dt.datetime | None], Fetched]

_OVERLAP = dt.timedelta(days=7)
"""Stores show some reviews days late, under the time at which they were written."""


class Pull(Document):
    """What one source gave. With no error and no ingest, the store had no reviews to give."""

    audience: str
    source: str
    error: str | None = None
    notes: tuple[str, ...] = ()
    ingest: Receipt | None = None


def pull(
    store: Store,
    source: Source,
    fetch: Fetch,
    *,
    full: bool,
    nightly: bool = False,
    now: dt.datetime,
) -> Pull:
    """Pages are merged only once all have come, and merging never removes a review."""
    store.check_admits(simulated=False)
    newest = read_register(store.for_audience(source.audience)).pulled.get(source.name)
    fetched = fetch(source, None if full or newest is None else newest - _OVERLAP)
    done = Pull(audience=source.audience, source=source.name, notes=tuple(fetched.notes))
    if (export := read_replies(fetched.pages, source.name, now)) is None:
        return done
    reviews = export.reviews.with_columns(
        app=pl.lit(source.app),
        country=pl.col("country").fill_null(pl.lit(source.country, pl.String)),
    )
    reached = reviews.select(pl.max("created_at").dt.replace_time_zone("UTC")).item()
    delivery = Delivery([dataclasses.replace(export, reviews=reviews)], [])
    pulled = {source.name: max(reached, newest or reached)}
    receipt = ingest(store, source.audience, delivery, pulled=pulled, nightly=nightly, now=now)
    return done.model_copy(update={"ingest": receipt})
