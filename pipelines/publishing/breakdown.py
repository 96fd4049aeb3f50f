"""Figures over one run or several, whole and in groups of questions. Each audience weighs the same."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, median_low
from typing import get_args

import numpy as np

from pipelines.method.answerers.answers import ANSWERERS
from pipelines.method.questions.registry import FAMILIES
from pipelines.publishing.trust import Marks
from pipelines.scoring.calibration import Calibration
from pipelines.scoring.coverage import answered_share, coverage
from pipelines.scoring.intervals import mean_interval
from pipelines.scoring.levels import Level, both_answered, mean_over_families, shared_questions
from pipelines.scoring.metrics import as_one_minus_mae
from pipelines.scoring.movement import Movement, movement, shift
from pipelines.scoring.question_scores import ScoredQuestion
from pipelines.scoring.run import SEED, Run
from pipelines.scoring.summary import Figures, Summary, summarise
from pipelines.scoring.verdicts import Comparison
from pipelines.store.files import Document

THIN_BELOW = 100
FEW_QUESTIONS = 5
_MISSES, _MOVES = 6, 3

Nested = list[list[ScoredQuestion]]
"""By audience."""


class Compared(Document):
    """A group's means on the questions that the audience and the recent prior both answered."""

    questions: int
    ndam: dict[str, float]
    """Of the audience and of the recent and trend priors, which abstain on the same questions."""
    ceiling: float
    noise_limit: float


class Group(Figures):
    """The mean over audiences of the mean over families of the mean over a group's questions."""

    audiences: int
    answered: int
    """How many of the questions the audience answered."""
    both_answered: Level | None
    """The audience, the recent prior and the noise limit, on the questions that both answered."""
    compared: Compared | None
    """The same, with the trend prior, the ceiling and the number of those questions."""
    one_minus_mae_ceiling: float
    one_minus_mae_noise_limit: float
    fewest_answers: int
    median_answers: int
    most_answers: int
    thin: bool
    """Whether the median question has under 100 real answers or, in `by_movement`, there are under 5 questions."""


class Overall(Summary, Group):
    pass


class FamilyFigures(Group):
    family: str
    title: str
    weak_labels: list[str]
    """The audiences in which an audit found its labels weak."""


class OptionsFigures(Group):
    options: int


class MovementFigures(Group):
    movement: Movement


class Example(Document):
    """One question. The rest of it is in its run."""

    audience: str
    run_id: str
    id: str
    text: str
    options: list[str]
    n: int
    real: list[float]
    said: list[float] | None
    last_window: list[float] | None
    ndam: float | None
    noise_limit: float
    weak_labels: bool


class Breakdown(Document):
    """A group with no question is left out."""

    families: list[FamilyFigures]
    by_options: list[OptionsFigures]
    by_movement: list[MovementFigures]
    movement_unknown: list[str]
    """Always empty. It stays because version 1 of the report has it."""
    biggest_moves: list[Example]
    worst_misses: list[Example]
    """The answered questions with the lowest NDAM."""


class SharedQuestions(Document):
    """Each audience on the same questions: those that it and its recent prior answered in every one of the runs."""

    ids: list[str]
    audiences: dict[str, Overall]
    """Empty where they share no question."""


@dataclass(frozen=True)
class Asked:
    run: Run
    question: ScoredQuestion


def overall(runs: Sequence[Run]) -> Overall:
    summaries = [run.summary for run in runs]
    return Overall(
        **dict(group(_asked(runs))),
        interval={
            name: mean_interval([each.interval[name] for each in summaries]) for name in ANSWERERS
        },
        one_minus_mae_interval=mean_interval([each.one_minus_mae_interval for each in summaries]),
        no_interval_reason=_no_interval_reason(runs),
        versus={
            name: _versus([each.versus[name] for each in summaries]) for name in summaries[0].versus
        },
        calibration=Calibration.mean([each.calibration for each in summaries]),
    )


def on_shared_questions(runs: Sequence[Run]) -> SharedQuestions:
    """`runs` has one for each audience."""
    shared = (
        shared_questions(*(list(filter(both_answered, run.questions)) for run in runs))
        if runs
        else []
    )
    if not any(shared):
        return SharedQuestions(ids=[], audiences={})
    audiences = {}
    for run, questions in zip(runs, shared, strict=True):
        summary = run.summary
        if len(questions) < len(run.questions):
            summary = summarise(questions, run.holdout.test_days, np.random.default_rng(SEED))
        audiences[run.audience] = overall(
            [run.model_copy(update={"questions": questions, "summary": summary})]
        )
    return SharedQuestions(ids=[question.id for question in shared[0]], audiences=audiences)


def break_down(runs: Sequence[Run], marks: Marks) -> Breakdown:
    families, sizes, movements = defaultdict(list), defaultdict(list), defaultdict(list)
    for each in (asked := _asked(runs)):
        families[str(each.question.family)].append(each)
        sizes[len(each.question.options)].append(each)
        movements[movement(each.question)].append(each)
    answered = [each for each in asked if each.question.ndam["audience"] is not None]
    misses = sorted(answered, key=lambda each: each.question.ndam["audience"] or 0)[:_MISSES]
    moves = sorted(movements["moved"], key=lambda each: -shift(each.question))[:_MOVES]
    return Breakdown(
        families=[
            FamilyFigures(
                **dict(group(families[name])),
                family=name,
                title=family.title,
                weak_labels=sorted(
                    {
                        a.run.audience
                        for a in families[name]
                        if marks.on_family(a.run.audience, name)
                    }
                ),
            )
            for name, family in FAMILIES.items()
            if families[name]
        ],
        by_options=[
            OptionsFigures(**dict(group(sizes[size])), options=size) for size in sorted(sizes)
        ],
        by_movement=[
            MovementFigures(**dict(group(movements[kind], FEW_QUESTIONS)), movement=kind)
            for kind in get_args(Movement)
            if movements[kind]
        ],
        movement_unknown=[],
        biggest_moves=[_example(each, marks) for each in moves],
        worst_misses=[_example(each, marks) for each in misses],
    )


def group(asked: Sequence[Asked], few: int = 0) -> Group:
    everything, questions, compared = (
        _nested(asked),
        [each.question for each in asked],
        _compared(asked),
    )
    answered = {
        name: [each for each in asked if each.question.ndam[name] is not None] for name in ANSWERERS
    }

    def ndam(name: str, among: Nested = everything) -> float:
        return _mean(among, lambda question: question.ndam[name])

    def one_minus_mae(name: str) -> float:
        return _mean(everything, lambda question: question.one_minus_mae[name])

    sizes, ceiling = (
        [each.question.n for each in asked],
        _mean(everything, lambda question: question.ceiling),
    )
    level = None
    if compared:
        level = Level(
            compared.ndam["audience"], compared.ndam["recent_prior"], compared.noise_limit
        )
    return Group(
        audiences=len(everything),
        questions=len(asked),
        answered=len(answered["audience"]),
        ndam={name: ndam(name) for name in ANSWERERS},
        ndam_when_answered={
            name: ndam(name, _nested(its)) if its else None for name, its in answered.items()
        },
        coverage=coverage(questions),
        answered_share=answered_share(questions),
        both_answered=level,
        compared=compared,
        one_minus_mae={name: one_minus_mae(name) for name in ANSWERERS},
        ceiling=ceiling,
        noise_limit=_mean(everything, lambda question: question.noise_limit),
        above_ceiling=ndam("audience") > ceiling,
        one_minus_mae_ceiling=_mean(
            everything, lambda q: as_one_minus_mae(q.ceiling, len(q.options))
        ),
        one_minus_mae_noise_limit=_mean(
            everything, lambda q: as_one_minus_mae(q.noise_limit, len(q.options))
        ),
        fewest_answers=min(sizes),
        median_answers=median_low(sizes),
        most_answers=max(sizes),
        thin=median_low(sizes) < THIN_BELOW or len(asked) < few,
    )


def _compared(asked: Sequence[Asked]) -> Compared | None:
    both = [each for each in asked if both_answered(each.question)]
    if not both:
        return None
    nested = _nested(both)

    def ndam(name: str) -> float:
        return _mean(nested, lambda question: question.ndam[name])

    return Compared(
        questions=len(both),
        ndam={name: ndam(name) for name in ("audience", "recent_prior", "trend_prior")},
        ceiling=_mean(nested, lambda question: question.ceiling),
        noise_limit=_mean(nested, lambda question: question.noise_limit),
    )


def _asked(runs: Sequence[Run]) -> list[Asked]:
    return [Asked(run, question) for run in runs for question in run.questions]


def _nested(asked: Sequence[Asked]) -> Nested:
    audiences = defaultdict(list)
    for each in asked:
        audiences[each.run.audience].append(each.question)
    return list(audiences.values())


def _mean(audiences: Nested, score: Callable[[ScoredQuestion], float | None]) -> float:
    """An unanswered question scores 0."""
    return fmean(mean_over_families(questions, score) for questions in audiences)


def _no_interval_reason(runs: Sequence[Run]) -> str | None:
    lacking = [run for run in runs if run.summary.no_interval_reason]
    if len(lacking) in (0, len(runs)):
        return runs[0].summary.no_interval_reason
    return (
        f"for {', '.join(run.audience for run in lacking)} {lacking[0].summary.no_interval_reason}"
    )


def _versus(comparisons: Sequence[Comparison | None]) -> Comparison | None:
    made = [comparison for comparison in comparisons if comparison]
    return Comparison.mean(made, mean_interval([each.interval for each in made])) if made else None


def _example(asked: Asked, marks: Marks) -> Example:
    question = asked.question
    return Example(
        **question.model_dump(include={"id", "text", "options", "n", "real", "noise_limit"}),
        audience=asked.run.audience,
        run_id=asked.run.run_id,
        said=question.answers["audience"],
        last_window=question.answers["recent_prior"],
        ndam=question.ndam["audience"],
        weak_labels=marks.on_question(asked.run.audience, question.id),
    )
