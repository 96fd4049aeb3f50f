"""A round: one batch of reviews that was put before raters.

A round refers to reviews and holds no text, so erasing a review leaves nothing of it here.
"""

import datetime as dt
from pathlib import Path
from typing import Literal

from pipelines.audits.labels.scales import Choices, Task
from pipelines.config.labels import Scale
from pipelines.method.labels.topics import Topic
from pipelines.store.files import D, Document, read_document, write_document
from pipelines.store.store import AudienceStore

FixtureKind = Literal["holdout", "regression"]


class SheetItem(Document):
    """One row of a sheet: a review, and the task that it is rated for."""

    id: str
    task: Task
    review: str
    version: str
    feature: str | None = None
    """The feature whose tone is asked for. Null for the themes task."""


class RoundDesign(Document):
    """The options that a round was drawn with. The same design gives the same round."""

    fixture: FixtureKind
    as_of: dt.date
    seed: int
    items: int
    tones: int
    overlap: float
    again: int
    raters: list[str]
    only: list[str]
    """The themes to ask about. Empty for all."""
    scales: dict[Task, Scale]


class Share(Document):
    """How common one kind of review is in the window, and in the sample."""

    reviews: float
    sample: float


class Round(Document):
    """The items that were drawn, and which rater got which."""

    number: int
    order: RoundDesign
    test_days: int
    themes: list[Topic]
    features: list[Topic]
    items: list[SheetItem]
    sheets: dict[str, list[SheetItem]]
    """Each rater's items, in their order. Some may be from earlier rounds."""
    mix: dict[str, dict[str, Share]]
    """The shares by trait, such as language, and then by its value."""

    def choices(self, task: Task) -> Choices:
        return Choices(task, self.order.scales[task])

    @property
    def headings(self) -> dict[str, str]:
        """Each theme's column heading. It is numbered, so that it cannot clash with another."""
        return {
            theme.name: f"{number}. {theme.name}" for number, theme in enumerate(self.themes, 1)
        }


def rounds_of(audience_store: AudienceStore) -> list[Round]:
    return read_numbered(audience_store.rounds, Round)


def numbered_paths(folder: Path) -> list[Path]:
    """The files 1.json, 2.json and so on in a folder, in order."""
    return sorted(
        (path for path in folder.glob("*.json") if path.stem.isdecimal()),
        key=lambda path: int(path.stem),
    )


def read_numbered(folder: Path, kind: type[D]) -> list[D]:
    return [read_document(path, kind) for path in numbered_paths(folder)]


def next_number(folder: Path) -> int:
    return max((int(path.stem) for path in numbered_paths(folder)), default=0) + 1


def write_numbered(folder: Path, document: Document) -> Path:
    """Write the folder's next file. The caller holds the audience's lock on its labels."""
    path = folder / f"{next_number(folder)}.json"
    write_document(path, document)
    return path
