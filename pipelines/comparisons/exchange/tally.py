"""Turning the entries of a file, whatever its layout, into one answer for each question."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from pipelines.comparisons.exchange.names import COUNT_COLUMNS
from pipelines.comparisons.exchange.options import OptionError, option_index
from pipelines.comparisons.exchange.pack import PackedQuestion
from pipelines.method.answerers.answers import Answer
from pipelines.reviews.readers.sheets import Row

_ROUNDING = 0.02
"""How far rounded shares may be from summing to 1."""

_Tally = dict[str | None, NDArray[np.float64]]
"""One question's weighted amounts by respondent: one for each option, then one for no answer."""

_Weights = dict[str | None, float]
"""Each respondent's weight."""


@dataclass(frozen=True)
class AnswerEntry:
    """What one row says about one question."""

    row: Row
    respondent: str | None
    """A name, or the row's place, or None for a distribution of the whole audience."""
    option: str
    amount: float = 1
    """The option's share or count. A respondent's single choice counts 1."""


@dataclass(frozen=True)
class AnswerEntries:
    """All that a file says, and how it was understood."""

    description: str
    amount_column: str | None = None
    by_question: dict[PackedQuestion, list[AnswerEntry]] = field(
        default_factory=lambda: defaultdict(list)
    )
    respondent_weights: _Weights = field(default_factory=dict)
    """Everyone who was asked. Empty if the file does not identify respondents across questions."""
    unknown_questions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def tally_answers(entries: AnswerEntries) -> dict[str, Answer]:
    """One answer for each question in the file, by the question's id."""
    tallies = {
        question.id: _tally_question(question, question_entries, entries.amount_column)
        for question, question_entries in entries.by_question.items()
    }
    weights = entries.respondent_weights
    if entries.amount_column in COUNT_COLUMNS:
        weights = _weights_from_counts(weights, tallies.values())
    return {question_id: _mix_respondents(tally, weights) for question_id, tally in tallies.items()}


def distribution(amounts: Sequence[float]) -> Answer | None:
    """Shares or percentages as an answer. None unless they sum to 1 or 100, within rounding."""
    shares = np.array(amounts, np.float64)
    if shares.ndim != 1 or not (shares >= 0).all():
        return None
    if any(abs(shares.sum() / whole - 1) <= _ROUNDING + 1e-9 for whole in (1, 100)):
        return Answer.of(shares)
    return None


def weight_of(row: Row) -> float:
    weight = row.number("weight")
    return 1 if weight is None else weight


def _tally_question(
    question: PackedQuestion, entries: Sequence[AnswerEntry], amount_column: str | None
) -> _Tally:
    no_answer = len(question.options)
    tally: _Tally = defaultdict(lambda: np.zeros(no_answer + 1))
    weights: _Weights = {}
    seen = set()
    for entry in entries:
        index = _option_index(question, entry)
        if index is not None:
            # A respondent gives one amount for each option, or else one choice in all.
            slot = (entry.respondent, index if amount_column else None)
            if slot in seen:
                raise entry.row.error(
                    f"{question.id} is answered twice for one respondent or option; remove one"
                )
            seen.add(slot)
        elif not entry.amount:
            continue
        tally[entry.respondent][no_answer if index is None else index] += entry.amount
        weights[entry.respondent] = weight_of(entry.row)
    if amount_column and amount_column not in COUNT_COLUMNS:
        for respondent, shares in tally.items():
            if not distribution(shares.tolist()):
                raise entries[0].row.error(
                    f"the shares of {question.id} sum to {shares.sum():g}; make them sum to 1, "
                    "or leave them blank"
                )
            tally[respondent] = shares / shares.sum()
    return {respondent: weights[respondent] * amounts for respondent, amounts in tally.items()}


def _option_index(question: PackedQuestion, entry: AnswerEntry) -> int | None:
    try:
        return option_index(question, entry.option)
    except OptionError as error:
        raise entry.row.error(str(error)) from None


def _weights_from_counts(weights: _Weights, tallies: Iterable[_Tally]) -> _Weights:
    """Weight each persona by its largest total count for any question."""
    sizes: _Weights = {}
    for tally in tallies:
        for respondent, amounts in tally.items():
            sizes[respondent] = max(sizes.get(respondent, 0), float(amounts.sum()))
    mean_size = fmean(sizes.values()) if sizes else 1
    return {
        respondent: sizes.get(respondent) or mean_size
        for respondent, weight in weights.items()
        if weight
    }


def _mix_respondents(tally: _Tally, weights: _Weights) -> Answer:
    """The shares among those who answered, with the share of the weight that did not answer."""
    present = {respondent: amounts for respondent, amounts in tally.items() if amounts.any()}
    if not any(amounts[:-1].any() for amounts in present.values()):
        return Answer(abstention="it gave no answer")
    total = np.sum(list(present.values()), axis=0)
    chosen, declined = total[:-1], total[-1]
    absent = sum(weight for respondent, weight in weights.items() if respondent not in present)
    abstained = declined + absent
    return Answer(
        shares=Answer.of(chosen).shares, abstained_weight=abstained / (chosen.sum() + abstained)
    )
