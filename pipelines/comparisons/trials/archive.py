"""A trial's stored files. Each is checked against its hash whenever it is read.

NUMBER/trial.json     the round's terms
NUMBER/seals.json     the hash of the terms, and a seal for each entry
NUMBER/labellers/     each audience's labeller
NUMBER/entries/       each entrant's file as it came, and the answers that were read from it
NUMBER/scores.json    which runs score the entries
"""

import datetime as dt
import functools
import hashlib
import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from pipelines.comparisons.trials.labeller import Labeller
from pipelines.comparisons.trials.terms import Terms
from pipelines.config.names import slugify
from pipelines.errors import DamageError, InputError
from pipelines.method.answerers.forecast.expected_error import Expected
from pipelines.method.answerers.outside import Submission
from pipelines.scoring.unseen.scores import UnseenQuestion
from pipelines.store.files import Document, read_document
from pipelines.store.locks import holding
from pipelines.store.store import Store

_NAME = r"[a-z0-9][a-z0-9_-]{0,63}"


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class BrokenSealError(DamageError):
    """A file of a trial is missing, or is not as it was sealed."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is not as it was sealed; restore it from a backup.")
        self.path = path


class Entry(Document):
    """The answers that were read from an entrant's file, by audience."""

    submissions: dict[str, Submission]
    expected: dict[str, dict[str, Expected]] = {}  # noqa: RUF012
    """The ranges of the built-in audience's own forecast, by audience and question."""


class Seal(Document):
    name: str
    claim: float | None
    sealed_at: dt.datetime
    sha256: str
    """The hash of the entrant's file."""
    suffix: str
    answers_sha256: str


class Seals(Document):
    """A round's register. An entry counts from the moment that this file is replaced."""

    terms_sha256: str
    seals: list[Seal]
    checksum: str

    @classmethod
    def of(cls, terms_sha256: str, seals: list[Seal]) -> Self:
        lines = [terms_sha256, *(seal.model_dump_json() for seal in seals)]
        checksum = sha256("\n".join(lines).encode())
        return cls(terms_sha256=terms_sha256, seals=seals, checksum=checksum)


class AudienceScores(Document):
    """How far one audience of a round has got."""

    reviews_id: str | None
    """A hash of the reviews that were counted. Null if the audience had none."""
    test_reviews: int = 0
    questions_ready: int = 0
    """How many questions have enough real answers."""
    builtin_run: str | None = None
    runs: dict[str, str] = {}  # noqa: RUF012
    """By entrant, the id of its run."""
    refusals: dict[str, str] = {}  # noqa: RUF012
    """By entrant, why a check refused its run."""
    withheld: list[UnseenQuestion] = []  # noqa: RUF012
    """The built-in audience's scores on the withheld themes, with the real answers."""
    no_score_reason: str | None = None


class RoundScores(Document):
    counted_on: dt.date
    is_scored: bool
    """False while the answers are only being counted."""
    seals_checksum: str
    audiences: dict[str, AudienceScores]


@dataclass(frozen=True)
class Round:
    store: Store
    root: Path

    @property
    def terms_path(self) -> Path:
        return self.root / "trial.json"

    @property
    def seals_path(self) -> Path:
        return self.root / "seals.json"

    @property
    def scores_path(self) -> Path:
        return self.root / "scores.json"

    def labeller_path(self, audience: str) -> Path:
        return self.root / "labellers" / f"{audience}.json"

    def file_path(self, seal: Seal) -> Path:
        return self.root / "entries" / f"{seal.sha256}{seal.suffix}"

    def answers_path(self, seal: Seal) -> Path:
        return self.root / "entries" / f"{seal.answers_sha256}.answers.json"

    def seals(self) -> Seals:
        try:
            stored = Seals.model_validate_json(self.seals_path.read_bytes())
        except (FileNotFoundError, ValidationError):
            raise BrokenSealError(self.seals_path) from None
        if stored != Seals.of(stored.terms_sha256, stored.seals):
            raise BrokenSealError(self.seals_path)
        return stored

    @functools.cached_property
    def terms_sha256(self) -> str:
        return self.seals().terms_sha256

    @functools.cached_property
    def terms(self) -> Terms:
        return Terms.model_validate_json(_read_sealed(self.terms_path, self.terms_sha256))

    def labeller(self, audience: str) -> Labeller:
        expected = self.terms.audiences[audience].labeller_sha256
        return Labeller.model_validate_json(_read_sealed(self.labeller_path(audience), expected))

    def file(self, seal: Seal) -> bytes:
        return _read_sealed(self.file_path(seal), seal.sha256)

    def entry(self, seal: Seal) -> Entry:
        return Entry.model_validate_json(_read_sealed(self.answers_path(seal), seal.answers_sha256))

    def scores(self) -> RoundScores | None:
        return read_document(self.scores_path, RoundScores) if self.scores_path.exists() else None

    def check(self) -> None:
        """Raise `BrokenSealError` if the terms, a labeller or an entry has changed."""
        for audience, terms in self.terms.audiences.items():
            _read_sealed(self.labeller_path(audience), terms.labeller_sha256)
        for seal in self.seals().seals:
            self.file(seal)
            _read_sealed(self.answers_path(seal), seal.answers_sha256)


@dataclass(frozen=True)
class Trial:
    store: Store
    name: str
    root: Path

    @classmethod
    def named(cls, store: Store, name: str) -> "Trial":
        """The trial of this name, which need not have been opened."""
        if not re.fullmatch(_NAME, name):
            raise InputError(
                f"A trial cannot be called {name!r}; use up to 64 lower-case letters, digits, "
                f"hyphens and underscores, such as {slugify(name) or 'spring'}."
            )
        return cls(store, name, store.trials / name)

    def round_folders(self) -> list[Path]:
        folders = (path for path in self.root.glob("*/") if path.name.isdecimal())
        return sorted(folders, key=lambda path: int(path.name))

    def audiences(self) -> set[str]:
        """The audiences of any round. No file is read, so this works for a damaged trial too."""
        return {path.stem for path in self.root.glob("[0-9]*/labellers/*.json")}

    def rounds(self) -> list[Round]:
        """The rounds, oldest first. Raises `BrokenSealError` if one is missing from among them."""
        rounds = [Round(self.store, folder) for folder in self.round_folders()]
        previous_sha256 = None
        for number, each in enumerate(rounds, 1):
            if each.terms.previous_sha256 != previous_sha256:
                missing = self.root / str(max(1, each.terms.number - 1))
                raise BrokenSealError(missing if each.terms.number != number else each.terms_path)
            previous_sha256 = each.terms_sha256
        return rounds

    def locked(self, activity: str) -> AbstractContextManager[None]:
        return holding(self.root / f".{activity}.lock")


def trials_of(store: Store) -> list[Trial]:
    """The trials that users have opened, by name."""
    trials = (Trial(store, path.name, path) for path in sorted(store.trials.glob("[!.]*/")))
    return [trial for trial in trials if trial.round_folders()]


def find_trial(store: Store, name: str) -> Trial:
    _ = store.manifest  # Reading it refuses a store that cannot be opened.
    trials = {trial.name: trial for trial in trials_of(store)}
    if name in trials:
        return trials[name]
    advice = f"give one of {', '.join(trials)}" if trials else "open one with `hindcast trial open`"
    raise InputError(f"This home has no trial {name!r}; {advice}.")


def _read_sealed(path: Path, expected_sha256: str) -> bytes:
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        raise BrokenSealError(path) from None
    if sha256(content) != expected_sha256:
        raise BrokenSealError(path)
    return content
