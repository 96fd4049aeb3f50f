"""`hindcast audit labels`: draw sheets for raters, and score the labeller against them.

The workflows and displays are slow to import, so each command imports them when it runs.
"""

import datetime as dt
import shlex
from pathlib import Path
from typing import Any

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, note, warn, working
from pipelines.errors import InputError, RefusalError

_MAX_RATERS = 30
_MAX_ITEMS = 5_000
_FIXTURE = click.Choice(["holdout", "regression"])
_audience = click.option(
    "--audience", metavar="NAME", help="Whose reviews.  [default: the only audience]"
)


@click.group(short_help="Measure the labels against people's.")
def labels() -> None:
    """Have people label a sample of reviews, and measure the labeller against them."""


def _parse_raters(context: click.Context, parameter: click.Parameter, given: str) -> list[str]:
    """The raters' names, from a count such as `3` or a list such as `Ana,Ben`."""
    if given.isdecimal():
        # Cap the count first, so that a huge one is refused without building its list.
        count = min(int(given[:9]), _MAX_RATERS + 1)
        names = [f"rater-{number}" for number in range(1, count + 1)]
    else:
        from pipelines.config.names import slugify  # It imports pydantic, which `--help` must not.

        names = [slugify(name) for name in given.split(",")]
    if not (0 < len(names) <= _MAX_RATERS and all(names) and len(set(names)) == len(names)):
        raise click.BadParameter(
            f"give a number from 1 to {_MAX_RATERS}, or different names in Latin letters"
        )
    return names


@labels.command(short_help="Write sheets for people to label.")
@_audience
@options.as_of
@click.option(
    "--fixture",
    type=_FIXTURE,
    default="holdout",
    show_default=True,
    help="From the test window, to measure; or from training, to improve patterns on.",
)
@click.option(
    "--items",
    type=click.IntRange(0, _MAX_ITEMS),
    default=200,
    metavar="N",
    help="Reviews for themes.  [default: 200]",
)
@click.option(
    "--tones",
    type=click.IntRange(0, _MAX_ITEMS),
    default=100,
    metavar="N",
    help="Reviews for tone.  [default: 100]",
)
@click.option(
    "--theme",
    "themes",
    multiple=True,
    metavar="NAME",
    help="Ask about this theme. Repeat it.  [default: all]",
)
@click.option(
    "--raters",
    default="3",
    callback=_parse_raters,
    metavar="N|NAMES",
    help="How many raters, or their names.  [default: 3]",
)
@click.option(
    "--overlap",
    type=options.Number(0, 1),
    default=0.3,
    show_default=True,
    help="The share of the reviews that every rater gets.",
)
@click.option(
    "--again",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Add the most informative earlier items.",
)
@click.option(
    "--seed",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Another seed gives a new round.  [default: 0]",
)
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="A new or empty folder.  [default: labels-NAME-ROUND]",
)
@options.home
@options.config
@options.as_json
def sample(
    audience: str | None,
    as_of: dt.date | None,
    themes: tuple[str, ...],
    out: Path | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    **design: Any,
) -> None:
    """Draw reviews in their real mix, and write a workbook for each rater and guidelines for
    all.
    """
    if not (design["items"] or design["tones"]):
        raise InputError("--items and --tones are both 0, so there is nothing to rate; raise one.")
    with working("Drawing"):
        from pipelines.cli.display.label_audit import show_handout
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows.raters import draw_sheets

        workspace = open_workspace(home, config)
        handout = draw_sheets(workspace, audience, as_of, themes, design, out)
    warn(handout.warnings)
    if as_json:
        emit_json(handout.model_dump_json())
    else:
        show_handout(handout)

    arguments = [handout.folder, "--audience", handout.audience]
    if home:
        arguments += ["--home", str(home)]
    note(
        f"When they are filled, put them in {workspace.home.ratings / handout.audience}, "
        f"or run: hindcast audit labels score {shlex.join(arguments)}"
    )


@labels.command(short_help="Measure the labeller against filled sheets.")
@click.argument("sheets", nargs=-1, type=options.PATH, metavar="[FILE_OR_DIR]...")
@_audience
@click.option(
    "--labelled",
    type=options.PATH,
    metavar="FILE",
    help="Reviews that are already labelled, one a row.",
)
@click.option(
    "--fixture", type=_FIXTURE, help="Whether that file played any part in building the labeller."
)
@click.option(
    "--map",
    multiple=True,
    callback=options.pairs,
    metavar="FIELD=COLUMN",
    help="That file's column for text, rating, language, platform, tone or a theme.",
)
@options.where
@click.option(
    "--labeller",
    type=click.Choice(["default", "nli", "llm"]),
    help="What to audit.  [default: labels.labeller]",
)
@click.option(
    "--model", metavar="NAME", help="The language model that labels.  [default: llm.model]"
)
@options.budget
@options.offline
@click.option(
    "--min-coverage",
    type=options.Number(0, 1),
    metavar="X",
    help="Gate: exit 1 under this answered ÷ submitted.",
)
@click.option(
    "--min-accuracy",
    type=options.Number(0, 1),
    metavar="X",
    help="Gate: exit 1 under this correct ÷ answered.",
)
@options.home
@options.config
@options.as_json
@options.verbose
def score(
    sheets: tuple[Path, ...],
    budget: float | None,
    offline: bool,
    min_coverage: float | None,
    min_accuracy: float | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
    **flags: Any,
) -> None:
    """Load any filled sheets, say how often the labeller answers and is right, and publish that.

    It audits every rating that the audience has, so with no file it measures today's patterns
    again.
    """
    with working("Starting"):
        from pipelines.cli.display.label_audit import show_labels
        from pipelines.cli.display.runs import show_page
        from pipelines.cli.workspace import open_workspace
        from pipelines.workflows.audits import run_label_audit

        workspace = open_workspace(home, config, verbose=verbose)
    outcome = run_label_audit(
        workspace,
        sheets,
        flags,
        min_coverage=min_coverage,
        min_accuracy=min_accuracy,
        budget=budget,
        offline=offline,
    )
    if as_json:
        emit_json(outcome.audit.model_dump_json())
    else:
        show_labels(outcome.audit, outcome.trust)
        show_page(workspace.home.front_page)
    if outcome.failed_gates:
        *others, last = outcome.failed_gates
        warn(others)
        raise RefusalError(last)
