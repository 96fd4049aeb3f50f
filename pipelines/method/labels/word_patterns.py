"""Turning a topic's words into its regular expression."""

import re
from collections.abc import Sequence

from pipelines.method.labels.usage import UNSPACED

_TURKISH_CAPITALS = str.maketrans({"i": "[iİ]", "ı": "[ıI]"})
"""Ignoring case pairs i with I, where Turkish pairs i with İ, and ı with I."""
_DOT_ABOVE = "\u0307"
"""What is left of İ's dot once it is in lower case."""


def pattern_for(words: Sequence[str], prefixes: Sequence[str], *, turkish: bool) -> str:
    """A pattern for any of these whole words or phrases, or a word that starts with a prefix."""
    # ASCII word boundaries keep the regex engine on its fast path when the text has emoji.
    is_ascii = "".join([*words, *prefixes]).isascii() and not turkish
    boundary = r"(?-u:\b)" if is_ascii else r"\b"

    def spelt(word: str) -> str:
        escaped = re.escape(word).replace("\\ ", " ")
        return escaped.translate(_TURKISH_CAPITALS) if turkish else escaped

    alternatives, whole = [], []
    for word in words:
        # There is no word boundary before the "$" of "$70", or within Japanese.
        start, end = (boundary if _is_spaced_letter(edge) else "" for edge in (word[0], word[-1]))
        if start and end:
            whole.append(spelt(word))
        else:
            alternatives.append(f"{start}{spelt(word)}{end}")
    if whole:
        alternatives.append(f"{boundary}(?:{'|'.join(whole)}){boundary}")
    if prefixes:
        alternatives.append(f"{boundary}(?:{'|'.join(map(spelt, prefixes))})")
    return "|".join(alternatives)


def users_pattern(words: Sequence[str]) -> str:
    """A pattern for a user's words, which are in lower case and may be Turkish."""
    plain = [word.replace(_DOT_ABOVE, "") for word in words]
    may_be_turkish = any(word.startswith("i") or "ı" in word for word in plain)
    return pattern_for(plain, (), turkish=may_be_turkish)


def _is_spaced_letter(character: str) -> bool:
    return bool(re.match(r"\w", character)) and not UNSPACED.match(character)
