"""Rendering the Jinja templates in `reports/`.

Every value is escaped, control characters are removed, and an undefined name is an error.
`_environment` lists the globals and filters that a template can use.
"""

import base64
import functools
import hashlib
from collections.abc import Callable, Sequence
from urllib.parse import quote

import jinja2

from pipelines.audits.labels import figures
from pipelines.bundled import REPORTS
from pipelines.method.questions.registry import FAMILIES
from pipelines.method.text.escaping import without_controls
from pipelines.publishing import (
    axes,
    breakdown,
    change_wording,
    label_wording,
    retrieval_wording,
    simulation_wording,
    trial_wording,
    trust,
    unseen_wording,
    verdict_wording,
    wording,
)
from pipelines.publishing.terms import NDAM_EXPLAINED
from pipelines.publishing.trend import thin_out, trend
from pipelines.scoring import findings, intervals, leak_alarm, movement
from pipelines.scoring.pooling import LEAST_WINDOWS, WINDOW_SPREAD
from pipelines.scoring.run import leakage_of_runs


def render(template: str, **values: object) -> bytes:
    return without_controls(_environment().get_template(template).render(values)).encode()


def compile_templates() -> None:
    """Do now the slow part of a first publication, which needs no figure."""
    for template in _environment().list_templates(["html"]):
        _environment().get_template(template)


def content_policy() -> str:
    """The Content-Security-Policy of every page: run our one script, and ask no other server."""
    script = base64.b64encode(hashlib.sha256(render("page.js")).digest()).decode()
    return (
        f"default-src 'none'; style-src 'self' 'unsafe-inline'; script-src 'sha256-{script}'; "
        "img-src 'self' data:; form-action 'self'; base-uri 'none'"
    )


class _CompactLoader(jinja2.FileSystemLoader):
    """Lets a template be laid out for its reader, without that layout reaching the page.

    Indentation is dropped, since it would be a fifth of each page. A line that ends with a
    backslash is joined to the next.
    """

    def get_source(
        self, environment: jinja2.Environment, template: str
    ) -> tuple[str, str, Callable[[], bool]]:
        source, path, is_current = super().get_source(environment, template)
        unindented = "\n".join(line.lstrip() for line in source.splitlines())
        # The line break moves into a comment, so that errors still give the right line.
        return unindented.replace("\\\n", "{#\n#}"), path, is_current


def _cells(numbers: Sequence[float], style: str) -> str:
    """Table cells for a row of numbers. A page has thousands, and a template loop is too slow."""
    return "".join(f"<td>{number:{style}}" for number in numbers)


def _anchor(question_id: str) -> str:
    """The HTML id of a question's row. Its escapes use "~", since a browser decodes "%"."""
    return "q-" + quote(question_id, safe=":").replace("~", "%7E").replace("%", "~")


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=_CompactLoader(REPORTS),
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
        verdict_wording=verdict_wording,
        unseen_wording=unseen_wording,
        change_wording=change_wording,
        trial_wording=trial_wording,
        finding_of=findings.finding_of,
        worthwhile_lead=findings.WORTHWHILE_LEAD,
        window_spread=WINDOW_SPREAD,
        least_windows=LEAST_WINDOWS,
        ndam_explained=NDAM_EXPLAINED,
        retrieval_wording=retrieval_wording,
        label_wording=label_wording,
        simulation_wording=simulation_wording,
        min_coverage=trust.MIN_COVERAGE,
        label_figures=figures,
        leakage_of_runs=leakage_of_runs,
        trend=trend,
        thin_out=thin_out,
        zip=zip,
        movement=movement,
        intervals=intervals,
        alarm=leak_alarm,
        thin_below=breakdown.THIN_BELOW,
        few_questions=breakdown.FEW_QUESTIONS,
    )
    environment.policies["json.dumps_kwargs"] = {}  # Jinja would otherwise sort the keys.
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
