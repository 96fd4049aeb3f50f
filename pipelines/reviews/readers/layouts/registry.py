"""Every known layout, and which of them a header shows."""

from collections.abc import Sequence

from pipelines.reviews.readers.column_names import REQUIRED, key
from pipelines.reviews.readers.layouts import (
    amazon,
    app_store,
    appfollow,
    google_play,
    steam,
    trustpilot,
)
from pipelines.reviews.readers.layouts.layout import Layout

CANONICAL = Layout("Hindcast's columns", [REQUIRED], {})
UNKNOWN = Layout("matched by column names", [], {})

LAYOUTS = (
    google_play.CONSOLE,
    google_play.API,
    google_play.PYTHON_SCRAPER,
    google_play.NODE_SCRAPER,
    app_store.CONNECT,
    app_store.FEED,
    app_store.PYTHON_SCRAPER,
    app_store.NODE_SCRAPER,
    appfollow.EXPORT,
    trustpilot.BUSINESS,
    trustpilot.SCRAPE,
    amazon.REVIEWS,
    steam.REVIEWS,
    CANONICAL,
)


def recognise(header: Sequence[str]) -> Layout:
    keys = {key(name) for name in header}
    return next((layout for layout in LAYOUTS if layout.fits(keys)), UNKNOWN)
