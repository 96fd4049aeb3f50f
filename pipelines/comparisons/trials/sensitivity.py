"""How small a lead a trial can detect, worked out from the reviews before its window."""

import datetime as dt
from statistics import fmean

import numpy as np

from pipelines.comparisons.trials.archive import Round
from pipelines.comparisons.trials.terms import windows_between
from pipelines.config.settings import QuestionSettings
from pipelines.method.answerers.answers import Answer
from pipelines.method.answerers.baselines import answer_as_baselines
from pipelines.reviews.corpus import current_corpus
from pipelines.scoring.intervals import t_critical_value
from pipelines.scoring.pooling import LEAST_WINDOWS, WINDOW_SPREAD, WindowLead, pool
from pipelines.scoring.question_scores import score_question
from pipelines.scoring.real_answers import count_real_answers
from pipelines.scoring.run import SEED
from pipelines.scoring.summary import summarise
from pipelines.scoring.unseen.withholding import split_without
from pipelines.scoring.verdicts import Comparison
from pipelines.store.files import Document

_MORE_ROUNDS = (6, 12, 24, 48)


class Sensitivity(Document):
    """An estimate from the last window of the same length. No entry is judged by it."""

    rounds: int
    """The rounds so far, this one included."""
    smallest_lead: float | None
    """The lead over history that a win needs. Null if these rounds can give no verdict."""
    history_ndam: float | None
    noise_limit: float | None
    """What knowing the true shares would score, which no forecast can expect to pass."""
    expected_questions: int
    """How many of the questions had enough answers."""
    thin_audiences: list[str]
    """The audiences in which none had."""
    sharper_rounds: int
    sharper_lead: float
    """The lead that a win needs after `sharper_rounds`, for an entrant whose lead swings widely."""


def sensitivity_of(round_: Round) -> Sensitivity:
    terms = round_.terms
    rehearsals = {audience: _rehearse(round_, audience) for audience in terms.audiences}
    comparisons = [each for each in rehearsals.values() if each]
    sharper_rounds = next((n for n in _MORE_ROUNDS if n > terms.number + 1), 2 * terms.number)
    return Sensitivity(
        rounds=terms.number,
        smallest_lead=_smallest_lead(comparisons, terms.number) if comparisons else None,
        history_ndam=fmean(each.baseline for each in comparisons) if comparisons else None,
        noise_limit=fmean(each.noise_limit for each in comparisons) if comparisons else None,
        expected_questions=sum(each.questions for each in comparisons),
        thin_audiences=[audience for audience, each in rehearsals.items() if each is None],
        sharper_rounds=sharper_rounds,
        sharper_lead=_lead_for_a_track_record(sharper_rounds),
    )


def _smallest_lead(comparisons: list[Comparison], rounds: int) -> float | None:
    """The distance from a lead to the lower end of its interval, by the verdict's own rule."""
    if rounds >= LEAST_WINDOWS:
        return _lead_for_a_track_record(rounds)
    pooled = pool([[WindowLead(each.difference, each.interval)] * rounds for each in comparisons])
    return pooled.lead - pooled.interval[0] if pooled.interval else None


def _lead_for_a_track_record(rounds: int) -> float:
    return t_critical_value(rounds) * WINDOW_SPREAD / float(np.sqrt(rounds))


def _rehearse(round_: Round, audience: str) -> Comparison | None:
    """Score an entrant that is halfway between history and the truth, on the last earlier window.

    Returns None if that window has too few reviews for any question.
    """
    own, labeller = round_.terms.audiences[audience], round_.labeller(audience)
    codebook = labeller.codebook
    corpus = current_corpus(round_.store.for_audience(audience), own.scope)
    last_day = min(corpus.newest_day, own.windows.train_end)
    test_days = own.windows.test_days
    windows = windows_between(last_day - dt.timedelta(test_days - 1), last_day)
    sides = split_without(corpus, windows, labeller.withheld)
    if min(len(sides.training), len(sides.heldout)) < own.min_answers:
        return None
    settings = QuestionSettings(min_answers=own.min_answers)
    real = count_real_answers(sides.heldout, codebook, settings, own.with_history)
    if not real.answers:
        return None
    baselines = answer_as_baselines(real.blind(), codebook, sides.training)
    questions = []
    for truth in real.answers:
        history = baselines.by_answerer["trend_prior"][truth.question.id]
        if history.shares:
            halfway = Answer.of(np.array(history.shares) + truth.counts / truth.counts.sum())
            answers = {"audience": halfway, "trend_prior": history}
            counts = baselines.training_counts[truth.question.id]
            questions.append(score_question(truth, answers, counts))
    if not questions:
        return None
    return summarise(questions, test_days, np.random.default_rng(SEED)).versus["trend_prior"]
