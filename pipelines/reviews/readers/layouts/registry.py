"""The list of known layouts. To add one, see this package's `__init__.py`."""

from collections.abc import Sequence

from pipelines.reviews.readers.column_names import REQUIRED, name_key
from pipelines.reviews.readers.layouts import (
    amazon,
    app_store,
    appfollow,
    google_play,
    steam,
    trustpilot,
)
from pipelines.reviews.readers.layouts.layout import Layout

CANONICAL = Layout(name="Hindcast's columns", signatures=[REQUIRED])
UNKNOWN = Layout(name="matched by column names", signatures=[])

# The first layout that fits is used, so CANONICAL, which fits most easily, stays last.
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
    """The first layout that a header fits, or `UNKNOWN`."""
    keys = {name_key(name) for name in header}
    return next((layout for layout in LAYOUTS if layout.fits(keys)), UNKNOWN)
