"""Reading what TinyTroupe's ResultsExtractor returns and saves.

A language model writes each agent's "extraction", so its shape varies.
"""

from collections.abc import Iterable
from typing import Any

from pipelines.comparisons.exchange.names import (
    AMOUNT_COLUMNS,
    CHOICE_COLUMNS,
    CONTEXT_COLUMNS,
    QUESTION_COLUMNS,
    resembles_question,
)
from pipelines.errors import InputError

_ANSWER_KEYS = (*CHOICE_COLUMNS, "value")
_GROUP_KEYS = ("answer", "answers", "responses")
"""Keys under which one agent may have all its answers."""


def flatten_json(value: Any) -> list[dict[str, object]] | None:
    """A row for each agent, empty where its extraction failed. None for any other JSON."""
    match value:
        case {"agent_extractions": dict(by_agent)} if by_agent:
            return list(map(_agent_row, by_agent.values()))
        case {"world_extraction": dict(by_world)}:
            return [_agent_row(agent) for world in by_world.values() for agent in _agents(world)]
        case dict() if _is_by_agent(value):
            return list(map(_agent_row, value.values()))
        case list() if _is_list_of_agents(value):
            return list(map(_agent_row, value))
    return None


def _agents(world: object) -> Iterable[object]:
    """The extractions of a world's agents, which may be in a list, by name, or under one key."""
    if isinstance(world, list):
        return world
    if not isinstance(world, dict) or any(map(resembles_question, world)):
        return [world]
    return _agents(*world.values()) if len(world) == 1 else world.values()


def _is_list_of_agents(items: list[object]) -> bool:
    if all(isinstance(item, dict) for item in items):
        return False  # A list of nothing but objects is a plain table.
    return all(_is_one_agent(item) for item in items if item)


def _is_by_agent(value: dict[str, object]) -> bool:
    """Whether an object has an extraction under each name, as in {"Lisa": {"rating": 5}, ...}."""
    if any(name in _GROUP_KEYS or resembles_question(name) for name in value):
        return False
    extractions = [each for each in value.values() if each is not None]
    return bool(extractions) and all(
        isinstance(each, dict) and _is_one_agent(each) for each in extractions
    )


def _is_one_agent(extraction: object) -> bool:
    """Whether an extraction picks one option per question, unlike a list of people or shares."""
    answers = _answers(extraction)
    each_once = 0 < len(answers) == len(dict(answers))
    return each_once and not any(isinstance(answer, dict | list) for _, answer in answers)


def _agent_row(extraction: object) -> dict[str, object]:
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
    has_answer = any(name in extraction for name in _ANSWER_KEYS)
    has_amount = any(name in extraction for name in AMOUNT_COLUMNS)
    is_one_answer = has_answer and not has_amount
    pairs = []
    for name, value in extraction.items():
        if is_one_answer and name in QUESTION_COLUMNS and resembles_question(str(value)):
            return [(str(value), _chosen_option(extraction))]
        if resembles_question(name) or name in CONTEXT_COLUMNS:
            pairs.append((name, _chosen_option(value)))
        elif name in _GROUP_KEYS or len(extraction) == 1:
            pairs += _answers(value)
    return pairs


def _chosen_option(value: object) -> object:
    """Take the option out of an object such as {"answer": 5, "reason": "..."}."""
    if isinstance(value, dict):
        return next((value[name] for name in _ANSWER_KEYS if name in value), value)
    return value
