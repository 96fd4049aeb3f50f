"""Reading a question's options as a scale, and spreading stars or tones over it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.method.answerers.open_questions.word_kinds import (
    is_general,
    is_negated,
    plain,
    valence_sign,
    words_of,
)
from pipelines.method.text.words import stem

_NO_ANSWER = re.compile(
    r"(?:i )?(?:do(?:n't| not) know|not sure|unsure|no opinion|prefer not.*|n/?a|not applicable)"
    r"|other|something else|none(?: of .*)?|기타"
)
_MIDDLE = re.compile(r"neutral|neither\b.*|mixed|average|fair|ok(?:ay)?|undecided|maybe|not bad")
_TRUTH = {
    **dict.fromkeys(("yes", "agree", "true", "likely", "definitely", "probably", "mentions"), 1),
    **dict.fromkeys(("no", "disagree", "false", "unlikely"), -1),
}
_DEGREES = {
    **dict.fromkeys(("slightly", "little"), 0.3),
    **dict.fromkeys(("somewhat", "rather", "fairly", "tend", "probably", "moderately"), 0.5),
    **dict.fromkeys(("quite", "mostly"), 0.8),
    **dict.fromkeys(("very", "strongly", "definitely", "highly", "great", "all"), 2.0),
    **dict.fromkeys(("extremely", "completely", "totally", "excellent", "love", "best"), 3.0),
    **dict.fromkeys(("terrible", "awful", "hate", "worst", "outstanding"), 3.0),
}
_NUMBERED = re.compile(r"(\d+)(?: ?(?:stars?|★))?(?:\s*[-–—=:.(]\s*(\D+?)\)?)?")
_ANCHOR = re.compile(r"\b(\d+) ?(?:=|\(|is\b|being\b|means\b) ?(?:the )?([^\d,;.?:()]+)\)?")
_RANGE = re.compile(r"\b\d+ ?(?:to|-|–) ?\d+\b|\bout of \d+")


class _Step(NamedTuple):
    level: float
    is_truth: bool
    """Whether it agrees with the question's claim, where other options are good or bad alone."""


@dataclass(frozen=True)
class OptionScale:
    levels: tuple[float | None, ...]
    """Each option's place, with 0 in the middle; None for one that no review can choose."""
    follows_claim: bool
    """Whether the top means that the question's claim holds, and not that the thing is good."""
    is_numeric: bool = False

    @property
    def steps(self) -> list[float]:
        return sorted(level for level in self.levels if level is not None)

    @property
    def has_only_sides(self) -> bool:
        """Whether the options say only for, against or neutral, and not how strongly."""
        return not self.is_numeric and len(set(np.sign(self.steps))) == len(self.steps)

    def spread(self, points: int) -> NDArray[np.float64]:
        """Map another scale onto this one, as its points (low to high) × these options.

        Points and options are bands on one line. A cell is the share of a point's band that lies in
        an option's.
        """
        edges, own = np.arange(points + 1.0), self._edges(points)
        overlap = np.minimum(edges[1:, None], own[1:]) - np.maximum(edges[:-1, None], own[:-1])
        by_level = dict(zip(self.steps, np.maximum(overlap, 0).T, strict=True))
        return np.column_stack(
            [np.zeros(points) if level is None else by_level[level] for level in self.levels]
        )

    def _edges(self, points: int) -> NDArray[np.float64]:
        """The boundaries of the options' bands, on a line from 0 to `points`."""
        signs = np.sign(self.steps)
        if self.is_numeric or (len(signs) == points and not self.has_only_sides):
            return np.linspace(0, points, len(signs) + 1)
        middle = 0.0  # Half the width of the neutral option's band.
        if 0 in signs and points > 2:
            middle = 0.5 if points % 2 else 1.0
        below = np.linspace(0, points / 2 - middle, (signs < 0).sum() + 1)
        above = np.linspace(points / 2 + middle, points, (signs > 0).sum() + 1)
        return np.concatenate([below, above if 0 in signs else above[1:]])


def is_no_answer(option: str) -> bool:
    """Whether the option is one such as "Don't know" or "Other", which no review can choose."""
    return bool(_NO_ANSWER.fullmatch(plain(option)))


def read_scale(text: str, options: Sequence[str]) -> OptionScale | None:
    """The scale that the options form, in any order, or None. The text may label its ends."""
    named = {option: plain(option) for option in options if not is_no_answer(option)}
    if len(named) < 2:
        return None
    numbered = {option: _NUMBERED.fullmatch(name) for option, name in named.items()}
    if all(numbered.values()):
        return _numeric_scale(text, options, {k: v for k, v in numbered.items() if v})
    read = {option: _step(name, text) for option, name in named.items()}
    steps = {option: step for option, step in read.items() if step}
    levels = [step.level for step in steps.values()]
    kinds = {step.is_truth for step in steps.values() if step.level}
    if len(set(levels)) < len(named) or not min(levels) < 0 < max(levels) or len(kinds) > 1:
        return None
    return OptionScale(tuple(steps[o].level if o in steps else None for o in options), kinds.pop())


def without_scale(text: str) -> str:
    """A question without its description of the scale."""
    return _RANGE.sub(" ", _ANCHOR.sub(" ", plain(text)))


def _step(option: str, question: str) -> _Step | None:
    """The option's place on a scale, or None if it names something of its own."""
    if _MIDDLE.fullmatch(option):
        return _Step(0, is_truth=False)
    words = words_of(option)
    degree = next((_DEGREES[word] for word in words if word in _DEGREES), 1.0)
    if re.match(r"(?:yes|no)\s*(?:$|[,.:;(–—-])", option):
        return _Step(_TRUTH[words[0]] * degree, is_truth=True)
    if option.startswith("no "):
        return None
    flip = -1 if is_negated(option) else 1
    if flip < 0 and "very" in words:
        degree = 0.5  # "Not very good" is mild.
    in_question = {stem(word) for word in words_of(question)}
    others = [w for w in words if not (is_general(w) or w in _DEGREES or w in _TRUTH)]
    judgements = [word for word in words if valence_sign(word)]
    if any(word not in judgements and stem(word) not in in_question for word in others):
        return None
    if len({valence_sign(word) for word in judgements}) == 1:
        return _Step(valence_sign(judgements[0]) * flip * degree, is_truth=False)
    truths = [_TRUTH[word] for word in words if word in _TRUTH]
    if truths or flip < 0 or any(word in _DEGREES for word in words):
        return _Step((truths[-1] if truths else 1) * flip * degree, is_truth=True)
    return None


def _numeric_scale(
    text: str, options: Sequence[str], numbered: dict[str, re.Match[str]]
) -> OptionScale | None:
    """The scale of consecutive numbers. Labels, in the options or the text, give its direction."""
    numbers = {option: int(found[1]) for option, found in numbered.items()}
    low, high = min(numbers.values()), max(numbers.values())
    if sorted(numbers.values()) != list(range(low, low + len(numbers))):
        return None
    middle = (low + high) / 2
    labels = [(found[1], found[2]) for found in numbered.values() if found[2]]
    directions, follows_claim = set(), True
    for number, label in [*labels, *_ANCHOR.findall(plain(text))]:
        named = re.sub(r"\b(?:and|to)\s*$", "", label).strip()
        step = _step(named.replace("lowest", "worst").replace("highest", "best"), text)
        if step is None:
            return None
        directions.add(np.sign((int(number) - middle) * step.level))
        follows_claim &= step.is_truth
    directions.discard(0)
    if len(directions) > 1:
        return None
    direction = float(directions.pop()) if directions else 1.0
    levels = [direction * (numbers[o] - middle) if o in numbers else None for o in options]
    return OptionScale(tuple(levels), follows_claim, is_numeric=True)
