"""One table's reviews, typed, with the rows that had to be set aside."""

import dataclasses
from dataclasses import dataclass

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.readers.column_names import Match, meaning

COLUMNS = (
    "review_id",
    "created_at",
    "rating",
    "title",
    "text",
    "platform",
    "app_version",
    "country",
    "language",
)


@dataclass(frozen=True)
class Export:
    source: str
    container: str
    layout: str
    mapping: dict[str, str]
    scale: range
    reviews: pl.DataFrame
    """The canonical columns, with `app`, `app_name` and any `former_id` where the file shows them."""
    rejects: pl.DataFrame
    """`file`, `line`, `row` and `reason`, then the canonical columns and `app` as they were written."""
    notes: list[str]
    backdates_edits: bool
    """It gives edited words under the time of the original."""
    authors: pl.Series
    """For each review, a hash that tells this file's reviewers apart. It is never stored."""

    @property
    def id_is_guessed(self) -> bool:
        """Whether the ids came from a column such as `id`, which a scraper may have filled as it went."""
        return (
            "review_id" in self.mapping
            and meaning(self.mapping["review_id"]).match != Match.OWN_NAME
        )

    def of_apps(self, apps: list[str]) -> "Export":
        """An empty name stands for the rows that are of none of the file's apps."""
        theirs = pl.col("app").is_in(self.reviews["app"].unique().implode())
        chosen = pl.when(theirs).then("app").otherwise(pl.lit("")).is_in(apps)
        kept = self.reviews.select(chosen).to_series()
        return dataclasses.replace(
            self,
            reviews=self.reviews.filter(kept),
            authors=self.authors.filter(kept),
            rejects=self.rejects.filter(chosen),
        )


@dataclass(frozen=True)
class Delivery:
    """Everything that one ingest was given."""

    exports: list[Export]
    notes: list[str]

    def with_notes(self, notes: list[str]) -> "Delivery":
        return Delivery(self.exports, self.notes + notes)

    def of_apps(self, apps: list[str]) -> "Delivery":
        parts = [
            part
            for export in self.exports
            if (part := export.of_apps(apps)).reviews.height + part.rejects.height
        ]
        if not any(part.reviews.height for part in parts):
            raise InputError(
                f"These files have no reviews of {', '.join(apps)}; check the apps' ids."
            )
        return Delivery(parts, self.notes)
