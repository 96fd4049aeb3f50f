"""`hindcast leaderboard` and `hindcast compare`"""

import datetime as dt
import json
from pathlib import Path

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, working
from pipelines.config.home import Home
from pipelines.errors import InputError


@click.command(short_help="Rank the methods on one frame.")
@click.argument("runs", nargs=-1, metavar="[RUN]...")
@options.frame
@click.option("--audience", metavar="NAME", help="Only this one.  [default: every audience]")
@click.option(
    "--as-of", type=options.Day(), help="For live runs.  [default: the newest scored date]"
)
@options.home
@options.config
@options.as_json
def leaderboard(
    runs: tuple[str, ...],
    frame: str | None,
    audience: str | None,
    as_of: dt.date | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Rank engines, models, retrievers and outside audiences that were measured on the same reviews and questions.

    Each RUN is an id or a file from --json. Runs on different frames are refused.
    """
    if runs and (frame or audience or as_of):
        raise InputError(
            "The runs say which frame, audience and date; leave out either them or those flags."
        )
    with working("Ranking"):
        from pipelines.cli.display import leaderboards as standings_display
        from pipelines.cli.workspace import terminal_workspace
        from pipelines.comparisons.frames import comparing, finding
        from pipelines.comparisons.frames.leaderboard import leaderboard as rank
        from pipelines.comparisons.frames.leaderboard import runs_on
        from pipelines.config.loading import load_settings
        from pipelines.publishing.history import history_of
        from pipelines.publishing.standings import live_runs
        from pipelines.reviews.audiences import all_audiences
        from pipelines.store.store import Store
        from pipelines.workflows import choices
        from pipelines.workflows.choices import chosen_frame
        from pipelines.workflows.frames import warn_of_erasures

        folder = Home.find(home)
        store, settings = Store(folder.store), load_settings(folder, config)
        if runs:
            fields = [[finding.find_run(store, each) for each in runs]]
            for other in fields[0][1:]:
                comparing.require_alike(fields[0][0], other)
        elif frozen := chosen_frame(store, frame):
            fields = [
                runs_on(frozen, name)
                for name in frozen.audiences(audience)
                if frozen.as_of(name, as_of)
            ]
            frame = frozen.label
            warn_of_erasures(terminal_workspace(folder, settings, config), frozen)
        else:
            names = ([] if audience else all_audiences(store, settings)) or [
                choices.stored_audience(audience, store, settings)
            ]
            fields = [
                live_runs(history, as_of or max(point.as_of for point in points))
                for history in map(history_of, map(store.for_audience, names))
                if (points := history.points or history.experiments)
            ]
        if not (boards := [rank(field) for field in fields if field]):
            flag = f" --frame {frame}" if frame else f" --as-of {as_of}" if as_of else ""
            raise InputError(
                f"No run has been scored there yet; score one with `hindcast run{flag}`."
            )
    for board in boards:
        emit_json(board.model_dump_json()) if as_json else standings_display.show_leaderboard(board)


@click.command(short_help="Tell whether the method or the data moved.")
@click.argument("before")
@click.argument("after")
@options.home
@options.config
@options.as_json
def compare(before: str, after: str, home: Path | None, config: Path | None, as_json: bool) -> None:
    """Compare two runs, each an id or a file from --json.

    On the same reviews and questions, it gives their paired difference. For two live runs of one audience on
    different ones, it shows how the corpus drifted, and ranks neither. Anything else is refused.
    """
    with working("Comparing"):
        from pipelines.cli.display import leaderboards as standings_display
        from pipelines.comparisons.frames.comparing import gap, unlike
        from pipelines.comparisons.frames.drift import drift
        from pipelines.comparisons.frames.finding import find_run
        from pipelines.scoring.leakage import combined_leakage
        from pipelines.store.store import Store

        first, second = (find_run(Store(Home.find(home).store), each) for each in (before, after))
        live = first.frame == second.frame == "live" and first.audience == second.audience
        drifted = drift(first, second) if live and unlike(first, second) else None
        found = None if drifted else gap(second, first)
    if as_json:
        parts = {"difference": found, "drift": drifted}
        document = {name: each and each.model_dump(mode="json") for name, each in parts.items()}
        leakage = combined_leakage({first.run_id: first, second.run_id: second})
        emit_json(json.dumps(document | leakage.model_dump(), ensure_ascii=False))
    elif drifted:
        standings_display.show_drift(first.audience, drifted)
    elif found:
        standings_display.show_gap(first, second, found)
