"""Running Great Expectations, in this process or in a worker that loads it ahead of time."""

import contextlib
import functools
import importlib
import math
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any

from pipelines.processes import COMMAND_WORKERS, WorkerLostError, spare_cores, started_workers

if TYPE_CHECKING:
    import polars as pl

SuiteValidation = dict[str, Any]
"""An `ExpectationSuiteValidationResult` as JSON, with its results in the suite's order."""

ExpectationArguments = tuple[str, Mapping[str, Any]]
"""The name of an expectation's class, and the arguments to make it with."""

_one_validation_at_a_time = threading.Lock()


@contextlib.contextmanager
def validation_workers(count: int = 1) -> Iterator[None]:
    """Validate in other processes, which import the library while this one reads reviews."""
    with contextlib.ExitStack() as stack:
        if spare_cores() and "great_expectations" not in sys.modules:
            with contextlib.suppress(OSError):
                workers = stack.enter_context(started_workers(count, _prepare_worker))
                stack.callback(COMMAND_WORKERS.reset, COMMAND_WORKERS.set(workers))
        yield


def validate(
    name: str, rows: "pl.DataFrame", expectations: Sequence[ExpectationArguments]
) -> SuiteValidation:
    """Validate the rows against a suite of these expectations."""
    workers = COMMAND_WORKERS.get()
    if workers:
        with contextlib.suppress(WorkerLostError):
            return workers[0].quick.call(_validate_here, name, rows, expectations)
    return _validate_here(name, rows, expectations)


def _prepare_worker() -> None:
    """Do the slow imports now, apart from two that none of our expectations needs."""
    import polars  # noqa: F401
    import scipy

    sys.modules["sqlalchemy"] = None  # type: ignore[assignment]  # As if it were not installed.
    scipy.stats = _imported_on_first_use("scipy.stats")
    _batch_definition()


def _imported_on_first_use(name: str) -> ModuleType:
    stand_in = ModuleType(name)
    stand_in.__getattr__ = lambda each: getattr(importlib.import_module(name), each)  # type: ignore[method-assign]
    return stand_in


def _validate_here(
    name: str, rows: "pl.DataFrame", expectations: Sequence[ExpectationArguments]
) -> SuiteValidation:
    import great_expectations as gx
    import polars.selectors as cs

    # pandas takes NaN for a missing value, which expectations skip. Infinity fails them instead.
    frame = rows.with_columns(cs.float().fill_nan(math.inf)).to_pandas()
    with _one_validation_at_a_time:
        batch = _batch_definition().get_batch({"dataframe": frame})
        suite = gx.ExpectationSuite(
            name=name,
            expectations=[
                getattr(gx.expectations, kind)(**arguments, meta={"position": position})
                for position, (kind, arguments) in enumerate(expectations)
            ],
        )
        found = batch.validate(suite, result_format="BASIC")
        if not found.success:  # This format names the failing rows, and takes a third longer.
            found = batch.validate(suite, result_format="SUMMARY")
    found.results.sort(key=lambda result: result.expectation_config.meta["position"])
    validation: SuiteValidation = found.to_json_dict()
    return validation


@functools.cache
def _batch_definition() -> Any:
    """A context that keeps nothing on disk, sends no analytics and takes one data frame."""
    import great_expectations as gx
    from great_expectations.data_context.types import base

    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    asset = context.data_sources.add_pandas("hindcast").add_dataframe_asset("rows")
    return asset.add_batch_definition_whole_dataframe("whole")
