"""What an ingest reports. It names columns and counts rows, and quotes no review."""

import datetime as dt

import polars as pl

from pipelines.reviews.readers.export import Export
from pipelines.reviews.readers.ratings import format_scale
from pipelines.store.files import Document
from pipelines.store.queries import query


class Holdings(Document):
    """The count, dates and ratings of an audience's reviews, each in its newest version."""

    total: int
    first: dt.datetime | None
    last: dt.datetime | None
    ratings: dict[str, int]


class Rejection(Document):
    """The rows of one file that were rejected for one reason."""

    reason: str
    rows: int
    first_line: int | None
    first_row: int


class FileSummary(Document):
    """How one file was read, and what it held."""

    file: str
    format: str
    layout: str
    mapping: dict[str, str]
    scale: str
    apps: list[str]
    platforms: list[str]
    read: int
    first: dt.datetime | None
    last: dt.datetime | None
    textless_share: float | None
    rejections: list[Rejection]


class Receipt(Holdings):
    """What one ingest did, or would do: read = added + updated + duplicates + rejected."""

    audience: str
    simulated: bool
    dry_run: bool
    ingest_id: int | None
    """None if the ingest changed nothing."""
    read: int
    added: int
    updated: int
    duplicates: int
    rejected: int
    rejects_file: str | None
    files: list[FileSummary]
    notes: list[str]
    warnings: list[str]


def holdings_of(versions: pl.DataFrame) -> Holdings:
    by_rating = query("holdings", {"versions": versions})
    counts = by_rating.select("rating", "reviews").iter_rows()
    return Holdings(
        total=int(by_rating["reviews"].sum()),
        first=_utc(by_rating["first"].min()),
        last=_utc(by_rating["last"].max()),
        ratings={str(rating): count for rating, count in counts},
    )


def summarise(export: Export) -> FileSummary:
    reviews = export.reviews
    rejections = export.rejects.group_by("reason", maintain_order=True).agg(
        rows=pl.len(), first_line=pl.first("line"), first_row=pl.first("row")
    )
    is_textless = pl.col("title").is_null() & pl.col("text").is_null()
    return FileSummary(
        file=export.source,
        format=export.container,
        layout=export.layout,
        mapping=export.mapping,
        scale=format_scale(export.scale),
        apps=reviews["app"].drop_nulls().unique().sort().head(20).to_list(),
        platforms=reviews["platform"].drop_nulls().unique().sort().head(20).to_list(),
        read=reviews.height + export.rejects.height,
        first=_utc(reviews["created_at"].min()),
        last=_utc(reviews["created_at"].max()),
        textless_share=reviews.select(is_textless.mean()).item(),
        rejections=[Rejection(**row) for row in rejections.iter_rows(named=True)],
    )


def _utc(time: object) -> dt.datetime | None:
    return time.replace(tzinfo=dt.UTC) if isinstance(time, dt.datetime) else None
