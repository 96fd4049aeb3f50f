"""Methods in order of merit, on one audience of one frame."""

import datetime as dt
from collections.abc import Sequence

from pipelines.comparisons.frames.comparing import ScoreDifference, frame_of, gap, unlike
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
    """A language model's, at the set prices; null without prices. Both are null for an outside audience."""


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
    """Those that were measured on the same thing as the first."""
    model = runs[0]
    alike = {run.run_id: run for run in reversed(runs) if not unlike(model, run)}
    order = sorted(
        alike.values(),
        key=lambda run: (not _is_ranked(run), -run.summary.ndam["audience"], run.run_id),
    )
    return Leaderboard(
        frame=model.frame,
        frame_name=frame_of(model),
        audience=model.audience,
        as_of=model.as_of,
        simulated=model.simulated,
        questions=model.summary.questions,
        test_reviews=model.holdout.test_reviews,
        entries=[_entry(run, order) for run in order],
        baselines={
            name: model.summary.ndam[name]
            for name in ("trend_prior", "recent_prior", "corpus_prior")
        },
        noise_limit=model.summary.noise_limit,
        left_out=len({run.run_id for run in runs}) - len(alike),
    )


def runs_on(frame: Frame, audience: str) -> list[Run]:
    """The run of record first, if there is one, but any from before the frame lost a review last."""
    audience_store, recorded = frame.store.for_audience(audience), run_of_record(frame, audience)
    runs = [
        *filter(None, [recorded]),
        *(load_run(audience_store, run_id) for run_id in sorted(standing_run_ids(audience_store))),
    ]
    return sorted(runs, key=lambda run: run.slice.frame_id != frame.id)


def _is_ranked(run: Run) -> bool:
    return run.leakage_safe is not False


def _entry(run: Run, order: Sequence[Run]) -> LeaderboardEntry:
    summary, usage = run.summary, run.usage
    ranked_scores = [each.summary.ndam["audience"] for each in order if _is_ranked(each)]
    ahead = sum(score > summary.ndam["audience"] + _FLOAT_ERROR for score in ranked_scores)
    free = run.engine == "local"
    return LeaderboardEntry(
        run_id=run.run_id,
        name=_name(run),
        leakage_safe=run.leakage_safe,
        leakage_reason=run.leakage_reason,
        rank=1 + ahead if _is_ranked(run) else None,
        ndam=summary.ndam["audience"],
        interval=summary.interval["audience"],
        coverage=summary.coverage["audience"],
        answered_share=summary.answered_share["audience"],
        ndam_when_answered=summary.ndam_when_answered["audience"],
        versus_first=gap(run, order[0]) if _is_ranked(run) and run is not order[0] else None,
        calls=0 if free else usage and usage.calls,
        cost=0 if free else usage and usage.cost_at_most,
    )


def _name(run: Run) -> str:
    if run.outside:
        return f"{run.outside} (outside)"
    method, count = run.method, run.method.get("persona_count")
    parts = [
        f"{run.model.name}, {run.model.mode}" if run.model else "local engine",
        f"{count} persona{'s' * (count != 1)}",
    ]
    parts += (
        [f"{method['retriever']} search"]
        if method.get("retriever", DEFAULT_RETRIEVER) != DEFAULT_RETRIEVER
        else []
    )
    parts += ["production personas"] * (method.get("personas") == "production")
    parts += [f"method version {method.get('version')}"] * (method.get("version") != METHOD_VERSION)
    return ", ".join(parts)
