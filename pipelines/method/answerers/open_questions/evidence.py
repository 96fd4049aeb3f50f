"""Which training reviews bear on a question that no family asks, and how each of them answers it."""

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
from pipelines.method.answerers.open_questions.wording import Ballots, wording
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
    """Those reviews × options, each row summing to 1; None where reviews cannot be mapped to the options."""
    reading: str
    """A sentence for the user on how reviews were turned into answers, or why they cannot be."""
    family: FamilyName | None
    """The scored family that the question is really like."""


def find_evidence(
    questions: Sequence[OpenQuestion], codebook: Codebook, training: TrainingReviews
) -> list[OpenEvidence]:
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
        ballots = (
            _as_scored(question, scored, codebook, training)
            if scored
            else _read(question, codebook, training)
        )
    except UnanswerableError as reason:
        informative = [
            w
            for w in words_of(without_scale(wording(question.text, training)))
            if w not in _UNINFORMATIVE
        ]
        related = np.flatnonzero(
            _related(informative, codebook, training) | _on_options(question, codebook, training)
        )
        return OpenEvidence(
            related[_ranked(related, " ".join(informative), training)], None, str(reason), None
        )
    order = _ranked(ballots.positions, ballots.about, training)
    return OpenEvidence(
        ballots.positions[order], ballots.votes[order], ballots.reading, ballots.family
    )


def _read(question: OpenQuestion, codebook: Codebook, training: TrainingReviews) -> Ballots:
    scale = read_scale(question.text, question.options)
    if not scale:
        return choose(question, codebook, training)
    if ballots := prevalence(question.text, scale, codebook, training):
        return ballots
    if (
        scale.kind == "truth"
        and " — " in question.text
        and {"what", "which"} & set(words_of(plain(question.text)))
    ):
        raise UnanswerableError(
            "A review that leaves something out has not said no to it, so reviews cannot tick a list."
        )
    return judge(question.text, scale, codebook, training)


def _as_scored(
    question: OpenQuestion, scored: Question, codebook: Codebook, training: TrainingReviews
) -> Ballots:
    picked = label(training, codebook).select(response(scored)).to_series()
    positions = np.flatnonzero(picked.is_not_null().to_numpy())
    columns = [scored.options.index(option) for option in question.options]
    votes = np.eye(len(columns))[:, columns][picked.drop_nulls().cast(pl.Int64).to_numpy()]
    reading = "This is one of the scored questions, and each review answers it by the same rule."
    return Ballots(positions, votes, reading, scored.family, " ".join(scored.subjects))


def _related(words: list[str], codebook: Codebook, training: TrainingReviews) -> NDArray[np.bool_]:
    """Reviews on a topic that makes up half of these words, or that share three quarters of them and at least two."""
    found = np.zeros(len(training), bool)
    for length in range(max(1, math.ceil(len(words) / 2)), _LONGEST_NAME + 1):
        for start in range(len(words) - length + 1):
            if topic := known_topic(
                [without_particle(word) for word in words[start : start + length]], codebook
            ):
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
    topics = [
        topic
        for option in question.options
        if (topic := known_topic(words_of(plain(option)), codebook))
    ]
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
