"""What lets a reader check an answer: counts, trends and quotes, or else related reviews."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.config.settings import MIN_ANSWERS
from pipelines.method.answerers.open_questions.evidence import EvidenceFinder
from pipelines.method.answerers.open_questions.reading import UnanswerableError
from pipelines.method.answerers.open_questions.search import Match
from pipelines.method.answerers.open_questions.votes import OpenEvidence
from pipelines.method.answerers.segments import general_themes
from pipelines.method.labels.shifts import shift
from pipelines.method.labels.topics import mentions
from pipelines.method.questions.family import OpenQuestion
from pipelines.method.text.masking import excerpt, mask_contacts
from pipelines.operations.asking.answer import OptionCount, QuotedReview, RelatedReviews, Suggestion
from pipelines.reviews.corpus import QUOTED

_QUOTES_PER_OPTION = 2
_RELATED_QUOTES = 4
_RELATED_THEMES = 3
_SUGGESTED_SUBJECTS = 3
_LONGEST_QUOTE = 240
_SENTENCE_END = re.compile(r"(?<=[.!?。！？])\s+|\n+")
_GENERAL_QUESTIONS = ("What do people complain about most?", "How would you rate it?")


@dataclass(frozen=True)
class Details:
    question: OpenQuestion
    evidence: OpenEvidence
    finder: EvidenceFinder
    authors: Sequence[str]
    members: NDArray[np.intp]
    """For each training review, the position in `authors` of its persona's name."""

    def counts(self, period_days: int) -> list[OptionCount]:
        votes, training = self.evidence.votes, self.finder.training
        if votes is None:
            return []
        days = training.facts["day"].gather(self.evidence.positions)
        last_day, tests = training.windows.train_end, len(self.question.options)
        return [
            OptionCount(
                option=option,
                searched=match.description if match else None,
                reviews=np.count_nonzero(own),
                trend=shift(pl.Series(own), days, last_day, period_days, tests),
            )
            for option, own, match in zip(
                self.question.options, votes.T, self._matches, strict=True
            )
        ]

    def quotes(self) -> list[QuotedReview]:
        """Each option's newest reviews, and not its most fitting, so that a misreading shows."""
        positions, votes = self.evidence.positions, self.evidence.votes
        has_text = self.finder.training.facts["has_text"].to_numpy()[positions]
        if votes is None:
            return self._quote(positions[has_text][-_RELATED_QUOTES:], self.evidence.subject, None)
        quotes = []
        for option, own, match in zip(self.question.options, votes.T, self._matches, strict=True):
            whole_votes = has_text & (own == 1)
            chosen = positions[whole_votes if whole_votes.any() else has_text & (own > 0)]
            focus = match or self.evidence.subject
            quotes += self._quote(chosen[-_QUOTES_PER_OPTION:], focus, option)
        return quotes

    def related(self) -> RelatedReviews | None:
        """The ratings and themes of the reviews on the question's subject, if it has any."""
        subject, training = self.evidence.subject, self.finder.training
        if subject is None or not subject.found.any():
            return None
        themes = self.finder.codebook.themes
        general = general_themes(training, themes)
        counts = {
            theme.name: int(mentions(training, theme).to_numpy()[subject.found].sum())
            for theme in themes
            if theme.name not in general
        }
        commonest = sorted(filter(counts.__getitem__, counts), key=lambda name: -counts[name])
        return RelatedReviews(
            searched=subject.description,
            reviews=subject.found.sum(),
            mean_rating=training.facts["rating"].to_numpy()[subject.found].mean(),
            themes=commonest[:_RELATED_THEMES],
        )

    def suggestion(self) -> Suggestion | None:
        """The nearest question that is tried here and found to have an answer."""
        subjects = list(self.finder.subjects_of(self.question))[:_SUGGESTED_SUBJECTS]
        about_subjects = [f"How do people feel about {subject}?" for subject in subjects]
        for text in (*about_subjects, *_GENERAL_QUESTIONS):
            try:
                options = self.finder.options_for(text)
            except UnanswerableError:
                continue
            evidence = self.finder.find(OpenQuestion(id="", text=text, options=tuple(options)))
            if evidence.votes is not None and len(evidence.positions) >= MIN_ANSWERS:
                return Suggestion(question=text, options=options)
        return None

    @property
    def _matches(self) -> Sequence[Match | None]:
        return self.evidence.option_matches or [None] * len(self.question.options)

    def _quote(
        self, positions: NDArray[np.intp], focus: Match | None, option: str | None
    ) -> list[QuotedReview]:
        newest_first = positions[::-1].copy()
        reviews = self.finder.training.take(newest_first)
        facts = reviews.facts["day", "rating"].iter_rows()
        return [
            QuotedReview(
                persona=self.authors[self.members[position]],
                day=day,
                rating=rating,
                text=_from_first_mention(text or "", focus),
                option=option,
            )
            for position, (day, rating), text in zip(
                newest_first, facts, reviews.texts(QUOTED), strict=True
            )
        ]


def _from_first_mention(text: str, focus: Match | None) -> str:
    """A short quote. That of a long review starts at its first sentence about the focus."""
    if focus is None or len(text) <= _LONGEST_QUOTE:
        return excerpt(text, _LONGEST_QUOTE)
    sentences = _SENTENCE_END.split(mask_contacts(text))
    lower_case = pl.Series(sentences).str.to_lowercase().str.replace_all("’", "'")
    first = next(iter(lower_case.str.contains(focus.pattern).arg_true()), 0)
    return "… " * (first > 0) + excerpt(" ".join(sentences[first:]), _LONGEST_QUOTE)
