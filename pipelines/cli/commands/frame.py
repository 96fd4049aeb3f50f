"""`hindcast frame`: freeze, list, drop, snapshot and restore frames.

The workflows and displays are slow to import, so each command imports them when it runs.
"""

import datetime as dt
import json
import shlex
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, note, say, working
from pipelines.cli.preload import load_ahead
from pipelines.config.home import Home
from pipelines.errors import InputError

_audience = click.option(
    "--audience", metavar="NAME", help="Only this audience.  [default: every audience]"
)


@click.group(short_help="Hold the data still, to compare methods.")
def frame() -> None:
    """A live score moves with the method and with the reviews. On a frozen frame or a snapshot,
    only the method can.
    """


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
    """Fix the reviews, labels, questions, real answers, concepts and judgements as the next
    version of NAME.
    """
    with working("Freezing"):
        from pipelines.cli.display.frames import show_frame
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows.frames import freeze_frame

        result = freeze_frame(open_workspace(home, config), name, audience, as_of)
    label = result.frame.label
    if not result.is_new:
        note(f"Nothing differs from {label}, so no version was added.")
    show_frame(result.frame, as_json=as_json)
    note(f"Score a method on it with: hindcast run --frame {label}{_home_flag(home)}")


@frame.command(name="list", short_help="Show the frames.")
@options.home
@options.config
@options.as_json
def list_frames(home: Path | None, config: Path | None, as_json: bool) -> None:
    """Show every frozen frame and snapshot in the home."""
    from pipelines.cli.display.frames import show_frame
    from pipelines.workflows.frames import stored_frames

    frames = stored_frames(Home.find(home))
    for stored_frame in frames:
        show_frame(stored_frame, as_json=as_json)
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
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows import snapshots

        workspace = open_workspace(home, config)
        unwanted = snapshots.frame_to_drop(workspace, label)
    snapshots.drop_frame(workspace, unwanted)
    if as_json:
        emit_json(json.dumps({"dropped": label}))
    else:
        say(f"{label} is deleted. Any bundle of it is not.")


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
    """Freeze the data, score it by the configured method, and write both as a bundle: the figure
    of record.
    """
    if file.exists():
        raise InputError(
            f"{file} already exists, and a snapshot is never replaced; give another path."
        )
    if not file.absolute().parent.is_dir():
        raise InputError(f"{file} is in no folder that exists; give another path.")
    if source and as_of:
        raise InputError("A frame fixes its dates; leave out --as-of.")
    load_ahead()
    with working("Freezing"):
        from pipelines.cli.display.frames import show_bundle
        from pipelines.cli.display.runs import note_calls
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows import snapshots

        frozen = snapshots.freeze_snapshot(
            open_workspace(home, config, verbose=verbose),
            source_frame=source,
            audiences=audiences,
            as_of=as_of,
            budget=budget,
            offline=offline,
        )
    manifest = snapshots.bundle_snapshot(frozen, file, on_model_calls=note_calls)
    show_bundle(manifest, f"{file} is", as_json=as_json)


@frame.command(short_help="Rebuild a snapshot in an empty home.")
@click.argument("file", type=options.PATH)
@options.home
@options.config
@options.as_json
def restore(file: Path, home: Path | None, config: Path | None, as_json: bool) -> None:
    """Verify a bundle and rebuild it in an empty home, where `hindcast run` then reproduces its
    figures.
    """
    with working("Restoring"):
        from pipelines.cli.display.frames import show_bundle
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows import snapshots

        folder = Home.find(home)
        manifest = snapshots.restore_bundle(folder, config, file)
    snapshots.publish_restored(open_workspace(home, config))
    show_bundle(manifest, f"{folder.root} has", as_json=as_json)
    note(f"Reproduce it with: hindcast run{_home_flag(home)}")


def _home_flag(home: Path | None) -> str:
    """The --home option to repeat in a suggested command, if the user gave one."""
    return f" --home {shlex.quote(str(home))}" if home else ""
