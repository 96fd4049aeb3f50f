"""Showing Hindcast's own errors and messages in the Dagster UI."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import dagster as dg

from pipelines.config.rewording import for_launchpad
from pipelines.errors import HindcastError, RefusalError, as_input_error

REFUSED = "refused"
"""The metadata key that marks a failure as a refusal by a check."""

IN_MEMORY = "in_memory"
"""The key of the I/O manager for a value that only the command which launched the run reads.

A command cannot take its notes from the metadata, where they are worded for the UI.
"""

_MESSAGE_LISTS = ("notes", "warnings")


class HindcastFailure(dg.Failure):
    """A step's failure that one sentence explains. Raise it `from None`.

    Dagster prints the stack of each exception in a chain, which would bury that sentence.
    """

    def __init__(
        self,
        error: HindcastError,
        metadata: Mapping[str, Any],
        *,
        description: str | None = None,
        allow_retries: bool = False,
    ) -> None:
        if isinstance(error, RefusalError):
            metadata = {REFUSED: "yes", **metadata}
        super().__init__(for_ui(description or error), metadata, allow_retries)
        self.error = error
        """The error as it was raised, for a command to show in the terminal."""


@contextlib.contextmanager
def as_dagster_failure(**metadata: str) -> Iterator[None]:
    """Show an expected error in the UI by its sentence. Only a system error may be retried."""
    try:
        yield
    except HindcastError as error:
        raise HindcastFailure(error, metadata) from None
    except OSError as error:
        raise HindcastFailure(as_input_error(error), metadata, allow_retries=True) from None


def for_ui(message: str | HindcastError) -> str:
    """An error, reason, warning or note, with a cure that can be followed in the UI.

    A flag becomes the running op's field of that name, or else the partition or the setting.
    """
    try:
        context = dg.OpExecutionContext.get()
    except dg.DagsterInvariantViolationError:  # No op is running, as in a sensor.
        return for_launchpad(str(message), {})
    return for_launchpad(str(message), launchpad_fields(context.job_def, context.op_def))


def with_notes_for_ui(metadata: Any) -> Any:
    """The metadata, with its lists of `notes` and `warnings` worded for the UI at any depth."""
    if isinstance(metadata, list):
        return [with_notes_for_ui(entry) for entry in metadata]
    if not isinstance(metadata, Mapping):
        return metadata
    return {
        name: list(map(for_ui, value)) if name in _MESSAGE_LISTS else with_notes_for_ui(value)
        for name, value in metadata.items()
    }


def launchpad_fields(job: dg.JobDefinition, op: dg.OpDefinition) -> dict[str, str]:
    """The section of the run config that holds each field of the op and of its resources."""
    schemas = {
        f"resources.{key}.config": job.resource_defs[key].config_schema
        for key in sorted(op.required_resource_keys)
    }
    schemas[f"ops.{op.name}.config"] = op.config_schema
    return {
        name: section
        for section, schema in schemas.items()
        for name in getattr(schema.config_type, "fields", ())
    }
