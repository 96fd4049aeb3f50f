"""What a text asserts, and who says what in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pipelines.audits.canon.canon import Canon, CanonEntry, Passage

_QUOTED = re.compile(
    r'“([^”]*)”|"([^"]*)"|«([^»]*)»|「([^」]*)」|(?<!\w)[‘\'](\w.*?[.,!?…—])[’\'](?!\w)'
)
_BREAK = re.compile(
    r"(?<!\bMr\.)(?<!\bMrs\.)(?<!\bMs\.)(?<!\bDr\.)(?<!\bSt\.)(?<=[.!?…])\s+|(?<=[。！？])|\n+"
)
_SPOKEN = "\ue000"
_PRONOUN = re.compile(r"^(?:He|She)\b")
_MAJOR = re.compile(
    r"\b(?:die[ds]?|dead|death|kill\w*|murder\w*|poison\w*|marri\w+|wife|husband|divorc\w+|pregnant|born|father|mother"
    r"|sons?|daughters?|sisters?|brothers?|twins?|heir\w*|inherit\w*|betray\w*|traitor|spy|secret\w*|destroy\w*"
    r"|crowned|exiled|banished|arrested|immortal)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Claim:
    passage: int
    text: str
    written: str | None = None
    """Where the text had a pronoun."""

    @property
    def major(self) -> bool:
        """Whether it has an English word for death, kinship, betrayal or a like turn."""
        return bool(_MAJOR.search(self.text))


@dataclass(frozen=True)
class SpokenLine:
    passage: int
    speaker: str
    text: str


@dataclass(frozen=True)
class Story:
    canon: Canon
    claims: list[Claim]
    events: list[CanonEntry]
    lines: list[SpokenLine]

    @classmethod
    def of(cls, canon: Canon, passages: Sequence[Passage]) -> "Story":
        """Speech claims nothing, since a character may lie."""
        numbered = list(enumerate(passages, 1))
        return cls(
            canon,
            [
                claim
                for at, each in numbered
                if not each.speaker
                for claim in claims_in(at, each.text, canon)
            ],
            [CanonEntry("event", event, at) for at, each in numbered for event in each.events],
            [line for at, each in numbered for line in _lines(at, each, canon)],
        )


def claims_in(passage: int, text: str, canon: Canon) -> Iterator[Claim]:
    """Each sentence but questions. An opening "he" or "she" is whoever opened the last one, if it named nobody else."""
    subject = None
    for piece in _BREAK.split(_QUOTED.sub(_unspoken, text)):
        sentence = written = " ".join(piece.replace(_SPOKEN, " ").split())
        if subject and (pronoun := _PRONOUN.match(written)):
            sentence = f"{subject[0].upper()}{subject[1:]}{written[pronoun.end() :]}"
        subject = canon.subject_of(sentence)
        if re.search(r"\w", sentence) and not sentence.endswith(("?", "？")):
            yield Claim(passage, sentence, written if written != sentence else None)


def _unspoken(quoted: re.Match[str]) -> str:
    """A quoted name or title stays. Speech goes, so that only who spoke is left."""
    if not _is_speech(words := _inside(quoted)):
        return words
    return f" {_SPOKEN}\n" if words.endswith(".") else f" {_SPOKEN} "


def _is_speech(words: str) -> bool:
    return words.rstrip().endswith(tuple(".,!?…—。！？"))


def _inside(quoted: re.Match[str]) -> str:
    return "".join(quoted.groups(""))


def _lines(at: int, passage: Passage, canon: Canon) -> Iterator[SpokenLine]:
    """Speech is the line of the one entity that its paragraph names outside it."""
    if passage.speaker:
        known = canon.named_in(passage.speaker)
        yield SpokenLine(at, known.pop() if len(known) == 1 else passage.speaker, passage.text)
        return
    for paragraph in passage.text.splitlines():
        speech = " ".join(filter(_is_speech, map(_inside, _QUOTED.finditer(paragraph))))
        if speech and len(named := canon.named_in(_QUOTED.sub(" ", paragraph))) == 1:
            yield SpokenLine(at, named.pop(), speech)
