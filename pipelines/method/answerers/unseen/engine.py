"""Answering about each theme in turn from the training reviews that never mention it."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from pipelines.config.settings import MIN_ANSWERS, Method
from pipelines.method.answerers.answers import Answer, Answers, abstained_weights
from pipelines.method.answerers.panel import Panel
from pipelines.method.answerers.personas import build_personas
from pipelines.method.answerers.unseen.baselines import BaselineCounter
from pipelines.method.answerers.unseen.blind import without
from pipelines.method.answerers.unseen.forecast import read_signals
from pipelines.method.answerers.unseen.model_panel import blind_panel
from pipelines.method.labels.codebook import Codebook, build_codebook
from pipelines.method.labels.topics import Topic
from pipelines.method.llm.caller import Caller
from pipelines.method.llm.meter import Usage
from pipelines.method.questions.family import OpenQuestion, Question
from pipelines.reviews.training import TrainingReviews

_NOTHING_TO_READ = Answer(abstention=f"under {MIN_ANSWERS} other training reviews have text")


class UnseenAnswers(Answers):
    """The answers of the audience and of `BASELINES`."""

    usage: Usage | None = None


def answer_unseen(
    questions: Sequence[Question],
    codebook: Codebook,
    training: TrainingReviews,
    method: Method,
    connect_model: Callable[[], Caller],
) -> UnseenAnswers:
    """Answer each `theme_rating` question. The audience gets only the theme and what remains."""
    caller = connect_model() if method.llm and questions else None
    baselines = BaselineCounter(training, codebook.themes)
    by_answerer: dict[str, dict[str, Answer]] = defaultdict(dict)
    for question in questions:
        theme = theme_of(question, codebook.themes)
        blind = without(training, [theme])
        if caller:
            answer = ask_panel(panel_for(question, theme, blind, method), caller)
        else:
            answer = answer_locally(theme, blind)
        for name, given in ({"audience": answer} | baselines.answers(theme, [theme])).items():
            by_answerer[name][question.id] = given
    return UnseenAnswers(by_answerer=by_answerer, usage=caller.usage() if caller else None)


def theme_of(question: Question, themes: Sequence[Topic]) -> Topic:
    return next(theme for theme in themes if (theme.name,) == question.subjects)


def answer_locally(topic: Topic, blind: TrainingReviews) -> Answer:
    signals = read_signals(topic, blind) if _has_enough_text(blind) else None
    return Answer.of(signals.forecast()) if signals else _NOTHING_TO_READ


def panel_for(
    question: OpenQuestion, topic: Topic, blind: TrainingReviews, method: Method
) -> Panel | None:
    """A model's prompts, or None with too few reviews. Even the personas' themes are found anew."""
    assert method.llm
    if not _has_enough_text(blind):
        return None
    without_features = method.questions.model_copy(update={"families": ["theme_rating"]})
    codebook = build_codebook(blind, method.model_copy(update={"questions": without_features}))
    personas = build_personas(blind, codebook, method.persona_count)
    return blind_panel(question, topic, personas, blind, method.llm)


def ask_panel(panel: Panel | None, caller: Caller) -> Answer:
    """The answer to a panel's one question, with the weight of the personas that abstained."""
    if panel is None:
        return _NOTHING_TO_READ
    (asked,) = panel.questions
    answers, replies = panel.ask(caller)
    answer = answers["audience"][asked.question.id]
    abstained = abstained_weights(replies, asked.weights.tolist()).get(asked.question.id)
    if answer.shares and abstained:
        return answer.model_copy(update={"abstained_weight": abstained["audience"]})
    return answer


def _has_enough_text(reviews: TrainingReviews) -> bool:
    return int(np.count_nonzero(reviews.has_text)) >= MIN_ANSWERS
