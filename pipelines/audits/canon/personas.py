"""What a language model says as each persona, with that persona's profile as the canon."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from pipelines.audits.canon.canon import Canon
from pipelines.audits.canon.claims import SpokenLine, Story, claims_in
from pipelines.method.answerers.personas import Persona
from pipelines.method.answerers.prompts import role
from pipelines.method.llm.caller import Caller
from pipelines.method.llm.reply import InvalidReplyError

T = TypeVar("T")

_NEARLY_ALL = 0.8
_QUESTIONS = (
    "How do you feel about the app?",
    "What rating did you give it, and why?",
    "What do you tell a friend who asks about it?",
    "What is using it like from day to day?",
    "What would you tell its makers?",
)
_MANNER = "\n\nAnswer the question as one person from the group, in one or two short sentences, in the first person."


def interview(
    audience: str, personas: Sequence[Persona], model: str, caller: Caller
) -> list[Story]:
    """A story for each persona. A passage is one reply."""
    asked = [(at, question) for question in _QUESTIONS for at in range(len(personas))]
    replies = caller.ask(
        [
            caller.build_request(
                model, role(audience, personas[at]) + _MANNER, {"question": q}, _spoken
            )
            for at, q in asked
        ]
    )
    stories = [Story(Canon(facts=tuple(_facts(persona))), [], [], []) for persona in personas]
    for passage, ((at, _), reply) in enumerate(zip(asked, replies, strict=True), 1):
        if reply:
            if stories[
                at
            ].canon.facts:  # With nothing to contradict, its claims would only flatter the rate.
                stories[at].claims.extend(claims_in(passage, reply, stories[at].canon))
            stories[at].lines.append(SpokenLine(passage, str(at), reply))
    return stories


def _spoken(text: str) -> str:
    if not (words := text.strip().strip('"“”').strip()):
        raise InvalidReplyError("had no words")
    return words


def _facts(persona: Persona) -> Iterator[str]:
    """Only what holds for four in five of its reviews, since it speaks as any one of them."""
    profile = persona.profile

    def usual(counts: Mapping[T, int]) -> list[T]:
        return [name for name, count in counts.items() if count >= _NEARLY_ALL * profile.reviews]

    middle = (min(profile.ratings) + max(profile.ratings)) / 2
    feelings = {
        "I like the app.": sum(
            count for rating, count in profile.ratings.items() if rating > middle
        ),
        "I am unhappy with the app.": sum(
            count for rating, count in profile.ratings.items() if rating < middle
        ),
    }
    yield from usual(feelings)
    yield from (
        f"I rated the app {rating} out of {max(profile.ratings)}."
        for rating in usual(profile.ratings)
    )
    yield from (
        f"I use the app on {platform}."
        for platform in usual(profile.platforms)
        if platform != "unknown"
    )
