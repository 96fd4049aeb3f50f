"""Telling a failure that the user can mend from a bug, for the commands and the Python API."""

import sqlite3

from pipelines.errors import HindcastError, InputError, as_input_error


def as_expected_error(error: Exception) -> HindcastError | None:
    """The error to show in one sentence, or None for a bug, which deserves its traceback."""
    if isinstance(error, HindcastError):
        return error
    if isinstance(error, OSError):
        return as_input_error(error)
    database_error = _database_error_behind(error)
    if database_error:
        return InputError(
            f"Dagster's database in the home cannot be used ({database_error}); "
            "check its free space and permissions."
        )
    return None


def _database_error_behind(error: BaseException | None) -> sqlite3.DatabaseError | None:
    """Search the chain of causes, since Dagster wraps a full disk in several errors of its own."""
    seen = []
    while error and error not in seen:  # Dagster can make an error its own cause's cause.
        if isinstance(error, sqlite3.DatabaseError):
            return error
        seen.append(error)
        error = error.__cause__ or error.__context__
    return None
