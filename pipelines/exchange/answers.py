"""Reading an outside audience's answers: distributions, or simulated respondents one by one."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pipelines.audience.answers import Answer
from pipelines.config.limits import EARLIEST
from pipelines.errors import InputError
from pipelines.exchange.pack import PackedQuestion
from pipelines.exports.sheets import Row, key, possible_days, read_rows
from pipelines.questions.registry import FAMILIES

_QUESTION = ("question_id", "id", "question_name", "question")
_CHOICE = ("option", "answer", "response", "choice")
_AMOUNT = ("share", "probability", "count")
_RESPONDENT = ("respondent_id", "respondent", "agent_id", "agent", "persona_id")
_NO_ANSWER = {"na", "n_a", "nan", "null", "none", "cannot_tell"}
_ROUNDING = 0.02


@dataclass(frozen=True)
class Sheet:
    path: Path
    rows: list[Row]

    @classmethod
    def read(cls, path: Path) -> "Sheet":
        if not (rows := read_rows(path, _likeness, _records)):
            raise InputError(f"{path} has no answers; give distributions, or one row for each respondent.")
        return cls(path, rows)

    def as_of(self, expected: Sequence[dt.date]) -> dt.date | None:
        """The date of the pack that it answers, where it says so. An expected one settles day against month."""
        said = set()
        for written, row in {row.cells["as_of"]: row for row in self.rows if "as_of" in row.cells}.items():
            days = possible_days(written)
            if (
                len(days := days.intersection(expected) or days) != 1
                or not EARLIEST <= min(days) <= dt.datetime.now(dt.UTC).date()
            ):
                raise row.error(f"its as_of is {written[:40]!r}; write a past day as 2025-05-26, or remove that column")
            said |= days
        if len(said) > 1:
            raise InputError(f"{self.path} answers several as-of dates; give each date a file of its own.")
        return next(iter(said), None)

    def answers(self, questions: Sequence[PackedQuestion]) -> tuple[dict[str, Answer], list[str]]:
        """By question id, and the names in the file that look like questions and are not asked."""
        by_key = {key(name): each for each in questions for name in (each.text, each.name)}
        by_id, columns = {each.id: each for each in questions}, {name for row in self.rows for name in row.cells}
        asked, choice, amount = (
            next((n for n in names if n in columns), None) for names in (_QUESTION, _CHOICE, _AMOUNT)
        )
        if choice == "option" and not amount and not columns.intersection(_RESPONDENT):
            raise InputError(f"{self.path} has options but no shares; fill in its share column.")
        if "weight" in columns and (bare := next((row for row in self.rows if row.number("weight") is None), None)):
            raise bare.error("it has no weight, as other rows do; fill that in, or remove the column")
        entries = _long(self.rows, asked, choice, amount) if asked and choice else _wide(self.rows)
        gathered, strangers = defaultdict(list), dict[str, None]()
        for name, entry in entries:
            if question := by_id.get(name) or by_key.get(key(name)):
                gathered[question.id].append(entry)
            elif (asked and choice) or key(name).startswith(tuple(FAMILIES)):
                strangers[name] = None
        if not gathered:
            raise InputError(
                f"{self.path} answers none of the {len(questions)} questions; use the ids in the pack, such as "
                f"{questions[0].id}, in a question_id column or as columns' names, and check --audience and --as-of."
            )
        stated = amount if asked and choice else None
        return {name: _answer(by_id[name], each, stated) for name, each in gathered.items()}, list(strangers)


@dataclass(frozen=True)
class _Entry:
    row: Row
    option: str
    amount: float | None


def distribution(amounts: Sequence[float]) -> Answer | None:
    """None unless they are shares or percentages that sum to the whole, give or take rounding."""
    shares = np.array(amounts, np.float64)
    fits = (shares >= 0).all() and any(abs(shares.sum() / whole - 1) <= _ROUNDING + 1e-9 for whole in (1, 100))
    return Answer.of(shares) if fits else None


def _long(rows: Sequence[Row], asked: str, choice: str, amount: str | None) -> Iterator[tuple[str, _Entry]]:
    for row in rows:
        if asked not in row.cells:
            raise row.error(f"it has no {asked}; fill that in, or remove the row")
        if choice in row.cells or (amount and amount in row.cells):
            yield (
                row.cells[asked],
                _Entry(row, row.cells.get(choice, ""), row.number(amount) if amount else _weight(row)),
            )


def _wide(rows: Sequence[Row]) -> Iterator[tuple[str, _Entry]]:
    for row in rows:
        yield from ((name.removeprefix("answer_"), _Entry(row, cell, _weight(row))) for name, cell in row.cells.items())


def _weight(row: Row) -> float:
    weight = row.number("weight")
    return 1 if weight is None else weight


def _answer(question: PackedQuestion, entries: Sequence[_Entry], stated: str | None) -> Answer:
    """`stated` is the column that gives each option's amount, where the file is not of respondents."""
    amounts, seen = np.zeros(len(question.options)), set()
    for entry in entries:
        if entry.amount is None or (at := _position(question, entry)) is None:
            continue
        who = next((entry.row.cells[name] for name in _RESPONDENT if name in entry.row.cells), None)
        if stated and (who, at) in seen:
            raise entry.row.error(f"{question.id} has {entry.option!r} twice; remove one of the rows")
        seen.add((who, at))
        amounts[at] += entry.amount
    if not seen or (not amounts.any() and stated in (None, "count")):
        return Answer(abstention="it gave no answer")
    if stated in (None, "count"):
        return Answer.of(amounts)
    if answer := distribution((amounts / len({who for who, _ in seen})).tolist()):
        return answer
    raise entries[0].row.error(
        f"the shares of {question.id} sum to {amounts.sum():g}; make them sum to 1, or leave them blank"
    )


def _position(question: PackedQuestion, entry: _Entry) -> int | None:
    """None for a respondent who gave no answer."""
    written = entry.option.removeprefix("'")
    if found := re.fullmatch(r"#(\d+) of (\d+)", written):  # From a list of shares.
        if int(found[2]) != len(question.options):
            raise entry.row.error(
                f"{question.id} has {found[2]} shares for {len(question.options)} options; correct it"
            )
        return int(found[1]) - 1
    if written in question.options:
        return question.options.index(written)
    keys = [key(option) for option in question.options]
    plain = key(re.sub(r"^(\d+)([.,]0+|\s*(stars?|★))$", r"\1", written, flags=re.IGNORECASE))
    if question.family == "theme_prevalence":
        plain = {"yes": keys[0], "true": keys[0], "no": keys[1], "false": keys[1]}.get(plain, plain)
    if keys.count(plain) == 1 and not re.match(r"[-−.,]\d", written):
        return keys.index(plain)
    if plain in _NO_ANSWER:
        return None
    raise entry.row.error(
        f"{written[:60]!r} is not an option of {question.id}; use one of {', '.join(question.options)}"
    )


def _likeness(header: Sequence[str]) -> tuple[bool, int]:
    names = [key(name).removeprefix("answer_") for name in header]
    known = sum(
        name in (*_QUESTION, *_CHOICE, *_AMOUNT, *_RESPONDENT) or name.startswith(tuple(FAMILIES)) for name in names
    )
    return known > 0, min(known, len(set(names)))


def _records(value: Any) -> Iterator[object]:
    """JSON's nested forms as the rows of a table."""
    match value:
        case list():
            for each in value:
                yield from _records(each)
        case {"shares": shares} if names := [name for name in _QUESTION if name in value]:
            yield from _distribution(value[names[0]], shares, value.get("as_of"))
        case {"answers": list(inner)} | {"respondents": list(inner)} | {"questions": list(inner)}:
            dated = {"as_of": value["as_of"]} if "as_of" in value else {}
            yield from (dated | each if isinstance(each, dict) else each for each in _records(inner))
        case {"answers": dict(inner)} | {"answer": dict(inner)}:
            yield from _records(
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


def _distribution(question: object, shares: object, as_of: object) -> Iterator[object]:
    if isinstance(shares, list):
        shares = {f"#{number} of {len(shares)}": share for number, share in enumerate(shares, 1)}
    for option, share in shares.items() if isinstance(shares, dict) else [(None, shares)]:
        yield {"question_id": question, "option": option, "share": share, "as_of": as_of}
