"""Retrieving, for each question and persona, the training reviews that answer it."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.config.retrieval import DEFAULT_RETRIEVER, Retriever
from pipelines.method.answerers.answers import Evidence
from pipelines.method.answerers.forecast.history import Counts, History, Timeline, pooled
from pipelines.method.answerers.retrieval import Searcher, best
from pipelines.method.labels.codebook import Codebook, label
from pipelines.method.questions.counting import count_answers, response
from pipelines.method.questions.family import Question
from pipelines.method.questions.registry import FAMILIES
from pipelines.reviews.training import TrainingReviews

_NEAR_MATCHES = 50
_THIN_BELOW = 100
"""Near matches are searched for only if a question has fewer answers than this."""


@dataclass(frozen=True)
class Retrieved:
    history: History
    """Counts of every review that answers. A top-k sample would be too noisy."""
    tallies: list[Counts]
    """For each question, those counts by rate of decay (see `fading`), persona and option."""
    records: list[Evidence]


def retrieve(
    questions: Sequence[Question],
    timeline: Timeline,
    codebook: Codebook,
    training: TrainingReviews,
    retriever: Retriever = DEFAULT_RETRIEVER,
) -> Retrieved:
    """Count each question's answers in training, and search for near matches where they are few."""
    labelled = label(training, codebook)
    ratings = len(codebook.scale)
    tally = count_answers(labelled, questions, timeline.cohorts, timeline.cohort_count)
    answered = [tally.cohorts_of(position) for position in range(len(questions))]
    thin = [
        question
        for question, (_, answers) in zip(questions, answered, strict=True)
        if answers < _THIN_BELOW
    ]
    near_positions = _near_matches(thin, labelled, codebook, training, retriever)

    near = np.zeros((ratings, tally.starts[-1]))
    credit, records = [], []
    for position, question in enumerate(questions):
        family = FAMILIES[question.family]
        versions = []
        if question.id in near_positions:
            matches = labelled[near_positions[question.id]]
            options = matches.select(family.near_response(codebook)).to_series().to_numpy()
            np.add.at(near, (matches["stars"].to_numpy(), tally.starts[position] + options), 1)
            versions = matches["version"].to_list()
        if family.by_rating:
            credit.append(np.eye(ratings))
        else:
            credit.append(np.ones((ratings, len(question.options))))

        cohorts, answers = answered[position]
        newest = None
        if answers:
            age = int(timeline.ages_of(cohorts).min())
            newest = training.windows.test_start - dt.timedelta(age)
        records.append(Evidence(matches=answers, newest_match=newest, near_matches=versions))

    starts, faded = tally.starts[:-1], timeline.faded(tally.counts)
    by_rating = np.array([FAMILIES[question.family].by_rating for question in questions])
    history = History(
        writers=timeline.writers(),
        chosen=pooled(faded, starts, by_rating),
        credit=np.hstack(credit),
        near=pooled(near, starts, by_rating),
        starts=starts,
        next_answers=timeline.following(tally.counts),
        horizon=timeline.horizon,
    )
    at_cut_off = faded[:, 0].sum(axis=-2)
    return Retrieved(history, np.split(at_cut_off, starts[1:], axis=-1), records)


def _near_matches(
    questions: Sequence[Question],
    labelled: pl.DataFrame,
    codebook: Codebook,
    training: TrainingReviews,
    retriever: Retriever,
) -> dict[str, NDArray[np.intp]]:
    """By question id, the reviews that search finds on its subject but its pattern misses."""
    queries = {}
    for question in questions:
        topic = FAMILIES[question.family].search_for(codebook, *question.subjects)
        if topic:
            queries[question] = topic.label
    if not queries:
        return {}
    searcher = Searcher.over(training, list(queries.values()))
    found = {}
    for at, question in enumerate(queries):
        missed = labelled.select(response(question).is_null()).to_series().to_numpy()
        found[question.id] = best(searcher.scores(at, retriever) * missed, _NEAR_MATCHES)
    return found
