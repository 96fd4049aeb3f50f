"""What a check is: some rows, the expectations that they must meet, and the result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from pipelines.evaluation.checks.validation import SuiteValidation, validate


class Expectation:
    """One of Great Expectations' own expectations, and what to tell the user if it fails.

    `kind` is a class in `great_expectations.expectations`, which takes `arguments`. It is given by
    name because that library takes seconds to import. `failure` gives the cause and the cure, and
    may quote a column of the first failing row as `{column}`.
    """

    def __init__(self, kind: str, *, failure: str, **arguments: Any) -> None:
        self.kind = kind
        self.failure = failure
        self.arguments = arguments


@dataclass(frozen=True)
class Suite:
    """Rows to validate. They must hold no review's text, since failing values are stored."""

    rows: pl.DataFrame
    expectations: Sequence[Expectation]


@dataclass(frozen=True)
class NotTestable:
    """What a check returns in place of a suite when there is too little to judge."""

    reason: str


@dataclass(frozen=True)
class CheckResult:
    passed: bool
    message: str
    """The cause and the cure if the check failed, and what was validated if it passed."""
    validation: SuiteValidation | None = None
    """Great Expectations' own result, or None if no suite was run."""


_HAS_ROWS = Expectation(
    "ExpectTableRowCountToBeBetween",
    min_value=1,
    failure="A check found nothing to validate, which is a fault in Hindcast; please report it.",
)


def run_suite(name: str, suite: Suite | NotTestable) -> CheckResult:
    """Have Great Expectations validate the suite, and put its verdict in a sentence."""
    if isinstance(suite, NotTestable):
        return CheckResult(passed=True, message=f"Not testable: {suite.reason}")
    # Most expectations hold on an empty table.
    expectations = [_HAS_ROWS, *suite.expectations]
    validation = validate(name, suite.rows, [(each.kind, each.arguments) for each in expectations])
    for expectation, result in zip(expectations, validation["results"], strict=True):
        if not result["success"]:
            failing_rows = result["result"].get("partial_unexpected_index_list")
            first_row = suite.rows.row(min(failing_rows), named=True) if failing_rows else {}
            message = expectation.failure.format_map(_RowValues(first_row))
            return CheckResult(passed=False, message=message, validation=validation)
    message = f"{len(expectations)} expectations hold on {suite.rows.height:,} rows."
    return CheckResult(passed=True, message=message, validation=validation)


class _RowValues(dict[str, Any]):
    """A failing row's values. An expectation that raised an error names no row."""

    def __missing__(self, column: str) -> str:
        return f"an unknown {column}"
