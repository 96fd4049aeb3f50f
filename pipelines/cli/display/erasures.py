"""Printing the reviews that a search found, and what an erasure did."""

import textwrap

import polars as pl

from pipelines.cli.display.terminal import emit_json, note, say, show_rows, warn
from pipelines.operations.erasure import ErasureResult

_MAX_ROWS = 20
_MAX_TEXT_LENGTH = 120
_OUTSIDE_COPY_WARNINGS = {
    "inbox file": "It is still in the inbox file {}; edit or delete that.",
    "unreadable inbox file": "It may be in the inbox file {}, which cannot be read; look there.",
    "pack": "An exported pack still has it: {}. Delete that and any copies.",
    "sheets": "Labelling sheets still have it: {}. Delete those and any filled copies.",
    "bundle": "A bundle still has it: {}. Delete that and any copies.",
    "table": "An exported table still has it: {}. Delete that and any copies.",
    "entry": "A sealed entry quotes it: {}. To remove that, delete the whole trial's folder.",
    "damaged part": "A part of the home could not be searched. {} Then erase the review again.",
}


def show_found_reviews(found: pl.DataFrame, *, as_json: bool) -> None:
    advice = f"{found.height:,} reviews have those words; try other words."
    if found.is_empty():
        note(advice)
    elif as_json:
        # `splitlines` would also split at the Unicode line separators within a review.
        for line in found.write_ndjson().removesuffix("\n").split("\n"):
            emit_json(line)
    else:
        _show_review_table(found.head(_MAX_ROWS))
        if found.height > _MAX_ROWS:
            note(advice)


def _show_review_table(reviews: pl.DataFrame) -> None:
    rows = []
    for review_id, platform, created_at, rating, text in reviews.iter_rows():
        day = created_at.partition("T")[0] if created_at else "rejected"
        excerpt = textwrap.shorten(text, _MAX_TEXT_LENGTH, placeholder=" …")
        rows.append((review_id, platform, day, rating, excerpt))
    show_rows(("ID", "Platform", "Day", "Rating", "Text"), rows)


def show_erasure(result: ErasureResult, *, as_json: bool) -> None:
    if as_json:
        emit_json(result.model_dump_json())
    else:
        _describe_erasure(result)
    warn([_OUTSIDE_COPY_WARNINGS[copy.kind].format(copy.where) for copy in result.unreached])


def _describe_erasure(result: ErasureResult) -> None:
    summary = (
        f"{result.audience}: {result.review_id} is erased and will stay out "
        f"(versions deleted: {result.versions})"
    )
    if result.total:
        summary += f"; it now has {result.total:,} reviews"
    say(f"{summary}.")
    if result.also_in:
        say(f"It is also erased from {', '.join(result.also_in)}.")
    for label in result.in_frames:
        say(f"The frame {label} has lost it, so its new runs are not ranked with its earlier ones.")
    if result.rejected_rows:
        say(f"Rejected rows deleted: {result.rejected_rows:,}.")
    if result.replies:
        say(
            f"Stored replies of a language model that repeated it, now deleted: {result.replies:,}."
        )
    say("The files that you loaded it from, and any backups, still hold it.")
