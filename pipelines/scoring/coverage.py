"""Coverage: how much of the questionnaire each answerer answered."""

from collections.abc import Sequence
from statistics import fmean

from pipelines.method.answerers.answers import PersonaReply, abstained_weights
from pipelines.method.answerers.personas import Persona
from pipelines.scoring.question_scores import ScoredQuestion


def coverage(questions: Sequence[ScoredQuestion]) -> dict[str, float]:
    """For each answerer, the mean over questions of the share of its weight that answered.

    An unanswered question counts as 0.
    """
    return {
        name: fmean([question.coverage(name) for question in questions])
        for name in questions[0].answers
    }


def answered_share(questions: Sequence[ScoredQuestion]) -> dict[str, float]:
    """For each answerer, the share of the questions that it answered, in whole or in part."""
    return {
        name: fmean([each.ndam[name] is not None for each in questions])
        for name in questions[0].answers
    }


def with_abstained_weights(
    questions: Sequence[ScoredQuestion],
    replies: Sequence[PersonaReply],
    personas: Sequence[Persona],
) -> list[ScoredQuestion]:
    """Copy the questions, adding the weight of the personas for which a model abstained."""
    if not replies:
        return list(questions)
    abstained = abstained_weights(replies, [persona.weight for persona in personas])
    return [
        each.model_copy(update={"abstained_weight": abstained.get(each.id, {})})
        for each in questions
    ]
