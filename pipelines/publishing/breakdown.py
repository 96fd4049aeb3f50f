"""Figures over one run or several, whole and in groups of questions. Each audience weighs the same."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, median_low
from typing import get_args

from pipelines.audience.answers import ANSWERERS
from pipelines.publishing.trust import Marks
from pipelines.questions.registry import FAMILIES
from pipelines.scoring.calibration import Calibration
from pipelines.scoring.intervals import mean_interval
from pipelines.scoring.metrics import as_one_minus_mae
from pipelines.scoring.movement import Movement, movement, shift
from pipelines.scoring.point import Level, both_answered
from pipelines.scoring.question_scores import ScoredQuestion
from pipelines.scoring.run import Run
from pipelines.scoring.summary import Figures, Summary
from pipelines.scoring.verdicts import Comparison
from pipelines.store.files import Document

THIN_BELOW = 100
FEW_QUESTIONS = 5
_MISSES, _MOVES = 6, 3

Nested = list[list[list[ScoredQuestion]]]
"""By audience, then by family."""


class Group(Figures):
    """The mean over audiences of the mean over families of the mean over a group's questions."""

    audiences: int
    answered: int
    """How many of the questions the audience answered."""
    both_answered: Level | None
    """The audience, the recent prior and the noise limit, on the questions that both answered."""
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
    """Audiences that `by_movement` leaves out, because their run was stored without training's counts."""
    biggest_moves: list[Example]
    worst_misses: list[Example]
    """The answered questions with the lowest NDAM."""


@dataclass(frozen=True)
class Asked:
    run: Run
    question: ScoredQuestion


def overall(runs: Sequence[Run]) -> Overall:
    summaries = [run.summary for run in runs]
    return Overall(
        **dict(group(_asked(runs))),
        interval={name: mean_interval([each.interval[name] for each in summaries]) for name in ANSWERERS},
        one_minus_mae_interval=mean_interval([each.one_minus_mae_interval for each in summaries]),
        no_interval_reason=_no_interval_reason(runs),
        versus={name: _versus([each.versus[name] for each in summaries]) for name in summaries[0].versus},
        calibration=Calibration.mean([each.calibration for each in summaries]),
    )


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
                weak_labels=sorted({a.run.audience for a in families[name] if marks.on_family(a.run.audience, name)}),
            )
            for name, family in FAMILIES.items()
            if families[name]
        ],
        by_options=[OptionsFigures(**dict(group(sizes[size])), options=size) for size in sorted(sizes)],
        by_movement=[
            MovementFigures(**dict(group(movements[kind], FEW_QUESTIONS)), movement=kind)
            for kind in get_args(Movement)
            if movements[kind]
        ],
        movement_unknown=sorted({each.run.audience for each in movements[None]}),
        biggest_moves=[_example(each, marks) for each in moves],
        worst_misses=[_example(each, marks) for each in misses],
    )


def group(asked: Sequence[Asked], few: int = 0) -> Group:
    everything, shared = _nested(asked), _nested([each for each in asked if both_answered(each.question)])
    answered = {name: [each for each in asked if each.question.ndam[name] is not None] for name in ANSWERERS}

    def ndam(name: str, among: Nested = everything) -> float:
        return _mean(among, lambda question: question.ndam[name])

    def one_minus_mae(name: str) -> float:
        return _mean(everything, lambda question: question.one_minus_mae[name])

    sizes, ceiling = [each.question.n for each in asked], _mean(everything, lambda question: question.ceiling)
    limit = _mean(shared, lambda question: question.noise_limit) if shared else 0
    return Group(
        audiences=len(everything),
        questions=len(asked),
        answered=len(answered["audience"]),
        ndam={name: ndam(name) for name in ANSWERERS},
        ndam_when_answered={name: ndam(name, _nested(its)) if its else None for name, its in answered.items()},
        coverage={name: len(its) / len(asked) for name, its in answered.items()},
        both_answered=Level(ndam("audience", shared), ndam("recent_prior", shared), limit) if shared else None,
        one_minus_mae={name: one_minus_mae(name) for name in ANSWERERS},
        ceiling=ceiling,
        noise_limit=_mean(everything, lambda question: question.noise_limit),
        above_ceiling=ndam("audience") > ceiling,
        one_minus_mae_ceiling=_mean(everything, lambda q: as_one_minus_mae(q.ceiling, len(q.options))),
        one_minus_mae_noise_limit=_mean(everything, lambda q: as_one_minus_mae(q.noise_limit, len(q.options))),
        fewest_answers=min(sizes),
        median_answers=median_low(sizes),
        most_answers=max(sizes),
        thin=median_low(sizes) < THIN_BELOW or len(asked) < few,
    )


def _asked(runs: Sequence[Run]) -> list[Asked]:
    return [Asked(run, question) for run in runs for question in run.questions]


def _nested(asked: Sequence[Asked]) -> Nested:
    audiences: dict[str, dict[str, list[ScoredQuestion]]] = defaultdict(lambda: defaultdict(list))
    for each in asked:
        audiences[each.run.audience][each.question.family].append(each.question)
    return [list(families.values()) for families in audiences.values()]


def _mean(audiences: Nested, score: Callable[[ScoredQuestion], float | None]) -> float:
    """An unanswered question scores 0."""
    return fmean([fmean([fmean([score(each) or 0 for each in family]) for family in its]) for its in audiences])


def _no_interval_reason(runs: Sequence[Run]) -> str | None:
    lacking = [run for run in runs if run.summary.no_interval_reason]
    if len(lacking) in (0, len(runs)):
        return runs[0].summary.no_interval_reason
    return f"for {', '.join(run.audience for run in lacking)} {lacking[0].summary.no_interval_reason}"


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
