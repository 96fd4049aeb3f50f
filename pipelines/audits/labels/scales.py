"""What a rater may answer, and which of the labeller's classes each answer stands for."""

from dataclasses import dataclass
from typing import Literal

from pipelines.audits.agreement.ratings_file import as_number
from pipelines.config.labels import Scale
from pipelines.method.labels.sentiment import TONES

Task = Literal["themes", "tone"]

YES, NO, UNSURE, NOT_ABOUT = "yes", "no", "unsure", "not about it"
CLASSES: dict[Task, tuple[str, ...]] = {"themes": (NO, YES), "tone": (*TONES, NOT_ABOUT)}

_SHORT: dict[Task, dict[str, str]] = {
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
    task: Task
    scale: Scale

    @property
    def numeric(self) -> bool:
        return self.scale.kind != "categories"

    @property
    def points(self) -> list[str]:
        """In rising order."""
        if self.numeric:
            return [str(point) for point in range(1, self.scale.points + 1)]
        return [NO, YES] if self.task == "themes" else list(TONES)

    @property
    def answers(self) -> list[str]:
        return [*self.points, *[NOT_ABOUT] * (self.task == "tone"), UNSURE]

    def meanings(self) -> dict[str, str]:
        """Of the points of a numeric scale."""
        half, middle = self.scale.points // 2, ["neither"] * (self.scale.points % 2)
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
        """None for what is no answer."""
        words = " ".join(written.casefold().split())
        words = words if (number := as_number(words)) is None else f"{number:g}"
        spellings = (
            {meaning.casefold(): point for point, meaning in self.meanings().items()}
            if self.numeric
            else {}
        )
        spellings = (
            (spellings or _SHORT[self.task])
            | {"?": UNSURE}
            | {answer: answer for answer in self.answers}
        )
        return spellings.get(words)

    def class_of(self, point: str) -> str | None:
        """The middle of a scale is neutral for a tone, and says nothing about a theme."""
        if not self.numeric:
            return point
        side = (2 * int(point) > self.scale.points + 1) - (2 * int(point) < self.scale.points + 1)
        return TONES[side + 1] if self.task == "tone" else (NO, None, YES)[side + 1]
