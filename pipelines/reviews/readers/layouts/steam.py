"""Steam's `appreviews`, where 0 is "not recommended" and 1 is "recommended"."""

from pipelines.reviews.readers.layouts.layout import Layout

REVIEWS = Layout(
    name="Steam",
    signatures=[
        ("voted_up", "timestamp_updated"),
        ("voted_up", "timestamp_created"),
        ("recommended", "timestamp_created"),
    ],
    columns={
        "created_at": ("timestamp_created",),
        "edited_at": ("timestamp_updated",),
        "rating": ("voted_up", "recommended"),
        "text": ("review",),
    },
    platform="steam",
    scale=range(2),
    utc=True,
    needs_edit_time=True,
)
