"""Checking the arguments of the public functions, as Click checks those of the commands."""

import contextlib
import datetime as dt
import math
import numbers
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from pipelines.config.limits import EARLIEST
from pipelines.config.mistakes import cause
from pipelines.config.names import Label
from pipelines.config.section import Section
from pipelines.errors import InputError

DateLike = dt.date | str
PathLike = str | os.PathLike[str]

S = TypeVar("S", bound=Section)


def checked_date(name: str, value: DateLike | None) -> dt.date | None:
    if value is None:
        return None
    day: object = value
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            day = dt.date.fromisoformat(value)
    # A datetime is a date too, but which day it means depends on its time zone.
    if type(day) is not dt.date:
        raise InputError(f'{name} cannot be {value!r}; give a datetime.date, or "2025-05-26".')
    if not EARLIEST <= day <= dt.datetime.now(dt.UTC).date():
        raise InputError(f"{name} cannot be {day}; give a date from {EARLIEST.year} to today.")
    return day


def checked_count(name: str, value: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or value < 1:
        raise InputError(f"{name} cannot be {value!r}; give a whole number of 1 or more.")
    return int(value)


def checked_budget(value: float | None) -> float | None:
    if value is None:
        return None
    if not isinstance(value, numbers.Real) or math.isnan(value) or value < 0:
        raise InputError(f"budget cannot be {value!r}; give an amount of 0 or more.")
    return float(value)


def checked_claim(value: float | None) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) <= 1:
        raise InputError(f"claim cannot be {value!r}; give an NDAM from 0 to 1, such as 0.92.")
    return float(value)


def check_answerer(answerer: object) -> None:
    if isinstance(answerer, type) or not callable(getattr(answerer, "answer", None)):
        raise InputError("answerer must be an object with a method answer(question, reviews).")


def checked_path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise InputError(f"{name} cannot be {value!r:.60}; give a path.")
    # Unlike Path.expanduser, this leaves an unknown "~name" as it is.
    return Path(os.path.expanduser(value))  # noqa: PTH111


def check_text(**arguments: object) -> None:
    """Refuse any of these arguments that is neither a string nor None."""
    for name, value in arguments.items():
        if not isinstance(value, str | None):
            raise InputError(f"{name} cannot be {value!r:.60}; give a string.")


def check_label(name: str, value: str) -> None:
    """Refuse text that cannot be shown as a name on a page."""
    try:
        TypeAdapter(Label).validate_python(value, strict=True)
    except ValidationError as error:
        problem = cause(error.errors()[0])
        raise InputError(f"{name} cannot be {value!r:.60}: {problem}; correct it.") from None


def checked_options(options: Iterable[str | int]) -> list[str]:
    # A string can be iterated too, but nobody means its letters.
    if isinstance(options, str | bytes) or not isinstance(options, Iterable):
        raise InputError(f'options cannot be {options!r:.60}; give a list, such as ["Yes", "No"].')
    return [str(option) for option in options]


def checked_section(kind: type[S], **arguments: object) -> S:
    """Validate arguments as a section of the settings. Those that are None keep their default."""
    given = {name: value for name, value in arguments.items() if value is not None}
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"{problem['loc'][0]} cannot be {problem['input']!r}: {cause(problem)}; correct it."
        ) from None
