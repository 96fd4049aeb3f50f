"""Every file of the site, by its path.

Publishing writes these files, the app serves them and `verify` compares them, so a file that is
listed here needs no other code.
"""

import functools
import json
from collections.abc import Callable

from pipelines.audits.simulators.trajectory import UserTrajectory
from pipelines.comparisons.trials.archive import Trial
from pipelines.comparisons.trials.forecasts import forecast_file
from pipelines.comparisons.trials.result import TrialResult, trial_result
from pipelines.method.text.escaping import json_without_controls
from pipelines.publishing import pages
from pipelines.publishing.badge import Badge
from pipelines.publishing.feed import feed
from pipelines.publishing.history import RunHistory
from pipelines.publishing.rendering import render
from pipelines.publishing.report import (
    AudienceDocument,
    Findings,
    Report,
    audience_document,
    build_report,
    public_run,
)
from pipelines.publishing.run_paths import run_paths
from pipelines.publishing.schemas import schema_file
from pipelines.publishing.tables import QuestionTable
from pipelines.publishing.trials import trial_page
from pipelines.publishing.view import View
from pipelines.scoring.run import Run

Documents = dict[str, Callable[[], bytes]]
"""For each path under `accuracy/`, a function that renders the file."""


def changing_documents(view: View) -> Documents:
    """The files that can change at any publication, which is all but those of single runs.

    Add a new file here. Its name must not be one that an audience's `NAME.json` could have, which
    is why the schemas have a second dot: an audience's name has none.
    """
    report = functools.cache(lambda: build_report(view))
    questions = QuestionTable(view.newest, view.weak_labels)

    def topic_page(topic: str) -> bytes:
        return pages.topic_page(topic, report(), view)

    documents: Documents = {
        "index.html": lambda: pages.front_page(report(), view),
        "latest/index.html": lambda: pages.latest_page(report(), view),
        "methodology/index.html": lambda: pages.methodology_page(view),
        "report.json": lambda: _json(report().model_dump_json(indent=2)),
        "report.schema.json": lambda: schema_file(Report),
        "audience.schema.json": lambda: schema_file(AudienceDocument),
        "run.schema.json": lambda: schema_file(Run),
        "trial.schema.json": lambda: schema_file(TrialResult),
        "trajectory.schema.json": lambda: schema_file(UserTrajectory, "validation"),
        "questions.csv": questions.as_csv,
        "questions.parquet": questions.as_parquet,
        "style.css": lambda: render("styles/all.css"),
        "feed.xml": lambda: feed(view, report().headline),
        **_badges("", "hindcast", report),
    }
    for topic in pages.TOPICS:
        documents[f"{topic}/index.html"] = functools.partial(topic_page, topic)
    for history in view.histories:
        documents |= _audience_documents(history, view)
    for trial in view.trials.values():
        documents |= _trial_documents(trial, view)
    return documents


def run_documents(run: Run, view: View, *, earlier: bool = False) -> Documents:
    """A run's own files. If it is of an `earlier` date than its audience's newest, they are small.

    A file whose path ends in `.gz` is rendered as it is before it is compressed.
    """
    paths = run_paths(run.run_id, compressed=earlier and view.settings.report.compress_runs)
    draw_page = pages.earlier_run_page if earlier else pages.run_page
    table = QuestionTable([run], view.weak_labels)
    return {
        paths["HTML"]: lambda: draw_page(run, view),
        paths["JSON"]: lambda: _json(public_run(run).model_dump_json()),
        paths["CSV"]: table.as_csv,
        paths["Parquet"]: table.as_parquet,
    }


def frame_documents(view: View) -> Documents:
    """The files of the runs on frames that this reader may see."""
    documents: Documents = {}
    for run in view.standings.frame_runs.values():
        documents |= run_documents(run, view)
    return documents


def _audience_documents(history: RunHistory, view: View) -> Documents:
    name = history.audience
    document = functools.cache(lambda: audience_document(history, view))
    sealed_files: Documents = {
        window.url: functools.partial(forecast_file, history.audience_store, window.number)
        for window in view.forecasts[name].windows
    }
    return {
        **sealed_files,
        f"{name}.json": lambda: _json(document().model_dump_json()),
        f"audiences/{name}/index.html": lambda: pages.audience_page(document(), history, view),
        **_badges(f"audiences/{name}/", name, document),
    }


def _trial_documents(trial: Trial, view: View) -> Documents:
    result = functools.cache(lambda: trial_result(trial, view.now.date()))
    page = f"trials/{trial.name}/index.html"
    return {
        page: lambda: trial_page(result(), page, signed_in=view.signed_in),
        f"trials/{trial.name}/result.json": lambda: _json(result().model_dump_json(indent=2)),
    }


def _badges(folder: str, label: str, findings: Callable[[], Findings]) -> Documents:
    def badge() -> Badge:
        return Badge.of(label, findings())

    return {
        f"{folder}badge.svg": lambda: render("badge.svg", badge=badge()),
        f"{folder}badge.shields.json": lambda: _json(json.dumps(badge().endpoint())),
    }


def _json(document: str) -> bytes:
    return json_without_controls(document).encode()
