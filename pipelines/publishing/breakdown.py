"""The figures of one run or several, overall and for groups of questions.

Each audience weighs the same. The models' docstrings are published in `report.schema.json`.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, median_low
from typing import get_args

import numpy as np

from pipelines.method.answerers.answers import ANSWERERS
from pipelines.method.questions.registry import FAMILIES
from pipelines.publishing.trust import WeakLabels
from pipelines.scoring.calibration import Calibration
from pipelines.scoring.coverage import answered_share, coverage
from pipelines.scoring.intervals import mean_interval
from pipelines.scoring.levels import Level, both_answered, shared_questions
from pipelines.scoring.metrics import as_one_minus_mae
from pipelines.scoring.movement import Movement, movement, shift
from pipelines.scoring.question_scores import ScoredQuestion
from pipelines.scoring.run import SEED, Run
from pipelines.scoring.summary import Figures, Summary, summarise
from pipelines.scoring.verdicts import Comparison
from pipelines.store.files import Document

THIN_BELOW = 100
FEW_QUESTIONS = 5
_MISSES_SHOWN = 6
_MOVES_SHOWN = 3

_ByAudience = list[list[list[ScoredQuestion]]]
"""For each audience, the questions of each family."""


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
    (
        "Whether the median question has under 100 real answers or, in `by_movement`, "
        "there are under 5 questions."
    )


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
    (
        "Each audience on the same questions: those that it and its recent "
        "prior answered in every one of the runs."
    )  # fmt: skip

    ids: list[str]
    audiences: dict[str, Overall]
    """Empty where they share no question."""


@dataclass(frozen=True)
class _RunQuestion:
    run: Run
    question: ScoredQuestion


def overall(runs: Sequence[Run]) -> Overall:
    """The headline figures over every question of these runs, one run for each audience."""
    summaries = [run.summary for run in runs]
    return Overall(
        **dict(_summarise_group(_all_questions(runs))),
        interval={
            name: mean_interval([each.interval[name] for each in summaries]) for name in ANSWERERS
        },
        one_minus_mae_interval=mean_interval([each.one_minus_mae_interval for each in summaries]),
        no_interval_reason=_no_interval_reason(runs),
        versus={
            name: _mean_comparison([each.versus[name] for each in summaries])
            for name in summaries[0].versus
        },
        calibration=Calibration.mean([each.calibration for each in summaries]),
    )


def on_shared_questions(runs: Sequence[Run]) -> SharedQuestions:
    """Score each audience's run on only the questions that were answered in all of the runs."""
    answered = [list(filter(both_answered, run.questions)) for run in runs]
    shared = shared_questions(*answered) if runs else []
    if not any(shared):
        return SharedQuestions(ids=[], audiences={})
    audiences = {}
    for run, questions in zip(runs, shared, strict=True):
        summary = run.summary
        if len(questions) < len(run.questions):
            summary = summarise(questions, run.holdout.test_days, np.random.default_rng(SEED))
        narrowed = run.model_copy(update={"questions": questions, "summary": summary})
        audiences[run.audience] = overall([narrowed])
    return SharedQuestions(ids=[question.id for question in shared[0]], audiences=audiences)


def break_down(runs: Sequence[Run], weak_labels: WeakLabels) -> Breakdown:
    """Group the questions by family, by number of options and by movement, and pick examples."""
    asked = _all_questions(runs)
    by_options = defaultdict(list)
    by_movement = defaultdict(list)
    for each in asked:
        by_options[len(each.question.options)].append(each)
        by_movement[movement(each.question)].append(each)
    answered = _answered_by("audience", asked)
    misses = sorted(answered, key=lambda each: each.question.ndam["audience"] or 0)
    moves = sorted(by_movement["moved"], key=lambda each: -shift(each.question))
    return Breakdown(
        families=by_family(runs, weak_labels),
        by_options=[
            OptionsFigures(**dict(_summarise_group(by_options[count])), options=count)
            for count in sorted(by_options)
        ],
        by_movement=[
            MovementFigures(
                **dict(_summarise_group(by_movement[kind], FEW_QUESTIONS)), movement=kind
            )
            for kind in get_args(Movement)
            if by_movement[kind]
        ],
        movement_unknown=[],
        biggest_moves=[_example(each, weak_labels) for each in moves[:_MOVES_SHOWN]],
        worst_misses=[_example(each, weak_labels) for each in misses[:_MISSES_SHOWN]],
    )


def by_family(runs: Sequence[Run], weak_labels: WeakLabels) -> list[FamilyFigures]:
    """The figures of each question family that the runs asked."""
    asked = defaultdict(list)
    for each in _all_questions(runs):
        asked[str(each.question.family)].append(each)
    return [
        _family_figures(name, family.title, asked[name], weak_labels)
        for name, family in FAMILIES.items()
        if asked[name]
    ]


def _family_figures(
    family: str, title: str, asked: Sequence[_RunQuestion], weak_labels: WeakLabels
) -> FamilyFigures:
    audiences = sorted({each.run.audience for each in asked})
    weak = [name for name in audiences if weak_labels.on_family(name, family)]
    return FamilyFigures(
        **dict(_summarise_group(asked)), family=family, title=title, weak_labels=weak
    )


def _summarise_group(asked: Sequence[_RunQuestion], min_questions: int = 0) -> Group:
    """The figures of a group of questions. With fewer than `min_questions`, it is marked thin."""
    everything = _by_audience(asked)
    questions = [each.question for each in asked]
    answer_counts = [question.n for question in questions]
    answered = {name: _answered_by(name, asked) for name in ANSWERERS}
    ndam = {name: _mean_ndam(everything, name) for name in ANSWERERS}
    ndam_when_answered: dict[str, float | None] = dict(ndam)
    for name, its_own in answered.items():
        if len(its_own) < len(asked):
            ndam_when_answered[name] = _mean_ndam(_by_audience(its_own), name) if its_own else None
    ceiling = _mean_score(everything, lambda question: question.ceiling)
    compared = _compare_with_history(asked)
    level = None
    if compared:
        level = Level(
            compared.ndam["audience"], compared.ndam["recent_prior"], compared.noise_limit
        )
    return Group(
        audiences=len(everything),
        questions=len(asked),
        answered=len(answered["audience"]),
        ndam=ndam,
        ndam_when_answered=ndam_when_answered,
        coverage=coverage(questions),
        answered_share=answered_share(questions),
        both_answered=level,
        compared=compared,
        one_minus_mae={name: _mean_one_minus_mae(everything, name) for name in ANSWERERS},
        ceiling=ceiling,
        noise_limit=_mean_score(everything, lambda question: question.noise_limit),
        above_ceiling=ndam["audience"] > ceiling,
        one_minus_mae_ceiling=_mean_score(
            everything, lambda each: as_one_minus_mae(each.ceiling, len(each.options))
        ),
        one_minus_mae_noise_limit=_mean_score(
            everything, lambda each: as_one_minus_mae(each.noise_limit, len(each.options))
        ),
        fewest_answers=min(answer_counts),
        median_answers=median_low(answer_counts),
        most_answers=max(answer_counts),
        thin=median_low(answer_counts) < THIN_BELOW or len(asked) < min_questions,
    )


def _compare_with_history(asked: Sequence[_RunQuestion]) -> Compared | None:
    both = [each for each in asked if both_answered(each.question)]
    if not both:
        return None
    audiences = _by_audience(both)
    answerers = ("audience", "recent_prior", "trend_prior")
    return Compared(
        questions=len(both),
        ndam={name: _mean_ndam(audiences, name) for name in answerers},
        ceiling=_mean_score(audiences, lambda question: question.ceiling),
        noise_limit=_mean_score(audiences, lambda question: question.noise_limit),
    )


def _answered_by(answerer: str, asked: Sequence[_RunQuestion]) -> list[_RunQuestion]:
    return [each for each in asked if each.question.ndam[answerer] is not None]


def _all_questions(runs: Sequence[Run]) -> list[_RunQuestion]:
    return [_RunQuestion(run, question) for run in runs for question in run.questions]


def _by_audience(asked: Sequence[_RunQuestion]) -> _ByAudience:
    audiences: dict[str, dict[str, list[ScoredQuestion]]] = defaultdict(lambda: defaultdict(list))
    for each in asked:
        audiences[each.run.audience][each.question.family].append(each.question)
    return [list(families.values()) for families in audiences.values()]


def _mean_score(audiences: _ByAudience, score: Callable[[ScoredQuestion], float | None]) -> float:
    """The mean over audiences of the mean over families. An unanswered question scores 0."""

    def family_mean(questions: list[ScoredQuestion]) -> float:
        return fmean([score(question) or 0 for question in questions])

    return fmean([fmean([family_mean(family) for family in families]) for families in audiences])


def _mean_ndam(audiences: _ByAudience, answerer: str) -> float:
    return _mean_score(audiences, lambda question: question.ndam[answerer])


def _mean_one_minus_mae(audiences: _ByAudience, answerer: str) -> float:
    return _mean_score(audiences, lambda question: question.one_minus_mae[answerer])


def _no_interval_reason(runs: Sequence[Run]) -> str | None:
    lacking = [run for run in runs if run.summary.no_interval_reason]
    if len(lacking) in (0, len(runs)):
        return runs[0].summary.no_interval_reason
    names = ", ".join(run.audience for run in lacking)
    return f"for {names} {lacking[0].summary.no_interval_reason}"


def _mean_comparison(comparisons: Sequence[Comparison | None]) -> Comparison | None:
    present = [comparison for comparison in comparisons if comparison]
    if not present:
        return None
    return Comparison.mean(present, mean_interval([each.interval for each in present]))


def _example(asked: _RunQuestion, weak_labels: WeakLabels) -> Example:
    question = asked.question
    return Example(
        **question.model_dump(include={"id", "text", "options", "n", "real", "noise_limit"}),
        audience=asked.run.audience,
        run_id=asked.run.run_id,
        said=question.answers["audience"],
        last_window=question.answers["recent_prior"],
        ndam=question.ndam["audience"],
        weak_labels=weak_labels.on_question(asked.run.audience, question.id),
    )
