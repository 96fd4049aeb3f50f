"""How positive English words are, from the VADER lexicon (Hutto and Gilbert, 2014)."""

import functools
from importlib import resources

import numpy as np
from numpy.typing import NDArray

from pipelines.text.words import WORD, Words

WORD_OR_PAUSE = rf"{WORD}|[.,;:!?\n]"

_NEGATIONS = {"no", "not", "never", "nothing", "without", "hardly", "cannot", "cant", "dont", "doesnt", "didnt", "wont"}
_PAUSES = {*".,;:!?\n", "but", "however"}
_NEGATION_REACH = 3
_NEGATED = -0.74
_STRONG = 1.8


def valence(words: Words) -> NDArray[np.float64]:
    """VADER's compound score, s ÷ √(s² + 15), for words cut with `WORD_OR_PAUSE`.

    Of VADER's rules this keeps negation only, and works on columns: its own scorer takes one sentence at a time.
    """
    lexicon, owners = _lexicon(), words.owners
    values = np.array([0.0 if word in _NEGATIONS else lexicon.get(word, 0.0) for word in words.vocabulary])[words.codes]
    negates = np.array([word in _NEGATIONS or word.endswith("n't") for word in words.vocabulary], bool)[words.codes]
    pauses = np.array([word in _PAUSES for word in words.vocabulary], bool)[words.codes]
    clauses = np.cumsum(pauses) + owners
    negated = np.zeros(len(values), bool)
    for back in range(1, _NEGATION_REACH + 1):
        negated[back:] |= negates[:-back] & (clauses[back:] == clauses[:-back])
    total = np.bincount(owners, np.where(negated, _NEGATED * values, values), len(words.offsets) - 1)
    return np.asarray(total / np.sqrt(total**2 + 15))


def is_evaluative(phrase: str) -> bool:
    """Whether a phrase passes judgement ("a joke", "the best bank") and so cannot name a subject."""
    return any(abs(_lexicon().get(word, 0.0)) >= (1.0 if " " not in phrase else _STRONG) for word in phrase.split())


@functools.cache
def _lexicon() -> dict[str, float]:
    lines = resources.files("vaderSentiment").joinpath("vader_lexicon.txt").read_text(encoding="utf-8").splitlines()
    return {word: float(value) for word, value, *_ in (line.split("\t") for line in lines)}
