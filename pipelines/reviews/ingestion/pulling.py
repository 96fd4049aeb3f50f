"""Fetching one source's new reviews from its app store, and ingesting them."""

import dataclasses
import datetime as dt
from collections.abc import Callable

import polars as pl

from pipelines.config.sources import Source
from pipelines.reviews.connectors.fetched import Fetched
from pipelines.reviews.ingestion.ingest import BatchCheck, ingest
from pipelines.reviews.ingestion.receipt import Receipt
from pipelines.reviews.ingestion.register import read_register
from pipelines.reviews.readers.export import Delivery
from pipelines.reviews.readers.read_files import read_replies
from pipelines.store.files import Document
from pipelines.store.store import Store

Fetch = Callable[[Source, dt.datetime | None], Fetched]

_OVERLAP = dt.timedelta(days=7)
"""How far a pull reaches back before the last one ended. Stores show some reviews days late."""


class Pull(Document):
    """The result of pulling one source. With no error and no ingest, the store had no reviews."""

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
    check: BatchCheck | None = None,
    now: dt.datetime,
) -> Pull:
    """Fetch the reviews since the last pull, or all of them if `full`, and ingest them.

    Nothing is stored until every page has arrived, and a pull never removes a review.
    """
    store.check_admits(simulated=False)
    newest_so_far = read_register(store.for_audience(source.audience)).pulled.get(source.name)
    since = None if full or newest_so_far is None else newest_so_far - _OVERLAP
    fetched = fetch(source, since)
    result = Pull(audience=source.audience, source=source.name, notes=tuple(fetched.notes))
    export = read_replies(fetched.pages, source.name, now)
    if export is None:
        return result
    reviews = export.reviews.with_columns(
        app=pl.lit(source.app),
        country=pl.col("country").fill_null(pl.lit(source.country, pl.String)),
    )
    newest = reviews.select(pl.max("created_at").dt.replace_time_zone("UTC")).item()
    if newest_so_far:
        newest = max(newest, newest_so_far)
    delivery = Delivery([dataclasses.replace(export, reviews=reviews)], notes=[])
    receipt = ingest(
        store,
        source.audience,
        delivery,
        pulled={source.name: newest},
        nightly=nightly,
        check=check,
        now=now,
    )
    return result.model_copy(update={"ingest": receipt})
