"""Which rule answers an open question, and which reviews are related to it if none does."""

import functools
import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from pipelines.method.answerers.open_questions import word_lists
from pipelines.method.answerers.open_questions.choices import commonest_themes, count_choice
from pipelines.method.answerers.open_questions.opinions import count_mentions, count_opinion
from pipelines.method.answerers.open_questions.reading import (
    UnanswerableError,
    read_choice,
    read_opinion,
)
from pipelines.method.answerers.open_questions.scales import read_scale, without_scale
from pipelines.method.answerers.open_questions.search import Match, ReviewSearch
from pipelines.method.answerers.open_questions.votes import OpenEvidence
from pipelines.method.answerers.open_questions.word_kinds import (
    asks_about_mentions,
    is_general,
    plain,
    sign_of,
    words_of,
)
from pipelines.method.labels.codebook import Codebook, label
from pipelines.method.labels.sentiment import Lexicon, learn_lexicon
from pipelines.method.questions.counting import response
from pipelines.method.questions.family import OpenQuestion, Question
from pipelines.method.questions.registry import FAMILIES
from pipelines.method.text.words import stem
from pipelines.reviews.training import TrainingReviews

_YES_OR_NO = re.compile(r"(?:do|does|did|is|are|was|were|can|has|have|will|would|should)(?:n't)?\b")
_HOW_GOOD = re.compile(r"how\b(?! (?:can|could|should)\b)|what do .* think\b")
_MOST_RELATED_WORDS = 12


class EvidenceFinder:
    """Answers open questions from one audience's training reviews."""

    def __init__(self, codebook: Codebook, training: TrainingReviews) -> None:
        self.codebook, self.training = codebook, training
        self.search = ReviewSearch(training, [*codebook.features, *codebook.themes])

    def find(self, question: OpenQuestion) -> OpenEvidence:
        """The question's evidence. It has no votes where reviews cannot answer."""
        scored = self._scored_questions.get(_key(question))
        try:
            return self._as_scored(question, scored) if scored else self._read(question)
        except UnanswerableError as reason:
            return self.related(question, str(reason))

    def related(self, question: OpenQuestion, reason: str) -> OpenEvidence:
        """The reviews on the question's most particular subject, as evidence without votes."""
        subject = next(iter(self.subjects_of(question).values()), None)
        positions = np.flatnonzero(subject.found if subject else [])
        return OpenEvidence(positions, None, reason, subject=subject)

    def subjects_of(self, question: OpenQuestion) -> dict[str, Match]:
        """The question's words of substance that some review uses, the rarest first."""
        ignored = word_lists.OPINION | word_lists.PERSONAL | word_lists.MENTIONED
        words = [
            word
            for word in dict.fromkeys(words_of(question.text))
            if not (is_general(word) or sign_of(word) or stem(word) in ignored)
            and word not in words_of(self.training.app)
        ]
        matches = {word: self.search.find(word) for word in words[:_MOST_RELATED_WORDS]}
        used = [word for word, match in matches.items() if match.found.any()]
        return {word: matches[word] for word in sorted(used, key=lambda w: matches[w].found.sum())}

    def options_for(self, text: str) -> list[str]:
        """The options of a question that has none: yes and no, tones, ratings, or themes."""
        question = plain(text)
        if _YES_OR_NO.match(question):
            return ["yes", "no"]
        if _HOW_GOOD.match(question):
            is_rating = "rate" in words_of(question)
            tones = ["positive", "neutral", "negative"]
            return list(map(str, self.training.scale)) if is_rating else tones
        choice = read_choice(text, [], self.training.app)
        themes = commonest_themes(choice, self.codebook, self.search)
        if len(themes) < 2:
            raise UnanswerableError("The reviews that bear on it have too few themes to rank.")
        return themes

    def _read(self, question: OpenQuestion) -> OpenEvidence:
        text, options, app = question.text, question.options, self.training.app
        scale = read_scale(text, options)
        if scale is None:
            return count_choice(read_choice(text, options, app), options, self.search)
        # A survey's tick-all item is asked as "Which of these …? — One option", with yes and no.
        if " — " in text and {"what", "which"} & set(words_of(text)):
            raise UnanswerableError(
                "A review that leaves something out has not said no to it, "
                "so reviews cannot tick a list."
            )
        if asks_about_mentions(text):
            subject = re.split(r"(?:mention\w*|about|bring up) ", plain(text), maxsplit=1)[-1]
            return count_mentions(subject.rstrip("?. "), scale, self.search)
        opinion = read_opinion(without_scale(text), options, app)
        return count_opinion(opinion, scale, self.search, self._lexicon)

    def _as_scored(self, question: OpenQuestion, scored: Question) -> OpenEvidence:
        picked = label(self.training, self.codebook).select(response(scored)).to_series()
        positions = np.flatnonzero(picked.is_not_null().to_numpy())
        columns = [scored.options.index(option) for option in question.options]
        votes = np.eye(len(columns))[:, columns][picked.drop_nulls().cast(pl.Int64).to_numpy()]
        reading = "This is one of the scored questions, and each review answers by the same rule."
        return OpenEvidence(positions, votes, reading, scored.family)

    @functools.cached_property
    def _scored_questions(self) -> dict[tuple[str, ...], Question]:
        return {
            _key(candidate.question): candidate.question
            for family in FAMILIES.values()
            for candidate in family.candidates(self.codebook, [])
        }

    @functools.cached_property
    def _lexicon(self) -> Lexicon:
        """The codebook has a lexicon only if it has features."""
        return self.codebook.lexicon if self.codebook.features else learn_lexicon(self.training)


def find_evidence(
    questions: Sequence[OpenQuestion], codebook: Codebook, training: TrainingReviews
) -> list[OpenEvidence]:
    finder = EvidenceFinder(codebook, training)
    return [finder.find(question) for question in questions]


def _key(question: OpenQuestion) -> tuple[str, ...]:
    return plain(question.text), *sorted(question.options)
