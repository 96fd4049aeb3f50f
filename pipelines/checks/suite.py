"""Validating a small summary frame with Great Expectations, which is imported only when a check runs."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl

if TYPE_CHECKING:
    from great_expectations.core.batch_definition import BatchDefinition

Bounds = tuple[float | None, float | None]


@dataclass(frozen=True)
class Finding:
    passed: bool
    message: str
    """The cause and the cure if it failed, and what was looked at if it passed."""


def expect(frame: pl.DataFrame, bounds: dict[str, Bounds], refusal: str) -> Finding:
    """Require rows, and in each column values that are present and within bounds.

    The frame's `subject` column names each row, and the first that fails fills `{subject}` in the refusal.
    Frames hold no review text, because failing values reach the logs.
    """
    import great_expectations as gx
    from great_expectations import expectations as gxe

    batch = _batch_definition().get_batch({"dataframe": frame.to_pandas()})
    # An empty frame and a null would both pass the range alone.
    expectations: list[Any] = [gxe.ExpectTableRowCountToBeBetween(min_value=1)]
    for column, (low, high) in bounds.items():
        expectations.append(gxe.ExpectColumnValuesToNotBeNull(column=column))
        expectations.append(gxe.ExpectColumnValuesToBeBetween(column=column, min_value=low, max_value=high))
    validation = batch.validate(gx.ExpectationSuite(name="check", expectations=expectations))
    if validation.success:
        return Finding(True, f"{len(expectations)} expectations hold on {frame.height:,} rows.")
    failed = [row for result in validation.results for row in result.result.get("partial_unexpected_index_list", [])]
    return Finding(False, refusal.replace("{subject}", frame["subject"][min(failed)] if failed else "the result"))


@functools.cache
def _batch_definition() -> "BatchDefinition[Any]":
    import great_expectations as gx
    from great_expectations.data_context.types import base

    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    source = gx.get_context(project_config=config, mode="ephemeral").data_sources.add_pandas("hindcast")
    return source.add_dataframe_asset("summary").add_batch_definition_whole_dataframe("whole")
