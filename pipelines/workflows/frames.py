"""Freezing a frame, and checking that runs on a restored snapshot reproduce it.

Nothing here imports Dagster. What needs a Dagster job is in `snapshots.py`.
"""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pipelines.comparisons.frames import freezing
from pipelines.comparisons.frames.record import first_difference, run_of_record
from pipelines.config.home import Home
from pipelines.errors import RefusalError
from pipelines.evaluation.context import Evaluation
from pipelines.publishing.privacy import private_audiences
from pipelines.scoring.frame import Frame, frames_of
from pipelines.scoring.run import Run
from pipelines.store.store import Store
from pipelines.workflows.choices import named_or_all_audiences, newest_day, stored_audience
from pipelines.workflows.workspace import Workspace


@dataclass(frozen=True)
class FreezeResult:
    frame: Frame
    is_new: bool
    """False if nothing differed from the name's newest version, which `frame` then is."""


@dataclass(frozen=True)
class Reproduction:
    """How a run on a restored snapshot stands to the run that its bundle recorded."""

    bundle_id: str
    recorded: Run
    same_method: bool
    """If true, every figure was reproduced. If false, the two runs were not compared."""


def freeze_frame(
    workspace: Workspace, name: str, audience: str | None = None, as_of: dt.date | None = None
) -> FreezeResult:
    """Freeze one audience, or every audience, as the next version of the named frame."""
    contents = live_contents(workspace, [audience] if audience else [], as_of)
    frame, is_new = freezing.freeze(
        workspace.store, freezing.checked_name(name), contents, dt.datetime.now(dt.UTC)
    )
    return FreezeResult(frame, is_new)


def live_contents(
    workspace: Workspace, audiences: Sequence[str], as_of: dt.date | None
) -> freezing.FrameWriter:
    """The contents of a new frame, from today's reviews. No audiences means all of them."""
    store, settings = workspace.store, workspace.settings
    names = [stored_audience(name, store, settings) for name in audiences]
    if not names:
        names = named_or_all_audiences(None, store, settings)
    days = {name: as_of or newest_day(store, name, settings) for name in names}
    evaluations = {name: Evaluation.of(store, name, day, settings) for name, day in days.items()}
    return freezing.from_live(evaluations, private_audiences(store, settings))


def stored_frames(home: Home) -> list[Frame]:
    """Every frozen frame and snapshot. This reads no settings, so faulty ones do not stop it."""
    return frames_of(Store(home.store))


def warn_of_erasures(workspace: Workspace, frame: Frame) -> None:
    if frame.manifest.erased:
        warning = (
            f"{frame.label} has lost a review to an erasure; runs from before are not ranked with "
            "later ones."
        )
        workspace.reporter.warn([warning])


def check_reproduction(
    workspace: Workspace,
    frame: Frame,
    runs: Sequence[Run],
    on_result: Callable[[Reproduction], None] = lambda _result: None,
) -> None:
    """Refuse if a run on a restored snapshot has its bundle's method but not its figures."""
    if frame.manifest.erased:
        warn_of_erasures(workspace, frame)
        return
    if not frame.restored:
        # In the home that made the snapshot, the stored run is itself the run of record.
        return
    for run in runs:
        recorded = run_of_record(frame, run.audience)
        if recorded is None:
            continue
        same_method = recorded.run_id == run.run_id
        if same_method:
            _require_same_figures(frame, run, recorded)
        on_result(Reproduction(frame.id, recorded, same_method))


def _require_same_figures(frame: Frame, run: Run, recorded: Run) -> None:
    difference = first_difference(run, recorded)
    if difference:
        versions = ", ".join(
            f"{package} {version}" for package, version in frame.manifest.versions.items()
        )
        raise RefusalError(
            f"{run.audience} does not reproduce bundle {frame.id}, first at {difference}; "
            f"install the versions that made it: {versions}."
        )
