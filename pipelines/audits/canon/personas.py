"""Interviewing a language model as each persona, with the persona's profile as the canon."""

from collections.abc import Mapping, Sequence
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
_INSTRUCTION = (
    "\n\nAnswer the question as one person from the group, in one or two short sentences, "
    "in the first person."
)


def interview(
    audience: str, personas: Sequence[Persona], model: str, caller: Caller
) -> list[Story]:
    """Ask each persona five questions. Its replies are the passages of its story."""
    speakers, requests = [], []
    for question in _QUESTIONS:
        for number, persona in enumerate(personas):
            instructions = role(audience, persona) + _INSTRUCTION
            speakers.append(number)
            requests.append(
                caller.build_request(model, instructions, {"question": question}, _read_reply)
            )
    replies = caller.ask(requests)

    stories = [Story(Canon(facts=tuple(_facts(persona))), [], [], []) for persona in personas]
    for passage, (speaker, reply) in enumerate(zip(speakers, replies, strict=True), 1):
        if not reply:
            continue
        story = stories[speaker]
        story.lines.append(SpokenLine(passage, str(speaker), reply))
        # With no fact to contradict, a persona's claims would only lower the contradiction rate.
        if story.canon.facts:
            story.claims.extend(claims_in(passage, reply, story.canon))
    return stories


def _read_reply(text: str) -> str:
    words = text.strip().strip('"“”').strip()
    if not words:
        raise InvalidReplyError("had no words")
    return words


def _facts(persona: Persona) -> list[str]:
    """What is true of four in five of a persona's reviews, since it may speak as any of them."""
    profile = persona.profile

    def nearly_all(counts: Mapping[T, int]) -> list[T]:
        return [name for name, count in counts.items() if count >= _NEARLY_ALL * profile.reviews]

    top = max(profile.ratings)
    middle = (min(profile.ratings) + top) / 2
    happy = sum(count for rating, count in profile.ratings.items() if rating > middle)
    unhappy = sum(count for rating, count in profile.ratings.items() if rating < middle)
    facts = nearly_all({"I like the app.": happy, "I am unhappy with the app.": unhappy})
    facts += [f"I rated the app {rating} out of {top}." for rating in nearly_all(profile.ratings)]
    platforms = nearly_all(profile.platforms)
    facts += [f"I use the app on {platform}." for platform in platforms if platform != "unknown"]
    return facts
