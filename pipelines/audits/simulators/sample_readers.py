"""Simulated readers of a serial, whose true states, culprits and gains are planted."""

import datetime as dt
import math
from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from pipelines.audits.agreement.ratings import Floats
from pipelines.audits.simulators.trajectory import Event, Feedback, UserTrajectory

_GENRES = ("mystery", "romance", "war")
_START = dt.datetime(2026, 1, 1, tzinfo=dt.UTC)
_CHAPTERS, _DAYS, _CHANGE_DAY = 120, 60, 44
_BAD_CHAPTER_RATE = 0.06
_EVENTS_WITH_GAINS = 6


def sample_readers(count: int = 80, seed: int = 0) -> list[UserTrajectory]:
    """Simulate readers for sixty days.

    A tenth of them join late, and a third reverse their tastes on day 44. A fifth never comment or
    give feedback, and another fifth also give feedback at random.
    """
    random = np.random.default_rng(seed)
    quality = random.normal(0, 0.25, _CHAPTERS)
    return [
        UserTrajectory(
            user_id=f"reader-{number:04}",
            consent=True,
            simulated=True,
            events=tuple(_simulate_reader(number, quality, random)),
        )
        for number in range(count)
    ]


def _simulate_reader(number: int, quality: Floats, random: np.random.Generator) -> Iterator[Event]:
    """One reader's events. A bad chapter draws a complaint up to four events later."""
    patience = random.normal(0, 0.45)
    talkativeness = random.normal(-3, 0.9)
    tastes = dict(zip(_GENRES, random.permutation([0.15, 0.5, 0.85]).tolist(), strict=True))
    will_change = number % 3 == 0
    silent = number % 5 == 1
    noisy = number % 5 == 2
    first_day = _CHANGE_DAY if number % 10 == 9 else 0
    hours = 24 * first_day + random.uniform(0, 24)
    fatigue = 0.0
    hours_waited = 0.0
    # The enjoyment that each event lost by chance, which is the gain from repairing it.
    losses: list[float] = []
    # The position of each coming complaint, with the position of the bad chapter that causes it.
    culprit_at: dict[int, int] = {}

    while hours < 24 * _DAYS:
        if will_change and hours > 24 * _CHANGE_DAY:
            tastes = {genre: 1 - taste for genre, taste in tastes.items()}
            will_change = False
        position = len(losses)
        chapter = int(random.integers(_CHAPTERS))
        genre = _GENRES[chapter % len(_GENRES)]
        is_bad = random.random() < _BAD_CHAPTER_RATE
        loss = (2.5 if is_bad else 0) - random.normal(0, 0.3)
        losses.append(loss)

        fatigue *= 0.5 ** (hours_waited / 3)
        enjoyment = 2 * (tastes[genre] - 0.5) + patience + quality[chapter] - 1.2 * fatigue - loss
        tastes[genre] = min(1, max(0, tastes[genre] - 0.03 * (loss - 2.5 * _BAD_CHAPTER_RATE)))
        fatigue += 0.1 * (1 - fatigue)

        feedback = None
        if is_bad:
            culprit_at[position + int(random.integers(5))] = position
        if position in culprit_at and not silent:
            recent = range(len(losses))[-_EVENTS_WITH_GAINS:]
            gains = {str(earlier): losses[earlier] for earlier in recent}
            feedback = Feedback(value=-1, culprits=(str(culprit_at[position]),), gains=gains)
        elif noisy and random.random() < 0.08:
            feedback = Feedback(value=random.choice([-1, 1]))
        dwell = math.expm1(max(0, 2.7 + enjoyment))
        continued = bool(random.random() < expit(1.7 + enjoyment))
        yield Event(
            item=f"chapter-{chapter}",
            time=_START + dt.timedelta(seconds=round(3600 * hours)),
            tags=(genre,),
            licence="public-domain",
            dwell=round(dwell, 1),
            fast_swipe=dwell < 3,
            continued=continued,
            scroll=round(min(1, dwell / 40), 2),
            comment=not silent and bool(random.random() < expit(talkativeness + enjoyment)),
            state={"fatigue": fatigue} | {f"taste:{name}": taste for name, taste in tastes.items()},
            feedback=feedback,
        )
        hours_waited = (dwell + 30) / 3600 if continued else random.uniform(12, 60)
        hours += hours_waited
