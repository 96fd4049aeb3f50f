"""Checking that a trial's seals hold, and that its scores are those of the sealed files."""

import datetime as dt
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pipelines.comparisons.exchange.answer_file import AnswerFile
from pipelines.comparisons.trials.archive import BrokenSealError, Round, Seal, Trial, trials_of
from pipelines.comparisons.trials.entry_files import read_answers
from pipelines.comparisons.trials.forecasts import own_trial
from pipelines.comparisons.trials.rounds import ScoredWindow, scored_windows
from pipelines.comparisons.trials.scoring import require_same_labels, reviews_id
from pipelines.errors import DamageError, InputError, RefusalError
from pipelines.method.answerers.answers import Answer
from pipelines.store.store import Store


class SealFault(NamedTuple):
    path: Path
    found: str
    expected: str


def all_trials(store: Store) -> list[Trial]:
    """The users' trials, and then each audience's own forecasts."""
    own = (own_trial(audience_store) for audience_store in store.audience_stores())
    return [*trials_of(store), *(trial for trial in own if trial.round_folders())]


def count_seals(trial: Trial) -> int:
    return sum(len(round_.seals().seals) for round_ in trial.rounds())


def seal_faults(trial: Trial) -> list[SealFault]:
    try:
        return [fault for round_ in trial.rounds() for fault in _faults(round_)]
    except BrokenSealError as error:
        return [SealFault(error.path, "a missing or altered file", "the file that was sealed")]
    except DamageError as error:
        return [SealFault(trial.root, str(error), "files that can be read")]


def _faults(round_: Round) -> Iterator[SealFault]:
    windows = scored_windows(round_)
    terms = round_.terms
    for audience in terms.audiences:
        try:
            if reviews_id(round_, audience):
                require_same_labels(round_, audience)
        except RefusalError:
            yield SealFault(round_.labeller_path(audience), "other labels", "those of the opening")
    deadline = dt.datetime.combine(terms.first_day, dt.time.min, dt.UTC)
    for seal in round_.seals().seals:
        if terms.sealed and seal.sealed_at >= deadline:
            yield SealFault(
                round_.seals_path, f"a seal of {seal.sealed_at}", f"one before {deadline}"
            )
        if not _is_scored_as_written(round_, seal, windows):
            yield SealFault(round_.answers_path(seal), "other answers", "those in the sealed file")


def _is_scored_as_written(round_: Round, seal: Seal, windows: Sequence[ScoredWindow]) -> bool:
    """Whether reading the entrant's file again gives the answers that are stored and scored."""
    try:
        written = read_answers(AnswerFile.read(round_.file_path(seal)), round_.terms)
    except InputError:
        return False
    runs = {window.audience: window.runs.get(seal.name) for window in windows}
    for audience, submission in round_.entry(seal).submissions.items():
        answers = written[audience].answers if audience in written else {}
        run = runs.get(audience)
        copies = [(each.id, each.answers["audience"]) for each in run.questions] if run else []
        for question in round_.terms.audiences[audience].questions:
            copies.append((question.id, submission.answers.get(question.id, Answer()).shares))
        if not all(_same(answers.get(name, Answer()).shares, shares) for name, shares in copies):
            return False
    return True


def _same(one: Sequence[float] | None, other: Sequence[float] | None) -> bool:
    if one is None or other is None:
        return one is other
    pairs = zip(one, other, strict=False)
    return len(one) == len(other) and all(math.isclose(a, b, abs_tol=1e-9) for a, b in pairs)
