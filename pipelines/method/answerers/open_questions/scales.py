"""Reading a question's options as a scale, and spreading stars or tones over it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pipelines.method.answerers.open_questions.vocabulary import (
    QUALITY_OF,
    SIGNS,
    Quality,
    is_no_answer,
    plain,
    word_set,
    words_of,
)

Kind = Literal["merit", "truth", "likelihood", "amount"]
"""What rises along a scale: how good a thing is, how true or likely a claim is, or an amount."""

_HEADS: dict[str, tuple[Kind, float]] = {
    **{word: ("merit", sign) for word, sign in SIGNS.items()},
    **dict.fromkeys(("excellent", "love", "outstanding", "best"), ("merit", 3)),
    **dict.fromkeys(("terrible", "awful", "hate", "worst"), ("merit", -3)),
    "great": ("merit", 2.5),
    **dict.fromkeys(("yes", "agree", "true"), ("truth", 1)),
    **dict.fromkeys(("no", "disagree", "false"), ("truth", -1)),
    "definitely": ("truth", 2),
    "probably": ("truth", 0.5),
    "likely": ("likelihood", 1),
    "unlikely": ("likelihood", -1),
}
"""The main word of an option, with its kind of scale and its level on that scale."""
_DEGREES = {
    "": 1.0,
    "not at all": -2,
    "not very": -1,
    "not so": -1,
    "not": -1.5,
    "slightly": 0.3,
    "a little": 0.3,
    **dict.fromkeys(("somewhat", "rather", "fairly", "tend to", "probably"), 0.5),
    "moderately": 0.6,
    **dict.fromkeys(("quite", "mostly"), 0.8),
    **dict.fromkeys(("very", "strongly", "definitely", "highly"), 2),
    **dict.fromkeys(("extremely", "completely", "totally"), 2.8),
}
"""The words that can qualify a main word, with the factor by which they multiply its level."""
_MIDDLE = word_set("neutral neither mixed average fair ok okay undecided maybe")
_NUMBERED = re.compile(r"(\d+)(?: ?(?:stars?|★))?(?:\s*[-–—=:.(]?\s+\(?(\D+?)\)?|[=:](\D+))?")
_ANCHOR = re.compile(
    r"(?:\b(?:where|with) )?\b(\d+) ?(?:=|\(|is\b|being\b|means\b) ?(?:the )?([^\d,;.?:()]+?)\)?"
    r"(?= and \d| to \d|[,;.?:()]|$| \d|(?<=\)))"
)
_RANGE = re.compile(
    r"\b(?:(?:on|using) an? )?(?:scale )?(?:of |from )?\d+ ?(?:to|-|–) ?\d+(?: scale)?"
    r"|\bout of \d+"
)


@dataclass(frozen=True)
class OptionScale:
    kind: Kind
    levels: tuple[float | None, ...]
    """Each option's place, with 0 in the middle; None for one that no review can choose."""
    even: bool
    """Whether the options are only ranks, as numbers are, and have no side of their own."""
    quality: Quality | None = None

    @property
    def steps(self) -> list[float]:
        return sorted(level for level in self.levels if level is not None)

    @property
    def has_only_sides(self) -> bool:
        """Whether the options say only for, against or neutral, and not how strongly."""
        return not self.even and len(set(np.sign(self.steps))) == len(self.steps)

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
        if self.even or (len(signs) == points and not self.has_only_sides):
            return np.linspace(0, points, len(signs) + 1)
        middle = 0.0  # Half the width of the neutral option's band.
        if 0 in signs and points > 2:
            middle = 0.5 if points % 2 else 1.0
        below = np.linspace(0, points / 2 - middle, (signs < 0).sum() + 1)
        above = np.linspace(points / 2 + middle, points, (signs > 0).sum() + 1)
        return np.concatenate([below, above if 0 in signs else above[1:]])


def read_scale(text: str, options: Sequence[str]) -> OptionScale | None:
    """The scale that the options form, in any order, or None. The text may label its ends."""
    named = {option: plain(option) for option in options if not is_no_answer(option)}
    if len(named) < 2 or len(set(options)) < len(options):
        return None
    matches = {option: _NUMBERED.fullmatch(name) for option, name in named.items()}
    numbered = {option: match for option, match in matches.items() if match}
    if len(numbered) == len(named):
        return _numeric_scale(text, options, numbered)
    parsed = {option: _step(name) for option, name in named.items()}
    steps = {option: step for option, step in parsed.items() if step}
    levels = [step.level for step in steps.values()]
    if len(set(levels)) < len(named) or not min(levels) < 0 < max(levels):
        return None
    one_sided = len({step.head for step in steps.values() if step.level}) == 1 and len(levels) > 2
    option_levels = [steps[option].level if option in steps else None for option in options]
    return _scale(list(steps.values()), option_levels, even=one_sided)


def without_scale(text: str) -> str:
    """A plain question without its description of the scale."""
    # Anchors such as "1 = poor" are first marked with §, so that a word before them goes too.
    marked = _ANCHOR.sub(_keep_range, text)
    return _RANGE.sub(" ", re.sub(r"(?:\bwhere |\bwith |\band )?§", " ", marked))


def _keep_range(anchor: re.Match[str]) -> str:
    return anchor[1] if "(" in anchor[0] else "§"


@dataclass(frozen=True)
class _Step:
    """One option of a scale. `head` is its main word, such as "satisfied" in "very satisfied"."""

    kind: Kind | None
    level: float
    head: str = ""


_SET_PHRASES = {
    "definitely not": _Step("truth", -2, "no"),
    "probably not": _Step("truth", -0.5, "no"),
    "mentions": _Step("truth", 1, "yes"),
    "does not": _Step("truth", -1, "no"),
    "not bad": _Step(None, 0),
}


def _step(name: str) -> _Step | None:
    words = words_of(name)
    if not words:
        return None
    if (len(words) == 1 and words[0] in _MIDDLE) or (words[0] == "neither" and "nor" in words):
        return _Step(None, 0)
    phrase = re.sub(r" (?:it|to use)$", "", " ".join(words))
    if phrase in _SET_PHRASES:
        return _SET_PHRASES[phrase]
    for head in (phrase.split()[-1], words[0]):
        degree = " ".join(word for word in phrase.split() if word != head)
        if head in _HEADS and degree in _DEGREES:
            # "No, not at all" is a strong no, and not a double negative.
            strength = abs(_DEGREES[degree]) if head == "no" else _DEGREES[degree]
            return _Step(_HEADS[head][0], _HEADS[head][1] * strength, head)
    return _Step("amount", _DEGREES[phrase]) if phrase in _DEGREES else None


def _numeric_scale(
    text: str, options: Sequence[str], numbered: dict[str, re.Match[str]]
) -> OptionScale | None:
    """The scale of consecutive numbers. Labels, in the options or the text, give its direction."""
    numbers = {option: int(found[1]) for option, found in numbered.items()}
    low, high = min(numbers.values()), max(numbers.values())
    if sorted(numbers.values()) != list(range(low, low + len(numbers))):
        return None
    middle = (low + high) / 2
    labels = [(int(found[1]), found[2] or found[3]) for found in numbered.values()]
    labels += [(int(number), label) for number, label in _ANCHOR.findall(plain(text))]
    ends = {"lowest": "worst", "highest": "best"}
    anchors = []
    for number, label in labels:
        if not label:
            continue
        step = _step(ends.get(label, label))
        if step is None:
            return None
        anchors.append((number - middle, step))
    directions = {np.sign(place * step.level) for place, step in anchors} - {0}
    if len(directions) > 1:
        return None
    direction = float(directions.pop()) if directions else 1.0
    levels = [
        direction * (numbers[option] - middle) if option in numbers else None for option in options
    ]
    return _scale([step for _, step in anchors], levels, even=True)


def _scale(
    steps: Sequence[_Step], levels: Sequence[float | None], even: bool
) -> OptionScale | None:
    kinds: set[Kind] = {step.kind for step in steps if step.kind and step.kind != "amount"}
    qualities = {QUALITY_OF.get(step.head) for step in steps if step.head}
    if len(kinds) > 1 or len(qualities) > 1:
        return None
    return OptionScale(
        kinds.pop() if kinds else "amount",
        tuple(levels),
        even,
        qualities.pop() if qualities else None,
    )
