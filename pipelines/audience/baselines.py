"""What doing nothing clever would answer."""

import numpy as np

from pipelines.audience.answers import Answer, BaselineAnswers, TrainingCounts
from pipelines.audience.trend import fading, trend
from pipelines.config.settings import MIN_ANSWERS
from pipelines.labels.codebook import Codebook, label
from pipelines.questions.counting import count_answers
from pipelines.questions.family import Questionnaire
from pipelines.reviews.training import TrainingReviews

_NO_HISTORY = Answer(abstention="no training review answers this question")


def answer_as_baselines(questionnaire: Questionnaire, codebook: Codebook, training: TrainingReviews) -> BaselineAnswers:
    windows, ages = training.windows, np.arange(training.ages.max() + 1)
    recent = ages < (windows.test_start - windows.train_end).days + windows.test_days
    tally = count_answers(label(training, codebook), questionnaire.questions, training.ages, len(ages))
    answers: dict[str, dict[str, Answer]] = {"uniform": {}, "corpus_prior": {}, "recent_prior": {}, "trend_prior": {}}
    sums, counted = tally.weighted(np.column_stack([recent, fading(ages)])), {}
    for question, counts in zip(questionnaire.questions, sums, strict=True):
        lately, ever = counts[0], counts[1]
        counted[question.id] = TrainingCounts(last_window=lately.astype(int).tolist(), ever=ever.astype(int).tolist())
        corpus_prior = Answer.of(ever) if ever.any() else _NO_HISTORY
        answers["uniform"][question.id] = Answer.of(np.ones(len(question.options)))
        answers["corpus_prior"][question.id] = corpus_prior
        answers["recent_prior"][question.id] = Answer.of(lately) if lately.sum() >= MIN_ANSWERS else corpus_prior
        answers["trend_prior"][question.id] = Answer.of(trend(counts[1:])) if ever.any() else _NO_HISTORY
    return BaselineAnswers(by_answerer=answers, training_counts=counted)
