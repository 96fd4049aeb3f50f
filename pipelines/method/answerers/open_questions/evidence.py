"""Which training reviews bear on an open question, and how each of them answers it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.config.settings import FamilyName
from pipelines.method.answerers.open_questions.judgements import judge
from pipelines.method.answerers.open_questions.mentions import choose, prevalence
from pipelines.method.answerers.open_questions.scales import read_scale, without_scale
from pipelines.method.answerers.open_questions.subjects import known_topic, without_particle
from pipelines.method.answerers.open_questions.vocabulary import (
    APP,
    FILLER,
    RATING,
    UnanswerableError,
    plain,
    word_set,
    words_of,
)
from pipelines.method.answerers.open_questions.wording import ReviewVotes, wording
from pipelines.method.answerers.retrieval import bm25
from pipelines.method.labels.codebook import Codebook, label
from pipelines.method.labels.languages import ENGLISH
from pipelines.method.labels.topics import mentions
from pipelines.method.questions.counting import response
from pipelines.method.questions.family import OpenQuestion, Question
from pipelines.method.questions.registry import FAMILIES
from pipelines.method.text.index import terms_of
from pipelines.method.text.words import split_words, stem, terms
from pipelines.reviews.training import TrainingReviews

_UNINFORMATIVE = (
    ENGLISH.stopwords
    | ENGLISH.vague
    | FILLER
    | APP
    | RATING
    | word_set("agree disagree statement often times sure used")
)
_SHARED_WORDS = 3 / 4
_LONGEST_NAME = 3


@dataclass(frozen=True)
class OpenEvidence:
    positions: NDArray[np.intp]
    """Positions in training of all the reviews that bear on the question, most relevant first."""
    votes: NDArray[np.float64] | None
    """Those reviews × options, each row summing to 1. None if they cannot be mapped to options."""
    reading: str
    """A sentence for the user on how reviews were turned into answers, or why they cannot be."""
    family: FamilyName | None
    """The scored family that the question resembles, if any."""


def find_evidence(
    questions: Sequence[OpenQuestion], codebook: Codebook, training: TrainingReviews
) -> list[OpenEvidence]:
    """Find the evidence for each question. Votes are left out where reviews cannot answer."""
    scored = {
        _key(candidate.question): candidate.question
        for family in FAMILIES.values()
        for candidate in family.candidates(codebook, [])
    }
    return [
        _evidence(question, scored.get(_key(question)), codebook, training)
        for question in questions
    ]


def _key(question: OpenQuestion) -> tuple[str, ...]:
    return plain(question.text), *sorted(question.options)


def _evidence(
    question: OpenQuestion, scored: Question | None, codebook: Codebook, training: TrainingReviews
) -> OpenEvidence:
    try:
        if scored:
            review_votes = _as_scored(question, scored, codebook, training)
        else:
            review_votes = _read(question, codebook, training)
    except UnanswerableError as reason:
        words = words_of(without_scale(wording(question.text, training)))
        informative = [word for word in words if word not in _UNINFORMATIVE]
        on_question = _related(informative, codebook, training)
        related = np.flatnonzero(on_question | _on_options(question, codebook, training))
        order = _ranked(related, " ".join(informative), training)
        return OpenEvidence(related[order], None, str(reason), None)
    order = _ranked(review_votes.positions, review_votes.about, training)
    return OpenEvidence(
        review_votes.positions[order],
        review_votes.votes[order],
        review_votes.reading,
        review_votes.family,
    )


def _read(question: OpenQuestion, codebook: Codebook, training: TrainingReviews) -> ReviewVotes:
    """Pick the rule by which reviews answer the question, and apply it."""
    scale = read_scale(question.text, question.options)
    if not scale:
        return choose(question, codebook, training)
    review_votes = prevalence(question.text, scale, codebook, training)
    if review_votes:
        return review_votes
    # A survey's tick-all item is asked as "Which of these …? — One option", with yes and no.
    asks_which = {"what", "which"} & set(words_of(plain(question.text)))
    if scale.kind == "truth" and " — " in question.text and asks_which:
        raise UnanswerableError(
            "A review that leaves something out has not said no to it, "
            "so reviews cannot tick a list."
        )
    return judge(question.text, scale, codebook, training)


def _as_scored(
    question: OpenQuestion, scored: Question, codebook: Codebook, training: TrainingReviews
) -> ReviewVotes:
    picked = label(training, codebook).select(response(scored)).to_series()
    positions = np.flatnonzero(picked.is_not_null().to_numpy())
    columns = [scored.options.index(option) for option in question.options]
    votes = np.eye(len(columns))[:, columns][picked.drop_nulls().cast(pl.Int64).to_numpy()]
    reading = "This is one of the scored questions, and each review answers it by the same rule."
    return ReviewVotes(positions, votes, reading, scored.family, " ".join(scored.subjects))


def _related(words: list[str], codebook: Codebook, training: TrainingReviews) -> NDArray[np.bool_]:
    """Which reviews are related to a question with these words.

    They mention a topic whose name is at least half of the words, or they have three quarters of
    the words, and at least two.
    """
    found = np.zeros(len(training), bool)
    for length in range(max(1, math.ceil(len(words) / 2)), _LONGEST_NAME + 1):
        for start in range(len(words) - length + 1):
            name = [without_particle(word) for word in words[start : start + length]]
            topic = known_topic(name, codebook)
            if topic:
                found |= mentions(training, topic).to_numpy()
    distinct = sorted({stem(word): word for word in words}.values())
    if len(distinct) > 1:
        shared = (_scores(distinct, training) > 0).sum(axis=0)
        found |= shared >= max(2, math.ceil(_SHARED_WORDS * len(distinct)))
    return found


def _on_options(
    question: OpenQuestion, codebook: Codebook, training: TrainingReviews
) -> NDArray[np.bool_]:
    """Reviews that mention an option, where most of the options are known topics."""
    named = [known_topic(words_of(plain(option)), codebook) for option in question.options]
    topics = [topic for topic in named if topic]
    if 2 * len(topics) <= len(question.options):
        return np.zeros(len(training), bool)
    return np.asarray(np.any([mentions(training, topic).to_numpy() for topic in topics], axis=0))


def _ranked(positions: NDArray[np.intp], about: str, training: TrainingReviews) -> NDArray[np.intp]:
    """An order for the positions: by BM25, then those with text, then the newest."""
    scores = (
        _scores([about], training)[0, positions]
        if about and len(positions)
        else np.zeros(len(positions))
    )
    return np.lexsort((-positions, ~training.facts["has_text"].to_numpy()[positions], -scores))


def _scores(queries: Sequence[str], training: TrainingReviews) -> NDArray[np.float64]:
    return np.asarray(
        bm25(terms_of(training), terms(split_words(pl.Series(queries, dtype=pl.String)))).toarray()
    )
