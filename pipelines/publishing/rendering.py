"""Rendering the templates in `reports/`. Everything is escaped and free of controls; a missing value is an error."""

import base64
import functools
import hashlib
from collections.abc import Sequence
from urllib.parse import quote

import jinja2

from pipelines.audits.labels import figures
from pipelines.bundled import REPORTS
from pipelines.method.questions.registry import FAMILIES
from pipelines.method.text.escaping import without_controls
from pipelines.publishing import (
    audit_wording,
    axes,
    breakdown,
    label_wording,
    simulation_wording,
    trust,
    wording,
)
from pipelines.publishing.trend import thinned, trend
from pipelines.scoring import intervals, leak_alarm, movement
from pipelines.scoring.run import leakage_of_runs


def render(template: str, **values: object) -> bytes:
    return without_controls(_environment().get_template(template).render(values)).encode()


def content_policy() -> str:
    """What a browser may do on any page: run our one script, and fetch nothing."""
    script = base64.b64encode(hashlib.sha256(render("page.js")).digest()).decode()
    return (
        f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script}'; img-src 'self' data:; "
        "form-action 'self'; base-uri 'none'"
    )


class _Unindented(jinja2.FileSystemLoader):
    """Indentation is for whoever edits a template, and would be a fifth of each page."""

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, object]:  # type: ignore[override]
        source, path, is_current = super().get_source(environment, template)
        return "\n".join(line.lstrip() for line in source.splitlines()), path, is_current


def _cells(numbers: Sequence[float], style: str) -> str:
    """A run's page has thousands, and escaping them one by one would be most of the time that it takes."""
    return "".join(f"<td>{number:{style}}" for number in numbers)


def _anchor(question_id: str) -> str:
    return "q-" + quote(question_id, safe=":").replace("~", "%7E").replace("%", "~")


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=_Unindented(REPORTS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
        extensions=["jinja2.ext.do"],
    )
    environment.globals.update(
        axes=axes,
        families=FAMILIES,
        wording=wording,
        audit_wording=audit_wording,
        label_wording=label_wording,
        simulation_wording=simulation_wording,
        most_answered=trust.MOST,
        small=figures,
        leakage_of_runs=leakage_of_runs,
        trend=trend,
        thinned=thinned,
        zip=zip,
        movement=movement,
        intervals=intervals,
        alarm=leak_alarm,
        thin_below=breakdown.THIN_BELOW,
        few_questions=breakdown.FEW_QUESTIONS,
    )
    environment.policies["json.dumps_kwargs"] = {}  # In the order written.
    environment.filters.update(
        score="{:.3f}".format,
        count="{:,}".format,
        percent=wording.percent,
        signed=wording.signed,
        counted=wording.counted,
        day=wording.day,
        anchor=_anchor,
        cells=_cells,
    )
    return environment
