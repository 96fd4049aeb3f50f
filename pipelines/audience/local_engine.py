"""The local engine: each persona starts from its profile and is moved by the reviews retrieved for it."""

import numpy as np

from pipelines.audience.answers import Answer, SyntheticAnswers
from pipelines.audience.evidence import Retrieved, retrieve
from pipelines.audience.personas import Personas
from pipelines.audience.profiles import tendencies
from pipelines.audience.trend import follow
from pipelines.labels.codebook import Codebook
from pipelines.questions.family import Questionnaire, Shares
from pipelines.questions.registry import FAMILIES
from pipelines.reviews.training import TrainingReviews

_PROFILE_WEIGHT = 30.0
"""The profile's expectation counts as this many answers."""
_NEAR_MATCH_WEIGHT = 0.3
_OPTION_SHRINKAGE = 15.0
_RATE_SHRINKAGE = 60.0


def answer_as_audience(
    questionnaire: Questionnaire, personas: Personas, codebook: Codebook, training: TrainingReviews
) -> SyntheticAnswers:
    """The personas' mixture, by weight and by how likely each is to answer at all; and its twin with no reviews."""
    questions = questionnaire.questions
    profiles = tendencies([persona.profile for persona in personas.personas])
    weights = np.array([[persona.weight] for persona in personas.personas])
    audience, ungrounded, evidence = {}, {}, {}
    for question, retrieved in zip(questions, retrieve(questions, personas, codebook, training), strict=True):
        expected = FAMILIES[question.family].expectation(profiles, *question.subjects)
        ungrounded[question.id] = Answer.of((weights * expected).sum(axis=0))
        audience[question.id] = Answer.of((weights * ground(expected, retrieved)).sum(axis=0))
        evidence[question.id] = retrieved.record
    return SyntheticAnswers(
        by_answerer={"audience": audience, "ungrounded": ungrounded},
        evidence=evidence,
        personas=personas.personas,
        personas_built_through=personas.built_through,
    )


def ground(expected: Shares, retrieved: Retrieved) -> Shares:
    """Update each persona's chance of answering, and of each option if it does, from old reviews to recent ones.

    With nothing retrieved this returns `expected`, which is the ungrounded answer.
    """
    rate = expected.sum(axis=1, keepdims=True)
    answered = retrieved.matches.sum(axis=-1)
    answered_or_not = np.stack([answered, np.maximum(retrieved.written - answered, 0)], axis=-1)
    rates = follow(np.hstack([rate, 1 - rate]), answered_or_not[1:], _RATE_SHRINKAGE).mean(axis=0)

    ever = retrieved.matches[:1] + _NEAR_MATCH_WEIGHT * retrieved.near_matches
    settled = follow(expected / rate, ever, _PROFILE_WEIGHT)[0]
    options = follow(settled, retrieved.matches[1:], _OPTION_SHRINKAGE).mean(axis=0)
    return np.asarray(rates[:, :1] * options)
