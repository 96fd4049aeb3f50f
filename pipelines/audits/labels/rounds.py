"""What was put before raters. A round refers to reviews and holds no text, so an erased review leaves it."""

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
    id: str
    task: Task
    review: str
    version: str
    feature: str | None = None
    """What a tone is about."""


class RoundDesign(Document):
    """What was asked for. The same order gives the same round."""

    fixture: FixtureKind
    as_of: dt.date
    seed: int
    items: int
    tones: int
    overlap: float
    again: int
    raters: list[str]
    only: list[str]
    scales: dict[Task, Scale]


class Share(Document):
    reviews: float
    sample: float


class Round(Document):
    number: int
    order: RoundDesign
    test_days: int
    themes: list[Topic]
    features: list[Topic]
    items: list[SheetItem]
    sheets: dict[str, list[SheetItem]]
    """Each rater's items, in their order. Some may be from earlier rounds."""
    mix: dict[str, dict[str, Share]]

    def choices(self, task: Task) -> Choices:
        return Choices(task, self.order.scales[task])

    @property
    def headings(self) -> dict[str, str]:
        """Each theme's column. The number keeps it apart from any other."""
        return {
            theme.name: f"{number}. {theme.name}" for number, theme in enumerate(self.themes, 1)
        }


def rounds_of(audience_store: AudienceStore) -> list[Round]:
    return read_numbered(audience_store.rounds, Round)


def numbered(folder: Path) -> list[Path]:
    return sorted(
        (path for path in folder.glob("*.json") if path.stem.isdecimal()),
        key=lambda path: int(path.stem),
    )


def read_numbered(folder: Path, kind: type[D]) -> list[D]:
    return [read_document(path, kind) for path in numbered(folder)]


def next_number(folder: Path) -> int:
    return max((int(path.stem) for path in numbered(folder)), default=0) + 1


def write_numbered(folder: Path, document: Document) -> Path:
    """The caller holds the audience's lock on its labels."""
    write_document(path := folder / f"{next_number(folder)}.json", document)
    return path
