"""Concepts from the training window's themes, in the reviewers' own words."""

from collections.abc import Iterator, Sequence

import polars as pl

from pipelines.audits.retrieval.collection import Collection
from pipelines.audits.retrieval.concepts import Concept, Concepts, ConceptType, Dropped
from pipelines.method.answerers.retrieval import bm25
from pipelines.method.labels.languages import ENGLISH
from pipelines.method.labels.nouns import nouns
from pipelines.method.labels.topics import Topic
from pipelines.method.text.words import split_words, terms

_SAMPLE, _PER_TYPE = 3_000, 2
_LEAST_REVIEWS = 5
_MOST_OVERLAP = 2 / 3
_PHRASE = r"([a-z]{3,}(?: (?:the|my|your|a|an|to))? [a-z]{2,})"
_CUES: dict[ConceptType, str] = {
    "cause": rf"\b(?:because of|because|due to|after|since)(?: (?:the|my|your|their|an?|this|that))? {_PHRASE}",
    "effect": rf"\b(?:can.?t|cannot|unable to|had to|have to|forced to|no longer|so i)(?: even)? {_PHRASE}",
}


def seed_concepts(themes: Sequence[Topic], collection: Collection) -> Concepts:
    """Without those that nearly repeat an earlier one, or whose terms too few reviews have together."""
    offered = [
        Concept(
            id=f"{theme.name}:{kind}:{text.replace(' ', '-')}",
            text=text,
            type=kind,
            category=theme.name,
        )
        for theme in sorted(themes, key=lambda theme: (-theme.training_mentions, theme.name))
        for kind, text in _phrases(theme, collection.texts)
    ]
    kept: dict[frozenset[int], Concept] = {}
    dropped = []
    for concept, listed in zip(
        offered,
        terms(split_words(pl.Series([c.text for c in offered], dtype=pl.String))),
        strict=True,
    ):
        own = frozenset(listed)
        twin = next(
            (kept[other] for other in kept if len(own & other) >= _MOST_OVERLAP * len(own | other)),
            None,
        )
        if twin:
            dropped.append(Dropped(concept=concept, reason=f"it nearly repeats {twin.id}"))
        elif (holders := _holders(own, collection)) < _LEAST_REVIEWS:
            reason = f"{holders} reviews have all its terms, where {_LEAST_REVIEWS} are needed"
            dropped.append(Dropped(concept=concept, reason=reason))
        else:
            kept[own] = concept
    return Concepts(kept=list(kept.values()), dropped=dropped, seeded=True)


def _phrases(theme: Topic, texts: pl.Series) -> Iterator[tuple[ConceptType, str]]:
    """A signal is how the theme is worded, and a part is a noun that goes with it. Causes and effects follow cues."""
    about = texts.filter(texts.to_frame().select(theme.found_in(pl.first())).to_series()).tail(
        _SAMPLE
    )
    if about.is_empty():
        return
    lower = about.str.to_lowercase()
    yield from (
        ("signal", each)
        for each in _commonest(lower.str.extract(rf"(?i)(?:{theme.pattern})\w*", 0))
    )
    for kind, cue in _CUES.items():
        found = lower.str.extract(cue).drop_nulls()
        first, last = (found.str.split(" ").list.get(at).is_in(ENGLISH.stopwords) for at in (0, -1))
        yield from ((kind, each) for each in _commonest(found.filter(~first & ~last)))
    names = nouns(about)["label"]
    parts = names.filter(~names.to_frame().select(theme.found_in(pl.first())).to_series())
    longest_first = sorted(parts.head(10), key=lambda name: -name.count(" "))
    yield from (("part", each) for each in longest_first[:_PER_TYPE])


def _commonest(phrases: pl.Series) -> list[str]:
    tidy = phrases.drop_nulls().str.replace_all(r"\s+", " ").str.strip_chars().rename("phrase")
    counts = tidy.value_counts().filter(
        pl.col("count") > 1, pl.col("phrase").str.len_chars().is_between(2, 60)
    )
    return (
        counts.sort("count", "phrase", descending=[True, False])["phrase"].head(_PER_TYPE).to_list()
    )


def _holders(own: frozenset[int], collection: Collection) -> int:
    if not own:
        return 0
    scores = bm25(collection.terms, pl.Series([[term] for term in own], dtype=pl.List(pl.UInt32)))
    return int(((scores > 0).sum(axis=0) == len(own)).sum())
