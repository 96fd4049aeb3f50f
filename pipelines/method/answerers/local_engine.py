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
    """Answer as the audience, and as its ungrounded baseline, which has only the profiles.

    An answer is the mixture of the personas, by weight and by how likely each is to answer at all.
    """
    questions, windows = questionnaire.questions, training.windows
    has_gap = (windows.test_start - windows.train_end).days > 1
    timeline = personas.timeline(training, None if has_gap else windows.test_days)
    retrieved = retrieve(questions, timeline, codebook, training, retriever)
    forecasts = forecast_questions(retrieved.history, personas.weights)
    profiles = tendencies([persona.profile for persona in personas.personas])

    audience, ungrounded, expected, evidence = {}, {}, {}, {}
    for question, forecast, record in zip(questions, forecasts, retrieved.records, strict=True):
        audience[question.id] = Answer.of(forecast.persona_answers.sum(axis=0))
        from_profiles = FAMILIES[question.family].expectation(profiles, *question.subjects)
        ungrounded[question.id] = Answer.of(personas.weights @ from_profiles)
        evidence[question.id] = record
        if forecast.expected:
            expected[question.id] = forecast.expected
    return SyntheticAnswers(
        by_answerer={"audience": audience, "ungrounded": ungrounded},
        expected=expected,
        no_expected_reason=_GAP if has_gap else TOO_LITTLE_HISTORY,
        evidence=evidence,
        personas=personas.personas,
        personas_built_through=personas.built_through,
    )
