"""Making concepts from the training window's themes, in the reviewers' own words."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from pipelines.audits.retrieval.collection import Collection
from pipelines.audits.retrieval.concepts import Concept, Concepts, ConceptType, Dropped
from pipelines.method.answerers.retrieval import bm25
from pipelines.method.labels.languages import ENGLISH
from pipelines.method.labels.nouns import nouns
from pipelines.method.labels.topics import Topic
from pipelines.method.text.words import split_words, terms

_REVIEWS_PER_THEME = 3_000
_CONCEPTS_PER_TYPE = 2
_MIN_REVIEWS = 5
_REPEAT_OVERLAP = 2 / 3
_PHRASE = r"([a-z]{3,}(?: (?:the|my|your|a|an|to))? [a-z]{2,})"
_CUES: dict[ConceptType, str] = {
    "cause": (
        r"\b(?:because of|because|due to|after|since)"
        rf"(?: (?:the|my|your|their|an?|this|that))? {_PHRASE}"
    ),
    "effect": (
        r"\b(?:can.?t|cannot|unable to|had to|have to|forced to|no longer|so i)"
        rf"(?: even)? {_PHRASE}"
    ),
}


def seed_concepts(themes: Sequence[Topic], collection: Collection) -> Concepts:
    """Concepts for each theme, starting with the most mentioned.

    A concept is dropped if it nearly repeats an earlier one, or too few reviews have all its terms.
    """
    candidates = []
    for theme in sorted(themes, key=lambda theme: (-theme.training_mentions, theme.name)):
        for kind, text in _phrases(theme, collection.texts):
            concept_id = f"{theme.name}:{kind}:{text.replace(' ', '-')}"
            candidates.append(Concept(id=concept_id, text=text, type=kind, category=theme.name))
    texts = pl.Series([concept.text for concept in candidates], dtype=pl.String)
    term_sets = [frozenset(listed) for listed in terms(split_words(texts))]

    kept: dict[frozenset[int], Concept] = {}
    dropped = []
    for concept, term_set in zip(candidates, term_sets, strict=True):
        reason = _reason_to_drop(term_set, kept, collection)
        if reason:
            dropped.append(Dropped(concept=concept, reason=reason))
        else:
            kept[term_set] = concept
    return Concepts(kept=list(kept.values()), dropped=dropped, seeded=True)


def _reason_to_drop(
    term_set: frozenset[int], kept: Mapping[frozenset[int], Concept], collection: Collection
) -> str | None:
    for other_terms, other in kept.items():
        if len(term_set & other_terms) >= _REPEAT_OVERLAP * len(term_set | other_terms):
            return f"it nearly repeats {other.id}"
    reviews = _count_reviews_with_all(term_set, collection)
    if reviews < _MIN_REVIEWS:
        return f"{reviews} reviews have all its terms, where {_MIN_REVIEWS} are needed"
    return None


def _phrases(theme: Topic, texts: pl.Series) -> Iterator[tuple[ConceptType, str]]:
    """The commonest phrases of each type in the reviews that mention a theme.

    A signal is how the theme itself is worded. A cause or an effect follows a cue, such as
    "because". A part is a noun that goes with the theme.
    """
    about = texts.filter(_mentions(theme, texts)).tail(_REVIEWS_PER_THEME)
    if about.is_empty():
        return
    lower = about.str.to_lowercase()
    for phrase in _commonest(lower.str.extract(rf"(?i)(?:{theme.pattern})\w*", 0)):
        yield "signal", phrase

    for kind, cue in _CUES.items():
        phrases = lower.str.extract(cue).drop_nulls()
        words = phrases.str.split(" ")
        starts_with_stopword = words.list.first().is_in(ENGLISH.stopwords)
        ends_with_stopword = words.list.last().is_in(ENGLISH.stopwords)
        for phrase in _commonest(phrases.filter(~starts_with_stopword & ~ends_with_stopword)):
            yield kind, phrase

    names = nouns(about)["label"]
    parts = names.filter(~_mentions(theme, names))
    longest_first = sorted(parts.head(10), key=lambda name: -name.count(" "))
    for phrase in longest_first[:_CONCEPTS_PER_TYPE]:
        yield "part", phrase


def _mentions(theme: Topic, texts: pl.Series) -> pl.Series:
    return texts.to_frame().select(theme.found_in(pl.first())).to_series()


def _commonest(phrases: pl.Series) -> list[str]:
    tidy = phrases.drop_nulls().str.replace_all(r"\s+", " ").str.strip_chars().rename("phrase")
    counts = tidy.value_counts().filter(
        pl.col("count") > 1, pl.col("phrase").str.len_chars().is_between(2, 60)
    )
    counts = counts.sort("count", "phrase", descending=[True, False])
    return counts["phrase"].head(_CONCEPTS_PER_TYPE).to_list()


def _count_reviews_with_all(term_set: frozenset[int], collection: Collection) -> int:
    if not term_set:
        return 0
    one_term_queries = pl.Series([[term] for term in term_set], dtype=pl.List(pl.UInt32))
    terms_per_review = (bm25(collection.terms, one_term_queries) > 0).sum(axis=0)
    return int((terms_per_review == len(term_set)).sum())
