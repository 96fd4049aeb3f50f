"""The chart of an audience's score by as-of date, as metadata. Dagster's Plots cannot draw it."""

import base64

import dagster as dg

from pipelines.assets.failures import for_ui
from pipelines.errors import InputError
from pipelines.publishing.score_chart import score_chart
from pipelines.store.store import AudienceStore

SCORE_OVER_TIME = "score_over_time"


def score_over_time(audience_store: AudienceStore) -> dg.MarkdownMetadataValue | str:
    """The chart as an image within Markdown, or else a sentence that says why there is none."""
    try:
        chart = score_chart(audience_store)
    except (InputError, OSError) as error:
        # Another date's damaged run must not fail the date that has just been scored.
        return f"It cannot be drawn. {for_ui(str(error))}"
    if chart is None:
        return "No date has been scored."
    encoded = base64.b64encode(chart).decode()
    return dg.MetadataValue.md(f"![NDAM by as-of date](data:image/svg+xml;base64,{encoded})")
