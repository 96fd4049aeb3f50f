"""The local engine: each persona answers with a forecast from the reviews retrieved for it."""

from pipelines.config.retrieval import DEFAULT_RETRIEVER, Retriever
from pipelines.method.answerers.answers import Answer, SyntheticAnswers
from pipelines.method.answerers.evidence import retrieve
from pipelines.method.answerers.forecast.expected_error import TOO_LITTLE_HISTORY
from pipelines.method.answerers.forecast.model import forecast_questions
from pipelines.method.answerers.personas import Personas
from pipelines.method.answerers.profiles import tendencies
from pipelines.method.labels.codebook import Codebook
from pipelines.method.questions.family import Questionnaire
from pipelines.method.questions.registry import FAMILIES
from pipelines.reviews.training import TrainingReviews

_GAP = "training ends before the test window starts, and earlier windows had no such gap"


def answer_as_audience(
    questionnaire: Questionnaire,
    personas: Personas,
    codebook: Codebook,
    training: TrainingReviews,
    retriever: Retriever = DEFAULT_RETRIEVER,
) -> SyntheticAnswers:
    """The personas' mixture, by weight and by how likely each is to answer at all; and its twin with no reviews."""
    questions, windows = questionnaire.questions, training.windows
    ids, gap = (
        [question.id for question in questions],
        (windows.test_start - windows.train_end).days > 1,
    )
    timeline = personas.timeline(training, None if gap else windows.test_days)
    retrieved = retrieve(questions, timeline, codebook, training, retriever)
    forecast = dict(zip(ids, forecast_questions(retrieved.history, personas.weights), strict=True))
    profiles = tendencies([persona.profile for persona in personas.personas])
    unaided = {
        each.id: FAMILIES[each.family].expectation(profiles, *each.subjects) for each in questions
    }
    return SyntheticAnswers(
        by_answerer={
            "audience": {
                key: Answer.of(outlook.persona_answers.sum(axis=0))
                for key, outlook in forecast.items()
            },
            "ungrounded": {
                key: Answer.of(personas.weights @ said) for key, said in unaided.items()
            },
        },
        expected={key: outlook.expected for key, outlook in forecast.items() if outlook.expected},
        no_expected_reason=_GAP if gap else TOO_LITTLE_HISTORY,
        evidence=dict(zip(ids, retrieved.records, strict=True)),
        personas=personas.personas,
        personas_built_through=personas.built_through,
    )
