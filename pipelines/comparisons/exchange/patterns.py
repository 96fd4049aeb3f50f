"""Translating a topic's pattern from Polars' dialect into one that Python and JavaScript share.

The two languages differ over case and white space, so both are given a text in lower case whose
white space is all plain spaces. A translation need not be exact, because the pack lists the reviews
on which it disagrees with Hindcast.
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
"""Set operations, and a range of emoji, which JavaScript rejects without the `u` flag."""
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
"""One token of a pattern. Its lines match, in order: a boundary, anchor or escape; inline flags;
the start of a group; a character class; a quantifier; a plain character; and syntax that is
not shared.
"""
_LETTER = r"[\wÀ-ῼぁ-힣]"
"""Roughly the letters of all scripts. JavaScript's own word characters are ASCII."""
_AFTER_A_WORD = re.compile(r"$|[)| .]|\\[sW]")

_BATCH_SIZE = 500
_SECONDS_PER_BATCH = 2
_SECONDS_PER_CHARACTER = 2e-5


class PatternError(ValueError):
    """A pattern cannot be given to Python and JavaScript. The message says why."""


def translate_pattern(pattern: str) -> str:
    """The pattern in lower case, in only the syntax that the two languages share."""
    translated = _TOKEN.sub(_translate_token, pattern)
    try:
        re.compile(translated)
    except (re.error, RecursionError) as error:
        raise PatternError(f"Python rejects the pattern: {error}.") from None
    return translated


def plain_text(text: str) -> str:
    """A text as the pack's README prepares it for matching."""
    return re.sub(r"[\s\ufeff\x85]", " ", text.lower())


def matches(pattern: str, unless: str | None, texts: Sequence[str]) -> list[bool]:
    """Whether a translated pattern is found in each plain text. Call this from the main thread.

    Unlike Polars, `re` can take exponential time, and only a signal interrupts it. The timer counts
    processor time.
    """
    wanted = re.compile(pattern, re.ASCII)
    denial = re.compile(unless, re.ASCII) if unless else None
    found: list[bool] = []
    previous_handler = signal.signal(signal.SIGVTALRM, _raise_timeout)
    try:
        for start in range(0, len(texts), _BATCH_SIZE):
            batch = texts[start : start + _BATCH_SIZE]
            seconds = _SECONDS_PER_BATCH + _SECONDS_PER_CHARACTER * sum(map(len, batch))
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
            for text in batch:
                without_denials = denial.sub(".", text) if denial else text
                found.append(bool(wanted.search(without_denials)))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous_handler)
    return found


def _raise_timeout(*_: object) -> None:
    raise PatternError(
        "The pattern takes too long in an engine that backtracks, as Python's and JavaScript's do."
    )


def _translate_token(token: re.Match[str]) -> str:
    if token["unknown"]:
        raise PatternError(f"Python and JavaScript do not share the syntax at: {token[0]}")
    if token["flags"]:
        return ""
    if token["group"]:
        return "(?:"
    if not token.string.isascii():
        if token["boundary"]:
            ends_a_word = _AFTER_A_WORD.match(token.string, token.end())
            return f"(?!{_LETTER})" if ends_a_word else f"(?<!{_LETTER})"
        if token[0] == r"\w":
            return _LETTER
    return _TRANSLATIONS.get(token[0]) or re.sub(r"(?s)\\.|.", _translate_character, token[0])


def _translate_character(written: re.Match[str]) -> str:
    """Put a character in lower case, or drop a needless backslash, which JavaScript rejects."""
    if len(written[0]) == 1:
        return written[0].lower()
    escaped = written[0][1]
    is_in_class = written.string[0] == "["
    needs_backslash = (
        escaped.isalpha() or escaped in r"\^$.*+?()[]{}|" or (escaped == "-" and is_in_class)
    )
    return written[0] if needs_backslash else escaped
