"""The gates: flags that make a command fail on a poor score, for use in CI."""

import math
from collections.abc import Sequence
from typing import Any

from pipelines.cli.display.terminal import warn
from pipelines.comparisons.frames.finding import find_run
from pipelines.comparisons.frames.gates import Gates
from pipelines.errors import InputError, RefusalError
from pipelines.scoring.run import Run
from pipelines.store.store import Store


def take_gates(flags: dict[str, Any], store: Store) -> Gates:
    """Remove the gates from a command's flags, and find the runs that they name."""
    min_ndam = flags.pop("min_ndam")
    min_coverage = flags.pop("min_coverage")
    references = flags.pop("no_worse_than")
    tolerance = flags.pop("tolerance")
    for limit in (min_ndam, min_coverage, tolerance):
        if limit is not None and math.isnan(limit):
            raise InputError("A gate cannot be nan; give a number from 0 to 1.")
    if tolerance is not None and not references:
        raise InputError("--tolerance is for --no-worse-than; give that too.")
    reference_runs = tuple(find_run(store, reference) for reference in references)
    return Gates(min_ndam, min_coverage, reference_runs, tolerance or 0)


def enforce(gates: Gates, runs: Sequence[Run]) -> None:
    """Print every gate that fails, and raise the last of them as the command's error."""
    warn(list(gates.unverified(runs)))
    failures = list(gates.failures(runs))
    if failures:
        warn(failures[:-1])
        raise RefusalError(failures[-1])
