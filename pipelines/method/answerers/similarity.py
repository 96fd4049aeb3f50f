"""Mapping free text to options: a softmax over the cosines of its embedding and theirs."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import softmax

from pipelines.method.questions.family import Shares
from pipelines.method.text.embedding import embed
from pipelines.method.text.words import split_words

_TEMPERATURE = 0.1
_NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_RATING = re.compile(
    rf"(?<![\d./])(?<!out of )\b(\d+|{'|'.join(_NUMBERS)})(?:[ -]?(?:stars?\b|★)| ?/ ?\d| out of)"
    r"|\b(?:answer|rating|(?:rate|give) (?:it|the app|this app))(?: is| an?| as an?|:)? "
    r"\W?(\d+)\b(?!\.\d)"
)
_SCALE = (
    "terrible awful useless, I hate it",
    "poor and disappointing, with problems",
    "okay, average, mixed",
    "good and useful, I like it",
    "excellent amazing perfect, I love it",
)
_ANCHORS = {
    "negative": "bad, annoying and disappointing",
    "neutral": _SCALE[2],
    "positive": "good, great and helpful",
    "mentions it": "yes, I would definitely mention it",
    "does not": "no, I would not mention it",
}
"""The phrases to embed in place of options whose own words say too little."""


def named_option(text: str, options: Sequence[str]) -> str | None:
    """The option that the text repeats, or the one rating that it gives, if there is one.

    This is tried before similarity, because an embedding takes "1 star" for praise.
    """
    words = _words(text)
    named = {option for option in options if words and _words(option) == words}
    if not named and all(option.isdecimal() for option in options):
        numbers = [first or second for first, second in _RATING.findall(text.casefold())]
        digits = {str(_NUMBERS.index(each)) if each in _NUMBERS else each for each in numbers}
        named = digits & set(options)
    return named.pop() if len(named) == 1 else None


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def shares_by_similarity(text: str, options: Sequence[str]) -> Shares:
    anchors = _anchors(options)
    cosines = anchors @ _directions([text])[0] / np.maximum(np.linalg.norm(anchors, axis=1), 1e-9)
    return np.asarray(softmax(cosines / _TEMPERATURE))


def _anchors(options: Sequence[str]) -> NDArray[np.float64]:
    """A vector for each option. Numbers are interpolated between five phrases, worst to best."""
    if not all(option.isdecimal() for option in options):
        return _directions([_ANCHORS.get(option, option.replace("-", " ")) for option in options])
    numbers = np.array(options, np.float64)
    places = (len(_SCALE) - 1) * (numbers - numbers.min()) / (np.ptp(numbers) or 1)
    interpolation = np.maximum(0, 1 - np.abs(places[:, None] - np.arange(len(_SCALE))))
    return np.asarray(interpolation @ _directions(_SCALE))


def _directions(texts: Sequence[str]) -> NDArray[np.float64]:
    vectors = embed(split_words(pl.Series(texts, dtype=pl.String))).astype(np.float64)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))
