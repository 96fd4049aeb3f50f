"""What each question retrieves for each persona."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from pipelines.audience.answers import Evidence
from pipelines.audience.personas import Personas
from pipelines.audience.retrieval import Searcher
from pipelines.audience.trend import fading
from pipelines.labels.codebook import Codebook, label
from pipelines.questions.counting import count_answers, response
from pipelines.questions.family import Question
from pipelines.questions.registry import FAMILIES
from pipelines.reviews.training import TrainingReviews

_NEAR_MATCHES = 50


@dataclass(frozen=True)
class Retrieved:
    """Counts whose axes are, where present: the weights of `fading`, personas, options."""

    written: NDArray[np.float64]
    """All of each persona's reviews, whether or not they answer."""
    matches: NDArray[np.float64]
    """Every review that answers the question. A top-k sample would be noisier than the whole gain from personas."""
    near_matches: NDArray[np.float64]
    """Reviews that search finds about the subject although its pattern misses them."""
    record: Evidence


def retrieve(
    questions: Sequence[Question], personas: Personas, codebook: Codebook, training: TrainingReviews
) -> list[Retrieved]:
    labelled, members, size = label(training, codebook), personas.assign(training), len(personas.personas)
    ages = np.arange(training.ages.max() + 1)
    cohorts, cohort_count = training.ages * size + members, len(ages) * size
    weights = sparse.csr_array(sparse.kron(fading(ages), sparse.eye_array(size)))
    written = (np.bincount(cohorts, minlength=cohort_count) @ weights).reshape(-1, size)
    tally = count_answers(labelled, questions, cohorts, cohort_count)
    near = _near_matches(questions, labelled, codebook, training)

    retrieved = []
    for at, (question, sums) in enumerate(zip(questions, tally.weighted(weights), strict=True)):
        matches = sums.reshape(-1, size, len(question.options))
        found = near.get(question.id, np.array([], np.intp))
        options = labelled[found].select(FAMILIES[question.family].near_response(codebook)).to_series()
        near_matches = np.zeros(matches.shape[1:])
        np.add.at(near_matches, (members[found], options.to_numpy()), 1)
        answering = tally.cohorts_of(at)
        newest = training.windows.test_start - dt.timedelta(int(answering.min() // size)) if len(answering) else None
        record = Evidence(
            matches=int(matches[0].sum()), newest_match=newest, near_matches=labelled["version"][found].to_list()
        )
        retrieved.append(Retrieved(written, matches, near_matches, record))
    return retrieved


def _near_matches(
    questions: Sequence[Question], labelled: pl.DataFrame, codebook: Codebook, training: TrainingReviews
) -> dict[str, NDArray[np.intp]]:
    topics = ((question, FAMILIES[question.family].search_for(codebook, *question.subjects)) for question in questions)
    queries = {question: topic.label for question, topic in topics if topic}
    if not queries:
        return {}
    searcher = Searcher(training, list(queries.values()))
    return {
        question.id: searcher.search(
            at, labelled.select(response(question).is_null()).to_series().to_numpy(), _NEAR_MATCHES
        )
        for at, question in enumerate(queries)
    }
