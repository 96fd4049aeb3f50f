"""One window's scores on topics whose training reviews were removed."""

import datetime as dt
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Literal

import numpy as np

from pipelines.config.settings import Method
from pipelines.method.answerers.answers import Answer
from pipelines.method.llm.meter import Usage
from pipelines.method.questions.family import OpenQuestion
from pipelines.reviews.windows import Holdout
from pipelines.scoring.leakage import Leakage, Model, judge_leakage
from pipelines.scoring.metrics import ndam
from pipelines.scoring.real_answers import RealAnswer
from pipelines.scoring.references import noise_limit


class UnseenQuestion(OpenQuestion):
    """`answers` and `ndam` are by answerer. They are null where `abstentions` has a reason."""

    n: int
    counts: list[int]
    real: list[float]
    noise_limit: float
    answers: dict[str, list[float] | None]
    ndam: dict[str, float | None]
    abstentions: dict[str, str]
    coverage: float
    """The share of the audience's weight that answered."""

    @property
    def theme(self) -> str:
        return self.id.partition(":")[2]

    @property
    def audience_ndam(self) -> float:
        """The audience's score, which is 0 if it did not answer."""
        return self.ndam["audience"] or 0.0

    @classmethod
    def of(
        cls, question: OpenQuestion, counts: Sequence[int], answers: Mapping[str, Answer]
    ) -> "UnseenQuestion":
        real = np.array(counts) / sum(counts)
        audience = answers["audience"]
        return cls(
            id=question.id,
            text=question.text,
            options=question.options,
            n=sum(counts),
            counts=list(counts),
            real=real.tolist(),
            noise_limit=noise_limit(np.array(counts)),
            answers={name: answer.shares for name, answer in answers.items()},
            ndam={
                name: float(ndam(np.array(answer.shares), real)) if answer.shares else None
                for name, answer in answers.items()
            },
            abstentions={
                name: answer.abstention for name, answer in answers.items() if answer.abstention
            },
            coverage=1 - audience.abstained_weight if audience.shares else 0,
        )

    def rescored(self, audience: Answer | None = None) -> "UnseenQuestion":
        """Every figure worked out again from the counts, for another audience if one is given."""
        answers = {
            name: Answer(
                shares=shares,
                abstention=self.abstentions.get(name),
                abstained_weight=1 - self.coverage,
            )
            for name, shares in self.answers.items()
        }
        return self.of(self, self.counts, answers | {"audience": audience or answers["audience"]})


class UnseenWindow(Leakage):
    """The questions of one audience and window."""

    audience: str
    as_of: dt.date
    test_start: dt.date
    questions: list[UnseenQuestion]

    @property
    def compared(self) -> list[UnseenQuestion]:
        """The questions on which the audience can be compared with counting other topics."""
        return [each for each in self.questions if each.ndam["other_topics"] is not None]

    def mean_ndam(self, answerer: str) -> float | None:
        """The mean score on `compared`. None if there are none, or a baseline lacks an answer."""
        scores = [
            each.audience_ndam if answerer == "audience" else each.ndam[answerer]
            for each in self.compared
        ]
        known = [score for score in scores if score is not None]
        return fmean(known) if known and len(known) == len(scores) else None


class UnseenScores(UnseenWindow):
    """What `hindcast backtest --unseen --json` prints for one date."""

    schema_version: Literal[1] = 1
    run_id: str
    """The id of the run that the same reviews and settings give."""
    method_id: str
    experiment: bool
    simulated: bool
    engine: str
    model: Model | None
    no_question_reason: str | None
    usage: Usage | None


def score_questions(
    real: Sequence[RealAnswer], by_answerer: Mapping[str, Mapping[str, Answer]]
) -> list[UnseenQuestion]:
    return [
        UnseenQuestion.of(
            truth.question,
            truth.counts.tolist(),
            {name: given[truth.question.id] for name, given in by_answerer.items()},
        )
        for truth in real
    ]


def unseen_scores_of(
    questions: list[UnseenQuestion],
    holdout: Holdout,
    method: Method,
    *,
    audience: str,
    run_id: str,
    experiment: bool,
    simulated: bool,
    usage: Usage | None = None,
    no_question_reason: str | None = None,
) -> UnseenScores:
    """Label a window's scored questions with who answered them, and whether that is verified."""
    model = Model.of(method.llm) if method.llm else None
    leakage = judge_leakage(holdout, model, None, given_hidden=False, sealed=False)
    if model and leakage.leakage_safe:
        reason = f"{model.name} may have read the removed reviews, if they are public"
        leakage = Leakage(leakage_safe=None, leakage_reason=reason)
    too_few = f"No theme has {method.questions.min_answers} hidden reviews."
    return UnseenScores(
        **dict(leakage),
        audience=audience,
        as_of=holdout.test_end,
        test_start=holdout.test_start,
        questions=questions,
        run_id=run_id,
        method_id=method.digest,
        experiment=experiment,
        simulated=simulated,
        engine=method.engine,
        model=model,
        no_question_reason=None if questions else no_question_reason or too_few,
        usage=usage,
    )
