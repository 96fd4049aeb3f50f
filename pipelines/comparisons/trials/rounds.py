"""What is known of one round: its stage, its seals and, once it is scored, its runs."""

import datetime as dt
from dataclasses import dataclass

from pipelines.comparisons.frames.leaderboard import Leaderboard, leaderboard
from pipelines.comparisons.trials.archive import AudienceScores, BrokenSealError, Round, Seal
from pipelines.comparisons.trials.scoring import has_lost_a_run
from pipelines.comparisons.trials.terms import Stage
from pipelines.comparisons.trials.withheld import withheld_window
from pipelines.scoring.archive import load_run
from pipelines.scoring.run import Run
from pipelines.scoring.unseen.scores import UnseenWindow
from pipelines.store.files import Document, digest

_NOT_YET = "It has not been scored yet."
_UNDONE = "Reviews that it was scored on have been taken back, and it has not been scored again."


class WindowResult(Document):
    """One audience in one round."""

    audience: str
    test_start: dt.date
    test_end: dt.date
    questions: int
    withheld: list[str]
    """The themes whose reviews were left out of the pack, and of every figure but `unseen`."""
    min_answers: int
    questions_ready: int | None
    """How many questions have enough real answers. Null until they have been counted."""
    test_reviews: int | None
    no_score_reason: str | None
    """Why a round that is over has no scores for this audience."""
    leaderboard: Leaderboard | None


class RoundResult(Document):
    number: int
    stage: Stage
    opened_at: dt.datetime
    first_day: dt.date
    last_day: dt.date
    scored_on: dt.date
    """The first day on which it can be scored."""
    days_left: int
    terms_sha256: str
    windows: list[WindowResult]


@dataclass(frozen=True)
class ScoredWindow:
    """The runs of one audience in one round."""

    round_number: int
    builtin: Run
    runs: dict[str, Run]
    refusals: dict[str, str]
    builtin_unseen: UnseenWindow
    unseen: dict[str, UnseenWindow]
    """By entrant, its scores on the withheld themes."""

    @property
    def audience(self) -> str:
        return self.builtin.audience


def scored_windows(round_: Round) -> list[ScoredWindow]:
    """The audiences that have scores. Raises if a run is not that of the entry which was sealed."""
    round_.check()
    stored = round_.scores()
    if stored is None or not stored.is_scored:
        return []
    seals = {seal.name: seal for seal in round_.seals().seals}
    windows = []
    for audience, scores in stored.audiences.items():
        if scores.builtin_run is None or has_lost_a_run(round_, audience, scores):
            continue
        if not seals.keys() >= {*scores.runs, *scores.refusals}:
            raise BrokenSealError(round_.seals_path)
        builtin = _run_of(round_, audience, scores.builtin_run, None)
        runs = {
            name: _run_of(round_, audience, run_id, seals[name])
            for name, run_id in scores.runs.items()
        }
        unseen = {
            name: withheld_window(
                builtin, scores.withheld, round_.entry(seals[name]).submissions[audience]
            )
            for name in runs
        }
        builtin_unseen = withheld_window(builtin, scores.withheld, None)
        windows.append(
            ScoredWindow(
                round_.terms.number, builtin, runs, scores.refusals, builtin_unseen, unseen
            )
        )
    return windows


def round_result(round_: Round, scored: list[ScoredWindow], today: dt.date) -> RoundResult:
    terms, stored = round_.terms, round_.scores()
    runs = {each.audience: [each.builtin, *each.runs.values()] for each in scored}
    windows = []
    for audience, own in terms.audiences.items():
        scores = stored.audiences.get(audience) if stored else None
        is_missing = terms.stage(today) == "over" and audience not in runs
        windows.append(
            WindowResult(
                audience=audience,
                test_start=own.test_start,
                test_end=own.test_end,
                questions=len(own.with_history.questions),
                withheld=own.withheld,
                min_answers=own.min_answers,
                questions_ready=scores.questions_ready if scores else None,
                test_reviews=scores.test_reviews if scores else None,
                no_score_reason=_no_score_reason(scores) if is_missing else None,
                leaderboard=leaderboard(runs[audience]) if audience in runs else None,
            )
        )
    return RoundResult(
        number=terms.number,
        stage=terms.stage(today),
        opened_at=terms.opened_at,
        first_day=terms.first_day,
        last_day=terms.last_day,
        scored_on=terms.scored_on,
        days_left=max(0, (terms.scored_on - today).days),
        terms_sha256=round_.terms_sha256,
        windows=windows,
    )


def _no_score_reason(scores: AudienceScores | None) -> str:
    if scores and scores.builtin_run:
        return _UNDONE
    return (scores and scores.no_score_reason) or _NOT_YET


def _run_of(round_: Round, audience: str, run_id: str, seal: Seal | None) -> Run:
    """The run of a sealed entry or, without a seal, of the built-in audience."""
    run = load_run(round_.store.for_audience(audience), run_id)
    expected = None
    if seal:
        submission = round_.entry(seal).submissions[audience].model_dump_json()
        expected = {"name": seal.name, "answers": f"{digest(submission)}.json"}
    is_of_this_round = run.trial is not None and run.trial.terms_sha256 == round_.terms_sha256
    if not is_of_this_round or run.method["outside"] != expected:
        raise BrokenSealError(round_.scores_path)
    return run
