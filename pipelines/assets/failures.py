"""Turning Hindcast's own errors into Dagster failures."""

import contextlib
from collections.abc import Iterator

import dagster as dg

from pipelines.errors import HindcastError, RefusalError, as_input_error

REFUSED = "refused"
"""The metadata key that marks a failure as a refusal by a check."""


@contextlib.contextmanager
def as_dagster_failure(**metadata: str) -> Iterator[None]:
    """Show an expected error in the UI by its sentence. Only a system error may be retried."""
    try:
        yield
    except HindcastError as error:
        if isinstance(error, RefusalError):
            metadata = {REFUSED: "yes", **metadata}
        raise dg.Failure(str(error), metadata, allow_retries=False) from error
    except OSError as error:
        cause = as_input_error(error)
        raise dg.Failure(str(cause)) from cause
