"""`hindcast audit agreement`, `raters` and `plan`, which work on anybody's ratings."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, note, working
from pipelines.config.home import Home
from pipelines.errors import InputError

if TYPE_CHECKING:
    from pipelines.audits.agreement.agreement import Handling
    from pipelines.audits.agreement.ratings import Level, Ratings


def _names(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return [name.strip() for each in given for name in each.split(",") if name.strip()]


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
        callback=_names,
        metavar="COLUMNS",
        help="The label's column, or several.",
    ),
    click.option(
        "--raters", multiple=True, callback=_names, metavar="NAMES", help="Only these raters."
    ),
    options.where,
    click.option(
        "--order",
        multiple=True,
        callback=_names,
        metavar="LABELS",
        help="The labels, from low to high.",
    ),
    click.option("--transpose", is_flag=True, help="Each row is a rater, and each column an item."),
    options.home,
    options.config,
    options.as_json,
)


def _layout(command: options.Command) -> options.Command:
    return options.with_flags(_LAYOUT, command)


def _read(file: Path, level: "Level | None", layout: dict[str, Any]) -> tuple["Ratings", list[str]]:
    from pipelines.audits.agreement.ratings_file import RatingsLayout, read_ratings

    ratings, notes = read_ratings(file, RatingsLayout(**layout), level)
    for each in notes:
        note(each)
    return ratings, notes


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
@_layout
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
    from pipelines.audits.agreement.agreement import measure_agreement
    from pipelines.cli.display.ratings import show_agreement

    ratings, notes = _read(file, level, layout)
    with working("Resampling"):
        measured = measure_agreement(ratings, level, missing, notes)
    emit_json(measured.model_dump_json()) if as_json else show_agreement(measured)


@click.command(short_help="Find raters' bias, drift and fatigue.")
@click.argument("file", type=options.PATH)
@click.option(
    "--level", type=_LEVEL, help="[default: a scale if there are over two labels with an order]"
)
@click.option(
    "--marked", is_flag=True, help="Each label is 1 where the rater was right, and 0 where not."
)
@_layout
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

    FILE is as for `audit agreement`, in the order of work or with a rated_at column, and perhaps with seconds.
    """
    from pipelines.audits.agreement.panel import describe_panel
    from pipelines.cli.display.ratings import show_panel

    ratings, notes = _read(file, level, layout)
    scale = (
        level != "nominal" if level else ratings.values is not None and len(ratings.categories) > 2
    )
    with working("Fitting"):
        panel = describe_panel(ratings, notes, scale=scale, marked=marked)
    emit_json(panel.model_dump_json()) if as_json else show_panel(panel)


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
    help="Of the 95% interval for κ, end to end.",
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
    help="Of the label.",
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
    help="Say what its reviews can detect, and whether its rounds can stop.",
)
@click.option(
    "--matters",
    type=options.Number(1e-6, 1),
    metavar="X",
    help="The smallest NDAM difference that matters.",
)
@click.option(
    "--level", type=_LEVEL, default="nominal", show_default=True, help="Of FILE's ratings."
)
@_layout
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
    from pipelines.audits.agreement.planning import Aim, can_stop, for_effect, for_width
    from pipelines.cli.display.rating_plan import Plan, show_plan

    aim = Aim(**{name: flags.pop(name) for name in Aim.model_fields})
    if not (file or audience or matters or aim.effect or aim.width):
        raise InputError(
            "There is nothing to plan for; pass --effect, --width, --audience or a file of ratings."
        )
    rounds, limit = {"ratings": (_read(file, level, flags)[0], level)} if file else {}, None
    if audience or matters:
        from pipelines.audits.labels.detectable import detectable
        from pipelines.audits.labels.subjects import rated_answers
        from pipelines.cli.commands.audit_labels import evaluation_of
        from pipelines.publishing.history import history_of

        evaluation, _ = evaluation_of(Home.find(home), config, audience, None)
        limit = detectable(
            evaluation.audience,
            history_of(evaluation.audience_store).newest,
            aim.power,
            aim.significance,
            matters,
        )
        answers = (each for each in rated_answers(evaluation) if len(each.ratings))
        rounds = rounds or {each.choices.task: (each.ratings, each.level) for each in answers}
    stopping = {
        name: can_stop(ratings, its_level, aim) for name, (ratings, its_level) in rounds.items()
    }
    widths = [need for each in stopping.values() if (need := for_width(aim, each))]
    planned = Plan(
        aim=aim,
        for_effect=for_effect(aim),
        for_width=max(widths, key=lambda need: need.items, default=for_width(aim)),
        stopping=stopping,
        detectable=limit,
    )
    emit_json(planned.model_dump_json()) if as_json else show_plan(planned)
