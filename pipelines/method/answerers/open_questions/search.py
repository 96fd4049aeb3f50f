"""Finding the reviews that use a phrase, or words that mean the same."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.method.answerers.open_questions import word_lists
from pipelines.method.answerers.open_questions.vocabulary import Vocabulary
from pipelines.method.answerers.open_questions.word_kinds import is_general, plain, words_of
from pipelines.method.labels.topics import Topic, mentions
from pipelines.method.labels.usage import UNSPACED
from pipelines.method.text.dictionaries import stop_words
from pipelines.method.text.embedding import importance
from pipelines.method.text.valence import valence_of
from pipelines.method.text.words import stem
from pipelines.reviews.selection import SENTENCES
from pipelines.reviews.training import TrainingReviews

Flags = NDArray[np.bool_]

MOST_REVIEWS = 250_000
"""Only the newest are searched."""

_VOCABULARY_SAMPLE = 20_000
_RARE, _COMMON, _EVERYWHERE = 0.005, 0.01, 0.2
"""Shares of the reviews. A word that is everywhere, as "order" may be, tells no option apart."""
_OVERLAP = 0.1
_NEARLY_AS_IMPORTANT = 0.75
_LIGHT, _WEIGHTY, _LISTED = 9.5, 12, 15
"""Importances. "Ask" is light, and only a weighty word has neighbours that mean the same."""
_SHOWN = 6
_MERE_JUDGEMENT = word_lists.APPROVAL | word_lists.DISAPPROVAL
_ADJECTIVE = re.compile(r".*(?:ant|ent|ous|ive|ful|less|ly|ble|ish)")
_PARTICLE = re.compile(r"(?:in|up|out)s?")


@dataclass(frozen=True)
class Match:
    found: Flags
    """For each review, whether it matches."""
    pattern: str
    """Finds the words that matched, to pick the sentences that are judged and quoted."""
    description: str
    """The words that were looked for, for the user."""


class ReviewSearch:
    """The text of the training reviews, and the words that they use."""

    def __init__(self, training: TrainingReviews, topics: Sequence[Topic]) -> None:
        self.training = training
        self._topics = {plain(name): t for t in topics for name in (t.name, t.label.strip("“”"))}
        self._skipped = max(0, len(training) - MOST_REVIEWS)

    @functools.cached_property
    def texts(self) -> pl.Series:
        """Each review in lower case. One that is too old to be searched is empty."""
        newest = self.training.take(np.arange(self._skipped, len(self.training)))
        texts = newest.texts(SENTENCES).fill_null("").str.to_lowercase().str.replace_all("’", "'")
        return pl.concat([pl.repeat("", self._skipped, eager=True), texts])

    def matches(self, pattern: str) -> Flags:
        return np.asarray(self.texts.str.contains(pattern).to_numpy())

    def find(self, phrase: str, rivals: Sequence[str] = ()) -> Match:
        """The reviews about a phrase. "A or B" and "A and B" find those about either.

        `rivals` are the other options. A word of theirs is never taken for a synonym of this one.
        """
        name = plain(phrase)
        topic = self._topics.get(name) or self._topics.get(name.removeprefix("the "))
        if topic:
            found = mentions(self.training, topic).to_numpy() & (self.texts != "").to_numpy()
            return Match(found, f"(?i){topic.pattern}", f"the theme {topic.name}")
        taken = {stem(term) for rival in rivals for term in _terms(rival)}
        parts = [_terms(part) for part in re.split(r" or | and |[,/&]", name)]
        matches = [self._find_terms(terms, taken) for terms in parts if terms]
        return _either(matches or [self._any_of(["_".join(words_of(name)) or name])])

    def _find_terms(self, terms: Sequence[str], taken: set[str]) -> Match:
        """The reviews with the key term, which is the rarest of the important ones.

        Few reviews have all of "orders arriving late", and those that say "late" mostly mean that.
        A second term is required too only if the key is common without it, as in "late refunds".
        """
        names = [term for term in terms if stem(term) not in _MERE_JUDGEMENT] or terms
        matches = {term: self._any_of(self._same_meaning(term, taken)) for term in names}
        shares = {term: match.found.sum() / self._searched for term, match in matches.items()}
        # "Exorbitant fees" is about fees, even if nobody calls them that.
        names = [t for t in names if shares[t] >= _RARE or not _only_describes(t)] or names
        names = [term for term in names if not _is_filler(term)] or names
        particular = [term for term in names if shares[term] < _EVERYWHERE] or names
        least = max(_LIGHT, _NEARLY_AS_IMPORTANT * max(map(_importance, particular)))
        important = [term for term in particular if _importance(term) >= least] or particular
        key, *others = sorted(important, key=lambda term: (shares[term], term))
        # Options that share a term, as "late orders" and "late refunds" do, each need two.
        shared = [term for term in important if stem(term) in taken]
        if shared:
            others = [t for t in names if stem(t) not in taken] if key in shared else shared
        if not others:
            return matches[key]
        match, context = matches[key], _either([matches[term] for term in others])
        both = match.found & context.found
        is_mostly_apart = shares[key] >= _COMMON and both.sum() < _OVERLAP * match.found.sum()
        if not (shared or is_mostly_apart):
            return match
        return Match(both, match.pattern, f"{match.description}, with {context.description}")

    def _any_of(self, words: Sequence[str]) -> Match:
        pattern = pattern_for(words)
        shown: dict[str, str] = {}
        for word in words:
            shown.setdefault(stem(word), word.replace("_", " "))
        listed = [*shown.values()][:_SHOWN] + ["…"] * (len(shown) > _SHOWN)
        return Match(self.matches(pattern), pattern, " / ".join(listed))

    def _same_meaning(self, term: str, taken: set[str]) -> list[str]:
        """The term, its other forms, and its listed synonyms or else the reviews' similar words."""
        term = word_lists.PARAPHRASES.get(term, term)
        synonyms = _listed_synonyms(term)
        for broader in word_lists.BROADER.get(synonyms[0], "").split() if synonyms else []:
            group = _listed_synonyms(broader)
            if taken.isdisjoint(map(stem, group)):
                synonyms = synonyms + group
        if not synonyms and term.isascii() and term.isalpha() and _importance(term) >= _WEIGHTY:
            synonyms = self._vocabulary.similar_to(term)
        free = [word for word in synonyms if stem(word) not in taken]
        return list(dict.fromkeys([term, *free, *self._vocabulary.forms_of(term)]))

    @functools.cached_property
    def _searched(self) -> int:
        return max(1, int((self.texts != "").sum()))

    @functools.cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.texts.tail(_VOCABULARY_SAMPLE))


def pattern_for(words: Sequence[str]) -> str:
    """A pattern for any of these words. A phrase may be written with a space, a hyphen or none."""
    alternatives = []
    for word in words:
        spelt = "[ -]?".join(map(_escaped, word.split("_"))) + ("s?" if "_" in word else "")
        if word.isascii() and word[:1].isalnum() and word[-1:].isalnum():
            spelt = rf"(?-u:\b){spelt}(?-u:\b)"
        elif not UNSPACED.search(word) and word.isalnum():
            spelt = rf"\b{spelt}\b"
        alternatives.append(spelt)
    return "|".join(alternatives)


def _escaped(text: str) -> str:
    return str(pl.escape_regex(text))


def _terms(phrase: str) -> list[str]:
    """The phrase's words of substance. A known phrase, or a verb such as "check in", is one."""
    text = f" {' '.join(words_of(phrase))} "
    for group in word_lists.SYNONYMS:
        for known in (each for each in group.split() if "_" in each):
            text = text.replace(f" {known.replace('_', ' ')} ", f" {known} ")
    words, terms = text.split(), []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if is_general(word):
            continue
        is_last_but_one = words[-2:] == [word, following]
        has_particle = is_last_but_one and _PARTICLE.fullmatch(following)
        terms.append(f"{word}_{following.removesuffix('s')}" if has_particle else word)
    return list(dict.fromkeys(terms))


def _listed_synonyms(term: str) -> list[str]:
    """The first group that has the term or, failing that, another form of it."""
    groups = [group.split() for group in word_lists.SYNONYMS]
    exact = (group for group in groups if term in group)
    # "Friendly" has the stem of "friend", and another meaning.
    roots = [{stem(word) for word in group if not word.endswith("ly")} for group in groups]
    inflected = (group for group, own in zip(groups, roots, strict=True) if stem(term) in own)
    return next(exact, None) or next(inflected, [])


def _importance(term: str) -> float:
    """How much the term says. One that is listed, or is a phrase, says at least a fair amount."""
    is_known = "_" in term or bool(_listed_synonyms(word_lists.PARAPHRASES.get(term, term)))
    return max(importance(term.replace("_", " ")), _LISTED if is_known else 0)


def _is_filler(term: str) -> bool:
    """Whether it is a word such as "nobody" or "behind", which is rare and yet names no topic."""
    return term in stop_words("en") and not _listed_synonyms(term)


def _only_describes(term: str) -> bool:
    is_adjective = bool(valence_of(term) or _ADJECTIVE.fullmatch(term))
    return is_adjective and not _listed_synonyms(term)


def _either(matches: Sequence[Match]) -> Match:
    return Match(
        np.logical_or.reduce([match.found for match in matches]),
        "|".join(match.pattern for match in matches),
        "; or ".join(match.description for match in matches),
    )
