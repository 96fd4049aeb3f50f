"""Google Play: the Console's monthly files, the Developer API, and the two scrapers."""

import polars as pl

from pipelines.reviews.readers.layouts.layout import Layout
from pipelines.reviews.readers.ratings import STARS

GENERATED_ID_PREFIX = "submitted:"
"""Starts an id that Hindcast made."""


def id_in_link(link: pl.Expr) -> pl.Expr:
    """The id that the API gives the same review."""
    found = pl.coalesce(
        link.str.extract(rf"(?i){before}=([^&#\s]+)") for before in ("reviewid", "ReviewPlace:id")
    )
    return found.str.replace_all("(?i)%3A", ":")


def _identify(rows: pl.DataFrame, preamble: str) -> pl.DataFrame:
    """A rating with no text has no link, so it is known by what an edit leaves alone: when and where it was given."""
    given = pl.concat_str(
        pl.lit(GENERATED_ID_PREFIX), "created_at", pl.col("device").fill_null(""), separator=" "
    )
    namesake = pl.int_range(pl.len()).over(
        "created_at", "device", "edited_at", pl.col("link").is_null()
    )
    stand_in = pl.when(namesake > 0).then(pl.format("{} {}", given, namesake + 1)).otherwise(given)
    return rows.with_columns(
        review_id=pl.coalesce("review_id", id_in_link(pl.col("link")), stand_in), former_id=given
    )


def _split_title(rows: pl.DataFrame, preamble: str) -> pl.DataFrame:
    """A tab joins the title and the body. Where Google has translated them, the reviewer's own words count."""
    parts = pl.coalesce("original", "text").str.extract_groups(
        r"(?s)^(?:(?<title>[^\t]*)\t)?(?<text>.*)$"
    )
    return rows.with_columns(parts.struct.unnest())


def _app_in_link(rows: pl.DataFrame, preamble: str) -> pl.DataFrame:
    return rows.with_columns(
        app=pl.coalesce("app", pl.col("link").str.extract(r"/apps/details\?id=([\w.]+)"))
    )


CONSOLE = Layout(
    "Play Console",
    [
        ("Star Rating", "Review Submit Date and Time"),
        ("Star Rating", "Review Submit Millis Since Epoch"),
        ("Star Rating", "Review Last Update Date and Time"),
    ],
    {
        "created_at": ("Review Submit Date and Time", "Review Submit Millis Since Epoch"),
        "edited_at": ("Review Last Update Date and Time", "Review Last Update Millis Since Epoch"),
    },
    "android",
    STARS,
    utc=True,
    extras={"link": ("Review Link",), "device": ("Device",)},
    refine=_identify,
    dates_edits=True,
)

API = Layout(
    "Play Developer API",
    [("comments.userComment.starRating",), ("userComment.starRating",)],
    {
        field: (f"comments.userComment.{name}", f"userComment.{name}")
        for field, name in {
            "created_at": "lastModified.seconds",
            "rating": "starRating",
            "text": "text",
            "app_version": "appVersionName",
            "language": "reviewerLanguage",
        }.items()
    },
    "android",
    STARS,
    extras={"original": ("comments.userComment.originalText", "userComment.originalText")},
    refine=_split_title,
)

PYTHON_SCRAPER = Layout(
    "google-play-scraper (Python)",
    [("content", "score", "at", "reviewId"), ("content", "score", "at", "!title")],
    {
        "created_at": ("at",),
        "rating": ("score",),
        "text": ("content",),
        "app_version": ("reviewCreatedVersion",),
    },
    "android",
    STARS,
)

NODE_SCRAPER = Layout(
    "google-play-scraper (Node)",
    [
        ("id", "date", "score", "title", "text", "version"),
        ("date", "score", "thumbsUp"),
        ("date", "score", "scoreText"),
    ],
    {"review_id": ("id",), "created_at": ("date",), "rating": ("score",)},
    "android",
    STARS,
    extras={"link": ("url",)},
    refine=_app_in_link,
)
