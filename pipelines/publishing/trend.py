"""An audience's scores over time, in stretches within which they can be compared."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from pipelines.scoring.point import Level, Point

_USUALLY = 0.8
"""Otherwise one early date with few reviews would cut years of others down to its one task."""


@dataclass(frozen=True)
class Mark:
    point: Point
    level: Level
    """Over `families` alone, since losing one moves a score by more than most real changes do."""
    families: frozenset[str]
    """Those that its method's dates usually asked."""
    partial: bool
    """It lacks some of those, and is on the rest."""
    method: int
    stretch: int
    """These two count up each time that the method changes, and the method or the themes."""

    @property
    def lead(self) -> float:
        return self.level.audience - self.level.recent_prior


def trend(points: Sequence[Point]) -> list[Mark]:
    marks: list[Mark] = []
    comparable = (point for point in points if point.families)
    for method, (_, grouped) in enumerate(itertools.groupby(comparable, lambda point: point.method_id)):
        alike = list(grouped)
        asked = Counter(name for point in alike for name in point.families)
        usual = frozenset(name for name, dates in asked.items() if dates >= _USUALLY * len(alike))
        for point in alike:
            families, stretch = usual.intersection(point.families) or frozenset(point.families), 0
            if marks:
                last = marks[-1]
                same = (last.method, last.point.themes_id, last.families) == (method, point.themes_id, families)
                stretch = last.stretch + (not same)
            level = Level(*map(fmean, zip(*(point.families[name] for name in families), strict=True)))
            marks.append(Mark(point, level, families, families != usual, method, stretch))
    return marks


def thinned(marks: Sequence[Mark], most: int) -> Sequence[Mark]:
    """Every nth, counting back from the newest, whatever they scored."""
    return marks[:: -max(1, -(-len(marks) // most))][::-1]
