"""`hindcast frame`"""

import datetime as dt
import json
import shlex
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, note, say, warn, working
from pipelines.config.home import Home
from pipelines.errors import InputError
from pipelines.evaluation.checks.validation import load_ahead

_audience = click.option(
    "--audience", metavar="NAME", help="Only this one.  [default: every audience]"
)


@click.group(short_help="Hold the data still, to compare methods.")
def frame() -> None:
    """A live score moves with the method and with the reviews. On a frozen frame or a snapshot, only the method can."""


@frame.command(short_help="Fix today's reviews, labels and questions.")
@click.argument("name")
@_audience
@options.as_of
@options.home
@options.config
@options.as_json
def freeze(
    name: str,
    audience: str | None,
    as_of: dt.date | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Fix the reviews, labels, questions, real answers, concepts and judgements as the next version of NAME."""
    with working("Freezing"):
        from pipelines.cli import framing
        from pipelines.comparisons.frames import freezing
        from pipelines.config.loading import load_settings
        from pipelines.store.store import Store

        folder = Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        fill = framing.live_filling(store, settings, [audience] if audience else [], as_of)
        frozen, new = freezing.freeze(
            store, freezing.checked_name(name), fill, dt.datetime.now(dt.UTC)
        )
    if not new:
        note(f"Nothing differs from {frozen.label}, so no version was added.")
    framing.show_frame(frozen, as_json=as_json)
    note(f"Score a method on it with: hindcast run --frame {frozen.label}{_at(home)}")


@frame.command(name="list", short_help="Show the frames.")
@options.home
@options.config
@options.as_json
def list_frames(home: Path | None, config: Path | None, as_json: bool) -> None:
    """Show every frozen frame and snapshot in the home."""
    from pipelines.cli import framing
    from pipelines.scoring.frame import frames_of
    from pipelines.store.store import Store

    frames = frames_of(Store(Home.find(home).store))
    for each in frames:
        framing.show_frame(each, as_json=as_json)
    if not frames:
        note("There is no frame; make one with `hindcast frame freeze NAME`.")


@frame.command(short_help="Delete one version of a frame.")
@click.argument("label", metavar="NAME@VERSION")
@options.home
@options.config
@options.as_json
def drop(label: str, home: Path | None, config: Path | None, as_json: bool) -> None:
    """Delete a frame with its reviews and runs. This cannot be undone."""
    with working("Starting"):
        from pipelines.cli.workspace import terminal_workspace
        from pipelines.comparisons.frames import freezing
        from pipelines.config.loading import load_settings
        from pipelines.publishing.site import taking_down
        from pipelines.scoring.frame import find_frame
        from pipelines.store.store import Store
        from pipelines.workflows.launcher import Launcher

        folder = Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        if (found := find_frame(store, label)).label != label:
            raise InputError(
                f"Dropping cannot be undone, so it needs the version; give it as {found.label}."
            )
    with taking_down(folder, settings):
        freezing.drop(store, found)
        Launcher(terminal_workspace(folder, settings, config, verbose=False)).publish()
    emit_json(json.dumps({"dropped": label})) if as_json else say(
        f"{label} is deleted. Any bundle of it is not."
    )


@frame.command(short_help="Write the benchmark of record to one file.")
@click.argument("file", type=options.PATH)
@click.option(
    "--frame",
    "source",
    metavar="NAME[@VERSION]",
    help="Take this frame's data.  [default: today's]",
)
@click.option(
    "--audience",
    "audiences",
    multiple=True,
    metavar="NAME",
    help="Repeat it for several.  [default: every public one]",
)
@options.as_of
@options.budget
@options.offline
@options.home
@options.config
@options.as_json
@options.verbose
def snapshot(
    file: Path,
    source: str | None,
    audiences: tuple[str, ...],
    as_of: dt.date | None,
    budget: float | None,
    offline: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
) -> None:
    """Freeze the data, score it by the configured method, and write both as a bundle: the figure of record."""
    if file.exists() or not file.absolute().parent.is_dir():
        problem = (
            "already exists, and a snapshot is never replaced"
            if file.exists()
            else "is in no folder that exists"
        )
        raise InputError(f"{file} {problem}; give another path.")
    if source and as_of:
        raise InputError("A frame fixes its dates; leave out --as-of.")
    load_ahead()
    with working("Freezing"):
        from pipelines.cli import framing
        from pipelines.cli.display import runs as display
        from pipelines.cli.workspace import terminal_workspace
        from pipelines.comparisons.frames import bundle, freezing, record
        from pipelines.config.loading import load_settings
        from pipelines.config.settings import Overrides
        from pipelines.scoring.frame import SNAPSHOT
        from pipelines.store.handouts import record_handout
        from pipelines.store.store import Store
        from pipelines.workflows import choices
        from pipelines.workflows.launcher import Launcher

        folder = Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        model = choices.language_model(settings, Overrides(), budget, offline=offline)
        fill = framing.snapshot_filling(store, settings, source, audiences, as_of)
        taken, _ = freezing.freeze(
            store, SNAPSHOT, fill, dt.datetime.now(dt.UTC), record.configuration_of(settings)
        )
        launcher = Launcher(
            terminal_workspace(folder, settings, config, verbose=verbose), model=model
        )
    try:
        if not record.record_ids(taken):
            record.keep_record(
                taken, framing.score_on(launcher, taken, taken.audiences(), Overrides())
            )
    finally:
        display.note_calls(launcher.calls)
    for name in taken.audiences():
        record_handout(store.for_audience(name), "bundle", file, through=taken.as_of(name))
    manifest = bundle.write_bundle(taken, file)
    launcher.publish()
    warn([f"{file} holds the reviews' whole text, so share it as you would them."])
    framing.show_bundle(manifest, f"{file} is", as_json=as_json)


@frame.command(short_help="Rebuild a snapshot in an empty home.")
@click.argument("file", type=options.PATH)
@options.home
@options.config
@options.as_json
def restore(file: Path, home: Path | None, config: Path | None, as_json: bool) -> None:
    """Verify a bundle and rebuild it in an empty home, where `hindcast run` then reproduces its figures."""
    with working("Restoring"):
        from pipelines.cli import framing
        from pipelines.cli.workspace import terminal_workspace
        from pipelines.comparisons.frames import bundle
        from pipelines.config.loading import load_settings
        from pipelines.workflows.launcher import Launcher

        folder = Home.find(home)
        stand_in = load_settings(folder, config) if config else None
        _, manifest = bundle.restore(file, folder, dt.datetime.now(dt.UTC))
    Launcher(
        terminal_workspace(folder, stand_in or load_settings(folder), config, verbose=False)
    ).publish()
    framing.show_bundle(manifest, f"{folder.root} has", as_json=as_json)
    note(f"Reproduce it with: hindcast run{_at(home)}")


def _at(home: Path | None) -> str:
    return f" --home {shlex.quote(str(home))}" if home else ""
