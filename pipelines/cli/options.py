"""Options that several commands share."""

import datetime as dt
import zoneinfo
from pathlib import Path

import click

from pipelines.config.limits import EARLIEST


class Day(click.ParamType[dt.date]):
    name = "date"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> dt.date:
        try:
            day = dt.date.fromisoformat(value)
        except ValueError:
            self.fail(f"{value!r} is not a date in the form 2025-05-26", param, ctx)
        if not EARLIEST <= day <= dt.datetime.now(dt.UTC).date():
            self.fail(f"{day} is not between {EARLIEST.year} and today in UTC", param, ctx)
        return day


def _zone(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    if name is not None and name not in zoneinfo.available_timezones() - {"localtime", "Factory"}:
        raise click.BadParameter(f"{name!r} is not a time zone such as Europe/London")
    return name


PATH = click.Path(path_type=Path, readable=False)

home = click.option(
    "--home", type=PATH, metavar="DIR", help="Where everything is kept.  [default: $HINDCAST_HOME, else .hindcast]"
)
config = click.option(
    "--config", type=PATH, metavar="FILE", help="Settings to use in place of the home's hindcast.toml."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print only JSON on standard output, a result a line.")
verbose = click.option("--verbose", "-v", is_flag=True, help="Show Dagster's log.")
audience = click.option(
    "--audience", metavar="NAME", help="Whose reviews.  [default: the file's or folder's name, else the only audience]"
)
as_of = click.option("--as-of", type=Day(), help="The last day of the test window.  [default: the newest review's]")
timezone = click.option(
    "--timezone", metavar="ZONE", callback=_zone, help="The zone of times that name none.  [default: UTC]"
)
