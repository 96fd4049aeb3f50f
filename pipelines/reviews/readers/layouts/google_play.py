"""Google Play: the Console's monthly files, the Developer API, and the two scrapers."""

import polars as pl

from pipelines.reviews.readers.layouts.layout import Layout
from pipelines.reviews.readers.ratings import STARS

GENERATED_ID_PREFIX = "submitted:"
"""The start of an id that Hindcast generated for a rating without one."""


def id_in_link(link: pl.Expr) -> pl.Expr:
    """Extract a review's id from its link. The API gives the review the same id."""
    review_id = pl.coalesce(
        link.str.extract(r"(?i)reviewid=([^&#\s]+)"),
        link.str.extract(r"(?i)ReviewPlace:id=([^&#\s]+)"),
    )
    return review_id.str.replace_all("(?i)%3A", ":")


def _fill_ids(rows: pl.DataFrame, preamble: str) -> pl.DataFrame:
    """Take each review's id from its link, or generate one for a rating that has no link.

    A generated id holds what an edit leaves unchanged: the time and device of first submission.
    It is also kept as `former_id`, to recognise a rating that later gains text and a real id.
    """
    base = pl.concat_str(
        pl.lit(GENERATED_ID_PREFIX), "created_at", pl.col("device").fill_null(""), separator=" "
    )
    earlier_twins = pl.int_range(pl.len()).over(
        "created_at", "device", "edited_at", pl.col("link").is_null()
    )
    numbered = pl.format("{} {}", base, earlier_twins + 1)
    generated = pl.when(earlier_twins > 0).then(numbered).otherwise(base)
    return rows.with_columns(
        review_id=pl.coalesce("review_id", id_in_link(pl.col("link")), generated), former_id=base
    )


def _split_title(rows: pl.DataFrame, preamble: str) -> pl.DataFrame:
    """Split the title from the body at the tab, preferring the original text to a translation."""
    parts = pl.coalesce("original", "text").str.extract_groups(
        r"(?s)^(?:(?<title>[^\t]*)\t)?(?<text>.*)$"
    )
    return rows.with_columns(parts.struct.unnest())


def _fill_app_from_link(rows: pl.DataFrame, preamble: str) -> pl.DataFrame:
    package = pl.col("link").str.extract(r"/apps/details\?id=([\w.]+)")
    return rows.with_columns(app=pl.coalesce("app", package))


def _user_comment(name: str) -> tuple[str, str]:
    """The two column names that a field of the API's `userComment` may be flattened to."""
    return f"comments.userComment.{name}", f"userComment.{name}"


CONSOLE = Layout(
    name="Play Console",
    signatures=[
        ("Star Rating", "Review Submit Date and Time"),
        ("Star Rating", "Review Submit Millis Since Epoch"),
        ("Star Rating", "Review Last Update Date and Time"),
    ],
    columns={
        "created_at": ("Review Submit Date and Time", "Review Submit Millis Since Epoch"),
        "edited_at": ("Review Last Update Date and Time", "Review Last Update Millis Since Epoch"),
    },
    platform="android",
    scale=STARS,
    utc=True,
    needs_edit_time=True,
    extras={"link": ("Review Link",), "device": ("Device",)},
    refine=_fill_ids,
)

API = Layout(
    name="Play Developer API",
    signatures=[("comments.userComment.starRating",), ("userComment.starRating",)],
    columns={
        "created_at": _user_comment("lastModified.seconds"),
        "rating": _user_comment("starRating"),
        "text": _user_comment("text"),
        "app_version": _user_comment("appVersionName"),
        "language": _user_comment("reviewerLanguage"),
    },
    platform="android",
    scale=STARS,
    extras={"original": _user_comment("originalText")},
    refine=_split_title,
)

PYTHON_SCRAPER = Layout(
    name="google-play-scraper (Python)",
    signatures=[("content", "score", "at", "reviewId"), ("content", "score", "at", "!title")],
    columns={
        "created_at": ("at",),
        "rating": ("score",),
        "text": ("content",),
        "app_version": ("reviewCreatedVersion",),
    },
    platform="android",
    scale=STARS,
)

NODE_SCRAPER = Layout(
    name="google-play-scraper (Node)",
    signatures=[
        ("id", "date", "score", "title", "text", "version"),
        ("date", "score", "thumbsUp"),
        ("date", "score", "scoreText"),
    ],
    columns={"review_id": ("id",), "created_at": ("date",), "rating": ("score",)},
    platform="android",
    scale=STARS,
    extras={"link": ("url",)},
    refine=_fill_app_from_link,
)
