"""The figure of record, the leaderboards and the retrieval audits, as one reader may see them."""

import datetime as dt
import itertools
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
    """The runs of record of the newest snapshot in which this reader may see an audience."""
    erased_from_record: int
    """How many reviews that snapshot has lost to erasure since it was scored."""
    leaderboards: list[Leaderboard]
    audits: list[RetrievalAudit]
    frame_runs: dict[str, Run]
    """Each run on a frame that the record or a leaderboard links to, by its id."""


def standings(
    store: Store, settings: Settings, histories: Sequence[RunHistory], *, signed_in: bool
) -> Standings:
    """Gather the standings for one reader.

    The public sees a leaderboard only if a run on it has opted in (`report.public_experiments`).
    It then has just the runs that opted in, and the run that is published anyway.
    """
    opted_in = set(settings.report.public_experiments)

    def visible_audiences(frame: Frame) -> list[str]:
        hidden = set() if signed_in else private_in_frame(frame, store, settings)
        return [name for name in frame.audiences() if name not in hidden]

    snapshot, record = _newest_record(store, visible_audiences)
    public_ids = opted_in | {run.run_id for run in record}
    rivals = _live_rivals(histories, None if signed_in else opted_in)
    audited_stores = [history.audience_store for history in histories]
    for frame in frames_of(store):
        is_frame_of_record = any(run.slice.name == frame.label for run in record)
        for name in visible_audiences(frame):
            audience_store = frame.store.for_audience(name)
            if signed_in or opted_in & standing_run_ids(audience_store):
                runs = [
                    run for run in runs_on(frame, name) if signed_in or run.run_id in public_ids
                ]
                if runs:
                    rivals.append(runs)
            if signed_in or is_frame_of_record:
                audited_stores.append(audience_store)

    boards = [leaderboard(runs) for runs in rivals]
    newest_audits = [newest_audit(audience_store) for audience_store in audited_stores]
    linked_runs = itertools.chain(*rivals, record)
    return Standings(
        record=record,
        erased_from_record=snapshot.manifest.erased if snapshot else 0,
        # A live run that is alone on its leaderboard is already shown as its audience's score.
        leaderboards=[board for board in boards if board.frame != "live" or len(board.entries) > 1],
        audits=[stored.audit for stored in newest_audits if stored] + judged_sets(store),
        frame_runs={run.run_id: run for run in linked_runs if run.frame != "live"},
    )


def _live_rivals(histories: Sequence[RunHistory], among: set[str] | None) -> list[list[Run]]:
    """The runs at each audience's newest date, where there is more than one."""
    groups = [live_runs(each, each.newest.as_of, among) for each in histories if each.newest]
    return [runs for runs in groups if len(runs) > 1]


def live_runs(history: RunHistory, as_of: dt.date, among: set[str] | None = None) -> list[Run]:
    """A date's current run, and then its others, newest first. `among` limits the others."""
    others = [*history.superseded, *history.experiments]
    if among is not None:
        others = [point for point in others if point.run_id in among]
    others.sort(key=lambda point: point.measured_at, reverse=True)
    run_ids = [point.run_id for point in (*history.points, *others) if point.as_of == as_of]
    return [_load(history, run_id) for run_id in run_ids]


def _load(history: RunHistory, run_id: str) -> Run:
    if history.newest and history.newest.run_id == run_id:
        return history.newest
    return load_run(history.audience_store, run_id)


def standings_state(store: Store) -> str:
    """A string that changes whenever an audit, a frame or a run of record may have changed."""
    audits = [
        *store.audits.glob("[!.]*.json"),
        *store.root.glob("audiences/*/retrieval.json"),
        *store.frames.glob(f"{SNAPSHOT}/*/audiences/*/retrieval.json"),
        *store.root.glob("audiences/*/labels/audits/[!.]*"),
        *store.root.glob("labelled/*/*/labels/audits/[!.]*"),
        *store.root.glob("audiences/*/interventions/[!.]*"),
        *store.simulators.glob("[!.]*.json"),
    ]
    stamps = sorted(f"{path.relative_to(store.root)} {path.stat().st_mtime_ns}" for path in audits)
    records = [(frame.label, record_ids(frame)) for frame in frames_of(store)]
    return f"{stamps} {records}"


def _newest_record(
    store: Store, visible_audiences: Callable[[Frame], list[str]]
) -> tuple[Frame | None, list[Run]]:
    for frame in reversed(frames_of(store, SNAPSHOT)):
        recorded = [run_of_record(frame, name) for name in visible_audiences(frame)]
        runs = [run for run in recorded if run]
        if runs:
            return frame, runs
    return None, []
