"""Bringing a round up to date: counting its answers while it runs, and scoring it when it is over.

Each entry is scored by the steps and checks of any other run, under the round's terms.
"""

import datetime as dt

from pipelines.comparisons.trials.archive import AudienceScores, Round, RoundScores, Seal, Trial
from pipelines.comparisons.trials.withheld import score_withheld
from pipelines.config.settings import (
    Method,
    Outside,
    QuestionSettings,
    Settings,
    TrialRound,
)
from pipelines.errors import RefusalError
from pipelines.evaluation.context import Evaluation, FixedQuestions
from pipelines.evaluation.runner import Progress, run_steps, steps_of
from pipelines.evaluation.steps import scores as scores_step
from pipelines.reviews.corpus import current_corpus, source_of
from pipelines.reviews.split import split
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.archive import is_withdrawn
from pipelines.scoring.real_answers import count_real_answers
from pipelines.scoring.run import Run
from pipelines.scoring.unseen.withholding import split_without
from pipelines.store.files import write_document, write_immutable


def is_behind(round_: Round, today: dt.date) -> bool:
    """Whether the round's stored counts or scores no longer follow from the store and the day."""
    stage, stored = round_.terms.stage(today), round_.scores()
    if stage == "open":
        return False
    if stored is None or stored.seals_checksum != round_.seals().checksum:
        return True
    if stored.is_scored != (stage == "over"):
        return True
    return not all(_stands(round_, name, scores) for name, scores in stored.audiences.items())


def update_round(trial: Trial, round_: Round, today: dt.date, progress: Progress) -> None:
    """Count or score the round, if it is behind. It stays as it was if this fails."""
    with trial.locked("scores"):
        if not is_behind(round_, today):
            return
        with trial.locked("seals"):  # An entry that made the deadline may still be on its way.
            seals = round_.seals()
        round_.check()
        is_over = round_.terms.stage(today) == "over"
        audiences = {}
        for audience in round_.terms.audiences:
            progress(f"Round {round_.terms.number}, {audience}")
            audiences[audience] = _update(round_, audience, seals.seals, is_over=is_over)
        scores = RoundScores(
            counted_on=today, is_scored=is_over, seals_checksum=seals.checksum, audiences=audiences
        )
        write_document(round_.scores_path, scores)


def evaluation_of(round_: Round, audience: str, outside: Outside | None = None) -> Evaluation:
    """The evaluation of an entry or, without one, of the built-in audience.

    It depends on the round's terms alone, so no later change to the settings reaches it.
    """
    own = round_.terms.audiences[audience]
    labeller = round_.labeller(audience)
    fixed = FixedQuestions(labeller.codebook, own.with_history, labeller.withheld)
    method = _method(round_, audience, outside)
    return Evaluation(round_.store, audience, own.test_end, method, experiment=True, fixed=fixed)


def require_same_labels(round_: Round, audience: str) -> None:
    """Refuse if the round's labeller no longer labels the reviews as it did at the opening."""
    terms, own = round_.terms, round_.terms.audiences[audience]
    corpus = current_corpus(round_.store.for_audience(audience), own.scope)
    if not round_.labeller(audience).labels_as_before(split(corpus, own.windows).training):
        raise RefusalError(
            f"The reviews of {audience} are not labelled as they were when round {terms.number} of "
            f"{terms.trial} was opened; score it with the same packages as then, which had "
            f"Hindcast {terms.hindcast_version}."
        )


def reviews_id(round_: Round, audience: str) -> str | None:
    """A hash of the reviews that the round would be scored on now. None if there are none."""
    own, audience_store = round_.terms.audiences[audience], round_.store.for_audience(audience)
    if not source_of(audience_store, own.scope).has_reviews:
        return None
    return current_corpus(audience_store, own.scope).digest_until(own.test_end)


def has_lost_a_run(round_: Round, audience: str, scores: AudienceScores) -> bool:
    """Whether one of these runs has been deleted, or withdrawn because its reviews were undone."""
    audience_store = round_.store.for_audience(audience)
    return any(
        is_withdrawn(audience_store, run_id) or not audience_store.run_file(run_id).exists()
        for run_id in filter(None, [scores.builtin_run, *scores.runs.values()])
    )


def _stands(round_: Round, audience: str, scores: AudienceScores) -> bool:
    has_same_reviews = scores.reviews_id == reviews_id(round_, audience)
    return has_same_reviews and not has_lost_a_run(round_, audience, scores)


def _update(round_: Round, audience: str, seals: list[Seal], *, is_over: bool) -> AudienceScores:
    reviews = reviews_id(round_, audience)
    if reviews is None:
        return AudienceScores(reviews_id=None, no_score_reason=f"{audience} has no reviews.")
    require_same_labels(round_, audience)
    builtin = evaluation_of(round_, audience)
    counted = _count(builtin, reviews)
    if not is_over:
        return counted

    outcome = _score(builtin)
    if isinstance(outcome, Insufficient):
        cause = outcome.reason.partition("; ")[0]
        reason = f"{cause}; it is scored if more of that window's reviews are ingested."
        return counted.model_copy(update={"no_score_reason": reason})
    runs, refusals = {}, {}
    for seal in seals:
        submission = round_.entry(seal).submissions[audience].model_dump_json().encode()
        stored_as = write_immutable(builtin.audience_store.outside, submission, ".json")
        try:
            run = _score(
                evaluation_of(round_, audience, Outside(name=seal.name, answers=stored_as))
            )
        except RefusalError as refusal:  # One entry's refusal stops no other.
            refusals[seal.name] = str(refusal)
            continue
        if not isinstance(run, Run) or run.slice.reviews_id != outcome.slice.reviews_id:
            raise RefusalError(
                f"The reviews of {audience} changed while its entries were being scored; try again."
            )
        runs[seal.name] = run.run_id
    with builtin.locked():
        withheld = score_withheld(round_, audience, builtin.corpus)
    scored = {"builtin_run": outcome.run_id, "runs": runs, "refusals": refusals}
    return counted.model_copy(update=scored | {"withheld": withheld})


def _count(evaluation: Evaluation, reviews: str) -> AudienceScores:
    """How many reviews the window has so far, and how many questions have enough answers."""
    assert evaluation.fixed
    with evaluation.locked():
        withheld = evaluation.fixed.withheld
        heldout = split_without(evaluation.corpus, evaluation.windows, withheld).heldout
        if not len(heldout):
            return AudienceScores(reviews_id=reviews)
        codebook, questionnaire = evaluation.fixed.codebook, evaluation.fixed.questionnaire
        real = count_real_answers(heldout, codebook, evaluation.method.questions, questionnaire)
    return AudienceScores(
        reviews_id=reviews, test_reviews=len(heldout), questions_ready=len(real.answers)
    )


def _score(evaluation: Evaluation) -> Run | Insufficient:
    results = run_steps(evaluation, steps_of(evaluation), [], lambda _step: None)
    (outcome,) = [result.value for result in results if result.step is scores_step]
    assert isinstance(outcome, Run | Insufficient)
    return outcome


def _method(round_: Round, audience: str, outside: Outside | None) -> Method:
    terms, own = round_.terms, round_.terms.audiences[audience]
    choices = {
        "engine": "outside" if outside else "local",
        "outside": outside,
        "test_days": own.windows.test_days,
        "persona_count": own.persona_count,
        "retriever": own.retriever,
        "questions": QuestionSettings(min_answers=own.min_answers),
        "scope": own.scope,
        "trial": TrialRound(
            trial=terms.trial,
            number=terms.number,
            terms_sha256=round_.terms_sha256,
            sealed=terms.sealed,
        ),
    }
    return Settings().method().model_copy(update=choices)
