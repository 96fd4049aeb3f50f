"""Ranking stored runs, and comparing two of them."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

from pipelines.comparisons.frames.comparing import (
    ScoreDifference,
    paired_difference,
    require_comparable,
    why_not_comparable,
)
from pipelines.comparisons.frames.drift import Drift, measure_drift
from pipelines.comparisons.frames.finding import find_run
from pipelines.comparisons.frames.leaderboard import Leaderboard, leaderboard, runs_on
from pipelines.config.home import Home
from pipelines.errors import InputError
from pipelines.publishing.history import history_of
from pipelines.publishing.standings import live_runs
from pipelines.scoring.frame import Frame
from pipelines.scoring.run import Run
from pipelines.store.store import Store
from pipelines.workflows.choices import chosen_frame, named_or_all_audiences
from pipelines.workflows.frames import warn_of_erasures
from pipelines.workflows.workspace import Workspace


@dataclass(frozen=True)
class RunComparison:
    before: Run
    after: Run
    change: ScoreDifference | Drift
    """The paired difference if the runs share their reviews and questions, or else the drift."""


def rank_runs(workspace: Workspace, references: Sequence[str]) -> Leaderboard:
    """Rank the runs with these ids or files, which must share their reviews and questions."""
    runs = [find_run(workspace.store, reference) for reference in references]
    for other in runs[1:]:
        require_comparable(runs[0], other)
    return leaderboard(runs)


def rank_audiences(
    workspace: Workspace,
    frame: str | None = None,
    audience: str | None = None,
    as_of: dt.date | None = None,
) -> list[Leaderboard]:
    """A leaderboard for each audience, of its runs on a frame or of its live runs at one date."""
    frozen = chosen_frame(workspace.store, frame)
    if frozen:
        frame = frozen.label
        groups = _runs_on_frame(frozen, audience, as_of)
        warn_of_erasures(workspace, frozen)
    else:
        groups = _live_runs(workspace, audience, as_of)
    boards = [leaderboard(runs) for runs in groups if runs]
    if not boards:
        command = _command_to_score(frame, as_of)
        raise InputError(f"No run has been scored there yet; score one with `{command}`.")
    return boards


def compare_runs(home: Home, before: str, after: str) -> RunComparison:
    """Compare the runs with these ids or files. This reads no settings."""
    store = Store(home.store)
    first, second = find_run(store, before), find_run(store, after)
    are_both_live = first.frame == second.frame == "live"
    if are_both_live and first.audience == second.audience and why_not_comparable(first, second):
        return RunComparison(first, second, measure_drift(first, second))
    return RunComparison(first, second, paired_difference(second, first))


def _runs_on_frame(frame: Frame, audience: str | None, as_of: dt.date | None) -> list[list[Run]]:
    groups = []
    for name in frame.audiences(audience):
        frame.as_of(name, as_of)  # This refuses any date but the frame's own.
        groups.append(runs_on(frame, name))
    return groups


def _live_runs(
    workspace: Workspace, audience: str | None, as_of: dt.date | None
) -> list[list[Run]]:
    """Each audience's live runs at the date, which defaults to its newest scored one."""
    groups = []
    for name in named_or_all_audiences(audience, workspace.store, workspace.settings):
        history = history_of(workspace.store.for_audience(name))
        points = history.points or history.experiments
        if points:
            groups.append(live_runs(history, as_of or max(point.as_of for point in points)))
    return groups


def _command_to_score(frame: str | None, as_of: dt.date | None) -> str:
    if frame:
        return f"hindcast run --frame {frame}"
    if as_of:
        return f"hindcast run --as-of {as_of}"
    return "hindcast run"
