"""Rendering the templates in `reports/`. Everything is escaped, and a missing value is an error."""

import datetime as dt
import functools
import math
from collections.abc import Sequence

import jinja2

from pipelines.audience.answers import ANSWERERS
from pipelines.bundled import REPORTS
from pipelines.config.settings import Settings
from pipelines.publishing import wording
from pipelines.publishing.report import AudienceReport, Report
from pipelines.publishing.roll_up import roll_up
from pipelines.questions.registry import FAMILIES
from pipelines.scoring import intervals, leak_alarm
from pipelines.scoring.run import Run
from pipelines.scoring.summary import Summary


def front_page(report: Report, newest: Sequence[Run]) -> str:
    borrowers = [run.audience for run in newest if (run.method.get("scope") or {}).get("app")]
    return _render("index.html", borrowers=borrowers, root="", simulated=report.simulated, report=report)


def methodology_page(settings: Settings, *, simulated: bool) -> str:
    return _render(
        "methodology.html", root="../", simulated=simulated, settings=settings, intervals=intervals, alarm=leak_alarm
    )


def audience_page(entry: AudienceReport, runs: Sequence[Run]) -> str:
    return _run_page(runs[-1], root="../../", entry=entry, history=runs)


def experiment_page(run: Run) -> str:
    """A page that stands alone, with no link to the site."""
    return _run_page(run, root=None, entry=None, history=[])


def _run_page(run: Run, **values: object) -> str:
    return _render("run.html", simulated=run.simulated, run=run, by_family=roll_up([run])[1], **values)


def _render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def _axis_start(summary: Summary) -> float:
    """The round figure at which the chart starts, so that everything but the flat guess is on it."""
    lows = [(summary.interval[name] or [score])[0] for name, score in summary.ndam.items() if name != "uniform"]
    return max(0.0, math.floor(min(*lows, summary.ceiling) * 20 - 0.1) / 20)


def _day(day: dt.date) -> str:
    return f"{day.day} {day:%b %Y}"


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(REPORTS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(answerers=ANSWERERS, families=FAMILIES, wording=wording, axis_start=_axis_start)
    environment.filters.update(score="{:.3f}".format, count="{:,}".format, percent=wording.percent, day=_day)
    return environment
