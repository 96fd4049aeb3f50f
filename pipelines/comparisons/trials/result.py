"""A trial's result: for each entrant, whether to buy it, and the figures behind that.

The models' docstrings are published in `trial.schema.json`.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from pipelines.comparisons.frames.leaderboard import rank_among
from pipelines.comparisons.trials.archive import Trial
from pipelines.comparisons.trials.record import TrialRecord, mean_ndam, trial_finding
from pipelines.comparisons.trials.rounds import (
    RoundResult,
    ScoredWindow,
    round_result,
    scored_windows,
)
from pipelines.comparisons.trials.sealing import EntryReceipt
from pipelines.scoring.findings import Finding
from pipelines.scoring.leakage import Leakage
from pipelines.scoring.unseen.conclusion import UnseenConclusion, conclude_unseen
from pipelines.store.files import Document

Decision = Literal["buy", "don't buy", "can't tell yet"]

LEAST_COVERAGE = 0.9

_SCREENED = Leakage(
    leakage_safe=None, leakage_reason="the hidden reviews had been written, and may be public"
)


class EntryResult(Leakage):
    """One entrant, over every round that it entered. What is not known yet is null."""

    name: str
    sealed: bool
    """Whether its answers were stored before the reviews were written."""
    sealed_at: dt.datetime
    """This and `sha256` are of its newest entry. `receipts` has them all."""
    sha256: str
    receipts: list[EntryReceipt]
    decision: Decision
    verdict: Finding | None
    """Against recency-weighted history. A win in a screening is given as not enough evidence."""
    ndam: float | None
    history_ndam: float | None
    coverage: float | None
    rank: int | None = None
    """By NDAM, among the entrants and the built-in audience. Null if it missed a scored window."""
    claim: float | None
    claim_ndam: float | None
    """Its NDAM over the rounds since it made the claim."""
    claim_holds: bool | None
    missed_rounds: list[int]
    """The scored rounds that it did not enter."""
    refused_rounds: list[int]
    """The rounds in which the leak alarm refused its answers. It can then lose, and never win."""
    record: TrialRecord | None
    unseen: UnseenConclusion | None
    """Its scores on the withheld themes. They are unverified, and play no part in the decision."""

    @property
    def is_judged(self) -> bool:
        return bool(self.record or self.refused_rounds)


class TrialResult(Document):
    """Later releases may add fields."""

    schema_version: Literal[1] = 1
    trial: str
    sealed: bool
    """False for a screening, which can rule an entrant out and never in."""
    simulated: bool
    as_of: dt.date
    entries: list[EntryResult]
    builtin: TrialRecord | None
    """Hindcast's own audience, answering from every review dated before each window."""
    builtin_rank: int | None
    builtin_unseen: UnseenConclusion | None
    rounds: list[RoundResult]
    warnings: list[str]
    """About the reviews."""

    @property
    def audiences(self) -> list[str]:
        return sorted({window.audience for each in self.rounds for window in each.windows})


def trial_result(trial: Trial, today: dt.date) -> TrialResult:
    """Read the result from the stored seals and runs. Nothing is scored."""
    rounds = trial.rounds()
    windows, round_results = [], []
    receipts = defaultdict(list)
    for round_ in rounds:
        scored = scored_windows(round_)
        windows += scored
        round_results.append(round_result(round_, scored, today))
        for seal in round_.seals().seals:
            receipts[seal.name].append(EntryReceipt.of(round_, seal))

    builtin = TrialRecord.of([window.builtin for window in windows]) if windows else None
    entries = [_entry(own, windows) for own in receipts.values()]
    rankable = {
        entry.name: entry.ndam
        for entry in entries
        if entry.ndam is not None
        and entry.leakage_safe is not False
        and all(entry.name in window.runs for window in windows)
    }
    scores = [*rankable.values(), *([builtin.ndam] if builtin else [])]
    ranks = {name: rank_among(ndam, scores) for name, ndam in rankable.items()}
    entries = [entry.model_copy(update={"rank": ranks.get(entry.name)}) for entry in entries]
    return TrialResult(
        trial=trial.name,
        sealed=rounds[0].terms.sealed,
        simulated=rounds[0].terms.simulated,
        as_of=today,
        entries=sorted(entries, key=lambda entry: (entry.rank is None, entry.rank or 0)),
        builtin=builtin,
        builtin_rank=rank_among(builtin.ndam, scores) if builtin else None,
        builtin_unseen=conclude_unseen(window.builtin_unseen for window in windows),
        rounds=round_results,
        warnings=list(
            dict.fromkeys(each for window in windows for each in window.builtin.warnings)
        ),
    )


def _entry(receipts: Sequence[EntryReceipt], windows: Sequence[ScoredWindow]) -> EntryResult:
    newest = receipts[-1]
    name = newest.name
    refused_rounds = sorted({each.round_number for each in windows if name in each.refusals})
    own = [each for each in windows if name in each.runs]
    record = TrialRecord.of([each.runs[name] for each in own]) if own else None
    leakage = _leakage(record, is_refused=bool(refused_rounds), sealed=newest.sealed)
    verdict = _verdict(record, leakage)

    claimed = next((receipt for receipt in receipts if receipt.claim is not None), None)
    claim = claimed.claim if claimed else None
    since_claim = [
        each.runs[name] for each in own if claimed and each.round_number >= claimed.round
    ]
    claim_ndam = mean_ndam(since_claim) if since_claim else None
    entered = {receipt.round for receipt in receipts}
    return EntryResult(
        **dict(leakage),
        **newest.model_dump(include={"name", "sealed", "sealed_at", "sha256"}),
        receipts=list(receipts),
        decision=_decision(verdict, record),
        verdict=verdict,
        ndam=record.ndam if record else None,
        history_ndam=record.history_ndam if record else None,
        coverage=record.conclusion.coverage if record else None,
        claim=claim,
        claim_ndam=claim_ndam,
        claim_holds=_holds(claim, claim_ndam),
        missed_rounds=sorted({each.round_number for each in windows} - entered),
        refused_rounds=refused_rounds,
        record=record,
        unseen=conclude_unseen(each.unseen[name] for each in own),
    )


def _leakage(record: TrialRecord | None, *, is_refused: bool, sealed: bool) -> Leakage:
    if is_refused:
        return Leakage(
            leakage_safe=False, leakage_reason="the leak alarm refused some of its answers"
        )
    if record and record.conclusion.leakage_safe is False:
        return Leakage(leakage_safe=False, leakage_reason=record.conclusion.leakage_reason)
    return Leakage(leakage_safe=True) if sealed else _SCREENED


def _verdict(record: TrialRecord | None, leakage: Leakage) -> Finding | None:
    if record is None or record.conclusion.overall is None or record.distance is None:
        return None
    finding = trial_finding(record.conclusion.overall.finding, record.distance)
    return "not enough evidence" if finding == "beats" and not leakage.leakage_safe else finding


def _decision(verdict: Finding | None, record: TrialRecord | None) -> Decision:
    if record is None or verdict in (None, "not enough evidence"):
        return "can't tell yet"
    if verdict != "beats":
        return "don't buy"
    # The verdict is on the questions that it answered, and it may have picked the easy ones.
    is_ahead_on_all = record.ndam > record.history_ndam
    has_coverage = record.conclusion.coverage >= LEAST_COVERAGE
    return "buy" if is_ahead_on_all and has_coverage else "can't tell yet"


def _holds(claim: float | None, ndam: float | None) -> bool | None:
    """Whether the score, to the three decimals that are shown, reaches the claim."""
    return None if claim is None or ndam is None else round(ndam, 3) >= claim
