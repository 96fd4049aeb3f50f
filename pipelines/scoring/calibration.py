"""Whether the audience knew how wrong it would be."""

from collections.abc import Sequence

import numpy as np

from pipelines.scoring.metrics import family_mean
from pipelines.scoring.question_scores import ScoredQuestion
from pipelines.store.files import Document


class Calibration(Document):
    """Means over families, on the questions whose answers have an expected error."""

    questions: int
    held: float
    """The share of options whose real share fell within its 80% range."""
    expected_error: float
    error: float
    """1 − NDAM."""

    @classmethod
    def mean(cls, runs: Sequence["Calibration | None"]) -> "Calibration | None":
        """Over those that have one."""
        if not (known := [each for each in runs if each]):
            return None
        held, expected, error = np.mean(
            [(each.held, each.expected_error, each.error) for each in known], axis=0
        )
        return cls(
            questions=sum(each.questions for each in known),
            held=held,
            expected_error=expected,
            error=error,
        )


def calibration(questions: Sequence[ScoredQuestion]) -> Calibration | None:
    rows, families = [], []
    for each in questions:
        if (expected := each.expected) and (score := each.ndam["audience"]) is not None:
            real = np.array(each.real)
            rows.append(
                [
                    np.mean((expected.low <= real) & (real <= expected.high)),
                    expected.error,
                    1 - score,
                ]
            )
            families.append(each.family)
    if not rows:
        return None
    held, expected_error, error = family_mean(np.array(rows).T, np.array(families))
    return Calibration(questions=len(rows), held=held, expected_error=expected_error, error=error)
