"""Metadata that every asset can show in the Dagster UI."""

from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

from pipelines.evaluation.checks.suite import CheckResult
from pipelines.method.text.escaping import without_controls

Metadata = dict[str, Any]
Cell = str | int | float | None

ROWS = "dagster/row_count"
PREVIEW_ROWS = 5

_LONGEST_PREVIEW_CELL = 200


def preview(rows: Sequence[Mapping[str, Cell]], grouped_by: str | None = None) -> Metadata:
    """Some of an asset's rows, or else totals for groups of them, under a key that says which."""
    key = f"preview_by_{grouped_by}" if grouped_by else "preview"
    return {key: table([{name: _shorten(cell) for name, cell in row.items()} for row in rows])}


def table(rows: Sequence[Mapping[str, Cell]]) -> dg.TableMetadataValue | str:
    """A table, which the UI shows as plain text where Markdown would interpret users' words."""
    if not rows:
        return "none"
    records = [dg.TableRecord({name: _plain(cell) for name, cell in row.items()}) for row in rows]
    return dg.MetadataValue.table(records)


def check_metadata(result: CheckResult) -> Metadata:
    """One row for each expectation of the check's suite, if a suite was run."""
    if result.validation is None:
        return {}
    return {
        "expectations": table([_expectation_row(each) for each in result.validation["results"]])
    }


def _expectation_row(result: Mapping[str, Any]) -> dict[str, Cell]:
    config = result["expectation_config"]
    arguments = [f"{key}={value}" for key, value in config["kwargs"].items() if key != "batch_id"]
    found = result["result"]
    if "unexpected_count" in found:
        observed = f"{found['unexpected_count']:,} of {found['element_count']:,} rows fail"
    else:
        observed = str(found.get("observed_value"))
    return {
        "expectation": config["type"],
        "arguments": ", ".join(arguments),
        "observed": observed,
        "result": "passed" if result["success"] else "failed",
    }


def _shorten(cell: Cell) -> Cell:
    if isinstance(cell, float):
        return round(cell, 3)
    if isinstance(cell, str) and len(cell) > _LONGEST_PREVIEW_CELL:
        return cell[:_LONGEST_PREVIEW_CELL] + "…"
    return cell


def _plain(cell: Cell) -> Cell:
    return without_controls(cell) if isinstance(cell, str) else cell
