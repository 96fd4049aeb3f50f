"""Turns a validation error into a message that names the wrong setting and suggests a right one."""

import difflib
import re
import typing
from collections.abc import Iterator, Sequence

from pydantic import BaseModel
from pydantic_core import ErrorDetails


def explain(problem: ErrorDetails, model: type[BaseModel]) -> str:
    """What is wrong with a setting of `model` and how to mend it, without a full stop."""
    place = [part for part in problem["loc"] if isinstance(part, str) and part != "[key]"]
    key = ".".join(place)
    if problem["type"] == "extra_forbidden":
        nearest = _nearest(key, list(_keys(model, place)))
        return f"{key} is not a setting; remove it, or use the nearest one, {nearest}"
    if problem["type"] in ("model_type", "dict_type"):
        return f"{key} is a section; write it as [{key}]"
    if problem["loc"] == ("sources",):
        return "sources is a list; start each source with [[sources]]"
    if not place:
        return cause(problem)
    advice = "correct it"
    if problem["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        advice = f"the nearest is {_nearest(str(problem['input']), choices)!r}"
    # These two sections may hold secrets, so the message does not repeat their values.
    if place[0] == "sources":
        number = int(problem["loc"][1]) + 1
        return f"{key} is wrong in source {number}: {cause(problem)}; {advice}"
    if place[0] == "alerts":
        return f"{key} is wrong: {cause(problem)}; {advice}"
    return f"{key} cannot be {problem['input']!r}: {cause(problem)}; {advice}"


def cause(problem: ErrorDetails) -> str:
    """Pydantic's message, made fit for the middle of a sentence."""
    words = problem["msg"].removeprefix("Value error, ")
    return f"{words[0].lower()}{words[1:]}"


def _nearest(wrong: str, candidates: Sequence[str]) -> str:
    """The likeliest candidate. One that was cut short or put in the wrong section comes first."""
    last_part = wrong.split(".")[-1]
    preferred = [key for key in candidates if key.split(".")[-1].startswith(last_part)]
    return difflib.get_close_matches(wrong, preferred or candidates, n=1, cutoff=0)[0]


def _keys(model: type[BaseModel], place: Sequence[str]) -> Iterator[str]:
    """The dotted name of every setting.

    A section that the user names, such as `[audiences.NAME]`, is entered only if it is in `place`.
    """
    for name, field in model.model_fields.items():
        yield name
        section = _section_in(field.annotation)
        if section is None:
            continue
        rest = place[1:] if place and place[0] == name else []
        if typing.get_origin(field.annotation) is not dict:
            yield from (f"{name}.{key}" for key in _keys(section, rest))
        elif rest:
            yield from (f"{name}.{rest[0]}.{key}" for key in _keys(section, rest[1:]))


def _section_in(annotation: object) -> type[BaseModel] | None:
    """The model in an annotation such as `Source` or `list[Source]`, if there is one."""
    for kind in (annotation, *typing.get_args(annotation)):
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            return kind
    return None
