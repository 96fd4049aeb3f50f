"""What doing nothing clever would answer."""

from collections import defaultdict

import numpy as np

from pipelines.config.settings import MIN_ANSWERS
from pipelines.method.answerers.answers import Answer, BaselineAnswers, TrainingCounts
from pipelines.method.answerers.trend import fading, trend
from pipelines.method.labels.codebook import Codebook, label
from pipelines.method.questions.counting import count_answers
from pipelines.method.questions.family import Questionnaire
from pipelines.reviews.training import TrainingReviews

_NO_HISTORY = Answer(abstention="no training review answers this question")


def answer_as_baselines(
    questionnaire: Questionnaire, codebook: Codebook, training: TrainingReviews
) -> BaselineAnswers:
    windows, ages = training.windows, np.arange(training.ages.max() + 1)
    recent = ages < (windows.test_start - windows.train_end).days + windows.test_days
    tally = count_answers(
        label(training, codebook), questionnaire.questions, training.ages, len(ages)
    )
    answers: dict[str, dict[str, Answer]] = defaultdict(dict)
    sums, counted = tally.weighted(np.column_stack([recent, fading(ages)])), {}
    for question, counts in zip(questionnaire.questions, sums, strict=True):
        lately, ever = counts[:2].astype(int).tolist()
        counted[question.id] = TrainingCounts(last_window=lately, ever=ever)
        trending = Answer.of(trend(counts[1:])) if any(ever) else _NO_HISTORY
        for name, answer in (
            plain_priors(counted[question.id]) | {"trend_prior": trending}
        ).items():
            answers[name][question.id] = answer
    return BaselineAnswers(by_answerer=answers, training_counts=counted)


def plain_priors(counts: TrainingCounts) -> dict[str, Answer]:
    """The baselines that follow from the counts alone."""
    lately, ever = np.array([counts.last_window, counts.ever], np.float64)
    corpus_prior = Answer.of(ever) if ever.any() else _NO_HISTORY
    return {
        "uniform": Answer.of(np.ones(len(ever))),
        "corpus_prior": corpus_prior,
        "recent_prior": Answer.of(lately) if lately.sum() >= MIN_ANSWERS else corpus_prior,
    }
