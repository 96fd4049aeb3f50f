"""The baselines, which answer by counting the training reviews or by guessing evenly."""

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
    """Answer every question as each baseline that needs no personas."""
    windows, questions = training.windows, questionnaire.questions
    ages = np.arange(training.ages.max() + 1)
    in_last_window = ages < (windows.test_start - windows.train_end).days + windows.test_days
    tally = count_answers(label(training, codebook), questions, training.ages, len(ages))
    # Each question gets a row of counts for the last window, then one for each weight of `fading`.
    sums = tally.weighted(np.column_stack([in_last_window, fading(ages)]))

    answers: dict[str, dict[str, Answer]] = defaultdict(dict)
    training_counts = {}
    for question, counts in zip(questions, sums, strict=True):
        last_window, ever = counts[:2].astype(int).tolist()
        training_counts[question.id] = TrainingCounts(last_window=last_window, ever=ever)
        priors = plain_priors(training_counts[question.id])
        priors["trend_prior"] = Answer.of(trend(counts[1:])) if any(ever) else _NO_HISTORY
        for name, answer in priors.items():
            answers[name][question.id] = answer
    return BaselineAnswers(by_answerer=answers, training_counts=training_counts)


def plain_priors(counts: TrainingCounts) -> dict[str, Answer]:
    """The baselines that follow from the counts alone."""
    lately, ever = np.array([counts.last_window, counts.ever], np.float64)
    corpus_prior = Answer.of(ever) if ever.any() else _NO_HISTORY
    return {
        "uniform": Answer.of(np.ones(len(ever))),
        "corpus_prior": corpus_prior,
        "recent_prior": Answer.of(lately) if lately.sum() >= MIN_ANSWERS else corpus_prior,
    }
