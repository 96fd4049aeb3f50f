"""The names and shapes in which simulators write their answers."""

from collections.abc import Iterator, Sequence
from typing import Any

from pipelines.exports.sheets import key
from pipelines.questions.registry import FAMILIES

QUESTION = ("question_id", "id", "question_name", "question")
CHOICE = ("option", "answer", "response", "choice")
COUNTS = ("count", "n", "votes")
AMOUNT = ("share", "probability", "proportion", "percent", "percentage", "pct", *COUNTS)
WHO = ("respondent_id", "respondent", "agent_id", "agent", "agent_name", "persona_id", "persona")


def likeness(header: Sequence[str]) -> tuple[bool, int]:
    names = [key(name).removeprefix("answer_") for name in header]
    known = sum(name in (*QUESTION, *CHOICE, *AMOUNT, *WHO) or name.startswith(tuple(FAMILIES)) for name in names)
    return known > 0, min(known, len(set(names)))


def records(value: Any) -> Iterator[object]:
    """JSON's nested forms as the rows of a table."""
    match value:
        case list():
            for each in value:
                yield from records(each)
        case {"shares": shares} if names := [name for name in QUESTION if name in value]:
            if isinstance(shares, list) and isinstance(options := value.get("options"), list):
                shares = dict(zip(map(str, options), shares, strict=True)) if len(options) == len(shares) else shares
            about = {name: each for name, each in value.items() if name in (*WHO, "weight")}
            yield from (about | each for each in _distribution(value[names[0]], shares, value.get("as_of")))
        case {"answers": list(inner)} | {"respondents": list(inner)} | {"questions": list(inner)}:
            dated = {"as_of": value["as_of"]} if "as_of" in value else {}
            yield from (dated | each if isinstance(each, dict) else each for each in records(inner))
        case {"answers": dict(inner)} | {"answer": dict(inner)}:
            yield from records(
                {name: each for name, each in value.items() if not isinstance(each, dict | list)} | inner
            )
        case dict() if any(
            isinstance(each, dict | list) and key(name).startswith(tuple(FAMILIES)) for name, each in value.items()
        ):
            for name, shares in value.items():
                yield from (
                    _distribution(name, shares, value.get("as_of")) if key(name).startswith(tuple(FAMILIES)) else ()
                )
        case _:
            yield value


def _distribution(question: object, shares: object, as_of: object) -> Iterator[dict[str, object]]:
    if isinstance(shares, list):
        shares = {f"#{number} of {len(shares)}": share for number, share in enumerate(shares, 1)}
    for option, share in shares.items() if isinstance(shares, dict) else [(None, shares)]:
        yield {"question_id": question, "option": option, "share": share, "as_of": as_of}
