"""Ranking the runs of one audience that share their reviews and questions.

The models' docstrings are published in `report.schema.json`.
"""

import datetime as dt
from collections.abc import Sequence

from pipelines.comparisons.frames.comparing import (
    ScoreDifference,
    frame_name,
    paired_difference,
    why_not_comparable,
)
from pipelines.comparisons.frames.record import run_of_record
from pipelines.config.retrieval import DEFAULT_RETRIEVER
from pipelines.config.settings import METHOD_VERSION
from pipelines.scoring.archive import load_run, standing_run_ids
from pipelines.scoring.frame import Frame
from pipelines.scoring.intervals import Interval
from pipelines.scoring.leakage import Leakage
from pipelines.scoring.run import Run
from pipelines.store.files import Document

_FLOAT_ERROR = 1e-12


class LeaderboardEntry(Leakage):
    run_id: str
    name: str
    rank: int | None
    """By end-to-end NDAM. Null for a known leak; an unverified run is ranked."""
    ndam: float
    interval: Interval | None
    coverage: float
    answered_share: float
    ndam_when_answered: float | None
    versus_first: ScoreDifference | None
    """Null for the first, and for one with no rank."""
    calls: int | None
    cost: float | None
    (
        "A language model's, at the set prices; null without prices. "
        "Both are null for an outside audience."
    )


class Leaderboard(Document):
    frame: str
    frame_name: str
    audience: str
    as_of: dt.date
    simulated: bool
    questions: int
    test_reviews: int
    entries: list[LeaderboardEntry]
    baselines: dict[str, float]
    noise_limit: float
    left_out: int
    """Runs of this date that were measured on other reviews or questions."""


def leaderboard(runs: Sequence[Run]) -> Leaderboard:
    """Rank the runs that can be compared with the first, and count the others as left out."""
    first = runs[0]
    # Reversed, so that of two runs with one id the earlier in the list is kept.
    comparable = {run.run_id: run for run in reversed(runs) if not why_not_comparable(first, run)}
    order = sorted(
        comparable.values(),
        key=lambda run: (not _is_ranked(run), -run.summary.ndam["audience"], run.run_id),
    )
    return Leaderboard(
        frame=first.frame,
        frame_name=frame_name(first),
        audience=first.audience,
        as_of=first.as_of,
        simulated=first.simulated,
        questions=first.summary.questions,
        test_reviews=first.holdout.test_reviews,
        entries=[_entry(run, order) for run in order],
        baselines={
            name: first.summary.ndam[name]
            for name in ("trend_prior", "recent_prior", "corpus_prior")
        },
        noise_limit=first.summary.noise_limit,
        left_out=len({run.run_id for run in runs}) - len(comparable),
    )


def runs_on(frame: Frame, audience: str) -> list[Run]:
    """An audience's runs on a frame, starting with the run of record if there is one.

    Runs from before the frame lost a review to erasure come last, even the run of record.
    """
    audience_store = frame.store.for_audience(audience)
    recorded = run_of_record(frame, audience)
    runs = [recorded] if recorded else []
    runs += [load_run(audience_store, each) for each in sorted(standing_run_ids(audience_store))]
    return sorted(runs, key=lambda run: run.slice.frame_id != frame.id)


def rank_among(score: float, scores: Sequence[float]) -> int:
    """The place of a score, from 1. Equal scores share a place."""
    return 1 + sum(other > score + _FLOAT_ERROR for other in scores)


def _is_ranked(run: Run) -> bool:
    return run.leakage_safe is not False


def _entry(run: Run, order: Sequence[Run]) -> LeaderboardEntry:
    summary = run.summary
    ranked_scores = [each.summary.ndam["audience"] for each in order if _is_ranked(each)]
    is_ranked_below_first = _is_ranked(run) and run is not order[0]
    calls, cost = _calls_and_cost(run)
    return LeaderboardEntry(
        run_id=run.run_id,
        name=_method_name(run),
        leakage_safe=run.leakage_safe,
        leakage_reason=run.leakage_reason,
        rank=rank_among(summary.ndam["audience"], ranked_scores) if _is_ranked(run) else None,
        ndam=summary.ndam["audience"],
        interval=summary.interval["audience"],
        coverage=summary.coverage["audience"],
        answered_share=summary.answered_share["audience"],
        ndam_when_answered=summary.ndam_when_answered["audience"],
        versus_first=paired_difference(run, order[0]) if is_ranked_below_first else None,
        calls=calls,
        cost=cost,
    )


def _calls_and_cost(run: Run) -> tuple[int | None, float | None]:
    if run.engine == "local":
        return 0, 0
    if run.usage is None:
        return None, None
    return run.usage.calls, run.usage.cost_at_most


def _method_name(run: Run) -> str:
    """The engine and the number of personas, followed by any setting that is not the default."""
    if run.outside:
        return f"{run.outside} (outside)"
    method = run.method
    count = method.get("persona_count")
    parts = [
        f"{run.model.name}, {run.model.mode}" if run.model else "local engine",
        "1 persona" if count == 1 else f"{count} personas",
    ]
    if method.get("retriever", DEFAULT_RETRIEVER) != DEFAULT_RETRIEVER:
        parts.append(f"{method['retriever']} search")
    if method.get("personas") == "production":
        parts.append("production personas")
    if method.get("version") != METHOD_VERSION:
        parts.append(f"method version {method.get('version')}")
    return ", ".join(parts)
