"""Which of a question's options a written answer means."""

import re
import unicodedata
from collections.abc import Sequence

from pipelines.comparisons.exchange.pack import PackedQuestion
from pipelines.method.text.escaping import without_controls
from pipelines.reviews.readers.sheets import key

_NO_ANSWER = re.compile(
    r"n_?a|nan|null|none|not_applicable|not_sure|no_answer|prefer_not_to_(say|answer)|unknown"
    r"|not_(mentioned|specified|stated|provided)|(i_)?(cannot|can_?t)_(tell|say)|(i_)?(do_not|don_?t)_know"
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
_SAID_TWICE = re.compile(r"^(\d+)(?: stars?)?\s*[-–—:=( ]\s*\1(?: stars?)?\)?$")
_POINT = (
    r"(?P<point>\d{1,2})(?:[.,]0+)?(?:e\+?0+)?(?:\s*(?:/|out of|of)\s*(?P<top>\d{1,2}))?"
    r"(?:[\s-]*(?:stars?|sterne?|étoiles?|estrellas?|점|点|星|[★⭐]\ufe0f?))?"
)
_LABELLED_POINTS = (
    re.compile(rf"\(?{_POINT}(?:\s*?(?P<separator>[-–—:=.,()\n])\s*|\s+|$)(?P<label>\D*)"),
    re.compile(rf"(?P<label>\D*[^\W\d])\s*?(?P<separator>[(:=\n]|\s[-–—]\s)?\s*{_POINT}\)?"),
)
HINT = re.compile(r"\(((?:out of |[^()\d]*\d+[^()\d]+)\d[^()]*)\)")
"""As in "How would you rate the app? (1 to 5)"."""

_GOOD = "(excellent|outstanding|amazing|perfect|best|high(est)?|loved?|like|good|great|positive|happy|likely|satisfied)"
_BAD = (
    "(terrible|awful|horrible|useless|worst|low(est)?|hated?|poor|bad|negative|dislike|unhappy|unlikely"
    f"|(dis|un)satisfied|not( at all| very)? {_GOOD}|not at all)"
)
_LABEL = re.compile(rf" ({_GOOD}|{_BAD}|neutral|neither|average|fair|ok|okay)\b")
_FILLER = "( (very|extremely|strongly|really|most|i|it|is|being|the|a|on|of|out|scale|from|to|and|where|with|stars?))*"
"""Words that do not change which end of a scale a label is for."""


class OptionError(ValueError):
    """Says why an answer is none of the options, and what to do."""


def is_scale(question: PackedQuestion) -> bool:
    return question.family != "pairwise" and all(option.isdigit() for option in question.options)


def position(question: PackedQuestion, answer: str) -> int | None:
    """The place of an answer among the options, or None for one such as "cannot tell"."""
    written = answer.removeprefix("'")
    if written in question.options:
        return question.options.index(written)
    if found := re.fullmatch(r"#(\d+) of (\d+)", written):  # From a list of shares.
        if int(found[2]) != len(question.options):
            raise OptionError(
                f"{question.id} has {found[2]} shares for {len(question.options)} options; correct it"
            )
        return int(found[1]) - 1
    at = _on_scale(question, written) if is_scale(question) else _among_words(question, written)
    without_code = re.sub(r"^\d+_|_\d+$", "", key(written))
    if at is not None or _NO_ANSWER.fullmatch(without_code):
        return at
    cure = f"use one of {', '.join(question.options)}"
    if written.isdigit():
        cure = f"if it is a code for one, export the choices' text, and else {cure}"
    raise OptionError(f"{written[:60]!r} is not an option of {question.id}; {cure}")


def check_offered(question: PackedQuestion, offered: Sequence[str]) -> None:
    """Refuse answers that were given on another scale, even if each of them is also on this one."""
    points = [
        option
        for option in offered
        if re.search(r"\d", _in_digits(option)) and " other" not in _words(option)
    ]
    if not (points and is_scale(question)):
        return
    if missing := set(range(len(question.options))) - {
        position(question, point) for point in points
    }:
        raise OptionError(
            f"{question.id} was asked without the option {question.options[min(missing)]}, so on another scale; "
            f"ask it with {', '.join(question.options)}"
        )


def check_hint(question: PackedQuestion, heading: str) -> None:
    """Refuse a heading whose hint, such as "(1 = worst, 5 = best)", is not plainly for the question's own scale."""
    if not (is_scale(question) and (hint := HINT.search(heading))):
        return
    worst, best = question.options[0], question.options[-1]
    between = "|".join(question.options[1:-1])
    point = (
        rf"({worst}\b({_FILLER} {_BAD}\b)?|{best}\b({_FILLER} {_GOOD}\b)?|({between})\b( [a-z]+)*+)"
    )
    words = _words(hint[1])
    if best not in words.split() or not re.fullmatch(f"{_FILLER}( {point}{_FILLER})+", words):
        raise OptionError(
            f"{question.id} was asked with the hint {hint[1][:60]!r}, and it runs from {worst}, the worst, to {best}, "
            "the best; ask it on that scale, or remove the hint if that is what it means"
        )


def _among_words(question: PackedQuestion, written: str) -> int | None:
    """An option by itself, or with a code or a synonym beside it, as in "2 - No (does not)"."""
    if (whole := _worded(question, key(written))) is not None:
        return whole
    parts = [key(part) for part in _SEPARATOR.split(written)]
    meant = {_worded(question, part) for part in parts if part and not part.isdigit()}
    return meant.pop() if len(meant) == 1 else None


def _worded(question: PackedQuestion, plain: str) -> int | None:
    keys = [key(without_controls(option)) for option in question.options]
    if keys.count(plain) == 1:
        return keys.index(plain)
    if question.family == "theme_prevalence":
        return _YES_OR_NO.get(plain)
    if (
        question.family == "pairwise"
    ):  # Its text ends with the two themes' labels, which a form may offer.
        text = key(question.text)
        is_first, is_second = f"_is_it_{plain}_or_" in text, text.endswith(f"_or_{plain}")
        return int(is_second) if is_first != is_second else None
    return None


def _on_scale(question: PackedQuestion, written: str) -> int | None:
    """A point by itself or with a label, as in "5 stars", "5 - Excellent" and "Excellent (5)"."""
    plain = _in_digits(written)
    found = next(filter(None, (form.fullmatch(plain) for form in _LABELLED_POINTS)), None)
    if not found and len(set(re.findall(r"\d+", plain))) > 1:
        raise OptionError(
            f"{written[:60]!r} has more than one number, so it is no one option of {question.id}; fix it"
        )
    if (
        not found
        or found["point"] not in question.options
        or found["top"] not in (None, question.options[-1])
    ):
        return None
    at, label = question.options.index(found["point"]), found["label"]
    if _NO_ANSWER.fullmatch(key(label)):
        raise OptionError(
            f"{written[:60]!r} is both a rating and no answer to {question.id}; leave it blank"
        )
    # With no separator, as in "3 or more", words that are no label may change what the number means.
    if key(label) and not found["separator"] and not _LABEL.search(_words(label)):
        return None
    height = at / (len(question.options) - 1)
    wrong_for_this_end = _GOOD if height <= 0.25 else f"({_BAD}|neutral|neither)"
    if not 0.25 < height < 0.75 and re.match(rf"{_FILLER} {wrong_for_this_end}\b", _words(label)):
        raise OptionError(
            f"the label of {written[:60]!r} contradicts its number, since {question.id} runs from "
            f"{question.options[0]}, the worst, to {question.options[-1]}, the best; number the answers that way"
        )
    return at


def _words(text: str) -> str:
    """The words of a text in lower case, each after one space."""
    return " " + key(text).replace("_", " ")


def _in_digits(written: str) -> str:
    """An answer in lower case, with "★★★" and "three stars" as numbers, and "3 - 3 stars" with its number once."""
    plain = unicodedata.normalize("NFKC", written).casefold().strip('[]"')
    plain = _STAR_SIGNS.sub(_count_stars, plain)
    plain = _NUMBER_WORD.sub(lambda word: str(_NUMBER_WORDS.index(word[1])), plain)
    return _SAID_TWICE.sub(r"\1", plain)


def _count_stars(signs: re.Match[str]) -> str:
    full, empty = len(re.findall("[★⭐]", signs[0])), signs[0].count("☆")
    return f"{full}/{full + empty}" if empty else str(full)
