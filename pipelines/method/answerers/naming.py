"""Names and descriptions for personas. Nothing here affects the local engine's figures."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.method.answerers.profiles import Profile
from pipelines.method.labels.codebook import Codebook
from pipelines.method.labels.nouns import word_table
from pipelines.method.text.words import stem

_MOODS = (
    (0.1, "Harsh critics"),
    (0.38, "Critics"),
    (0.7, "Fence-sitters"),
    (0.9, "Supporters"),
    (np.inf, "Fans"),
)
_LEAST_REVIEWS = 5
"""A word that fewer reviews use could identify one of them."""
_LEAST_RATE = 0.2
_LEAST_LIFT = 2.0


def distinctive_words(texts: pl.Series, members: NDArray[np.intp], count: int) -> list[list[str]]:
    """For each persona, the five words that most set it apart.

    Words rank by p × log(p ÷ q), where p is the share of the persona's reviews that use the word,
    and q is the share of all reviews.
    """
    if texts.is_empty():
        return [[] for _ in range(count)]
    words, language = word_table(texts)
    words = words.filter("content", ~pl.col("stem").is_in([stem(word) for word in language.vague]))
    sizes = pl.Series(np.bincount(members, minlength=count))
    share = pl.col("reviews") / pl.lit(sizes).gather(pl.col("persona"))
    ranked = (
        words.with_columns(persona=pl.Series(members).gather(words["review"]))
        .group_by("persona", "stem")
        .agg(pl.col("word").mode().sort().first(), reviews=pl.col("review").n_unique())
        .with_columns(
            score=share * (share / (pl.col("reviews").sum().over("stem") / len(texts))).log()
        )
        .filter(pl.col("reviews") >= _LEAST_REVIEWS, pl.col("score") > 0)
        .sort("score", "word", descending=[True, False])
    )
    return [ranked.filter(persona=at)["word"].head(5).to_list() for at in range(count)]


def name_personas(
    profiles: Sequence[Profile],
    everyone: Profile,
    words: Sequence[Sequence[str]],
    codebook: Codebook,
) -> list[str]:
    """A distinct name for each persona, from its ratings and from what it talks about."""
    names: list[str] = []
    for profile, own_words in zip(profiles, words, strict=True):
        unused = [word for word in own_words if not any(_quoted([word]) in name for name in names)]
        candidates = _names(profile, everyone, unused or own_words, codebook)
        names.append(next(name for name in candidates if name not in names))
    return names


def _names(
    profile: Profile, everyone: Profile, words: Sequence[str], codebook: Codebook
) -> Iterator[str]:
    """An endless series of names for one persona, the most informative first."""
    height = (profile.mean_rating - codebook.scale[0]) / (codebook.scale[-1] - codebook.scale[0])
    who = next(who for below, who in _MOODS if height < below)
    if 2 * profile.with_text < profile.reviews:
        yield f"{who} who only leave a rating"
    subject = _own_subject(profile, everyone, codebook)
    if subject:
        yield f"{who} who mention {subject}"
    for length in range(min(3, len(words)) or 1, len(words) + 1):
        yield f"{who} who say {_quoted(words[:length])}"
    yield f"Other {who.lower()}"
    yield from (f"Other {who.lower()} ({number})" for number in itertools.count(2))


def _own_subject(profile: Profile, everyone: Profile, codebook: Codebook) -> str | None:
    """The persona's commonest theme, of those that it mentions often and far more than others."""
    distinctive = []
    for theme in codebook.themes:
        rate = profile.themes[theme.name] / profile.reviews
        threshold = _LEAST_LIFT * everyone.themes[theme.name] / everyone.reviews
        if rate >= _LEAST_RATE and rate >= threshold:
            distinctive.append((rate, theme.label))
    if not distinctive:
        return None
    _, label = max(distinctive)
    return label


def describe(profile: Profile, words: Sequence[str], codebook: Codebook) -> str:
    sentences = [f"Wrote {profile.reviews:,} reviews, rating {profile.mean_rating:.1f} on average."]
    commonest = sorted(codebook.themes, key=lambda theme: -profile.themes[theme.name])[:3]
    shares = {theme.label: profile.themes[theme.name] / profile.reviews for theme in commonest}
    mentioned = [f"{label} ({share:.0%})" for label, share in shares.items() if share >= 0.03]
    if mentioned:
        sentences.append(f"Mentions {'; '.join(mentioned)}.")
    if len(profile.platforms) > 1:
        platform, count = max(profile.platforms.items(), key=lambda item: item[1])
        sentences.append(f"{count / profile.reviews:.0%} are on {platform}.")
    if words:
        sentences.append(f"Says {_quoted(words)}.")
    return " ".join(sentences)


def _quoted(words: Sequence[str]) -> str:
    return ", ".join(f"“{word}”" for word in words)
