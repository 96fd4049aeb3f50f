"""How positive English words are, from the VADER lexicon (Hutto and Gilbert, 2014)."""

import functools
from importlib import resources

import numpy as np
from numpy.typing import NDArray

from pipelines.method.text.words import WORD, Words

WORD_OR_PAUSE = rf"{WORD}|[.,;:!?\n]"

_NEGATIONS = {
    "no",
    "not",
    "never",
    "nothing",
    "without",
    "hardly",
    "cannot",
    "cant",
    "dont",
    "doesnt",
    "didnt",
    "wont",
}
_PAUSES = {*".,;:!?\n", "but", "however"}
_NEGATION_REACH = 3
_NEGATED = -0.74
_STRONG = 1.8
_PRAISE = (
    "accurate affordable convenient exceptional fast flawless flawlessly handy incredible "
    "informative intuitive lifesaver quick reliable responsive seamless seamlessly simple sleek "
    "smooth smoothly stable straightforward"
)
_BLAME = (
    "beware bloated bug buggy bugs clunky cluttered complicated crashed crashes crashing "
    "cumbersome downside drawback expensive flaw flaws garbage glitch glitches glitchy hassle "
    "impossible inaccurate inconsistent inconvenient incorrect intrusive invasive issue issues "
    "junk laggy nightmare outdated overpriced pointless rubbish slow sluggish tedious trash "
    "unhelpful unintuitive unnecessary unreliable unresponsive unusable"
)
"""`_PRAISE` and `_BLAME` are words for judging software, which a general lexicon lacks."""


def valence(words: Words) -> NDArray[np.float64]:
    """VADER's compound score, s ÷ √(s² + 15), for words cut with `WORD_OR_PAUSE`.

    Only VADER's rule for negation is applied. Its own scorer is not used, because that takes one
    sentence at a time.
    """
    values, negates, clauses = _read(words)
    negated = np.zeros(len(values), bool)
    for back in range(1, _NEGATION_REACH + 1):
        negated[back:] |= negates[:-back] & (clauses[back:] == clauses[:-back])
    total = np.bincount(
        words.owners, np.where(negated, _NEGATED * values, values), len(words.offsets) - 1
    )
    return np.asarray(total / np.sqrt(total**2 + 15))


def denies(words: Words) -> NDArray[np.bool_]:
    """Whether each text negates something that is not bad: "doesn't show", but not "no bugs"."""
    values, negates, clauses = _read(words)
    before_bad_word = np.zeros(len(values), bool)
    for ahead in range(1, _NEGATION_REACH + 1):
        before_bad_word[:-ahead] |= (values[ahead:] < 0) & (clauses[ahead:] == clauses[:-ahead])
    return np.bincount(words.owners, negates & ~before_bad_word, len(words.offsets) - 1) > 0


def _read(words: Words) -> tuple[NDArray[np.float64], NDArray[np.bool_], NDArray[np.intp]]:
    """For each word: its valence, whether it negates, and the number of its clause."""
    lexicon = (
        dict.fromkeys(_PRAISE.split(), _STRONG)
        | dict.fromkeys(_BLAME.split(), -_STRONG)
        | _lexicon()
    )
    values = np.array(
        [0.0 if word in _NEGATIONS else lexicon.get(word, 0.0) for word in words.vocabulary]
    )
    negates = np.array(
        [word in _NEGATIONS or word.endswith("n't") for word in words.vocabulary], bool
    )
    pauses = np.array([word in _PAUSES for word in words.vocabulary], bool)
    return values[words.codes], negates[words.codes], np.cumsum(pauses[words.codes]) + words.owners


def valence_of(word: str) -> float:
    """From −4 for the worst word to 4 for the best, and 0 for one that the lexicon lacks."""
    return _lexicon().get(word, 0.0)


def is_evaluative(phrase: str) -> bool:
    """Whether a phrase passes judgement ("a joke", "the best bank") and so names no subject."""
    threshold = _STRONG if " " in phrase else 1.0
    return any(abs(_lexicon().get(word, 0.0)) >= threshold for word in phrase.split())


@functools.cache
def _lexicon() -> dict[str, float]:
    lines = (
        resources.files("vaderSentiment")
        .joinpath("vader_lexicon.txt")
        .read_text(encoding="utf-8")
        .splitlines()
    )
    return {word: float(value) for word, value, *_ in (line.split("\t") for line in lines)}
