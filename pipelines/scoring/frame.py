"""A frozen frame: a small store of its own, whose reviews, labels and real answers only an erasure changes."""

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
CODEBOOK, REAL_ANSWERS = "codebook.json", "real_answers.json"


class Fixed(Document):
    """The part of one audience's method that decides what is measured."""

    as_of: dt.date
    test_days: int
    themes: TopicSettings
    features: TopicSettings
    questions: QuestionSettings


class Configuration(Document):
    """The part that decides the answers. It can hold no address or key, so a bundle cannot bring one."""

    personas: PersonaSettings
    retriever: Retriever
    model: Label | None
    asking: Asking | None
    facts: ModelFacts | None


class FrameManifest(Document):
    name: str = Field(pattern=f"^{NAME}$")
    version: int = Field(ge=1)
    kind: Literal["frozen", "snapshot"]
    frozen_at: dt.datetime
    audiences: dict[AudienceName, Fixed] = Field(min_length=1)
    files: dict[str, str]
    """The SHA-256 of each, by its path in the frame."""
    versions: dict[str, str]
    configuration: Configuration | None = None
    """Of a snapshot's figures."""
    erased: int = 0
    """How many reviews it has lost since it was frozen."""


@dataclass(frozen=True)
class Frame:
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
        """It hashes the manifest, and so every file. A snapshot's is its bundle's id, until it loses a review."""
        return digest(self.manifest_path.read_bytes())

    @property
    def restored(self) -> Restored | None:
        return (
            read_document(path, Restored)
            if (path := self.root / "restored.json").exists()
            else None
        )

    def check(self) -> None:
        for name, expected in self.manifest.files.items():
            if not (self.root / name).is_file() or checksum(self.root / name) != expected:
                raise DamageError(
                    f"{self.root / name} is not as it was frozen; restore it, or freeze a new version."
                )

    def audiences(self, only: str | None = None) -> list[str]:
        if only is not None and only not in self.manifest.audiences:
            raise InputError(
                f"{self.label} has no audience {only}; give one of {', '.join(self.manifest.audiences)}."
            )
        return [only] if only else list(self.manifest.audiences)

    def audience(self, given: str | None) -> str:
        if len(names := self.audiences(given)) > 1:
            raise InputError(
                f"{self.label} has several audiences; pass --audience with one of {', '.join(names)}."
            )
        return names[0]

    def as_of(self, audience: str, given: dt.date | None = None) -> dt.date:
        if given not in (None, day := self.manifest.audiences[audience].as_of):
            raise InputError(
                f"{self.label} is fixed as of {day}; leave out --as-of, or freeze another frame."
            )
        return day

    def method(self, answering: Method, audience: str) -> Method:
        """Its reviews are already those of the audience's scope."""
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
    """By name, then oldest first."""
    roots = (
        path.parent
        for path in store.frames.glob(f"{name}/*/frame.json")
        if path.parent.name.isdecimal()
    )
    return [
        Frame(root) for root in sorted(roots, key=lambda root: (root.parent.name, int(root.name)))
    ]


def framed_audiences(store: Store) -> set[str]:
    return {
        audience_store.audience
        for frame in frames_of(store)
        for audience_store in frame.store.audience_stores()
    }


def find_frame(store: Store, label: str) -> Frame:
    """`NAME@VERSION`, or `NAME` for its newest version."""
    _ = store.manifest
    frames = frames_of(store)
    if found := [
        each for each in frames if re.fullmatch(rf"{re.escape(label)}(@\d+)?", each.label)
    ]:
        return found[-1]
    cure = (
        f"give one of {', '.join(each.label for each in frames)}"
        if frames
        else "make one with `hindcast frame freeze`"
    )
    raise InputError(f"This home has no frame {label!r}; {cure}.")
