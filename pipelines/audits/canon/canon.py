"""A canon, and the passages that should keep to it."""

import functools
import re
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, StringConstraints

from pipelines.store.files import Document

Words = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1),
    AfterValidator(lambda text: re.sub(r"[^\S\n]+", " ", text)),
]
Kind = Literal[
    "status",
    "relationships",
    "facts",
    "open_loops",
    "promises",
    "constraints",
    "event",
    "earlier text",
]


class _Strict(Document):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)


class Entity(_Strict):
    name: Words
    aliases: tuple[Words, ...] = ()
    status: Words | None = None
    """It completes "NAME is …"."""


@dataclass(frozen=True)
class CanonEntry:
    kind: Kind
    text: str
    since: int = 0
    """The first passage for which it holds."""


class Canon(_Strict):
    """Each entry is a sentence that is true when the text begins."""

    simulated: bool = False
    entities: tuple[Entity, ...] = ()
    relationships: tuple[Words, ...] = ()
    facts: tuple[Words, ...] = ()
    open_loops: tuple[Words, ...] = ()
    promises: tuple[Words, ...] = ()
    constraints: tuple[Words, ...] = ()
    """No event can change these."""
    outline: tuple[Words, ...] = ()
    """What is to happen, in order."""
    voices: dict[Words, tuple[Words, ...]] = {}
    """Each speaker's earlier lines."""

    def entries(self) -> list[CanonEntry]:
        kinds: tuple[Kind, ...] = (
            "relationships",
            "facts",
            "open_loops",
            "promises",
            "constraints",
        )
        states = (
            f"{each.name[0].upper()}{each.name[1:]} is {each.status}."
            for each in self.entities
            if each.status
        )
        return [CanonEntry("status", text) for text in states] + [
            CanonEntry(kind, text) for kind in kinds for text in getattr(self, kind)
        ]

    @functools.cached_property
    def _names(self) -> dict[str, re.Pattern[str]]:
        known = {name: (name,) for name in self.voices} | {
            e.name: (e.name, *e.aliases) for e in self.entities
        }
        return {name: _pattern(spellings) for name, spellings in known.items()}

    def named_in(self, text: str) -> set[str]:
        return {name for name, pattern in self._names.items() if pattern.search(text)}

    def subject_of(self, sentence: str) -> str | None:
        """The one entity that it names, if it opens with them and not with something of theirs."""
        name = named.pop() if len(named := self.named_in(sentence)) == 1 else None
        opening = self._names[name].match(sentence) if name else None
        return name if opening and not sentence[opening.end() :].startswith(("'", "’")) else None

    def by_name(self, text: str) -> str:
        """With each alias as its entity's name, since a judge cannot know that the two are one."""
        if not (
            names := {alias.lower(): each.name for each in self.entities for alias in each.aliases}
        ):
            return text
        # An alias may be part of a name.
        spellings = tuple(
            spelling for each in self.entities for spelling in (each.name, *each.aliases)
        )
        return _pattern(spellings).sub(lambda found: names.get(found[0].lower(), found[0]), text)


class Passage(_Strict):
    text: Words
    speaker: Words | None = None
    """With one, it is all a line of theirs."""
    events: tuple[Words, ...] = ()
    """What happens here that changes the canon, each as the sentence that becomes true."""


@functools.lru_cache(maxsize=4096)
def _pattern(spellings: tuple[str, ...]) -> re.Pattern[str]:
    """Capitals must match, or Will would be any will. Only a Latin word has edges, since other scripts join theirs."""
    parts = []
    for each in sorted(spellings, key=len, reverse=True):
        loose = len(each) if each.islower() else 4 * each.lower().startswith("the ")
        parts.append(f"(?i:{re.escape(each[:loose])}){re.escape(each[loose:])}")
    return re.compile(rf"(?<![a-zA-ZÀ-ž])(?:{'|'.join(parts)})(?![a-zA-ZÀ-ž])")
