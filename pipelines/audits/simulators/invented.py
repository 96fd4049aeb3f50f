"""Simulated readers of a serial, whose states, culprits and gains are known because they are planted."""

import datetime as dt
import math
from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from pipelines.audits.simulators.trajectory import Event, Feedback, UserTrajectory

_GENRES = ("mystery", "romance", "war")
_START = dt.datetime(2026, 1, 1, tzinfo=dt.UTC)
_CHAPTERS, _DAYS, _CHANGE_DAY = 120, 60, 44
_BAD_CHAPTER, _LOOKED_BACK = 0.06, 6


def invented_readers(count: int = 80, seed: int = 0) -> list[UserTrajectory]:
    """A tenth join late, a third change their mind about a genre, a fifth never speak and a fifth do so at random."""
    random = np.random.default_rng(seed)
    quality = random.normal(0, 0.25, _CHAPTERS)
    return [
        UserTrajectory(
            user_id=f"reader-{number:04}",
            consent=True,
            simulated=True,
            events=tuple(_read(number, quality, random)),
        )
        for number in range(count)
    ]


def _read(
    number: int, quality: np.ndarray[tuple[int], np.dtype[np.float64]], random: np.random.Generator
) -> Iterator[Event]:
    patience, talkative = random.normal(0, 0.45), random.normal(-3, 0.9)
    tastes = dict(zip(_GENRES, random.permutation([0.15, 0.5, 0.85]).tolist(), strict=True))
    changing, silent, noisy = number % 3 == 0, number % 5 == 1, number % 5 == 2
    hours, fatigue, waited = (
        24 * (_CHANGE_DAY if number % 10 == 9 else 0) + random.uniform(0, 24),
        0.0,
        0.0,
    )
    losses: list[float] = []
    due: dict[int, int] = {}
    while hours < 24 * _DAYS:
        if changing and hours > 24 * _CHANGE_DAY:
            changing, tastes = False, {genre: 1 - taste for genre, taste in tastes.items()}
        at, chapter = len(losses), int(random.integers(_CHAPTERS))
        genre, bad, luck = (
            _GENRES[chapter % len(_GENRES)],
            random.random() < _BAD_CHAPTER,
            random.normal(0, 0.3),
        )
        fatigue *= 0.5 ** (waited / 3)
        losses.append(2.5 * bad - luck)
        enjoyment = (
            2 * (tastes[genre] - 0.5) + patience + quality[chapter] - 1.2 * fatigue - losses[-1]
        )
        tastes[genre] = min(1, max(0, tastes[genre] - 0.03 * (losses[-1] - 2.5 * _BAD_CHAPTER)))
        fatigue += 0.1 * (1 - fatigue)
        feedback = None
        if bad:
            due[at + int(random.integers(5))] = at
        if at in due and not silent:
            gains = {
                str(each): losses[each] for each in range(max(0, at + 1 - _LOOKED_BACK), at + 1)
            }
            feedback = Feedback(value=-1, culprits=(str(due[at]),), gains=gains)
        elif noisy and random.random() < 0.08:
            feedback = Feedback(value=random.choice([-1, 1]))
        dwell, continued = (
            math.expm1(max(0, 2.7 + enjoyment)),
            bool(random.random() < expit(1.7 + enjoyment)),
        )
        yield Event(
            item=f"chapter-{chapter}",
            time=_START + dt.timedelta(seconds=round(3600 * hours)),
            tags=(genre,),
            licence="public-domain",
            dwell=round(dwell, 1),
            fast_swipe=dwell < 3,
            continued=continued,
            scroll=round(min(1, dwell / 40), 2),
            comment=not silent and bool(random.random() < expit(talkative + enjoyment)),
            state={"fatigue": fatigue} | {f"taste:{name}": taste for name, taste in tastes.items()},
            feedback=feedback,
        )
        waited = (dwell + 30) / 3600 if continued else random.uniform(12, 60)
        hours += waited
