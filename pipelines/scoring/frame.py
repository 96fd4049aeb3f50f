"""Frozen frames and snapshots.

A frame is a small store of its own. It fixes the reviews, labels and real answers, so that methods
can be compared on the same data. Only an erasure changes it.
"""

import datetime as dt
import functools
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from pipelines.config.llm import Asking, ModelFacts
from pipelines.config.names import AudienceName, Label
from pipelines.config.retrieval import Retriever
from pipelines.config.settings import Method, PersonaSettings, QuestionSettings, TopicSettings
from pipelines.errors import DamageError, InputError
from pipelines.method.labels.codebook import Codebook
from pipelines.scoring.real_answers import RealAnswers
from pipelines.scoring.slices import Restored
from pipelines.store.files import Document, digest, read_document
from pipelines.store.store import Store

SNAPSHOT = "snapshot"
"""The name under which snapshots are numbered."""
NAME = r"[a-z0-9][a-z0-9_.-]{0,63}"
"""The pattern that a frame's name must match."""
CODEBOOK = "codebook.json"
REAL_ANSWERS = "real_answers.json"


class Fixed(Document):
    """The part of one audience's method that decides what is measured."""

    as_of: dt.date
    test_days: int
    themes: TopicSettings
    features: TopicSettings
    questions: QuestionSettings
    labeller: Literal["nli"] | None = None


class Configuration(Document):
    """The part of a method that decides the answers.

    It has no field for an address or a key, so a bundle from someone else cannot supply either.
    """

    personas: PersonaSettings
    retriever: Retriever
    model: Label | None
    asking: Asking | None
    facts: ModelFacts | None


class FrameManifest(Document):
    """The contents of a frame's `frame.json`."""

    name: str = Field(pattern=f"^{NAME}$")
    version: int = Field(ge=1)
    kind: Literal["frozen", "snapshot"]
    frozen_at: dt.datetime
    audiences: dict[AudienceName, Fixed] = Field(min_length=1)
    files: dict[str, str]
    """The SHA-256 of each file, by its path in the frame."""
    versions: dict[str, str]
    configuration: Configuration | None = None
    """The settings that produced a snapshot's figures."""
    erased: int = 0
    """How many reviews have been erased from the frame since it was frozen."""


@dataclass(frozen=True)
class Frame:
    """One version of a frame, in the folder `NAME/VERSION`."""

    root: Path

    @property
    def label(self) -> str:
        return f"{self.root.parent.name}@{self.root.name}"

    @property
    def store(self) -> Store:
        return Store(self.root)

    @property
    def manifest_path(self) -> Path:
        return self.root / "frame.json"

    @functools.cached_property
    def manifest(self) -> FrameManifest:
        return read_document(self.manifest_path, FrameManifest)

    @functools.cached_property
    def id(self) -> str:
        """A hash of the manifest, and so of every file.

        A snapshot's id is also the id of its bundle, until a review is erased from it.
        """
        return digest(self.manifest_path.read_bytes())

    @property
    def restored(self) -> Restored | None:
        """When and where a snapshot was restored from a bundle, if it was."""
        path = self.root / "restored.json"
        return read_document(path, Restored) if path.exists() else None

    def check(self) -> None:
        """Raise `DamageError` if any file is missing or differs from its checksum."""
        for name, expected in self.manifest.files.items():
            path = self.root / name
            if not path.is_file() or checksum(path) != expected:
                raise DamageError(
                    f"{path} is not as it was frozen; restore it, or freeze a new version."
                )

    def audiences(self, only: str | None = None) -> list[str]:
        """The names of all the frame's audiences, or just `only`, which must be among them."""
        names = list(self.manifest.audiences)
        if only is not None and only not in names:
            raise InputError(
                f"{self.label} has no audience {only}; give one of {', '.join(names)}."
            )
        return [only] if only else names

    def audience(self, given: str | None) -> str:
        """The audience that the user named, or else the frame's only audience."""
        names = self.audiences(given)
        if len(names) > 1:
            raise InputError(
                f"{self.label} has several audiences; "
                f"pass --audience with one of {', '.join(names)}."
            )
        return names[0]

    def as_of(self, audience: str, given: dt.date | None = None) -> dt.date:
        """The date at which the audience was frozen. Refuses a `given` date that differs."""
        day = self.manifest.audiences[audience].as_of
        if given is not None and given != day:
            raise InputError(
                f"{self.label} is fixed as of {day}; leave out --as-of, or freeze another frame."
            )
        return day

    def method(self, answering: Method, audience: str) -> Method:
        """The method `answering`, with the settings that the frame fixes in place of its own.

        The scope is dropped, since the frame holds only reviews that were in scope.
        """
        fixed = dict(self.manifest.audiences[audience])
        del fixed["as_of"]
        return answering.model_copy(update=fixed | {"scope": None, "frame": self.id})

    def codebook(self, audience: str) -> Codebook:
        return read_document(self.store.for_audience(audience).frozen / CODEBOOK, Codebook)

    def real_answers(self, audience: str) -> RealAnswers:
        return read_document(self.store.for_audience(audience).frozen / REAL_ANSWERS, RealAnswers)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def frames_of(store: Store, name: str = "[!.]*") -> list[Frame]:
    """The store's frames that match the glob `name`, sorted by name and then by version."""
    roots = (
        path.parent
        for path in store.frames.glob(f"{name}/*/frame.json")
        if path.parent.name.isdecimal()
    )
    return [
        Frame(root) for root in sorted(roots, key=lambda root: (root.parent.name, int(root.name)))
    ]


def framed_audiences(store: Store) -> set[str]:
    """The names of the audiences that any frame holds."""
    return {
        audience_store.audience
        for frame in frames_of(store)
        for audience_store in frame.store.audience_stores()
    }


def find_frame(store: Store, label: str) -> Frame:
    """Find a frame by `NAME@VERSION`, or by `NAME` for its newest version."""
    _ = store.manifest  # Reading it refuses a store that cannot be opened.
    frames = frames_of(store)
    pattern = rf"{re.escape(label)}(@\d+)?"
    matches = [frame for frame in frames if re.fullmatch(pattern, frame.label)]
    if matches:
        return matches[-1]
    if frames:
        advice = f"give one of {', '.join(frame.label for frame in frames)}"
    else:
        advice = "make one with `hindcast frame freeze`"
    raise InputError(f"This home has no frame {label!r}; {advice}.")
