"""Deleting the stored replies in which a language model repeated a review that is being erased."""

import contextlib
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

_SHARED_BYTES = 20
"""The shortest shared phrase, in UTF-8: about five English words or seven Korean syllables."""


def words_of(text: str) -> list[str]:
    """The text's words, normalised so that case and Unicode form do not matter."""
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())


def forget_replies(folder: Path, texts: Sequence[str], rare_words: set[str]) -> int:
    """Delete each reply that shares a phrase with the texts or has a rare word, and count them."""
    phrases = {phrase for text in texts for phrase in _phrases(words_of(text))}
    deleted = 0
    for path in folder.glob("*/*"):
        # A damaged file does not parse as JSON, and is then searched as one string.
        content = path.read_text(encoding="utf-8", errors="replace")
        words = words_of(" ".join(_strings(content)))
        if not (rare_words.isdisjoint(words) and phrases.isdisjoint(_phrases(words))):
            path.unlink()
            deleted += 1
    return deleted


def _phrases(words: list[str]) -> Iterator[bytes]:
    letters = "".join(words).encode()
    return (
        letters[start : start + _SHARED_BYTES] for start in range(len(letters) - _SHARED_BYTES + 1)
    )


def _strings(value: object) -> Iterator[str]:
    """Every string in a JSON value, including those in objects that are encoded inside strings.

    An object's keys are left out, since they are Hindcast's own words.
    """
    if isinstance(value, str):
        parsed: object = None
        with contextlib.suppress(ValueError, RecursionError):
            parsed = json.loads(value)
        if isinstance(parsed, dict):
            yield from _strings(parsed)
        else:
            yield value
    elif isinstance(value, dict):
        yield from _strings(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
