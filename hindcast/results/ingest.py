"""The result of `hindcast.ingest`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from hindcast.calls import Messages
from hindcast.results.display import Display, Displayable
from pipelines.reviews.ingestion.receipt import Receipt

_TIME = pl.Datetime("us", "UTC")
_AUDIENCES = pl.Schema(
    {
        "audience": pl.String(),
        "read": pl.Int64(),
        "added": pl.Int64(),
        "updated": pl.Int64(),
        "duplicates": pl.Int64(),
        "rejected": pl.Int64(),
        "total": pl.Int64(),
        "first": _TIME,
        "last": _TIME,
        "ingest_id": pl.Int64(),
    }
)
_COLUMNS = pl.Schema({"file": pl.String, "field": pl.String, "column": pl.String})
_REJECTIONS = pl.Schema(
    {
        "audience": pl.String,
        "file": pl.String,
        "reason": pl.String,
        "rows": pl.Int64,
        "first_row": pl.Int64,
    }
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class IngestResult(Displayable):
    """What an ingest stored or, in a dry run, would store."""

    dry_run: bool
    audiences: pl.DataFrame
    """One row per audience, in which read = added + updated + duplicates + rejected."""
    columns: pl.DataFrame
    """One row per file and field: the column from which the field was read."""
    rejections: pl.DataFrame
    """One row per file and reason for which rows were set aside."""
    warnings: list[str]
    notes: list[str]

    @classmethod
    def of(cls, receipts: Sequence[Receipt], messages: Messages) -> Self:
        columns, rejections = [], []
        warnings, notes = [], []
        for receipt in receipts:
            warnings += [f"{receipt.audience}: {warning}" for warning in receipt.warnings]
            notes += receipt.notes
            for file in receipt.files:
                columns += [(file.file, field, column) for field, column in file.mapping.items()]
                for rejection in file.rejections:
                    rejections.append(
                        {"audience": receipt.audience, "file": file.file, **dict(rejection)}
                    )
        counts = [receipt.model_dump(include=set(_AUDIENCES)) for receipt in receipts]
        return cls(
            dry_run=receipts[0].dry_run,
            audiences=pl.DataFrame(counts, _AUDIENCES),
            columns=pl.DataFrame(list(dict.fromkeys(columns)), _COLUMNS, orient="row"),
            rejections=pl.DataFrame(rejections, _REJECTIONS),
            warnings=warnings + messages.warnings,
            notes=notes + messages.notes,
        )

    def _display(self) -> Display:
        parts: list[str | pl.DataFrame] = [self.audiences.drop("ingest_id")]
        if self.dry_run:
            parts.append(self.columns)
        parts += [self.rejections, *self.warnings, *self.notes]
        return Display("Dry run: nothing was stored" if self.dry_run else "Ingested", parts)
