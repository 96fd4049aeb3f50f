"""Trends, changes and personas' needs in words, for the pages and the terminal."""

from pipelines.method.answerers.personas import Persona
from pipelines.method.labels.shifts import Shift
from pipelines.publishing.wording import percent
from pipelines.scoring.changes import ThemeChange


def share_trend(trend: Shift | None) -> str:
    if trend is None:
        return "Too few recent reviews for a trend."
    before, after = percent(trend.before), percent(trend.after)
    if trend.direction == "steady":
        return f"No clear trend ({before}, then {after})."
    return f"{'Rising' if trend.direction == 'rose' else 'Falling'}, from {before} to {after}."


def overall_rating(rating: Shift) -> str:
    if rating.direction == "steady":
        return (
            f"The mean rating did not clearly move: {rating.before:.2f}, then {rating.after:.2f}."
        )
    return f"The mean rating {rating.direction} from {rating.before:.2f} to {rating.after:.2f}."


def kind_of(change: ThemeChange) -> str:
    if change.is_new:
        return "new"
    if change.mentions.direction != "steady" or change.rating is None:
        return change.mentions.direction
    return "rated higher" if change.rating.direction == "rose" else "rated lower"


def needs(persona: Persona) -> dict[str, str]:
    """By heading, the themes with their numbers of reviews. An empty heading is left out."""
    kinds = {"Wants changes to": persona.wants, "Likes": persona.likes, "Upset by": persona.upsets}
    return {
        heading: "; ".join(f"{need.label} ({need.reviews:,})" for need in listed)
        for heading, listed in kinds.items()
        if listed
    }
