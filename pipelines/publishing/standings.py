"""The figure of record, the leaderboards and the retrieval audits, as one reader may see them."""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pipelines.audits.retrieval.archive import judged_sets, newest_audit
from pipelines.audits.retrieval.audit import RetrievalAudit
from pipelines.comparisons.frames.leaderboard import Leaderboard, leaderboard, runs_on
from pipelines.comparisons.frames.record import record_ids, run_of_record
from pipelines.config.settings import Settings
from pipelines.publishing.history import RunHistory
from pipelines.publishing.privacy import private_in_frame
from pipelines.scoring.archive import load_run, standing_run_ids
from pipelines.scoring.frame import SNAPSHOT, Frame, frames_of
from pipelines.scoring.run import Run
from pipelines.store.store import Store


@dataclass(frozen=True)
class Standings:
    record: list[Run]
    """Of the newest snapshot that this reader may see any of."""
    erased_from_record: int
    """How many reviews that snapshot has lost since."""
    leaderboards: list[Leaderboard]
    audits: list[RetrievalAudit]
    frame_runs: dict[str, Run]
    """Every run on a frame that those two lead to."""


def standings(
    store: Store, settings: Settings, histories: Sequence[RunHistory], *, signed_in: bool
) -> Standings:
    """The public sees a leaderboard where an entry opts in, with only those entries and the run that is published."""
    opted = set(settings.report.public_experiments)

    def visible(frame: Frame) -> list[str]:
        hidden = set() if signed_in else private_in_frame(frame, store, settings)
        return [name for name in frame.audiences() if name not in hidden]

    snapshot, record = _newest_record(store, visible)
    fields = [
        live_runs(history, history.newest.as_of, None if signed_in else opted)
        for history in histories
        if history.newest
    ]
    fields = [runs for runs in fields if len(runs) > 1]
    audience_stores, shown = (
        [history.audience_store for history in histories],
        opted | {run.run_id for run in record},
    )
    for frame in frames_of(store):
        for audience_store in map(frame.store.for_audience, visible(frame)):
            if signed_in or opted & standing_run_ids(audience_store):
                runs = [
                    run
                    for run in runs_on(frame, audience_store.audience)
                    if signed_in or run.run_id in shown
                ]
                fields += [runs] * bool(runs)
            if signed_in or any(run.slice.name == frame.label for run in record):
                audience_stores.append(audience_store)
    return Standings(
        record=record,
        erased_from_record=snapshot.manifest.erased if snapshot else 0,
        leaderboards=[
            board
            for runs in fields
            if len((board := leaderboard(runs)).entries) > (board.frame == "live")
        ],
        audits=[
            kept.audit
            for audience_store in audience_stores
            if (kept := newest_audit(audience_store))
        ]
        + judged_sets(store),
        frame_runs={
            run.run_id: run for runs in (*fields, record) for run in runs if run.frame != "live"
        },
    )


def live_runs(history: RunHistory, as_of: dt.date, among: set[str] | None = None) -> list[Run]:
    """The date's current run first, and then its others, newest first."""
    others = sorted(
        (*history.superseded, *history.experiments),
        key=lambda point: point.measured_at,
        reverse=True,
    )
    points = [*history.points, *(each for each in others if among is None or each.run_id in among)]
    ids = [point.run_id for point in points if point.as_of == as_of]
    newest = history.newest
    return [
        newest if newest and newest.run_id == each else load_run(history.audience_store, each)
        for each in ids
    ]


def state_of(store: Store) -> str:
    """Changes when any of this may have."""
    audits = [*store.audits.glob("[!.]*.json"), *store.root.glob("audiences/*/retrieval.json")]
    audits += store.frames.glob(f"{SNAPSHOT}/*/audiences/*/retrieval.json")
    audits += [
        *store.root.glob("audiences/*/labels/audits/[!.]*"),
        *store.root.glob("labelled/*/*/labels/audits/[!.]*"),
        *store.root.glob("audiences/*/interventions/[!.]*"),
        *store.simulators.glob("[!.]*.json"),
    ]
    stamps = sorted(f"{path.relative_to(store.root)} {path.stat().st_mtime_ns}" for path in audits)
    return f"{stamps} {[(frame.label, record_ids(frame)) for frame in frames_of(store)]}"


def _newest_record(
    store: Store, visible: Callable[[Frame], list[str]]
) -> tuple[Frame | None, list[Run]]:
    for frame in reversed(frames_of(store, SNAPSHOT)):
        if runs := [run for name in visible(frame) if (run := run_of_record(frame, name))]:
            return frame, runs
    return None, []
