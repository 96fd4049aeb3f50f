"""The words that an audience's reviews use, and which of them mean the same as a given word."""

import functools

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pipelines.method.answerers.open_questions.word_kinds import is_general
from pipelines.method.text.embedding import share_a_token, word_vectors
from pipelines.method.text.words import split_words, stem

_LEAST_USES = 3
_SAME_MEANING = 0.55
"""The cosine from which two words are taken to mean the same."""
_RELATED, _LEAST_LIFT = 0.45, 2.0
"""A lower cosine will do if reviews use the two words together this much more than by chance."""
_MOST_GROWTH, _UNCOMMON = 3, 0.06
"""A common word with this many times the reviews is broader, as "insurance" is than "premium"."""
_ROOT_LENGTH, _LONGEST_ENDING = 5, 3


class Vocabulary:
    def __init__(self, texts: pl.Series) -> None:
        words = split_words(texts)
        shape = (len(texts), len(words.vocabulary))
        counts = sparse.csc_array((np.ones(len(words.codes)), (words.owners, words.codes)), shape)
        self._uses = counts.sign()
        self._words = words.vocabulary
        self._stems = np.array([stem(word) for word in words.vocabulary], object)
        self._review_counts = np.diff(self._uses.indptr)
        self._candidates = [
            at
            for at in np.flatnonzero(self._review_counts >= _LEAST_USES)
            if len(self._words[at]) > 2 and not is_general(self._words[at])
        ]

    def forms_of(self, word: str) -> list[str]:
        return sorted(self._words[at] for at in np.flatnonzero(self._stems == stem(word)))

    def similar_to(self, word: str) -> list[str]:
        """The words that mean much the same, the commonest first."""
        if not self._candidates:
            return []
        cosines = np.einsum("wd,d->w", self._vectors, word_vectors([word])[0])
        has_word = self._uses @ (self._stems == stem(word)).astype(np.float64) > 0
        together = self._uses.T @ has_word.astype(np.float64)
        by_chance = self._review_counts * together.sum() / self._review_counts.sum()
        most_reviews = max(_MOST_GROWTH * has_word.sum(), _UNCOMMON * len(has_word))
        similar = []
        for candidate in np.flatnonzero(cosines >= _RELATED):
            at = self._candidates[candidate]
            goes_with_it = together[at] >= max(_LEAST_USES, _LEAST_LIFT * by_chance[at])
            is_same = _mean_the_same(word, self._words[at], cosines[candidate], goes_with_it)
            if is_same and self._review_counts[at] <= most_reviews:
                similar.append((-self._review_counts[at], self._words[at]))
        return [other for _, other in sorted(similar)]

    @functools.cached_property
    def _vectors(self) -> NDArray[np.float64]:
        return word_vectors([self._words[at] for at in self._candidates])


def _mean_the_same(word: str, other: str, cosine: float, are_used_together: bool) -> bool:
    """Judge two words whose vectors are close, which those of "pots" and "bots" are by spelling."""
    shorter, longer = sorted((word, other), key=len)
    is_compound = shorter in longer and len(longer) - len(shorter) > _LONGEST_ENDING
    if is_compound:
        return False
    if word[:_ROOT_LENGTH] == other[:_ROOT_LENGTH] or are_used_together:
        return True
    return cosine >= _SAME_MEANING and shorter not in longer and not share_a_token(word, other)
