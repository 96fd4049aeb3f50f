"""Saying which setting is wrong, and what the nearest right one is."""

import difflib
import re
import typing
from collections.abc import Iterator, Sequence

from pydantic import BaseModel
from pydantic_core import ErrorDetails

_MAY_HOLD_SECRETS = ("sources", "alerts")


def explain(problem: ErrorDetails, model: type[BaseModel]) -> str:
    place = [part for part in problem["loc"] if isinstance(part, str) and part != "[key]"]
    key = ".".join(place)
    if problem["type"] == "extra_forbidden":
        return f"{key} is not a setting; remove it, or use the nearest one, {_nearest(key, list(_keys(model, place)))}"
    if problem["type"] in ("model_type", "dict_type"):
        return f"{key} is a section; write it as [{key}]"
    if problem["loc"] == ("sources",):
        return "sources is a list; start each source with [[sources]]"
    if not place:
        return cause(problem)
    cure = "correct it"
    if problem["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        cure = f"the nearest is {_nearest(str(problem['input']), choices)!r}"
    if place[0] in _MAY_HOLD_SECRETS:
        which = f" in source {int(problem['loc'][1]) + 1}" if place[0] == "sources" else ""
        return f"{key} is wrong{which}: {cause(problem)}; {cure}"
    return f"{key} cannot be {problem['input']!r}: {cause(problem)}; {cure}"


def cause(problem: ErrorDetails) -> str:
    words = problem["msg"].removeprefix("Value error, ")
    return f"{words[0].lower()}{words[1:]}"


def _nearest(wrong: str, right: Sequence[str]) -> str:
    """A key that is cut short, or stands in the wrong section, comes before a merely similar one."""
    moved = [key for key in right if key.split(".")[-1].startswith(wrong.split(".")[-1])]
    return difflib.get_close_matches(wrong, moved or right, n=1, cutoff=0)[0]


def _keys(model: type[BaseModel], place: Sequence[str]) -> Iterator[str]:
    """Every setting. A section that the user names, such as an audience's, is followed only on the way to `place`."""
    for name, field in model.model_fields.items():
        yield name
        rest = place[1:] if place and place[0] == name else []
        kinds = (field.annotation, *typing.get_args(field.annotation))
        section = next(
            (kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None
        )
        if section and typing.get_origin(field.annotation) is not dict:
            yield from (f"{name}.{key}" for key in _keys(section, rest))
        elif section and rest:
            yield from (f"{name}.{rest[0]}.{key}" for key in _keys(section, rest[1:]))
