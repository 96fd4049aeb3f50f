"""Working out which of a question's options a written answer means."""

import re
import unicodedata
from collections.abc import Sequence

from pipelines.comparisons.exchange.pack import PackedQuestion
from pipelines.method.text.escaping import without_controls
from pipelines.reviews.readers.sheets import key

_NO_ANSWER = re.compile(
    r"n_?a|nan|null|none|not_applicable|not_sure|no_answer|prefer_not_to_(say|answer)|unknown"
    r"|not_(mentioned|specified|stated|provided)|(i_)?(cannot|can_?t)_(tell|say)"
    r"|(i_)?(do_not|don_?t)_know"
)
_YES_OR_NO = {"yes": 0, "true": 0, "no": 1, "false": 1}
_SEPARATOR = re.compile(r"\s[-–—]\s|[(),:=]|(?<=\d)[.-](?!\d)")

_NUMBER_WORDS = (
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
)
_NUMBER_WORD = re.compile(rf"\b({'|'.join(_NUMBER_WORDS)})\b(?=[\s-]*stars?\b|$)")
_STAR_SIGNS = re.compile(r"^(?:[★⭐]\ufe0f?)+☆*|(?:[★⭐]\ufe0f?){2,}☆*")
_REPEATED_NUMBER = re.compile(r"^(\d+)(?: stars?)?\s*[-–—:=( ]\s*\1(?: stars?)?\)?$")
_POINT = (
    r"(?P<point>\d{1,2})(?:[.,]0+)?(?:e\+?0+)?(?:\s*(?:/|out of|of)\s*(?P<top>\d{1,2}))?"
    r"(?:[\s-]*(?:stars?|sterne?|étoiles?|estrellas?|점|点|星|[★⭐]\ufe0f?))?"
)
"""A point on a scale, such as "4", "4.0", "4 out of 5" or "4 stars"."""
_POINT_THEN_LABEL = re.compile(
    rf"\(?{_POINT}(?:\s*?(?P<separator>[-–—:=.,()\n])\s*|\s+|$)(?P<label>\D*)"
)
_LABEL_THEN_POINT = re.compile(
    rf"(?P<label>\D*[^\W\d])\s*?(?P<separator>[(:=\n]|\s[-–—]\s)?\s*{_POINT}\)?"
)
SCALE_HINT = re.compile(r"\(((?:out of |[^()\d]*\d+[^()\d]+)\d[^()]*)\)")
"""The part in brackets of a heading such as "How would you rate the app? (1 to 5)"."""

_GOOD = (
    "(excellent|outstanding|amazing|perfect|best|high(est)?|loved?|like|good|great|positive|happy"
    "|likely|satisfied)"
)
_BAD = (
    "(terrible|awful|horrible|useless|worst|low(est)?|hated?|poor|bad|negative|dislike|unhappy"
    f"|unlikely|(dis|un)satisfied|not( at all| very)? {_GOOD}|not at all)"
)
_SCALE_LABEL = re.compile(rf" ({_GOOD}|{_BAD}|neutral|neither|average|fair|ok|okay)\b")
_FILLER = (
    "( (very|extremely|strongly|really|most|i|it|is|being|the|a|on|of|out|scale|from|to|and|where"
    "|with|stars?))*"
)
"""Words that do not change which end of a scale a label is for."""


class OptionError(ValueError):
    """An answer is none of the question's options. The message says why, and what to do."""


def is_scale(question: PackedQuestion) -> bool:
    """Whether a question's options are the points of a numeric scale."""
    return question.family != "pairwise" and all(option.isdigit() for option in question.options)


def option_index(question: PackedQuestion, answer: str) -> int | None:
    """The index of an answer among the options, or None for an answer such as "cannot tell"."""
    written = answer.removeprefix("'")
    if written in question.options:
        return question.options.index(written)
    list_item = re.fullmatch(r"#(\d+) of (\d+)", written)  # As `formats` names unnamed shares.
    if list_item:
        number, length = list_item.groups()
        if int(length) != len(question.options):
            raise OptionError(
                f"{question.id} has {length} shares for {len(question.options)} options; correct it"
            )
        return int(number) - 1
    if is_scale(question):
        index = _index_on_scale(question, written)
    else:
        index = _index_among_words(question, written)
    without_code = re.sub(r"^\d+_|_\d+$", "", key(written))
    if index is not None or _NO_ANSWER.fullmatch(without_code):
        return index
    advice = f"use one of {', '.join(question.options)}"
    if written.isdigit():
        advice = f"if it is a code for one, export the choices' text, and else {advice}"
    raise OptionError(f"{written[:60]!r} is not an option of {question.id}; {advice}")


def check_offered(question: PackedQuestion, offered: Sequence[str]) -> None:
    """Refuse answers given on a shorter scale, although each of them is also on this one."""
    points = [
        option
        for option in offered
        if re.search(r"\d", _with_digits(option)) and " other" not in _words(option)
    ]
    if not (points and is_scale(question)):
        return
    offered_indices = {option_index(question, point) for point in points}
    for index, option in enumerate(question.options):
        if index not in offered_indices:
            raise OptionError(
                f"{question.id} was asked without the option {option}, so on another scale; "
                f"ask it with {', '.join(question.options)}"
            )


def check_hint(question: PackedQuestion, heading: str) -> None:
    """Refuse a heading whose hint, such as "(1 = worst, 5 = best)", may be for another scale."""
    hint = SCALE_HINT.search(heading)
    if not (hint and is_scale(question)):
        return
    worst, best = question.options[0], question.options[-1]
    between = "|".join(question.options[1:-1])
    low_end = rf"{worst}\b({_FILLER} {_BAD}\b)?"
    high_end = rf"{best}\b({_FILLER} {_GOOD}\b)?"
    middle = rf"({between})\b( [a-z]+)*+"
    whole_hint = f"{_FILLER}( ({low_end}|{high_end}|{middle}){_FILLER})+"
    words = _words(hint[1])
    if best not in words.split() or not re.fullmatch(whole_hint, words):
        raise OptionError(
            f"{question.id} was asked with the hint {hint[1][:60]!r}, and it runs from {worst}, "
            f"the worst, to {best}, the best; ask it on that scale, or remove the hint if that is "
            "what it means"
        )


def _index_among_words(question: PackedQuestion, written: str) -> int | None:
    """Find an option by itself, or with a code or synonym beside it, as in "2 - No (does not)"."""
    index = _index_of_key(question, key(written))
    if index is not None:
        return index
    parts = [key(part) for part in _SEPARATOR.split(written)]
    indices = {_index_of_key(question, part) for part in parts if part and not part.isdigit()}
    return indices.pop() if len(indices) == 1 else None


def _index_of_key(question: PackedQuestion, answer_key: str) -> int | None:
    option_keys = [key(without_controls(option)) for option in question.options]
    if option_keys.count(answer_key) == 1:
        return option_keys.index(answer_key)
    if question.family == "theme_prevalence":
        return _YES_OR_NO.get(answer_key)
    if question.family == "pairwise":
        # The question ends with the two themes' labels, which a form may offer as its options.
        text = key(question.text)
        is_first = f"_is_it_{answer_key}_or_" in text
        is_second = text.endswith(f"_or_{answer_key}")
        if is_first != is_second:
            return 0 if is_first else 1
    return None


def _index_on_scale(question: PackedQuestion, written: str) -> int | None:
    """Find a point alone or with a label, as in "5 stars", "5 - Excellent" and "Excellent (5)"."""
    plain = _with_digits(written)
    found = _POINT_THEN_LABEL.fullmatch(plain) or _LABEL_THEN_POINT.fullmatch(plain)
    if not found:
        if len(set(re.findall(r"\d+", plain))) > 1:
            raise OptionError(
                f"{written[:60]!r} has more than one number, so it is no one option of "
                f"{question.id}; fix it"
            )
        return None
    if found["point"] not in question.options or found["top"] not in (None, question.options[-1]):
        return None
    index, label = question.options.index(found["point"]), found["label"]
    if _NO_ANSWER.fullmatch(key(label)):
        raise OptionError(
            f"{written[:60]!r} is both a rating and no answer to {question.id}; leave it blank"
        )
    # With no separator, as in "3 or more", unknown words may change what the number means.
    if key(label) and not found["separator"] and not _SCALE_LABEL.search(_words(label)):
        return None
    if _contradicts(label, height=index / (len(question.options) - 1)):
        raise OptionError(
            f"the label of {written[:60]!r} contradicts its number, since {question.id} runs from "
            f"{question.options[0]}, the worst, to {question.options[-1]}, the best; number the "
            "answers that way"
        )
    return index


def _contradicts(label: str, height: float) -> bool:
    """Whether a label is wrong for a point, whose height is 0 at the worst and 1 at the best."""
    if 0.25 < height < 0.75:
        return False
    wrong_words = _GOOD if height <= 0.25 else f"({_BAD}|neutral|neither)"
    return bool(re.match(rf"{_FILLER} {wrong_words}\b", _words(label)))


def _words(text: str) -> str:
    """The words of a text in lower case, each after one space."""
    return " " + key(text).replace("_", " ")


def _with_digits(written: str) -> str:
    """An answer in lower case, with "★★★", "three" and "3 - 3 stars" all written as "3"."""
    plain = unicodedata.normalize("NFKC", written).casefold().strip('[]"')
    plain = _STAR_SIGNS.sub(_count_stars, plain)
    plain = _NUMBER_WORD.sub(lambda word: str(_NUMBER_WORDS.index(word[1])), plain)
    return _REPEATED_NUMBER.sub(r"\1", plain)


def _count_stars(signs: re.Match[str]) -> str:
    full, empty = len(re.findall("[★⭐]", signs[0])), signs[0].count("☆")
    return f"{full}/{full + empty}" if empty else str(full)
