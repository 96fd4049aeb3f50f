"""The little of a run that a track record needs, so that years of them can be read at once."""

import datetime as dt
from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from pipelines.scoring.question_scores import ScoredQuestion
from pipelines.scoring.run import Model, Occasion, Run
from pipelines.scoring.verdicts import Comparison
from pipelines.store.files import Document, digest


class Level(NamedTuple):
    """Mean NDAM on the questions that both answered, as in a verdict."""

    audience: float
    recent_prior: float
    noise_limit: float


def both_answered(question: ScoredQuestion) -> bool:
    """A lead over a baseline that abstained, and so scored 0, would be no lead."""
    return question.ndam["audience"] is not None and question.ndam["recent_prior"] is not None


class Point(Document):
    run_id: str
    as_of: dt.date
    measured_at: dt.datetime
    occasion: Occasion
    experiment: bool
    leakage_safe: bool
    engine: str
    model: Model | None
    outside: str | None
    split: str
    method_id: str
    themes_id: str
    """Changes with any theme's or feature's name or pattern."""
    test_start: dt.date
    test_reviews: int
    questions: int
    ndam: float
    coverage: float
    noise_limit: float
    above_ceiling: bool
    versus_recent_prior: Comparison | None
    families: dict[str, Level]

    @classmethod
    def of(cls, run: Run) -> "Point":
        scores = defaultdict(list)
        for each in run.questions:
            if both_answered(each):
                scores[each.family].append((each.ndam["audience"], each.ndam["recent_prior"], each.noise_limit))
        topics = (sorted((topic.name, topic.rule) for topic in kind) for kind in (run.themes, run.features))
        return cls(
            **run.model_dump(include=set(cls.model_fields) - {"questions"}),
            themes_id=digest(*map(repr, topics)),
            split=run.holdout.method,
            test_start=run.holdout.test_start,
            test_reviews=run.holdout.test_reviews,
            questions=run.summary.questions,
            ndam=run.summary.ndam["audience"],
            coverage=run.summary.coverage["audience"],
            noise_limit=run.summary.noise_limit,
            above_ceiling=run.summary.above_ceiling,
            versus_recent_prior=run.summary.versus["recent_prior"],
            families={name: Level(*map(fmean, zip(*rows, strict=True))) for name, rows in scores.items()},
        )
