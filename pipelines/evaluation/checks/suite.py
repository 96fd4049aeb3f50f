"""A Great Expectations suite on a small summary frame, and what it found."""

from dataclasses import dataclass

import polars as pl

from pipelines.evaluation.checks.validation import Bounds, validate


@dataclass(frozen=True)
class CheckResult:
    passed: bool
    message: str
    """The cause and the cure if it failed, and what was looked at if it passed."""


def expect(frame: pl.DataFrame, bounds: dict[str, Bounds], refusal: str) -> CheckResult:
    """Require rows, and in each column values that are present and within bounds.

    The frame's `subject` column names each row, and the first that fails fills `{subject}` in the refusal.
    Frames hold no review text, because failing values reach the logs.
    """
    success, expectations, failed = validate(frame, bounds)
    if success:
        return CheckResult(True, f"{expectations} expectations hold on {frame.height:,} rows.")
    return CheckResult(
        False,
        refusal.replace("{subject}", frame["subject"][min(failed)] if failed else "the result"),
    )
