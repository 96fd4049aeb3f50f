"""`hindcast exchange`"""

import datetime as dt
import json
import shlex
from pathlib import Path
from typing import Any

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, note, say, warn, working
from pipelines.errors import InputError

_audience = click.option(
    "--audience", metavar="NAME", help="Whose reviews.  [default: the only audience]"
)


@click.group(short_help="Score somebody else's audience.")
def exchange() -> None:
    """Give any synthetic audience a blind pack, and score its answers beside the same baselines."""


@exchange.command(short_help="Write a blind pack.")
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="A new or empty folder.  [default: NAME-DATE-pack]",
)
@_audience
@options.as_of
@options.frame
@options.home
@options.config
@options.as_json
def export(
    out: Path | None,
    audience: str | None,
    as_of: dt.date | None,
    frame: str | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Write the training reviews and the questions, with no real answers or counts."""
    with working("Starting"):
        from pipelines.comparisons.exchange import pack
        from pipelines.store.handouts import record_handout
        from pipelines.store.store import Store
        from pipelines.workflows.exchange import Exchange

        desk = Exchange.open(home, config, audience, frame)
        day = as_of or desk.newest_day
        pack.check_free(
            folder := (out or Path(f"{desk.audience_store.audience}-{day}-pack")).absolute()
        )
    given = desk.prepare(day)
    reviews = pack.pack_reviews(given.training)
    packed = pack.build_pack(given.questionnaire, given.codebook, given.training, reviews)
    warn(list(desk.export_warnings(packed)))
    pack.note_export(desk.audience_store, packed)
    live = Store(desk.home.store).for_audience(packed.audience)
    record_handout(live, "pack", folder, through=packed.train_end)
    pack.write_pack(folder, packed, reviews)
    if as_json:
        brief = {"audience": packed.audience, "as_of": str(day), "folder": str(folder)}
        emit_json(
            json.dumps(
                brief | {"questions": len(packed.questions), "train_reviews": packed.train_reviews}
            )
        )
    else:
        say(
            f"{folder} has {len(packed.questions):,} questions and {packed.train_reviews:,} reviews.",
            wrap=False,
        )
    where = ["--frame", desk.frame.label] if desk.frame else ["--as-of", str(day)]
    words = ["--audience", packed.audience, *where, *(["--home", str(home)] if home else [])]
    note(f"Score its answers with: hindcast exchange score FILE --name NAME {shlex.join(words)}")


@exchange.command(short_help="Score the answers to a pack.")
@click.argument("file", type=options.PATH)
@click.option(
    "--name", required=True, metavar="NAME", help="What to call the audience that answered."
)
@_audience
@click.option(
    "--as-of",
    type=options.Day(),
    help="The pack's date.  [default: the file's, else the latest pack's]",
)
@options.frame
@options.gates
@options.home
@options.config
@options.as_json
@options.verbose
def score(
    file: Path,
    name: str,
    audience: str | None,
    as_of: dt.date | None,
    frame: str | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
    **flags: Any,
) -> None:
    """Score distributions, or one row per simulated respondent, as an experiment with a private page.

    A question that the file leaves out counts as unanswered.
    """
    with working("Starting"):
        from pipelines.cli import gating
        from pipelines.cli.display import runs as display
        from pipelines.comparisons.exchange import pack
        from pipelines.comparisons.exchange.answers import Sheet
        from pipelines.store.store import Store
        from pipelines.workflows.exchange import Exchange

        desk, sheet = Exchange.open(home, config, audience, frame), Sheet.read(file)
        gates = gating.take_gates(flags, Store(desk.home.store))
    exported = pack.exported_dates(desk.audience_store)
    written = sheet.as_of([as_of] if as_of else exported)
    if as_of and written not in (None, as_of):
        raise InputError(
            f"{file} answers the pack of {written}, not of {as_of}; leave out --as-of."
        )
    day = as_of or written or max(exported, default=None) or desk.newest_day
    reading = sheet.answers(pack.named(desk.prepare(day).questionnaire))
    note(reading.sentence)
    warn(reading.warnings)
    if strangers := reading.strangers:
        more = f" and {len(strangers) - 3:,} more" * (len(strangers) > 3)
        warn(
            [
                f"These are not among the questions as of {day}, and were left out: {', '.join(strangers[:3])}{more}."
            ]
        )
    run = desk.score(name, reading.answers, day, verbose=verbose)
    display.show_outcome(run, desk.home, desk.settings, as_json=as_json, last=True)
    gating.enforce(gates, [run])
