"""One point of a track record: a digest of a run, small enough to read years of them at once."""

import datetime as dt
import json
from collections import defaultdict
from collections.abc import Sequence

from pipelines.scoring.leakage import Model
from pipelines.scoring.levels import Level, both_answered, level, mean_over_families
from pipelines.scoring.question_scores import ScoredQuestion
from pipelines.scoring.run import Occasion, Run
from pipelines.scoring.verdicts import Comparison
from pipelines.store.files import Document, digest


class Point(Document):
    run_id: str
    as_of: dt.date
    measured_at: dt.datetime
    occasion: Occasion
    experiment: bool
    leakage_safe: bool | None
    leakage_reason: str | None
    engine: str
    model: Model | None
    outside: str | None
    trial: str | None
    """The trial that the run belongs to, if any."""
    split: str
    method_id: str
    series_id: str
    """The same for all the dates that can be pooled. It ignores an outside audience's answers."""
    themes_id: str
    """A hash of the names and patterns of the themes and features."""
    questions_id: str
    """A hash of the ids of the questions that the audience and the recent prior both answered."""
    test_start: dt.date
    test_reviews: int
    questions: int
    ndam: float
    trend_prior_ndam: float | None
    """The NDAM of recency-weighted history. Null if the run did not have that baseline."""
    coverage: float
    answered_share: float
    noise_limit: float
    above_ceiling: bool
    no_interval_reason: str | None
    versus_trend_prior: Comparison | None
    versus_recent_prior: Comparison | None
    families: dict[str, Level]
    task_leads: dict[str, float]
    """By family, the lead over recency-weighted history on the questions that both answered."""

    @classmethod
    def of(cls, run: Run) -> "Point":
        compared = [question for question in run.questions if both_answered(question)]
        by_family = defaultdict(list)
        for question in compared:
            by_family[question.family].append(question)
        topics = (
            sorted((topic.name, topic.rule) for topic in kind)
            for kind in (run.themes, run.features)
        )
        return cls(
            **run.model_dump(include=set(cls.model_fields) - {"questions"}),
            series_id=_series_id(run),
            themes_id=digest(*map(repr, topics)),
            questions_id=digest(*sorted(each.id for each in compared)),
            trial=run.trial.trial if run.trial else None,
            split=run.holdout.method,
            test_start=run.holdout.test_start,
            test_reviews=run.holdout.test_reviews,
            questions=run.summary.questions,
            ndam=run.summary.ndam["audience"],
            trend_prior_ndam=run.summary.ndam.get("trend_prior"),
            coverage=run.summary.coverage["audience"],
            answered_share=run.summary.answered_share["audience"],
            noise_limit=run.summary.noise_limit,
            above_ceiling=run.summary.above_ceiling,
            no_interval_reason=run.summary.no_interval_reason,
            versus_trend_prior=run.summary.versus["trend_prior"],
            versus_recent_prior=run.summary.versus["recent_prior"],
            families={name: level(questions) for name, questions in by_family.items()},
            task_leads={name: _lead(questions) for name, questions in by_family.items()},
        )


def _series_id(run: Run) -> str:
    if run.outside is None:
        return run.method_id
    # A later release may add a choice that is not used, and its runs must still be pooled.
    used = {name: value for name, value in run.method.items() if value is not None}
    return digest(json.dumps(used | {"outside": run.outside}, sort_keys=True))


def _lead(questions: Sequence[ScoredQuestion]) -> float:
    audience = mean_over_families(questions, lambda each: each.ndam["audience"])
    return audience - mean_over_families(questions, lambda each: each.ndam["trend_prior"])
