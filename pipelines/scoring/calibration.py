"""Calibration: how well the errors that the audience expected matched the errors that it made."""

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
    """The error that the audience expected, as 1 − NDAM."""
    error: float
    """The error that it made, as 1 − NDAM."""

    @classmethod
    def mean(cls, runs: Sequence["Calibration | None"]) -> "Calibration | None":
        """The mean over several runs, leaving out the runs that have no calibration."""
        known = [run for run in runs if run]
        if not known:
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
    """Compare expected with real errors. None if no answer has an expected error."""
    rows, families = [], []
    for question in questions:
        expected, score = question.expected, question.ndam["audience"]
        if expected is None or score is None:
            continue
        real = np.array(question.real)
        in_range = (expected.low <= real) & (real <= expected.high)
        rows.append([np.mean(in_range), expected.error, 1 - score])
        families.append(question.family)
    if not rows:
        return None
    held, expected_error, error = family_mean(np.array(rows).T, np.array(families))
    return Calibration(questions=len(rows), held=held, expected_error=expected_error, error=error)
