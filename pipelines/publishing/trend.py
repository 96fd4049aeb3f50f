"""An audience's scores over time, in stretches within which they can be compared."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from pipelines.scoring.point import Level, Point


@dataclass(frozen=True)
class Mark:
    point: Point
    level: Level
    """Over `families` alone, since losing one moves a score by more than most real changes do."""
    families: frozenset[str]
    """Those that every date of its method asked."""
    method: int
    stretch: int
    """These two count up each time that the method changes, and the method or the themes."""

    @property
    def lead(self) -> float:
        return self.level.audience - self.level.recent_prior


def trend(points: Sequence[Point]) -> list[Mark]:
    marks: list[Mark] = []
    for method, (_, grouped) in enumerate(itertools.groupby(points, lambda point: point.method_id)):
        alike = list(grouped)
        shared = frozenset.intersection(*(frozenset(point.families) for point in alike))
        for point in alike:
            families, stretch = shared or frozenset(point.families), 0
            if marks:
                last = marks[-1]
                same = (last.method, last.point.themes_id, last.families) == (method, point.themes_id, families)
                stretch = last.stretch + (not same)
            level = Level(*map(fmean, zip(*(point.families[name] for name in families), strict=True)))
            marks.append(Mark(point, level, families, method, stretch))
    return marks


def thinned(marks: Sequence[Mark], most: int) -> Sequence[Mark]:
    """Every nth, counting back from the newest, whatever they scored."""
    return marks[:: -max(1, -(-len(marks) // most))][::-1]
