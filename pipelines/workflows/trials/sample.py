"""The sample's finished trial, whose three vendors and whose dates are as invented as its apps."""

import datetime as dt
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipelines.comparisons.trials.archive import Round, Trial
from pipelines.comparisons.trials.entry_files import filled_form
from pipelines.comparisons.trials.opening import open_round
from pipelines.comparisons.trials.sealing import UnsealedEntry, add_seal
from pipelines.comparisons.trials.terms import windows_between
from pipelines.config.settings import QuestionSettings, Settings
from pipelines.method.answerers.answers import Answer
from pipelines.method.answerers.baselines import answer_as_baselines
from pipelines.method.questions.family import Shares
from pipelines.operations.trials import update_trial
from pipelines.publishing.trials import private_page
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.sample import LAST_DAY
from pipelines.reviews.split import split
from pipelines.scoring.real_answers import count_real_answers
from pipelines.workflows.workspace import Workspace

NAME = "vendors"
AUDIENCE = "mossmile"
_START = LAST_DAY - dt.timedelta(89)
_OPENED_AT = dt.datetime.combine(_START - dt.timedelta(7), dt.time(9), dt.UTC)


class _Vendor(NamedTuple):
    name: str
    claim: float | None
    answer: Callable[[Shares, Shares], Shares]
    """Its shares, from those of history and the real ones."""


_VENDORS = (
    _Vendor("Vendor A", 0.92, lambda history, _real: 0.6 * history + 0.4 * _cheerful(history)),
    _Vendor("Vendor B", 0.8, lambda history, _real: 0.92 * history + 0.08 / len(history)),
    # Nobody could foresee the bad release in this window. This vendor is simply told most of it.
    _Vendor("Vendor C", 0.9, lambda history, real: 0.3 * history + 0.7 * real),
)


def add_sample_trial(workspace: Workspace) -> Path:
    """Open, enter and score the trial, as far as that has not been done. Returns its page."""
    trial = Trial.named(workspace.store, NAME)
    with workspace.reporter.working("Scoring the sample's trial") as progress:
        if not trial.rounds():
            open_round(trial, {AUDIENCE: windows_between(_START, LAST_DAY)}, Settings(), _OPENED_AT)
        round_ = trial.rounds()[0]
        if round_.terms.opened_at == _OPENED_AT:  # Otherwise the user has taken this name.
            _enter_vendors(trial, round_)
        update_trial(workspace.home, trial, workspace.clock().date(), progress)
    return private_page(workspace.home, NAME)


def _enter_vendors(trial: Trial, round_: Round) -> None:
    own, codebook = round_.terms.audiences[AUDIENCE], round_.labeller(AUDIENCE).codebook
    sides = split(current_corpus(trial.store.for_audience(AUDIENCE)), own.windows)
    baselines = answer_as_baselines(own.questionnaire, codebook, sides.training)
    history = {
        question: np.array(answer.shares)
        for question, answer in baselines.by_answerer["trend_prior"].items()
    }
    counted = count_real_answers(sides.heldout, codebook, QuestionSettings(), own.questionnaire)
    real = history | {each.question.id: each.counts / each.counts.sum() for each in counted.answers}
    with trial.locked("seals"):
        entered = {seal.name for seal in round_.seals().seals}
        for days, vendor in enumerate(_VENDORS, 1):
            if vendor.name in entered:
                continue
            own_answers = {
                question: Answer.of(vendor.answer(history[question], real[question]))
                for question in history
            }
            answers = {AUDIENCE: own_answers}
            content = filled_form(round_.terms, answers)
            entry = UnsealedEntry(vendor.name, content, ".csv", answers, vendor.claim)
            add_seal(trial, round_, entry, _OPENED_AT + dt.timedelta(days))


def _cheerful(like: Shares) -> Shares:
    """Shares that rise towards the last option, which for a rating is the best."""
    rising = np.arange(1.0, len(like) + 1) ** 2
    return np.asarray(rising / rising.sum())
