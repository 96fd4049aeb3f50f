"""Running Great Expectations. It takes seconds to import, which a command can leave to another core."""

import atexit
import contextlib
import functools
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from pipelines.assistant import Assistant, AssistantLostError, spare_cores

if TYPE_CHECKING:
    import polars as pl

Bounds = tuple[float | None, float | None]


class Validation(NamedTuple):
    success: bool
    expectations: int
    failed_rows: list[int]


_assistants: list[Assistant] = []
_one_at_a_time = threading.Lock()


def load_ahead() -> None:
    """Validate in another process from now on, which loads while this one reads the reviews."""
    if spare_cores() and not _assistants and "great_expectations" not in sys.modules:
        with contextlib.suppress(OSError):
            _assistants.append(Assistant(f"{__name__}:{validator.__name__}"))
            atexit.register(_assistants[0].kill)


def validate(frame: "pl.DataFrame", bounds: dict[str, Bounds]) -> Validation:
    with _one_at_a_time:
        for assistant in _assistants:
            with contextlib.suppress(AssistantLostError):
                return Validation(*assistant(frame, bounds))
        return validator()(frame, bounds)


@functools.cache
def validator() -> Callable[["pl.DataFrame", dict[str, Bounds]], Validation]:
    import great_expectations as gx
    import polars  # noqa: F401  The first frame needs it.
    from great_expectations import expectations as gxe
    from great_expectations.data_context.types import base

    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    source = gx.get_context(project_config=config, mode="ephemeral").data_sources.add_pandas(
        "hindcast"
    )
    batches = source.add_dataframe_asset("summary").add_batch_definition_whole_dataframe("whole")

    def run(frame: "pl.DataFrame", bounds: dict[str, Bounds]) -> Validation:
        # An empty frame and a null would both pass the range alone.
        expectations: list[Any] = [gxe.ExpectTableRowCountToBeBetween(min_value=1)]
        for column, (low, high) in bounds.items():
            expectations.append(gxe.ExpectColumnValuesToNotBeNull(column=column))
            expectations.append(
                gxe.ExpectColumnValuesToBeBetween(column=column, min_value=low, max_value=high)
            )
        suite = gx.ExpectationSuite(name="check", expectations=expectations)
        found = batches.get_batch({"dataframe": frame.to_pandas()}).validate(suite)
        failed = [
            row
            for result in found.results
            for row in result.result.get("partial_unexpected_index_list", [])
        ]
        return Validation(bool(found.success), len(expectations), failed)

    return run
