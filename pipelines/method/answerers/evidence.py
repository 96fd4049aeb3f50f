"""What each question retrieves for each persona."""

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
"""With more matches than this, near ones are not worth searching for."""


@dataclass(frozen=True)
class Retrieved:
    history: History
    """Every review that answers each question. A top-k sample would be noisier than the whole gain from personas."""
    tallies: list[Counts]
    """For each question, those reviews by the weights of `fading` × personas × options."""
    records: list[Evidence]


def retrieve(
    questions: Sequence[Question],
    timeline: Timeline,
    codebook: Codebook,
    training: TrainingReviews,
    retriever: Retriever = DEFAULT_RETRIEVER,
) -> Retrieved:
    labelled, ratings = label(training, codebook), len(codebook.scale)
    tally = count_answers(labelled, questions, timeline.cohorts, timeline.cohort_count)
    thin = [
        question for at, question in enumerate(questions) if tally.cohorts_of(at)[1] < _THIN_BELOW
    ]
    found = _near_matches(thin, labelled, codebook, training, retriever)
    near, credit, records = np.zeros((ratings, tally.starts[-1])), [], []
    for at, question in enumerate(questions):
        family, matches = FAMILIES[question.family], labelled[found.get(question.id, [])]
        options = matches.select(family.near_response(codebook)).to_series().to_numpy()
        np.add.at(near, (matches["stars"].to_numpy(), tally.starts[at] + options), 1)
        credit.append(
            np.eye(ratings) if family.by_rating else np.ones((ratings, len(question.options)))
        )
        cohorts, answers = tally.cohorts_of(at)
        age = dt.timedelta(int(timeline.ages_of(cohorts).min())) if answers else None
        newest = None if age is None else training.windows.test_start - age
        records.append(
            Evidence(
                matches=answers, newest_match=newest, near_matches=matches["version"].to_list()
            )
        )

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
    return Retrieved(history, np.split(faded[:, 0].sum(axis=-2), starts[1:], axis=-1), records)


def _near_matches(
    questions: Sequence[Question],
    labelled: pl.DataFrame,
    codebook: Codebook,
    training: TrainingReviews,
    retriever: Retriever,
) -> dict[str, NDArray[np.intp]]:
    """Reviews that search finds about a question's subject although its pattern misses them."""
    topics = (
        (question, FAMILIES[question.family].search_for(codebook, *question.subjects))
        for question in questions
    )
    queries = {question: topic.label for question, topic in topics if topic}
    if not queries:
        return {}
    searcher, found = Searcher.over(training, list(queries.values())), {}
    for at, question in enumerate(queries):
        missed = labelled.select(response(question).is_null()).to_series().to_numpy()
        found[question.id] = best(searcher.scores(at, retriever) * missed, _NEAR_MATCHES)
    return found
