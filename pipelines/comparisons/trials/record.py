"""One answerer's record in a trial: its runs, pooled over the rounds and then the audiences."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np

from pipelines.method.questions.registry import FAMILIES
from pipelines.scoring.conclusion import Conclusion, conclude
from pipelines.scoring.findings import WORTHWHILE_LEAD, Finding
from pipelines.scoring.levels import mean_over_families
from pipelines.scoring.metrics import ndam
from pipelines.scoring.point import Point
from pipelines.scoring.question_scores import ScoredQuestion
from pipelines.scoring.run import Run
from pipelines.scoring.verdicts import TIE
from pipelines.store.files import Document

_QUESTIONS_SHOWN = 2


class Part(Document):
    """An answerer beside history on some of the questions. The difference is no verdict."""

    title: str
    ndam: float
    history_ndam: float

    @property
    def lead(self) -> float:
        return self.ndam - self.history_ndam


class TrialRecord(Document):
    ndam: float
    """An unanswered question scores 0."""
    history_ndam: float
    """What recency-weighted history scored in the same windows."""
    noise_limit: float
    distance: float | None
    """How much its answers differ from history's, as 1 − NDAM. No lead can be larger than this."""
    conclusion: Conclusion
    by_task: list[Part]
    """On the questions that both answered, with the largest lead first. So are the next three."""
    by_audience: list[Part]
    best_questions: list[Part]
    worst_questions: list[Part]
    is_suspiciously_close: bool
    """Whether its answers were closer to the real ones than luck makes likely, in any window."""

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "TrialRecord":
        by_question = _parts(runs, _question_title(runs))
        ahead = [part for part in by_question if part.lead > 0]
        behind = [part for part in reversed(by_question) if part.lead < 0]
        return cls(
            ndam=mean_ndam(runs),
            history_ndam=_mean(runs, _history_ndam),
            noise_limit=_mean(runs, lambda run: run.summary.noise_limit),
            distance=_distance(runs),
            conclusion=conclude_rounds(runs),
            by_task=_parts(runs, lambda _run, question: FAMILIES[question.family].title),
            by_audience=_parts(runs, lambda run, _question: run.audience),
            best_questions=ahead[:_QUESTIONS_SHOWN],
            worst_questions=behind[:_QUESTIONS_SHOWN],
            is_suspiciously_close=any(run.leak_alarm.status == "warning" for run in runs),
        )


def conclude_rounds(runs: Sequence[Run]) -> Conclusion:
    """The verdict over one answerer's runs. They are one series, whatever their rounds' terms."""
    points = defaultdict(list)
    for run in runs:
        points[run.audience].append(Point.of(run).model_copy(update={"series_id": "trial"}))
    return conclude(points)


def distance_from_history(questions: Sequence[ScoredQuestion]) -> float:
    """The mean of 1 − NDAM between the audience's answers and history's, where both answered."""

    def distance(question: ScoredQuestion) -> float:
        answers = question.answers
        return 1 - float(ndam(np.array(answers["audience"]), np.array(answers["trend_prior"])))

    return mean_over_families(list(filter(_both_answered, questions)), distance)


def trial_finding(finding: Finding, distance: float) -> Finding:
    """Answers that are too near to history's to lead by a worthwhile margin need no more rounds."""
    is_too_near = finding == "not enough evidence" and distance < WORTHWHILE_LEAD - TIE
    return "no better" if is_too_near else finding


def mean_ndam(runs: Sequence[Run]) -> float:
    return _mean(runs, lambda run: run.summary.ndam["audience"])


def _distance(runs: Sequence[Run]) -> float | None:
    compared = [run for run in runs if run.summary.versus["trend_prior"]]
    return _mean(compared, lambda run: distance_from_history(run.questions)) if compared else None


def _mean(runs: Sequence[Run], figure: Callable[[Run], float]) -> float:
    """The mean over audiences of the mean over their rounds."""
    return _mean_by_audience([(run.audience, figure(run)) for run in runs])


def _mean_by_audience(figures: Sequence[tuple[str, float]]) -> float:
    by_audience = defaultdict(list)
    for audience, figure in figures:
        by_audience[audience].append(figure)
    return fmean(map(fmean, by_audience.values()))


def _both_answered(question: ScoredQuestion) -> bool:
    return None not in (question.ndam["audience"], question.ndam["trend_prior"])


def _history_ndam(run: Run) -> float:
    """History's score where it answered. A 0 on a topic that is new would flatter the entrants."""
    answered = run.summary.ndam_when_answered["trend_prior"]
    return run.summary.ndam["trend_prior"] if answered is None else answered


def _question_title(runs: Sequence[Run]) -> Callable[[Run, ScoredQuestion], str]:
    if len({run.audience for run in runs}) == 1:
        return lambda _run, question: question.text
    return lambda run, question: f"{run.audience}: {question.text}"


def _parts(runs: Sequence[Run], title_of: Callable[[Run, ScoredQuestion], str]) -> list[Part]:
    """Group the questions that both answered by a title, and average each group as the score is."""
    ours, history = defaultdict(list), defaultdict(list)
    for run in runs:
        groups = defaultdict(list)
        for question in run.questions:
            if _both_answered(question):
                groups[title_of(run, question)].append(question)
        for title, questions in groups.items():
            ours[title].append((run.audience, _score(questions, "audience")))
            history[title].append((run.audience, _score(questions, "trend_prior")))
    parts = [
        Part(
            title=title,
            ndam=_mean_by_audience(ours[title]),
            history_ndam=_mean_by_audience(history[title]),
        )
        for title in ours
    ]
    return sorted(parts, key=lambda part: (-part.lead, part.title))


def _score(questions: Sequence[ScoredQuestion], answerer: str) -> float:
    return mean_over_families(questions, lambda question: question.ndam[answerer])
