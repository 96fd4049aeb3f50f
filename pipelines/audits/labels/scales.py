"""What a rater may answer, and which of the labeller's classes each answer stands for."""

from dataclasses import dataclass
from typing import Literal

from pipelines.audits.cells import as_number
from pipelines.config.labels import Scale
from pipelines.method.labels.sentiment import TONES

Task = Literal["themes", "tone"]

YES, NO, UNSURE, NOT_ABOUT = "yes", "no", "unsure", "not about it"
CLASSES: dict[Task, tuple[str, ...]] = {"themes": (NO, YES), "tone": (*TONES, NOT_ABOUT)}

_ABBREVIATIONS: dict[Task, dict[str, str]] = {
    "themes": {
        **dict.fromkeys(("y", "x", "1", "true", "✓", "✔"), YES),
        **dict.fromkeys(("n", "0", "false"), NO),
    },
    "tone": {
        "neg": TONES[0],
        "neu": TONES[1],
        "pos": TONES[2],
        "-1": TONES[0],
        "0": TONES[1],
        "1": TONES[2],
    },
}
_AGREEMENT = ("strongly disagree", "disagree", "somewhat disagree", "neither")


@dataclass(frozen=True)
class Choices:
    """The answers that a rater can choose from, for one task on one scale."""

    task: Task
    scale: Scale

    @property
    def numeric(self) -> bool:
        return self.scale.kind != "categories"

    @property
    def points(self) -> list[str]:
        """The answers that lie on the scale, from low to high."""
        if self.numeric:
            return [str(point) for point in range(1, self.scale.points + 1)]
        return [NO, YES] if self.task == "themes" else list(TONES)

    @property
    def answers(self) -> list[str]:
        """Every allowed answer, with "unsure" last."""
        if self.task == "tone":
            return [*self.points, NOT_ABOUT, UNSURE]
        return [*self.points, UNSURE]

    def meanings(self) -> dict[str, str]:
        """The words for each point of a numeric scale, such as "somewhat agree"."""
        half = self.scale.points // 2
        middle = ["neither"] if self.scale.points % 2 else []
        if self.scale.adjectives:
            degrees = ("very", "fairly", "slightly")[:half]
            low, high = (
                [f"{degree} {word}" for degree in degrees] for word in self.scale.adjectives
            )
        else:
            low = list(_AGREEMENT[:half])
            high = [words.replace("disagree", "agree") for words in low]
        return dict(zip(self.points, [*low, *middle, *reversed(high)], strict=True))

    def read(self, written: str) -> str | None:
        """The allowed answer that a cell spells, or None if it spells none."""
        words = " ".join(written.casefold().split())
        number = as_number(words)
        if number is not None:
            words = f"{number:g}"

        if self.numeric:
            spellings = {meaning.casefold(): point for point, meaning in self.meanings().items()}
        else:
            spellings = dict(_ABBREVIATIONS[self.task])
        spellings["?"] = UNSURE
        spellings |= {answer: answer for answer in self.answers}
        return spellings.get(words)

    def class_of(self, point: str) -> str | None:
        """The labeller's class that a point stands for.

        The middle of a numeric scale is neutral for a tone, and says nothing about a theme.
        """
        if not self.numeric:
            return point
        low, middle, high = TONES if self.task == "tone" else (NO, None, YES)
        midpoint = (self.scale.points + 1) / 2
        if int(point) == midpoint:
            return middle
        return high if int(point) > midpoint else low
