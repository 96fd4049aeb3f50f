"""`hindcast audit labels`"""

import datetime as dt
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pipelines.cli import options
from pipelines.cli.display.terminal import emit_json, note, warn, working
from pipelines.config.home import Home
from pipelines.errors import InputError, RefusalError

if TYPE_CHECKING:
    from pipelines.config.settings import Settings
    from pipelines.evaluation.context import Evaluation

_MOST_RATERS, _MOST_ITEMS = 30, 5_000
_FIXTURE = click.Choice(["holdout", "regression"])
_audience = click.option(
    "--audience", metavar="NAME", help="Whose reviews.  [default: the only audience]"
)


@click.group(short_help="Measure the labels against people's.")
def labels() -> None:
    """Have people label a sample of reviews, and measure the labeller against them."""


def evaluation_of(
    home: Home, config: Path | None, audience: str | None, as_of: dt.date | None
) -> tuple["Evaluation", "Settings"]:
    from pipelines.config.loading import load_settings
    from pipelines.evaluation.context import Evaluation
    from pipelines.store.store import Store
    from pipelines.workflows.choices import newest_day, stored_audience

    store, settings = Store(home.store), load_settings(home, config)
    name = stored_audience(audience, store, settings)
    return Evaluation.of(
        store, name, as_of or newest_day(store, name, settings), settings
    ), settings


def _raters(context: click.Context, parameter: click.Parameter, given: str) -> list[str]:
    from pipelines.config.names import slugify

    count = int(given[:9]) if given.isdecimal() else None
    names = (
        [slugify(name) for name in given.split(",")]
        if count is None
        else [f"rater-{n + 1}" for n in range(min(count, 99))]
    )
    if not (0 < len(names) <= _MOST_RATERS and all(names) and len(set(names)) == len(names)):
        raise click.BadParameter(
            f"give a number from 1 to {_MOST_RATERS}, or different names in Latin letters"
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
    type=click.IntRange(0, _MOST_ITEMS),
    default=200,
    metavar="N",
    help="Reviews for themes.  [default: 200]",
)
@click.option(
    "--tones",
    type=click.IntRange(0, _MOST_ITEMS),
    default=100,
    metavar="N",
    help="Reviews for tone.  [default: 100]",
)
@click.option(
    "--theme",
    "only",
    multiple=True,
    metavar="NAME",
    help="Ask about this theme. Repeat it.  [default: all]",
)
@click.option(
    "--raters",
    default="3",
    callback=_raters,
    metavar="N|NAMES",
    help="How many, or who.  [default: 3]",
)
@click.option(
    "--overlap",
    type=options.Number(0, 1),
    default=0.3,
    show_default=True,
    help="The share that all rate.",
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
    help="Another gives a new round.  [default: 0]",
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
    only: tuple[str, ...],
    out: Path | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Draw reviews in their real mix, and write a workbook for each rater and guidelines for all."""
    if not (choices["items"] or choices["tones"]):
        raise InputError("--items and --tones are both 0, so there is nothing to rate; raise one.")
    with working("Drawing"):
        from pipelines.audits.labels.handout import hand_out
        from pipelines.audits.labels.rounds import RoundDesign
        from pipelines.cli.display.label_audit import show_handout

        evaluation, settings = evaluation_of(folder := Home.find(home), config, audience, as_of)
        scales = {"themes": settings.labels.theme_scale, "tone": settings.labels.tone_scale}
        order = RoundDesign.model_validate(
            choices | {"as_of": evaluation.as_of, "only": sorted(set(only)), "scales": scales}
        )
        handout = hand_out(evaluation, order, out)
        (returned := folder.ratings / handout.audience).mkdir(parents=True, exist_ok=True)
    warn(handout.warnings)
    emit_json(handout.model_dump_json()) if as_json else show_handout(handout)
    words = shlex.join(
        [handout.folder, "--audience", handout.audience, *(["--home", str(home)] if home else [])]
    )
    note(
        f"When they are filled, put them in {returned}, or run: hindcast audit labels score {words}"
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
    help="Its column for text, rating, language, platform, tone or a theme.",
)
@options.where
@click.option(
    "--labeller", type=click.Choice(["default", "llm"]), default="default", show_default=True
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
    labelled: Path | None,
    budget: float | None,
    offline: bool,
    min_coverage: float | None,
    min_accuracy: float | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
    verbose: bool,
    **choices: Any,
) -> None:
    """Load any filled sheets, say how often the labeller answers and is right, and publish that.

    It audits every rating that the audience has, so with no file it measures today's patterns again.
    """
    with working("Starting"):
        from pipelines.audits.labels.reporting import failed_gates
        from pipelines.cli.display import label_audit as labels_display
        from pipelines.cli.display import runs as display
        from pipelines.cli.workspace import terminal_workspace
        from pipelines.config.loading import load_settings
        from pipelines.publishing.history import history_of
        from pipelines.publishing.trust import audience_trust
        from pipelines.resources.language_model import LanguageModel
        from pipelines.store.store import Store
        from pipelines.workflows import audits as audit_jobs
        from pipelines.workflows.choices import stored_audience
        from pipelines.workflows.launcher import Launcher

        store, settings = Store((folder := Home.find(home)).store), load_settings(folder, config)
        if not labelled:
            choices["audience"] = stored_audience(choices["audience"], store, settings)
        choices |= {
            "sheets": [str(each) for each in sheets],
            "labelled": labelled and str(labelled),
            "strict": False,
        }
        model = LanguageModel(budget=budget, offline=offline)
        launcher = Launcher(
            terminal_workspace(folder, settings, config, verbose=verbose), model=model
        )
    try:
        audit, notes = audit_jobs.audit_labels(launcher, choices)
    finally:
        display.note_calls(launcher.calls)
    launcher.publish()
    warn([*notes, *audit.warnings])
    if as_json:
        emit_json(audit.model_dump_json())
    else:
        audience_store = (
            store.for_audience(audit.audience) if audit.audience and not audit.model else None
        )
        trust = (
            audience_trust(audience_store, history_of(audience_store).newest, settings.labels.bar)
            if audience_store
            else None
        )
        labels_display.show_labels(audit, trust)
        display.show_page(folder.front_page)
    if failures := list(failed_gates(audit, min_coverage, min_accuracy)):
        warn(failures[:-1])
        raise RefusalError(failures[-1])
