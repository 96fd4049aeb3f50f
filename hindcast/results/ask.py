"""The result of `hindcast.ask`."""

import datetime as dt
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from hindcast.results.display import Display, Displayable
from pipelines.operations import answer_wording
from pipelines.operations.asking import AudienceAnswer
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
_REVIEWS = pl.Schema({"persona": pl.String, "day": pl.Date, "rating": pl.Int64, "text": pl.String})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AskResult(Displayable):
    """An audience's answer to a new question, with its evidence and its measured accuracy."""

    audience: str
    as_of: dt.date
    question: str
    shares: pl.DataFrame
    """One row per option: its share, and the low and high ends of its 80% range."""
    abstention: str | None
    """Why the shares are null, if they are."""
    coverage: float
    """The share of the personas' weight that answered."""
    evidence: int
    """How many reviews were retrieved."""
    enough_evidence: bool
    """Whether enough of them could be counted as answers. If not, a model's answer is a guess."""
    expected_error: float | None
    """The expected 1 − NDAM against the reviews of the coming window."""
    no_expected_reason: str | None
    """Why `expected_error` and the ranges are null, if they are."""
    measured_ndam: float | None
    """The audience's score on the most similar family of questions. This answer is not measured."""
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
            abstention=answer.abstention,
            coverage=answer.coverage,
            evidence=answer.evidence,
            enough_evidence=answer.enough_evidence,
            expected_error=expected.error if expected else None,
            no_expected_reason=answer.no_expected_reason,
            measured_ndam=accuracy.ndam["audience"] if accuracy else None,
            measured_coverage=accuracy.coverage["audience"] if accuracy else None,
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
        parts: list[str | pl.DataFrame] = [answer_wording.origin_sentence(answer)]
        if answer.shares is None:
            parts.append(answer_wording.abstention_sentence(answer))
        else:
            parts.append(self.shares)
            if answer.coverage < 1:
                parts.append(answer_wording.coverage_sentence(answer))
            parts += [
                answer_wording.evidence_sentence(answer),
                answer_wording.expected_error_sentence(answer),
                answer_wording.accuracy_sentence(answer),
            ]
            if answer.expected or answer.accuracy:
                parts.append(NDAM_EXPLAINED)
        if answer.reviews:
            heading = "The reviews behind it:" if answer.shares else "The nearest reviews:"
            parts += [heading, self.reviews.drop("persona")]
        if answer.usage:
            parts.append(usage_sentence(answer.usage))
        return Display(self.question, parts)
