"""The flags that make a command fail in CI."""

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
    """Remove them from the flags. A run that cannot be found is an error before any work."""
    ndam, coverage, references, tolerance = map(
        flags.pop, ("min_ndam", "min_coverage", "no_worse_than", "tolerance")
    )
    if any(each is not None and math.isnan(each) for each in (ndam, coverage, tolerance)):
        raise InputError("A gate cannot be nan; give a number from 0 to 1.")
    if tolerance is not None and not references:
        raise InputError("--tolerance is for --no-worse-than; give that too.")
    return Gates(
        ndam, coverage, tuple(find_run(store, each) for each in references), tolerance or 0
    )


def enforce(gates: Gates, runs: Sequence[Run]) -> None:
    warn(list(gates.unverified(runs)))
    if failures := list(gates.failures(runs)):
        warn(failures[:-1])
        raise RefusalError(failures[-1])
