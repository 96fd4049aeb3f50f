"""What TinyTroupe's ResultsExtractor returns and saves. A language model writes it, so its shape varies."""

from collections.abc import Iterable
from typing import Any

from pipelines.comparisons.exchange.names import AMOUNT, CHOICE, QUESTION, resembles_question
from pipelines.errors import InputError

_ANSWER = (*CHOICE, "value")
_GROUPS = ("answer", "answers", "responses")
"""Keys under which one agent may have all its answers."""


def records(value: Any) -> list[dict[str, object]] | None:
    """A row for each agent, which is empty where its extraction failed. None for any other JSON."""
    match value:
        case {"agent_extractions": dict(by_agent)} if by_agent:
            return list(map(_row, by_agent.values()))
        case {"world_extraction": dict(by_world)}:
            return [_row(agent) for world in by_world.values() for agent in _agents(world)]
        case dict() if _is_by_agent(value):
            return list(map(_row, value.values()))
        # A list of nothing but objects is a plain table.
        case list() if not all(isinstance(each, dict) for each in value) and all(
            map(_is_one_agent, filter(None, value))
        ):
            return list(map(_row, value))
    return None


def _agents(world: object) -> Iterable[object]:
    """The agents' extractions in a world's, which has them in a list, by name, or under one key."""
    if isinstance(world, list):
        return world
    if not isinstance(world, dict) or any(map(resembles_question, world)):
        return [world]
    return _agents(*world.values()) if len(world) == 1 else world.values()


def _is_by_agent(value: dict[str, object]) -> bool:
    """Whether it is {"Lisa": {"rating": 5}, ...}."""
    if any(name in _GROUPS or resembles_question(name) for name in value):
        return False
    extractions = [each for each in value.values() if each is not None]
    return bool(extractions) and all(
        isinstance(each, dict) and _is_one_agent(each) for each in extractions
    )


def _is_one_agent(extraction: object) -> bool:
    """Whether it picks one option for each question that it has, unlike a page of respondents or of shares."""
    answers = _answers(extraction)
    each_once = 0 < len(answers) == len(dict(answers))
    return each_once and not any(isinstance(answer, dict | list) for _, answer in answers)


def _row(extraction: object) -> dict[str, object]:
    row: dict[str, object] = {}
    for name, answer in _answers(extraction):
        if answer is None:
            continue
        if name in row and row[name] != answer:
            raise InputError(
                f"In one agent's extraction, {name[:60]!r} is answered twice; remove one answer."
            )
        row[name] = answer
    return row


def _answers(extraction: object) -> list[tuple[str, object]]:
    """Each question with its answer, in one agent's object or list of objects."""
    if isinstance(extraction, list):
        return [pair for each in extraction for pair in _answers(each)]
    if not isinstance(extraction, dict):
        return []
    is_one_answer = any(name in extraction for name in _ANSWER) and not any(
        name in extraction for name in AMOUNT
    )
    pairs = []
    for name, value in extraction.items():
        if is_one_answer and name in QUESTION and resembles_question(str(value)):
            return [(str(value), _chosen(extraction))]
        if resembles_question(name) or name in ("weight", "as_of"):
            pairs += [(name, _chosen(value))]
        elif name in _GROUPS or len(extraction) == 1:
            pairs += _answers(value)
    return pairs


def _chosen(value: object) -> object:
    """The 5 of {"answer": 5, "reason": "..."}."""
    if isinstance(value, dict):
        return next((value[name] for name in _ANSWER if name in value), value)
    return value
