"""Making and restoring a snapshot, and dropping a frame. Each ends by publishing the site.

A snapshot is a frame together with the runs that scored it. A bundle is a snapshot in one file.
"""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.comparisons.frames import bundle, freezing, record
from pipelines.comparisons.frames.bundle import BundleManifest
from pipelines.config.home import Home
from pipelines.config.loading import load_settings
from pipelines.config.settings import Overrides
from pipelines.errors import InputError, RefusalError
from pipelines.method.llm.meter import MeteredCall
from pipelines.publishing.privacy import (
    private_audiences,
    private_in_frame,
    require_settled_privacy,
)
from pipelines.publishing.site import take_down_on_failure
from pipelines.reviews.audiences import all_audiences
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.frame import SNAPSHOT, Frame, find_frame
from pipelines.scoring.run import Run
from pipelines.store.handouts import record_handout
from pipelines.workflows import choices
from pipelines.workflows.frames import live_contents
from pipelines.workflows.launcher import Launcher
from pipelines.workflows.scoring import score_date
from pipelines.workflows.workspace import Workspace


@dataclass(frozen=True)
class FrozenSnapshot:
    """A snapshot whose data is frozen, and the launcher that will score it."""

    frame: Frame
    launcher: Launcher


def freeze_snapshot(
    workspace: Workspace,
    *,
    source_frame: str | None = None,
    audiences: Sequence[str] = (),
    as_of: dt.date | None = None,
    budget: float | None = None,
    offline: bool = False,
) -> FrozenSnapshot:
    """Freeze the data of a frame, or else today's reviews, for `bundle_snapshot`."""
    model = choices.language_model(workspace.settings, Overrides(), budget, offline=offline)
    contents = _snapshot_contents(workspace, source_frame, audiences, as_of)
    configuration = record.configuration_of(workspace.settings)
    frame, _ = freezing.freeze(
        workspace.store, SNAPSHOT, contents, dt.datetime.now(dt.UTC), configuration
    )
    return FrozenSnapshot(frame, Launcher(workspace, model=model))


def bundle_snapshot(
    snapshot: FrozenSnapshot,
    file: Path,
    on_model_calls: Callable[[Sequence[MeteredCall]], None] = lambda _calls: None,
) -> BundleManifest:
    """Score the snapshot if it has no runs of record yet, and write it to a file.

    `on_model_calls` is given the calls made to a language model, even if the scoring fails.
    """
    frame, launcher = snapshot.frame, snapshot.launcher
    try:
        if not record.record_ids(frame):
            runs = [_score_on_frame(launcher, frame, name) for name in frame.audiences()]
            record.write_record(frame, runs)
    finally:
        on_model_calls(launcher.calls)
    for name in frame.audiences():
        record_handout(launcher.store.for_audience(name), "bundle", file, through=frame.as_of(name))
    manifest = bundle.write_bundle(frame, file)
    launcher.publish()
    launcher.workspace.reporter.warn(
        [f"{file} holds the reviews' whole text, so share it as you would them."]
    )
    return manifest


def _snapshot_contents(
    workspace: Workspace, source_frame: str | None, audiences: Sequence[str], as_of: dt.date | None
) -> freezing.FrameWriter:
    """The contents of a snapshot. It is for sharing, so a private audience must be named."""
    store, settings = workspace.store, workspace.settings
    require_settled_privacy(store, settings)
    if source_frame is None:
        if not audiences:
            audiences = _without_private(
                workspace, all_audiences(store, settings), private_audiences(store, settings)
            )
        return live_contents(workspace, audiences, as_of)
    frame = find_frame(store, source_frame)
    private = private_in_frame(frame, store, settings)
    if audiences:
        names = [frame.audience(name) for name in audiences]
    else:
        names = _without_private(workspace, frame.audiences(), private)
    return freezing.from_frame(frame, names, private)


def _without_private(
    workspace: Workspace, audiences: Sequence[str], private: set[str]
) -> list[str]:
    public = [name for name in audiences if name not in private]
    left_out = ", ".join(sorted(private))
    if private and not public:
        raise InputError(
            f"Every audience is private ({left_out}), and a bundle holds the reviews' whole text; "
            "name with --audience each one that it should have."
        )
    if private:
        workspace.reporter.note(
            f"Left out as private: {left_out}. To bundle one, name each audience with --audience."
        )
    return public


def _score_on_frame(launcher: Launcher, frame: Frame, audience: str) -> Run:
    overrides = Overrides().model_copy(update={"frame": frame.label})
    with launcher.working(f"Scoring {audience} on {frame.label}"):
        outcome = score_date(launcher, audience, frame.as_of(audience), overrides)
    if isinstance(outcome, Insufficient):
        raise RefusalError(outcome.reason)
    return outcome


def restore_bundle(home: Home, settings_path: Path | None, file: Path) -> BundleManifest:
    """Verify a bundle and rebuild it in an empty home. `publish_restored` then builds the site.

    This takes no workspace, because the home's own settings come out of the bundle.
    """
    if settings_path:
        # A faulty settings file is refused while the home is still empty.
        load_settings(home, settings_path)
    _, manifest = bundle.restore(file, home, dt.datetime.now(dt.UTC))
    return manifest


def publish_restored(workspace: Workspace) -> None:
    Launcher(workspace).publish()


def frame_to_drop(workspace: Workspace, label: str) -> Frame:
    """The frame with this label, which must include the version."""
    frame = find_frame(workspace.store, label)
    if frame.label != label:
        raise InputError(
            f"Dropping cannot be undone, so it needs the version; give it as {frame.label}."
        )
    return frame


def drop_frame(workspace: Workspace, frame: Frame) -> None:
    """Delete a frame with its reviews and runs, and take its pages off the site."""
    with take_down_on_failure(workspace.home, workspace.settings):
        freezing.drop(workspace.store, frame)
        Launcher(workspace).publish()
