"""A topic's pattern, translated from Polars' dialect into one that Python and JavaScript read alike.

The two differ over case and white space, so both match a text in lower case whose white space is all plain spaces.
A translation need only be near: the pack lists the reviews on which it and Hindcast disagree.
"""

import re
import signal
from collections.abc import Sequence

_TRANSLATIONS = {
    r"(?-u:\b)": r"\b",
    r"\<": r"\b",
    r"\>": r"\b",
    r"\A": "^",
    r"\z": "$",
    "]": r"\]",
    "}": r"\}",
}
_ESCAPE = r"\\(?:[dDsSwWnrt]|u[0-9A-Fa-f]{4}|x[0-9A-Fa-f]{2}|[^\w<>])"
_NOT_IN_A_CLASS = r"&&|--|~~|\|\||-[^\0-\uffff]"
"""Operations on sets, and a range of emoji, which JavaScript rejects unless it has the `u` flag."""
_TOKEN = re.compile(
    rf"""
      (?P<boundary> \\[b<>] ) (?![*+?{{]) | \(\?-u:\\b\) | \\[BAz] | {_ESCAPE}
    | (?P<flags> \(\?[isu]+\) )
    | (?P<group> \(\?(?:[isu]*:|P?<\w+>) ) | \((?!\?)
    | \[\^?+ (?: (?!{_NOT_IN_A_CLASS}) (?:{_ESCAPE}|[^][\\]) )+ \]
    | (?> (?:[*+?]|\{{\d+(?:,\d*)?\}}) \?? ) (?![*+?{{])
    | [^\\[{{(*+?]
    | (?P<unknown> .{{1,12}} )
    """,
    re.VERBOSE | re.DOTALL,
)
_LETTER = r"[\wÀ-ῼぁ-힣]"
"""Roughly the letters of all scripts. JavaScript's own word characters are ASCII."""
_AFTER_A_WORD = re.compile(r"$|[)| .]|\\[sW]")

_BATCH = 500
_SECONDS_FOR_A_BATCH, _SECONDS_FOR_A_CHARACTER = 2, 2e-5


class PatternError(ValueError):
    """Says why Python and JavaScript cannot be given a pattern."""


def portable(pattern: str) -> str:
    """The pattern in lower case, in only the syntax that the two languages share."""
    translated = _TOKEN.sub(_translated, pattern)
    try:
        re.compile(translated)
    except (re.error, RecursionError) as error:
        raise PatternError(f"Python rejects the pattern: {error}.") from None
    return translated


def plain_text(text: str) -> str:
    """A text as the pack's README prepares it for matching."""
    return re.sub(r"[\s\ufeff\x85]", " ", text.lower())


def matches(pattern: str, unless: str | None, texts: Sequence[str]) -> list[bool]:
    """Which plain texts a portable pattern is found in. Call it from the main thread.

    Unlike Polars, `re` can take exponential time, and only a signal interrupts it. The timer counts processor time.
    """
    wanted, denial = re.compile(pattern, re.ASCII), re.compile(unless, re.ASCII) if unless else None
    found: list[bool] = []
    usual_handler = signal.signal(signal.SIGVTALRM, _give_up)
    try:
        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            seconds = _SECONDS_FOR_A_BATCH + _SECONDS_FOR_A_CHARACTER * sum(map(len, batch))
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
            found += (
                bool(wanted.search(denial.sub(".", text) if denial else text)) for text in batch
            )
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, usual_handler)
    return found


def _give_up(*_: object) -> None:
    raise PatternError(
        "The pattern takes too long in an engine that backtracks, as Python's and JavaScript's do."
    )


def _translated(token: re.Match[str]) -> str:
    if token["unknown"]:
        raise PatternError(f"Python and JavaScript do not share the syntax at: {token[0]}")
    if token["flags"] or token["group"]:
        return "(?:" if token["group"] else ""
    if not token.string.isascii():
        if token["boundary"]:
            return (
                f"(?!{_LETTER})"
                if _AFTER_A_WORD.match(token.string, token.end())
                else f"(?<!{_LETTER})"
            )
        if token[0] == r"\w":
            return _LETTER
    return _TRANSLATIONS.get(token[0]) or re.sub(r"(?s)\\.|.", _character, token[0])


def _character(written: re.Match[str]) -> str:
    """JavaScript allows a backslash only where it is needed."""
    if len(written[0]) == 1:
        return written[0].lower()
    escaped = written[0][1]
    is_needed = (
        escaped.isalpha()
        or escaped in r"\^$.*+?()[]{}|"
        or (escaped == "-" and written.string[0] == "[")
    )
    return written[0] if is_needed else escaped
