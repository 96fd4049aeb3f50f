"""`hindcast audit agreement`, `raters` and `plan`, which work on anybody's ratings.

The workflows and displays are slow to import, so each command imports them when it runs.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json

if TYPE_CHECKING:
    from pipelines.audits.agreement.agreement import Handling
    from pipelines.audits.agreement.ratings import Level
    from pipelines.workflows.raters import RatingsFile


def _split_names(
    context: click.Context, parameter: click.Parameter, given: tuple[str, ...]
) -> list[str]:
    """The names in a flag that may be repeated, and may hold several between commas."""
    names = [name.strip() for name in ",".join(given).split(",")]
    return [name for name in names if name]


_LEVEL = click.Choice(["nominal", "ordinal", "interval", "ratio"])
_LAYOUT = (
    click.option(
        "--item", metavar="COLUMN", help="What names an item.  [default: item, unit, subject, id …]"
    ),
    click.option(
        "--rater",
        metavar="COLUMN",
        help="What names a rater. With no such column, each column is one.",
    ),
    click.option(
        "--label",
        "labels",
        multiple=True,
        callback=_split_names,
        metavar="COLUMNS",
        help="The label's column, or several.",
    ),
    click.option(
        "--raters", multiple=True, callback=_split_names, metavar="NAMES", help="Only these raters."
    ),
    options.where,
    click.option(
        "--order",
        multiple=True,
        callback=_split_names,
        metavar="LABELS",
        help="The labels, from low to high.",
    ),
    click.option("--transpose", is_flag=True, help="Each row is a rater, and each column an item."),
    options.home,
    options.config,
    options.as_json,
)


def _layout_options(command: options.Command) -> options.Command:
    return options.with_flags(_LAYOUT, command)


def _ratings_file(path: Path, layout: dict[str, Any]) -> "RatingsFile":
    from pipelines.audits.agreement.ratings_file import RatingsLayout
    from pipelines.workflows.raters import RatingsFile

    return RatingsFile(path, RatingsLayout(**layout))


@click.command(short_help="Measure how far raters agree.")
@click.argument("file", type=options.PATH)
@click.option(
    "--level", type=_LEVEL, default="nominal", show_default=True, help="For Krippendorff's α."
)
@click.option(
    "--missing",
    type=click.Choice(["complete", "pairs", "alpha", "impute"]),
    default="pairs",
    show_default=True,
    help="Use only items that all rated; every pair there is; α alone; or multiple imputation.",
)
@_layout_options
def agreement(
    file: Path,
    level: "Level",
    missing: "Handling",
    home: Path | None,
    config: Path | None,
    as_json: bool,
    **layout: Any,
) -> None:
    """Cohen's and Fleiss' κ, Krippendorff's α, PABAK and Cronbach's α, each with a 95% interval.

    FILE has the columns item, rater and label, or one column per rater. Nothing is stored.
    """
    from pipelines.cli.display.ratings import show_agreement
    from pipelines.cli.workspace import TerminalReporter
    from pipelines.workflows.raters import measure_rater_agreement

    result = measure_rater_agreement(
        _ratings_file(file, layout), level, missing, TerminalReporter()
    )
    if as_json:
        emit_json(result.model_dump_json())
    else:
        show_agreement(result)


@click.command(short_help="Find raters' bias, drift and fatigue.")
@click.argument("file", type=options.PATH)
@click.option(
    "--level", type=_LEVEL, help="[default: a scale if there are over two labels with an order]"
)
@click.option(
    "--marked", is_flag=True, help="Each label is 1 where the rater was right, and 0 where not."
)
@_layout_options
def raters(
    file: Path,
    level: "Level | None",
    marked: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    **layout: Any,
) -> None:
    """Each rater's ability, bias, drift and fatigue, and each item's difficulty and consensus.

    FILE is as for `audit agreement`, in the order of work or with a rated_at column, and perhaps
    with seconds.
    """
    from pipelines.cli.display.ratings import show_panel
    from pipelines.cli.workspace import TerminalReporter
    from pipelines.workflows.raters import describe_raters

    panel = describe_raters(_ratings_file(file, layout), level, TerminalReporter(), marked=marked)
    if as_json:
        emit_json(panel.model_dump_json())
    else:
        show_panel(panel)


@click.command(short_help="Say how much evidence is enough.")
@click.argument("file", type=options.PATH, required=False)
@click.option(
    "--effect",
    type=options.Number(0.01, 10),
    metavar="D",
    help="Cohen's d between two groups of items.",
)
@click.option(
    "--power", type=options.Number(0.5, 0.999), default=0.8, show_default=True, metavar="X"
)
@click.option(
    "--significance", type=options.Number(1e-6, 0.2), default=0.05, show_default=True, metavar="X"
)
@click.option(
    "--width",
    type=options.Number(0.001, 1),
    metavar="X",
    help="The full width of the 95% interval for κ.",
)
@click.option(
    "--agreement",
    type=options.Number(0.05, 0.99),
    default=0.6,
    show_default=True,
    help="The κ to expect.",
)
@click.option(
    "--prevalence",
    type=options.Number(0.001, 0.999),
    default=0.2,
    show_default=True,
    help="The share of items that have the label.",
)
@click.option(
    "--batch",
    type=click.IntRange(1),
    default=200,
    show_default=True,
    metavar="N",
    help="Items per rater.",
)
@click.option(
    "--audience",
    metavar="NAME",
    help="Say what this audience's reviews can detect, and whether its rounds can stop.",
)
@click.option(
    "--matters",
    type=options.Number(1e-6, 1),
    metavar="X",
    help="The smallest NDAM difference that matters.",
)
@click.option(
    "--level",
    type=_LEVEL,
    default="nominal",
    show_default=True,
    help="The level of FILE's ratings.",
)
@_layout_options
def plan(
    file: Path | None,
    audience: str | None,
    matters: float | None,
    level: "Level",
    home: Path | None,
    config: Path | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """The items and raters needed for an effect or an interval's width, with a 20% buffer.

    With the ratings so far, in FILE or an audience's sheets, it says whether a round can stop.
    """
    from pipelines.audits.agreement.planning import Aim
    from pipelines.cli.display.rating_plan import show_plan
    from pipelines.cli.workspace import open_workspace
    from pipelines.workflows.raters import plan_ratings

    aim = Aim(**{name: flags[name] for name in Aim.model_fields})
    layout = {name: value for name, value in flags.items() if name not in Aim.model_fields}
    result = plan_ratings(
        open_workspace(home, config),
        aim,
        file=_ratings_file(file, layout) if file else None,
        level=level,
        audience=audience,
        matters=matters,
    )
    if as_json:
        emit_json(result.model_dump_json())
    else:
        show_plan(result)
