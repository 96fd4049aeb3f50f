"""Splitting a text into the claims that its narration makes, and the lines that are spoken."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pipelines.audits.canon.canon import Canon, CanonEntry, Passage, capitalise

_QUOTED = re.compile(
    r'“([^”]*)”|"([^"]*)"|«([^»]*)»|「([^」]*)」|(?<!\w)[‘\'](\w.*?[.,!?…—])[’\'](?!\w)'
)
_SENTENCE_BREAK = re.compile(
    r"(?<!\bMr\.)(?<!\bMrs\.)(?<!\bMs\.)(?<!\bDr\.)(?<!\bSt\.)(?<=[.!?…])\s+|(?<=[。！？])|\n+"
)
_SPEECH_MARK = "\ue000"
"""A private-use character that marks where speech was removed."""
_PRONOUN = re.compile(r"^(?:He|She)\b")
_MAJOR = re.compile(
    r"\b(?:die[ds]?|dead|death|kill\w*|murder\w*|poison\w*|marri\w+|wife|husband|divorc\w+"
    r"|pregnant|born|father|mother|sons?|daughters?|sisters?|brothers?|twins?|heir\w*|inherit\w*"
    r"|betray\w*|traitor|spy|secret\w*|destroy\w*|crowned|exiled|banished|arrested|immortal)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Claim:
    """One sentence of narration."""

    passage: int
    text: str
    written: str | None = None
    """The original sentence, if `text` has a name in place of its opening pronoun."""

    @property
    def major(self) -> bool:
        """Whether the claim has an English word for death, kinship, betrayal or the like."""
        return bool(_MAJOR.search(self.text))


@dataclass(frozen=True)
class SpokenLine:
    passage: int
    speaker: str
    text: str


@dataclass(frozen=True)
class Story:
    """A canon, with the claims, events and spoken lines of a text that should follow it."""

    canon: Canon
    claims: list[Claim]
    events: list[CanonEntry]
    lines: list[SpokenLine]

    @classmethod
    def of(cls, canon: Canon, passages: Sequence[Passage]) -> "Story":
        story = cls(canon, claims=[], events=[], lines=[])
        for number, passage in enumerate(passages, 1):
            # Speech claims nothing, since a character may lie.
            if not passage.speaker:
                story.claims.extend(claims_in(number, passage.text, canon))
            story.events.extend(CanonEntry("event", event, number) for event in passage.events)
            story.lines.extend(_spoken_lines(number, passage, canon))
        return story


def claims_in(passage: int, text: str, canon: Canon) -> Iterator[Claim]:
    """Each sentence of narration that is not a question.

    An opening "he" or "she" is replaced by the subject of the previous sentence, if that is clear.
    """
    subject = None
    for piece in _SENTENCE_BREAK.split(_QUOTED.sub(_remove_speech, text)):
        written = " ".join(piece.replace(_SPEECH_MARK, " ").split())
        sentence = written
        pronoun = _PRONOUN.match(written)
        if subject and pronoun:
            sentence = capitalise(subject) + written[pronoun.end() :]
        subject = canon.subject_of(sentence)
        if re.search(r"\w", sentence) and not sentence.endswith(("?", "？")):
            yield Claim(passage, sentence, written if written != sentence else None)


def _remove_speech(quoted: re.Match[str]) -> str:
    """Replace quoted speech by a mark. A quoted name or title only loses its quotation marks."""
    words = _inside_quotes(quoted)
    if not _is_speech(words):
        return words
    return f" {_SPEECH_MARK}\n" if words.endswith(".") else f" {_SPEECH_MARK} "


def _is_speech(words: str) -> bool:
    """Whether quoted words end in punctuation, as speech does and a title does not."""
    return words.rstrip().endswith(tuple(".,!?…—。！？"))


def _inside_quotes(quoted: re.Match[str]) -> str:
    return "".join(quoted.groups(""))


def _spoken_lines(number: int, passage: Passage, canon: Canon) -> Iterator[SpokenLine]:
    """A passage's speech. A paragraph's speaker is the only entity named outside its quotes."""
    if passage.speaker:
        named = canon.named_in(passage.speaker)
        speaker = named.pop() if len(named) == 1 else passage.speaker
        yield SpokenLine(number, speaker, passage.text)
        return
    for paragraph in passage.text.splitlines():
        quotations = [_inside_quotes(quoted) for quoted in _QUOTED.finditer(paragraph)]
        speech = " ".join(words for words in quotations if _is_speech(words))
        named = canon.named_in(_QUOTED.sub(" ", paragraph))
        if speech and len(named) == 1:
            yield SpokenLine(number, named.pop(), speech)
