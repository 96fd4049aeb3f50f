"""Asking a language model about a topic, through personas that are built without its reviews."""

import numpy as np

from pipelines.config.llm import LlmMethod
from pipelines.method.answerers.briefing import Briefing, first_of_each, quotes_at
from pipelines.method.answerers.panel import Panel, PanelQuestion
from pipelines.method.answerers.personas import Personas
from pipelines.method.answerers.retrieval import Searcher, best
from pipelines.method.labels.topics import Topic
from pipelines.method.questions.family import OpenQuestion
from pipelines.reviews.training import TrainingReviews

_HALF_LIFE = 90
_TALLY = (
    "None of the group's reviews mentions this. How they rate, with a review's weight halved "
    f"every {_HALF_LIFE} days"
)


def blind_panel(
    question: OpenQuestion, topic: Topic, personas: Personas, blind: TrainingReviews, llm: LlmMethod
) -> Panel:
    """The prompts for a question whose options are the ratings, from lowest to highest.

    Each persona is shown its ratings, and its reviews that are nearest to the topic. It weighs as
    much as it writes, since a review without text mentions nothing.
    """
    count = len(personas.personas)
    members = personas.members(blind)
    nearest_first = best(Searcher.over(blind, [topic.label]).scores(0, "hybrid"), len(blind))
    to_quote = first_of_each(nearest_first, members, count, llm.quotes)
    quotes = quotes_at(to_quote, blind)

    stars = blind.facts["rating"].to_numpy().astype(np.int64) - blind.scale[0]
    recency = 0.5 ** (blind.ages / _HALF_LIFE)
    briefings = []
    for persona in range(count):
        is_own = members == persona
        tally = np.bincount(stars[is_own], recency[is_own], len(blind.scale)).astype(np.float64)
        briefings.append(Briefing({_TALLY: tally}, [quotes[at] for at in to_quote[persona]]))

    with_text = np.bincount(members, blind.facts["has_text"].to_numpy(), count)
    weights = personas.weights * with_text / np.maximum(np.bincount(members, minlength=count), 1)
    asked = PanelQuestion("audience", question, weights, briefings)
    return Panel(blind.audience, personas.personas, llm, [asked])
