"""The inputs of the check: a canon of established facts, and passages of generated text."""

import functools
import re
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, StringConstraints

from pipelines.store.files import Document

Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1),
    AfterValidator(lambda text: re.sub(r"[^\S\n]+", " ", text)),
]
EntryKind = Literal[
    "status",
    "relationships",
    "facts",
    "open_loops",
    "promises",
    "constraints",
    "event",
    "earlier text",
]


class _CanonRecord(Document):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)


class Entity(_CanonRecord):
    """A character, or anything else that the text refers to by name."""

    name: Text
    aliases: tuple[Text, ...] = ()
    status: Text | None = None
    """The words that complete the sentence "NAME is …", such as "in prison"."""


@dataclass(frozen=True)
class CanonEntry:
    """One established sentence, which claims are checked against."""

    kind: EntryKind
    text: str
    since: int = 0
    """The number of the first passage in which the sentence is true."""


class Canon(_CanonRecord):
    """What is established about a story, as sentences that are true when the text begins."""

    simulated: bool = False
    entities: tuple[Entity, ...] = ()
    relationships: tuple[Text, ...] = ()
    facts: tuple[Text, ...] = ()
    open_loops: tuple[Text, ...] = ()
    promises: tuple[Text, ...] = ()
    constraints: tuple[Text, ...] = ()
    """The rules of the world, which no event can change."""
    outline: tuple[Text, ...] = ()
    """The beats that are to happen, in order."""
    voices: dict[Text, tuple[Text, ...]] = {}
    """Each speaker's earlier lines."""

    def entries(self) -> list[CanonEntry]:
        """Every established sentence, starting with the entities' statuses."""
        entries = [
            CanonEntry("status", f"{capitalise(entity.name)} is {entity.status}.")
            for entity in self.entities
            if entity.status
        ]
        for kind in ("relationships", "facts", "open_loops", "promises", "constraints"):
            entries += [CanonEntry(kind, text) for text in getattr(self, kind)]
        return entries

    @functools.cached_property
    def _name_patterns(self) -> dict[str, re.Pattern[str]]:
        spellings: dict[str, tuple[str, ...]] = {speaker: (speaker,) for speaker in self.voices}
        for entity in self.entities:
            spellings[entity.name] = (entity.name, *entity.aliases)
        return {name: _name_pattern(each) for name, each in spellings.items()}

    def named_in(self, text: str) -> set[str]:
        """The entities and speakers that the text mentions, by name or by alias."""
        return {name for name, pattern in self._name_patterns.items() if pattern.search(text)}

    def subject_of(self, sentence: str) -> str | None:
        """The entity that opens a sentence, if it is the only one named and is not a possessive."""
        named = self.named_in(sentence)
        if len(named) != 1:
            return None
        name = named.pop()
        opening = self._name_patterns[name].match(sentence)
        if not opening or sentence[opening.end() :].startswith(("'", "’")):
            return None
        return name

    def replace_aliases(self, text: str) -> str:
        """Replace each alias by its entity's name, since a judge cannot know they are the same."""
        names = {alias.lower(): entity.name for entity in self.entities for alias in entity.aliases}
        if not names:
            return text
        # Names are matched too, so that an alias inside a name is left alone.
        spellings = tuple(
            spelling for entity in self.entities for spelling in (entity.name, *entity.aliases)
        )
        pattern = _name_pattern(spellings)
        return pattern.sub(lambda match: names.get(match[0].lower(), match[0]), text)


class Passage(_CanonRecord):
    """A paragraph of generated text, or one spoken line."""

    text: Text
    speaker: Text | None = None
    """If a speaker is given, the whole passage is a line that they speak."""
    events: tuple[Text, ...] = ()
    """What happens here that changes the canon, each as the sentence that becomes true."""


def capitalise(name: str) -> str:
    """Make the first letter a capital, and leave the others as they are."""
    return name[0].upper() + name[1:]


@functools.lru_cache(maxsize=4096)
def _name_pattern(spellings: tuple[str, ...]) -> re.Pattern[str]:
    """A pattern that matches any of these spellings of a name, longest first.

    A name's capitals must match, or "Will" would match every "will". A name may not touch a Latin
    letter. It may touch the letters of other scripts, some of which have no spaces between words.
    """
    alternatives = []
    for spelling in sorted(spellings, key=len, reverse=True):
        if spelling.islower():
            any_case, exact = spelling, ""
        elif spelling.lower().startswith("the "):
            any_case, exact = spelling[:4], spelling[4:]
        else:
            any_case, exact = "", spelling
        alternatives.append(f"(?i:{re.escape(any_case)}){re.escape(exact)}")
    return re.compile(rf"(?<![a-zA-ZÀ-ž])(?:{'|'.join(alternatives)})(?![a-zA-ZÀ-ž])")
