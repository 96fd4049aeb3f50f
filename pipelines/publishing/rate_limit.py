"""Keeping the app's token from being guessed: it must be strong, and wrong tries are limited."""

import collections
import math
import re
import threading
from collections.abc import Callable
from typing import NamedTuple

SHORTEST_TOKEN = 16
_MIN_UNPREDICTABLE_CHARACTERS = 10
_SEQUENCES = (
    "abcdefghijklmnopqrstuvwxyz 01234567890 qwertyuiopasdfghjklzxcvbnm azerty qwertz "
    "1q2w3e4r5t6y 1qaz2wsx3edc"
)
_STOCK_WORDS = (
    "password passw0rd secret token hindcast changeme change letmein admin default example test "
    "super your"
)
_FAMILIAR = f"{_SEQUENCES} {_SEQUENCES[::-1]} {_STOCK_WORDS}"
_PLACEHOLDER = re.compile(
    r"\$[({]|change.?me|replace.?(me|with)|your.?(secret|token)", re.IGNORECASE
)
_SEPARATORS = "-_. "

PERIOD_SECONDS = 60
MOST_FROM_ONE_ADDRESS = 10
MOST_IN_ALL = 30
"""The two limits are on the number of wrong guesses in any one period."""


def weakness(token: str) -> str | None:
    """What makes a token easy to guess, if anything does."""
    if len(token) < SHORTEST_TOKEN:
        return f"is shorter than {SHORTEST_TOKEN} characters"
    if _PLACEHOLDER.search(token):
        return "looks like a placeholder or a command that was not run"
    if _unpredictable_characters(token) < _MIN_UNPREDICTABLE_CHARACTERS:
        return "is mostly repeats, sequences or stock words"
    return None


def _unpredictable_characters(token: str) -> int:
    """Count the characters that would be hard to guess from those before them.

    A character does not count if it repeats the previous one, or if it ends a group of three that
    is familiar or has already occurred.
    """
    text = "".join(character for character in token.lower() if character not in _SEPARATORS)
    count = 0
    for index, character in enumerate(text):
        group = text[max(index - 2, 0) : index + 1]
        is_repeat = index > 0 and character == text[index - 1]
        is_known = len(group) == 3 and (group in _FAMILIAR or group in text[:index])
        if not (is_repeat or is_known):
            count += 1
    return count


class Attempt(NamedTuple):
    is_right: bool
    wait_seconds: int = 0
    """Over 0 if a limit was reached, in which case the guess was not checked."""


class _WrongGuess(NamedTuple):
    at: float
    address: str


class GuessLimit:
    """Limits wrong guesses, both from each address and in all. It never blocks a thread to wait.

    At a limit no guess is checked, so a right one cannot be told from a wrong one. One address
    cannot use up the overall limit, which also bounds how many guesses are kept in memory.
    """

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._wrong: collections.deque[_WrongGuess] = collections.deque()
        self._lock = threading.Lock()

    def attempt(self, address: str, is_right: Callable[[], bool]) -> Attempt:
        with self._lock:
            now = self._clock()
            while self._wrong and self._wrong[0].at <= now - PERIOD_SECONDS:
                self._wrong.popleft()
            from_address = [guess for guess in self._wrong if guess.address == address]
            for guesses, limit in (
                (from_address, MOST_FROM_ONE_ADDRESS),
                (self._wrong, MOST_IN_ALL),
            ):
                if len(guesses) >= limit:
                    wait_seconds = math.ceil(guesses[0].at + PERIOD_SECONDS - now)
                    return Attempt(is_right=False, wait_seconds=max(1, wait_seconds))
            if is_right():
                return Attempt(is_right=True)
            self._wrong.append(_WrongGuess(now, address))
            return Attempt(is_right=False)
