"""Deleting the stored replies in which a language model repeated a review that is being erased."""

import contextlib
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

_SHARED_BYTES = 20
"""Of letters and digits in UTF-8: about five English words, or seven Korean syllables."""


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())


def forget_replies(folder: Path, texts: Sequence[str], rare_words: set[str]) -> int:
    """Delete each reply that shares a phrase with one of the texts, or has a rare word. Returns how many."""
    phrases = {phrase for text in texts for phrase in _phrases(words_of(text))}
    deleted = 0
    for path in folder.glob("*/*"):
        words = words_of(" ".join(_said_in(path)))
        if not (rare_words.isdisjoint(words) and phrases.isdisjoint(_phrases(words))):
            path.unlink()
            deleted += 1
    return deleted


def _phrases(words: list[str]) -> Iterator[bytes]:
    letters = "".join(words).encode()
    return (
        letters[start : start + _SHARED_BYTES] for start in range(len(letters) - _SHARED_BYTES + 1)
    )


def _said_in(path: Path) -> Iterator[str]:
    """The strings in a stored reply, also where its content is JSON. A damaged file counts whole."""
    return _strings(path.read_text(encoding="utf-8", errors="replace"))


def _strings(value: object) -> Iterator[str]:
    """An object's keys are left out, since they are Hindcast's own words."""
    if isinstance(value, str):
        parsed: object = None
        with contextlib.suppress(ValueError, RecursionError):
            parsed = json.loads(value)
        yield from _strings(parsed) if isinstance(parsed, dict) else [value]
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
