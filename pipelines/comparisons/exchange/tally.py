"""From the entries of a file, whatever its layout, to one answer for each question."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from pipelines.comparisons.exchange.names import COUNTS
from pipelines.comparisons.exchange.options import OptionError, position
from pipelines.comparisons.exchange.pack import PackedQuestion
from pipelines.method.answerers.answers import Answer
from pipelines.reviews.readers.sheets import Row

_ROUNDING = 0.02

_Tally = dict[str | None, NDArray[np.float64]]
"""One question's weighted amounts by respondent: one for each option, and a last one for giving no answer."""


@dataclass(frozen=True)
class AnswerEntry:
    """What one row says about one question."""

    row: Row
    respondent: str | None
    """A name, or the row's place, or None for a distribution of the whole audience."""
    option: str

    amount: float = 1


@dataclass(frozen=True)
class AnswerEntries:
    """All that a file says, and how it was understood."""

    description: str
    amount_column: str | None = None
    by_question: dict[PackedQuestion, list[AnswerEntry]] = field(
        default_factory=lambda: defaultdict(list)
    )
    everyone: dict[str | None, float] = field(default_factory=dict)
    """The weight of each respondent who was put every question. Empty where none can be followed across questions."""
    strangers: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def answers_of(entries: AnswerEntries) -> dict[str, Answer]:
    tallies = {
        each.id: _tally(each, its, entries.amount_column)
        for each, its in entries.by_question.items()
    }
    everyone = entries.everyone
    if entries.amount_column in COUNTS:
        everyone = _weighed_by_counts(everyone, tallies.values())
    return {question_id: _answer(tally, everyone) for question_id, tally in tallies.items()}


def distribution(amounts: Sequence[float]) -> Answer | None:
    """None unless they are shares or percentages that sum to the whole, give or take rounding."""
    shares = np.array(amounts, np.float64)
    fits = (
        shares.ndim == 1
        and (shares >= 0).all()
        and any(abs(shares.sum() / whole - 1) <= _ROUNDING + 1e-9 for whole in (1, 100))
    )
    return Answer.of(shares) if fits else None


def weight_of(row: Row) -> float:
    weight = row.number("weight")
    return 1 if weight is None else weight


def _tally(
    question: PackedQuestion, entries: Sequence[AnswerEntry], amount_column: str | None
) -> _Tally:
    no_answer = len(question.options)
    amounts: _Tally = defaultdict(lambda: np.zeros(no_answer + 1))
    weights, seen = {}, set()
    for entry in entries:
        at = _position(question, entry)
        if at is not None:
            given = (entry.respondent, at if amount_column else None)
            if given in seen:
                raise entry.row.error(
                    f"{question.id} is answered twice for one respondent or option; remove one"
                )
            seen.add(given)
        elif not entry.amount:
            continue
        amounts[entry.respondent][no_answer if at is None else at] += entry.amount
        weights[entry.respondent] = weight_of(entry.row)
    if amount_column not in (None, *COUNTS):
        for respondent, shares in amounts.items():
            if not distribution(shares.tolist()):
                fault = f"the shares of {question.id} sum to {shares.sum():g}; make them sum to 1, or leave them blank"
                raise entries[0].row.error(fault)
            amounts[respondent] = shares / shares.sum()
    return {respondent: weights[respondent] * its for respondent, its in amounts.items()}


def _position(question: PackedQuestion, entry: AnswerEntry) -> int | None:
    try:
        return position(question, entry.option)
    except OptionError as error:
        raise entry.row.error(str(error)) from None


def _weighed_by_counts(
    everyone: dict[str | None, float], tallies: Iterable[_Tally]
) -> dict[str | None, float]:
    """Where a file gives counts, a persona weighs as much as the most that it counts for any question."""
    sizes: dict[str | None, float] = {}
    for tally in tallies:
        for respondent, amounts in tally.items():
            sizes[respondent] = max(sizes.get(respondent, 0), float(amounts.sum()))
    usual_size = fmean(sizes.values()) if sizes else 1
    return {
        respondent: sizes.get(respondent) or usual_size
        for respondent, weight in everyone.items()
        if weight
    }


def _answer(tally: _Tally, everyone: dict[str | None, float]) -> Answer:
    """The mixture of those who answered, with the share of the weight that did not."""
    given = {respondent: amounts for respondent, amounts in tally.items() if amounts.any()}
    if not any(amounts[:-1].any() for amounts in given.values()):
        return Answer(abstention="it gave no answer")
    total = np.sum(list(given.values()), axis=0)
    chosen, declined = total[:-1], total[-1]
    abstained = declined + sum(
        weight for respondent, weight in everyone.items() if respondent not in given
    )
    return Answer(
        shares=Answer.of(chosen).shares, abstained_weight=abstained / (chosen.sum() + abstained)
    )
