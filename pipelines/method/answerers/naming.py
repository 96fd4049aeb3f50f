"""What to call a persona, and what it wants. Nothing here affects the local engine's figures."""

from collections.abc import Sequence

import polars as pl

from pipelines.method.answerers.profiles import Profile
from pipelines.method.answerers.segments import Segment
from pipelines.method.labels.builtin import FEATURE_REQUESTS, PROBLEM_REPORTS, any_of
from pipelines.method.labels.business import APP, GAME
from pipelines.method.labels.codebook import theme_column
from pipelines.method.labels.topics import Topic
from pipelines.store.files import Document

TRAITS = {
    "Long-time {}": any_of(
        [
            r"for (?:[a-z0-9+]+ ){0,3}years\b",
            r"years (?:now|ago)\b",
            r"since 20[0-9][0-9]\b",
            r"long.?(?:time|term|standing) (?:user|customer|member|subscriber|fan)",
            r"used to (?:love|be|work)\b",
        ]
    ),
    "Paying {}": any_of(
        [
            r"(?:i|we)(?:.ve| have)? (?:paid|bought|purchased|subscribed)\b",
            r"my (?:[a-z]+ )?(?:subscription|membership)",
            r"paying (?:customer|user|member|subscriber)",
        ]
    ),
    "New {}": any_of(
        [
            r"just (?:downloaded|installed|started|signed up|joined|got)\b",
            r"(?:new to|first time|so far)\b",
        ]
    ),
}
"""How reviewers say who they are, in English, by the words that then go into a name."""

_PEOPLE = {APP: "users", GAME: "players"}
_LEAST_TRAIT_SHARE = 0.12
_LEAST_TRAIT_LIFT = 1.6
_LEAST_REVIEWS = 5
_LEAST_NEED_SHARE = 0.03
_MOST_NEEDS = 3


class Need(Document):
    """A theme, and how many of a persona's reviews bring it up in one way."""

    theme: str
    label: str
    reviews: int


def name_of(segment: Segment, own: pl.DataFrame, everyone: pl.DataFrame, subject: str) -> str:
    """A name from the segment's rule, which no other segment has, and from who its reviewers are.

    `own` and `everyone` have a column for each of `TRAITS`.
    """
    people = _PEOPLE.get(subject, "customers")
    who = _trait(own, everyone).format(people if not segment.satisfied else "fans")
    who = who[0].upper() + who[1:]
    theme = segment.theme
    if segment.brief:
        mood = "Satisfied" if segment.satisfied else "Dissatisfied"
        return f"{mood} {people} who give no reason"
    if theme is None:
        others = {None: "All other", True: "Other satisfied", False: "Other dissatisfied"}
        return f"{others[segment.satisfied]} {people}"
    if theme.name == FEATURE_REQUESTS.name:
        return f"{who} who ask for more" if segment.satisfied else f"{who} who miss a feature"
    if theme.name == PROBLEM_REPORTS.name:
        return f"{who} who put up with faults" if segment.satisfied else f"{who} let down by faults"
    if not segment.satisfied:
        return f"{who} upset about {theme.label}"
    return f"{who} who {'praise' if theme.source == 'builtin' else 'care about'} {theme.label}"


def wants(own: pl.DataFrame, themes: Sequence[Topic]) -> list[Need]:
    """The themes of a persona's requests."""
    return _commonest_themes(own, _has(FEATURE_REQUESTS.name, own), themes)


def likes(own: pl.DataFrame, themes: Sequence[Topic]) -> list[Need]:
    """The themes of a persona's high ratings that report no fault."""
    is_praise = pl.col("satisfied") & ~_has(PROBLEM_REPORTS.name, own)
    return _commonest_themes(own, is_praise, themes)


def upsets(own: pl.DataFrame, themes: Sequence[Topic]) -> list[Need]:
    """The themes of a persona's low ratings, and of the faults that it reports."""
    is_complaint = ~pl.col("satisfied") | _has(PROBLEM_REPORTS.name, own)
    return _commonest_themes(own, is_complaint, themes)


def describe(
    profile: Profile, wanted: Sequence[Need], liked: Sequence[Need], upsetting: Sequence[Need]
) -> str:
    """A few sentences, which are also what a language model is told about the persona."""
    sentences = [f"Wrote {profile.reviews:,} reviews, rating {profile.mean_rating:.1f} on average."]
    kinds = {"Wants changes to": wanted, "Likes": liked, "Is upset about": upsetting}
    for opening, needs in kinds.items():
        if needs:
            listed = (f"{need.label} ({need.reviews / profile.reviews:.0%})" for need in needs)
            sentences.append(f"{opening} {'; '.join(listed)}.")
    if len(profile.platforms) > 1:
        platform, count = max(profile.platforms.items(), key=lambda item: item[1])
        sentences.append(f"{count / profile.reviews:.0%} are on {platform}.")
    return " ".join(sentences)


def _trait(own: pl.DataFrame, everyone: pl.DataFrame) -> str:
    """The commonest trait that sets these reviewers apart, or a wording that adds nothing."""
    distinctive = []
    for trait in TRAITS:
        count, usual_share = (
            int(own[trait].sum()),
            int(everyone[trait].sum()) / max(everyone.height, 1),
        )
        least_share = max(_LEAST_TRAIT_SHARE, _LEAST_TRAIT_LIFT * usual_share)
        if count >= max(_LEAST_REVIEWS, least_share * own.height):
            distinctive.append((count, trait))
    return max(distinctive)[1] if distinctive else "{}"


def _has(theme: str, labelled: pl.DataFrame) -> pl.Expr:
    column = theme_column(theme)
    return pl.col(column) if column in labelled.columns else pl.lit(False)


def _commonest_themes(own: pl.DataFrame, counted: pl.Expr, themes: Sequence[Topic]) -> list[Need]:
    is_counted = own.select_seq(counted).to_series()
    needs = [
        Need(
            theme=theme.name,
            label=theme.label,
            reviews=int((own[theme_column(theme.name)] & is_counted).sum()),
        )
        for theme in themes
    ]
    needs.sort(key=lambda need: (-need.reviews, need.theme))
    least = max(_LEAST_REVIEWS, _LEAST_NEED_SHARE * own.height)
    return [need for need in needs[:_MOST_NEEDS] if need.reviews >= least]
