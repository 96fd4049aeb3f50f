"""Scoring a stored run again from nothing but its counts and answers."""

import numpy as np

from pipelines.method.answerers.answers import Answer
from pipelines.method.answerers.baselines import plain_priors
from pipelines.method.questions.family import Question
from pipelines.scoring.coverage import with_abstained_weights
from pipelines.scoring.leak_alarm import leak_alarm
from pipelines.scoring.question_scores import ScoredQuestion, score_question
from pipelines.scoring.real_answers import RealAnswer
from pipelines.scoring.run import SEED, Run
from pipelines.scoring.summary import summarise


def rescore(run: Run) -> Run:
    """A copy of the run with its figures worked out again, to compare with the stored figures."""
    questions = with_abstained_weights(
        [_rescore(each) for each in run.questions], run.replies, run.personas
    )
    summary = summarise(questions, run.holdout.test_days, np.random.default_rng(SEED))
    recounted = {"questions": questions, "summary": summary, "leak_alarm": leak_alarm(questions)}
    rating = next((question for question in questions if question.id == "rating"), None)
    if rating:
        # Every review answers this question, so its counts give the sizes of both windows.
        sizes = {"test_reviews": rating.n, "train_reviews": sum(rating.training_counts.ever)}
        recounted["holdout"] = run.holdout.model_copy(update=sizes)
    return run.model_copy(update=recounted)


def _rescore(stored: ScoredQuestion) -> ScoredQuestion:
    asked = Question(
        id=stored.id,
        family=stored.family,
        subjects=(),
        text=stored.text,
        options=tuple(stored.options),
    )
    answers = {
        name: Answer(
            shares=shares,
            abstention=stored.abstentions.get(name),
            abstained_weight=stored.abstained_weight.get(name, 0),
        )
        for name, shares in stored.answers.items()
    }
    answers |= plain_priors(stored.training_counts)
    truth = RealAnswer(question=asked, weekly_counts=stored.weekly_counts)
    scored = score_question(truth, answers, stored.training_counts)
    return scored.with_expected(stored.expected, stored.no_expected_reason)
