"""The result of reading: typed reviews, with the rows that had to be rejected."""

import dataclasses
from dataclasses import dataclass

import polars as pl

from pipelines.errors import InputError
from pipelines.reviews.readers.column_names import Match, name_meaning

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
"""The canonical columns, which are all that is stored of a review."""


@dataclass(frozen=True)
class Export:
    """The reviews of one file, one sheet of a workbook, or one pull."""

    source: str
    container: str
    """The file format, such as "CSV, utf-8"."""
    layout: str
    mapping: dict[str, str]
    """The name of the column that each field was read from."""
    scale: range
    reviews: pl.DataFrame
    """The canonical columns, and `app`, `app_name` and `former_id`, which may be null."""
    rejects: pl.DataFrame
    """`file`, `line`, `row` and `reason`, then the canonical columns and `app` as written."""
    notes: list[str]
    backdates_edits: bool
    """True if the file gives edited text under the time of the original review."""
    authors: pl.Series
    """For each review, a hash that tells this file's reviewers apart. It is never stored."""

    @property
    def id_is_guessed(self) -> bool:
        """Whether the ids came from a column such as `id`, which a scraper may have made up."""
        column = self.mapping.get("review_id")
        return column is not None and name_meaning(column).match != Match.OWN_NAME

    def of_apps(self, apps: list[str]) -> "Export":
        """The rows of these apps. The name "" selects the rows that are of none of the file's."""
        has_known_app = pl.col("app").is_in(self.reviews["app"].unique().implode())
        is_wanted = pl.when(has_known_app).then("app").otherwise(pl.lit("")).is_in(apps)
        mask = self.reviews.select(is_wanted).to_series()
        return dataclasses.replace(
            self,
            reviews=self.reviews.filter(mask),
            authors=self.authors.filter(mask),
            rejects=self.rejects.filter(is_wanted),
        )


@dataclass(frozen=True)
class Delivery:
    """All the exports that one ingest was given."""

    exports: list[Export]
    notes: list[str]

    def with_notes(self, notes: list[str]) -> "Delivery":
        return Delivery(self.exports, self.notes + notes)

    def of_apps(self, apps: list[str]) -> "Delivery":
        """The rows of these apps, without the exports that have none."""
        exports = [export.of_apps(apps) for export in self.exports]
        exports = [export for export in exports if export.reviews.height or export.rejects.height]
        if not any(export.reviews.height for export in exports):
            raise InputError(
                f"These files have no reviews of {', '.join(apps)}; check the apps' ids."
            )
        return Delivery(exports, self.notes)
