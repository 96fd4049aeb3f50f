"""Scoring a stored run again from nothing but its counts and answers."""

import numpy as np

from pipelines.audience.answers import Answer
from pipelines.questions.family import Question
from pipelines.scoring.leak_alarm import leak_alarm
from pipelines.scoring.question_scores import ScoredQuestion, score_question
from pipelines.scoring.real_answers import RealAnswer
from pipelines.scoring.run import SEED, Run
from pipelines.scoring.summary import summarise


def rescore(run: Run) -> Run:
    questions = [_rescore(question) for question in run.questions]
    summary = summarise(questions, run.holdout.test_days, np.random.default_rng(SEED))
    if run.summary.one_minus_mae_interval is None and not any(each.training_counts for each in questions):
        summary = summary.model_copy(update={"one_minus_mae_interval": None})  # It was stored without either.
    return run.model_copy(update={"questions": questions, "summary": summary, "leak_alarm": leak_alarm(questions)})


def _rescore(stored: ScoredQuestion) -> ScoredQuestion:
    asked = Question(id=stored.id, family=stored.family, subjects=(), text=stored.text, options=tuple(stored.options))
    answers = {
        name: Answer(shares=shares, abstention=stored.abstentions.get(name)) for name, shares in stored.answers.items()
    }
    return score_question(
        RealAnswer(question=asked, weekly_counts=stored.weekly_counts), answers, stored.training_counts
    )
