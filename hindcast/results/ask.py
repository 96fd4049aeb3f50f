"""The result of `hindcast.ask`."""

import datetime as dt
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from hindcast.results.display import Display, Displayable
from pipelines.operations.asking import wording
from pipelines.operations.asking.answer import AudienceAnswer, Kind, OptionCount
from pipelines.publishing.terms import NDAM_EXPLAINED
from pipelines.publishing.wording import usage_sentence

_SHARES = pl.Schema(
    {"option": pl.String, "share": pl.Float64, "low": pl.Float64, "high": pl.Float64}
)
_PERSONAS = pl.Schema(
    {
        "name": pl.String(),
        "weight": pl.Float64(),
        "reviews": pl.Int64(),
        "shares": pl.List(pl.Float64),
        "abstention": pl.String(),
    }
)
_REVIEWS = pl.Schema(
    {
        "persona": pl.String,
        "day": pl.Date,
        "rating": pl.Int64,
        "text": pl.String,
        "option": pl.String,
    }
)
_COUNTS = pl.Schema(
    {
        "option": pl.String,
        "searched": pl.String,
        "reviews": pl.Int64,
        "before": pl.Float64,
        "after": pl.Float64,
        "direction": pl.String,
    }
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AskResult(Displayable):
    """An audience's answer to a new question, with its evidence and its measured accuracy."""

    audience: str
    as_of: dt.date
    question: str
    shares: pl.DataFrame
    """One row per option: its share, and the low and high ends of its 80% range."""
    kind: Kind | None
    """It is "history" if the shares are counted, and "new" if the topic has too few reviews."""
    reading: str | None
    """How the question was read, and a review counted as an answer."""
    counts: pl.DataFrame
    """One row per option: the words searched for, its reviews, and its share in two windows."""
    suggestion: str | None
    """If there is no answer, a question that has one."""
    abstention: str | None
    """Why the shares are null, if they are."""
    coverage: float
    """The share of the personas' weight that answered."""
    evidence: int
    """How many reviews were retrieved."""
    enough_evidence: bool
    """Whether enough of them could be counted as answers."""
    expected_error: float | None
    """The expected 1 − NDAM against the reviews of the coming window."""
    no_expected_reason: str | None
    """Why `expected_error` and the ranges are null, if they are."""
    measured_ndam: float | None
    """The audience's score on this kind of question. This answer itself is not measured."""
    measured_coverage: float | None
    no_measured_reason: str | None
    personas: pl.DataFrame
    """One row per persona, with its own shares in the order of the options."""
    reviews: pl.DataFrame
    """A few of the reviews behind the answer."""
    _answer: AudienceAnswer

    @classmethod
    def of(cls, answer: AudienceAnswer) -> Self:
        expected, accuracy = answer.expected, answer.accuracy
        unseen = answer.unseen_accuracy
        measured_ndam = measured_coverage = None
        if accuracy:
            measured_ndam, measured_coverage = (
                accuracy.ndam["audience"],
                accuracy.coverage["audience"],
            )
        elif unseen:
            measured_ndam, measured_coverage = unseen.ndam["audience"], unseen.coverage
        nulls = [None] * len(answer.options)
        shares = {
            "option": answer.options,
            "share": answer.shares or nulls,
            "low": expected.low if expected else nulls,
            "high": expected.high if expected else nulls,
        }
        return cls(
            audience=answer.audience,
            as_of=answer.as_of,
            question=answer.question,
            shares=pl.DataFrame(shares, _SHARES),
            kind=answer.kind,
            reading=answer.reading,
            counts=pl.DataFrame(list(map(_count_row, answer.counts)), _COUNTS),
            suggestion=answer.suggestion.question if answer.suggestion else None,
            abstention=answer.abstention,
            coverage=answer.coverage,
            evidence=answer.evidence,
            enough_evidence=answer.enough_evidence,
            expected_error=expected.error if expected else None,
            no_expected_reason=answer.no_expected_reason,
            measured_ndam=measured_ndam,
            measured_coverage=measured_coverage,
            no_measured_reason=answer.no_accuracy_reason,
            personas=pl.DataFrame([dict(persona) for persona in answer.personas], _PERSONAS),
            reviews=pl.DataFrame([dict(review) for review in answer.reviews], _REVIEWS),
            _answer=answer,
        )

    def to_dict(self) -> dict[str, Any]:
        """The whole answer, as `hindcast ask --json` prints it."""
        return self._answer.model_dump(mode="json")

    def _display(self) -> Display:
        answer = self._answer
        parts: list[str | pl.DataFrame] = [wording.origin_sentence(answer)]
        if answer.shares is None:
            parts.append(wording.abstention_sentence(answer))
        else:
            parts.append(self.shares)
            if answer.coverage < 1:
                parts.append(wording.coverage_sentence(answer))
            parts += [wording.expected_error_sentence(answer), wording.accuracy_sentence(answer)]
            if answer.expected or self.measured_ndam is not None:
                parts.append(NDAM_EXPLAINED)
        if answer.reading:
            parts += [wording.reading_sentence(answer), self.counts]
        if answer.related:
            parts.append(wording.related_sentence(answer.related))
        if answer.reviews:
            heading = "The newest reviews for each option:" if answer.counts else "Related reviews:"
            parts += [heading, self.reviews.drop("persona")]
        if self.suggestion:
            parts.append(f"A question that these reviews do answer: {self.suggestion}")
        if answer.usage:
            parts.append(usage_sentence(answer.usage))
        return Display(self.question, parts)


def _count_row(count: OptionCount) -> dict[str, object]:
    trend = count.trend.model_dump(include={"before", "after", "direction"}) if count.trend else {}
    return count.model_dump(exclude={"trend"}) | trend
