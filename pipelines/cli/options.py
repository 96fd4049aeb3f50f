"""Options that several commands share."""

import datetime as dt
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import click

from pipelines.config.limits import EARLIEST

_EXAMPLES = {"map": ", such as text=Kommentar", "where": ", such as round=2"}
Command = TypeVar("Command", bound=Callable[..., None])


class Day(click.ParamType[dt.date]):
    """An ISO date, which is usually not allowed to be in the future."""

    name = "date"

    def __init__(self, *, may_be_future: bool = False) -> None:
        self.may_be_future = may_be_future

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> dt.date:
        try:
            day = dt.date.fromisoformat(value)
        except ValueError:
            self.fail(f"{value!r} is not a date in the form 2025-05-26", param, ctx)
        if not self.may_be_future and not EARLIEST <= day <= dt.datetime.now(dt.UTC).date():
            self.fail(f"{day} is not between {EARLIEST.year} and today in UTC", param, ctx)
        return day


class Number(click.FloatRange):
    """A number in a range. Unlike Click's own range, it refuses nan."""

    name = "number"

    def convert(
        self, value: float, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail("it is not a number", param, ctx)
        return float(number)


def pairs(
    context: click.Context, parameter: click.Parameter, given: tuple[str, ...]
) -> dict[str, str]:
    """Parse the values of a repeated KEY=VALUE option. Keys are put in lower case."""
    parsed = {}
    for pair in given:
        key, equals, value = pair.partition("=")
        if not equals:
            example = _EXAMPLES.get(parameter.name or "", "")
            raise click.BadParameter(f"{pair!r} is not {parameter.metavar}{example}")
        parsed[key.strip().lower()] = value.strip()
    return parsed


PATH = click.Path(path_type=Path, readable=False)

home = click.option(
    "--home",
    type=PATH,
    metavar="DIR",
    help="Where everything is kept.  [default: $HINDCAST_HOME, else .hindcast]",
)
config = click.option(
    "--config",
    type=PATH,
    metavar="FILE",
    help="Settings to use in place of the home's hindcast.toml.",
)
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print only JSON on standard output, a result a line."
)
verbose = click.option("--verbose", "-v", is_flag=True, help="Show Dagster's log.")
audience = click.option(
    "--audience",
    metavar="NAME",
    help="Whose reviews.  [default: the app that the files name, else their own name, "
    "else the only audience]",
)
per_file = click.option(
    "--per-file", is_flag=True, help="Give each file that names no app an audience, named after it."
)
as_of = click.option(
    "--as-of", type=Day(), help="The last day of the test window.  [default: the newest review's]"
)
where = click.option(
    "--where",
    multiple=True,
    callback=pairs,
    metavar="COLUMN=VALUES",
    help="Only the rows that have one of these values or, with !=, the others.",
)

_READING = (
    click.option(
        "--map",
        multiple=True,
        callback=pairs,
        metavar="FIELD=COLUMN",
        help="The column for review_id, created_at, rating, title, text, platform, "
        "app_version, country, language or app. Repeat it as needed.",
    ),
    click.option("--platform", metavar="NAME", help="For files that show none, such as ios."),
    click.option(
        "--timezone", metavar="ZONE", help="The zone of times that name none.  [default: UTC]"
    ),
    click.option(
        "--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="For dates such as 02/05/25."
    ),
    click.option(
        "--encoding", metavar="NAME", help="For files that are not Unicode, such as cp1250."
    ),
    click.option(
        "--scale",
        metavar="LOW-HIGH",
        help="The ratings' range, such as 0-1 or 0-10.  [default: 1-5]",
    ),
)


budget = click.option(
    "--budget",
    type=click.FloatRange(0),
    metavar="AMOUNT",
    help="The most to spend, at the set prices.",
)
offline = click.option(
    "--offline", is_flag=True, help="Use the model's stored replies alone, with no key."
)
_ENGINE = click.option(
    "--engine",
    type=click.Choice(["local", "llm"]),
    help="How personas answer.  [default: local, or as set]",
)
_MODEL = (
    click.option(
        "--model",
        metavar="NAME",
        help="The language model, at $OPENAI_BASE_URL with $OPENAI_API_KEY.",
    ),
    click.option(
        "--mode",
        type=click.Choice(["shares", "logprobs", "text"]),
        help="How it gives a distribution.  [default: shares]",
    ),
    budget,
    offline,
)
frame = click.option(
    "--frame",
    metavar="NAME[@VERSION]",
    help="A frozen frame or a snapshot, in place of today's store.",
)
_SHARE = click.FloatRange(0, 1)
_GATES = (
    click.option(
        "--min-ndam",
        type=_SHARE,
        metavar="X",
        help="Gate: exit 1 under this end-to-end NDAM, the overlap with the real answers.",
    ),
    click.option(
        "--min-coverage",
        type=_SHARE,
        metavar="X",
        help="Gate: exit 1 under this share of questions answered.",
    ),
    click.option(
        "--no-worse-than",
        multiple=True,
        metavar="RUN",
        help="Gate: exit 1 under the NDAM of this run, an id or a file from --json. "
        "Give one for each audience.",
    ),
    click.option(
        "--tolerance", type=_SHARE, metavar="X", help="How much worse still passes.  [default: 0]"
    ),
)
dry_run = click.option(
    "--dry-run",
    is_flag=True,
    help="Show the calls, tokens and cost; store nothing and ask no model.",
)


def reading(command: Command) -> Command:
    """Add the flags that say how to read a file, which mirror `[input]` in the settings."""
    return with_flags(_READING, command)


def engine(command: Command) -> Command:
    """Add the flags that choose how personas answer, and what that may cost."""
    return _ENGINE(model(command))


def model(command: Command) -> Command:
    """Add the flags that choose a language model, and what it may cost."""
    return with_flags(_MODEL, command)


def gates(command: Command) -> Command:
    """Add the flags that make a poor score fail the command."""
    return with_flags(_GATES, command)


def with_flags(flags: Sequence[Callable[[Command], Command]], command: Command) -> Command:
    """Add several options to a command, so that its help lists them in this order."""
    for flag in reversed(flags):
        command = flag(command)
    return command
