"""The site's pages. Each function gathers what one template in `reports/` needs."""

import dataclasses
from collections.abc import Mapping, Sequence

from pipelines.audits.labels.archive import newest_audits
from pipelines.publishing.breakdown import Breakdown, Overall, break_down, by_family, overall
from pipelines.publishing.code_version import code_version
from pipelines.publishing.history import RunHistory, scored_dates
from pipelines.publishing.label_wording import rater_findings
from pipelines.publishing.page import Page
from pipelines.publishing.rendering import render
from pipelines.publishing.report import AudienceDocument, Findings, Report
from pipelines.publishing.run_paths import run_downloads, run_paths
from pipelines.publishing.series import experiment_series
from pipelines.publishing.trust import WeakLabels
from pipelines.publishing.usage import AudienceUsage
from pipelines.publishing.view import View
from pipelines.scoring.conclusion import Conclusion, conclude
from pipelines.scoring.point import Point
from pipelines.scoring.run import Run
from pipelines.scoring.surveys.scores import SurveyScore
from pipelines.store.files import digest

TOPICS = {
    "unseen": "New questions",
    "frames": "Frames",
    "labels": "Labels",
    "retrieval": "Retrieval",
    "interventions": "Interventions",
    "simulators": "Simulators",
}
"""The folder and the title of each page that supports the verdict. `topic.html` draws them."""
_DOWNLOADS = {"JSON": "report.json", "CSV": "questions.csv", "Parquet": "questions.parquet"}


def front_page(report: Report, view: View) -> bytes:
    return render(
        "index.html",
        page=_whole_report_page("index.html", report, view),
        report=report,
        view=view,
        topics=_topics_with_content(report, view),
        experiments=_pooled_experiments(view, view.histories),
        usage=[AudienceUsage.of(history) for history in view.histories] if view.signed_in else None,
    )


def latest_page(report: Report, view: View) -> bytes:
    """The figures of every audience's newest run, in full."""
    rows = [
        (entry, overall([history.newest]) if history.newest else None)
        for entry, history in zip(report.audiences, view.histories, strict=True)
    ]
    page = _whole_report_page("latest/index.html", report, view)
    return render("latest.html", page=page, report=report, view=view, rows=rows)


def topic_page(topic: str, report: Report, view: View) -> bytes:
    """The page of one of `TOPICS`, which says that it is pending if it has nothing to show."""
    page = _whole_report_page(f"{topic}/index.html", report, view)
    return render(
        "topic.html",
        page=dataclasses.replace(page, figures=None),
        topic=topic,
        title=TOPICS[topic],
        report=report,
        view=view,
        rater_findings=_rater_findings(view) if topic == "labels" else {},
    )


def audience_page(document: AudienceDocument, history: RunHistory, view: View) -> bytes:
    """An audience's page, with its newest run and its track record.

    A long record is slow to render. So the page ends with a fingerprint of all that it shows, and
    the previous build's page is reused while that is unchanged.
    """
    run = history.newest
    path = f"audiences/{history.audience}/index.html"
    downloads = run_downloads(run.run_id) if run else {}
    downloads["JSON"] = f"{history.audience}.json"
    quotes = view.quotes(run) if run else {}
    shown = (
        history.superseded,
        history.experiments,
        quotes,
        view.settings.report.url,
        view.signed_in,
    )
    figures = document.model_dump_json(exclude={"published_at"})
    fingerprint = digest(code_version(), figures, repr(shown))
    if not history.changed:
        previous = view.previous_content(path)
        if fingerprint.encode() in previous[-200:]:
            return previous
    return render(
        "audience.html",
        page=_report_page(
            path,
            view,
            [run] if run else [],
            scored_dates([history]),
            document.headline,
            document,
            downloads,
        ),
        entry=document,
        history=history,
        private=history.audience in view.private,
        quotes=quotes,
        topics=_topics_with_content(document, view),
        experiments=_pooled_experiments(view, [history]),
        fingerprint=fingerprint,
    )


def run_page(run: Run, view: View) -> bytes:
    """A run's permanent page.

    The public page is not rendered again at each publication, so it never quotes a review, which
    could later be erased.
    """
    groups = break_down([run], view.weak_labels)
    page = _page_of_run(run, view, groups, run_downloads(run.run_id))
    quotes = view.quotes(run) if view.signed_in else {}
    return render(
        "run.html", page=page, run=run, private=run.audience in view.private, quotes=quotes
    )


def earlier_run_page(run: Run, view: View) -> bytes:
    """The shorter page that a run has on the public site once its audience has a later date."""
    downloads = run_downloads(run.run_id, compressed=view.settings.report.compress_runs)
    page = _page_of_run(run, view, None, downloads)
    task_figures = by_family([run], view.weak_labels)
    return render("earlier_run.html", page=page, run=run, task_figures=task_figures, private=False)


def experiment_page(
    run: Run, series: Sequence[Point], surveys: Sequence[SurveyScore], weak_labels: WeakLabels
) -> bytes:
    """An experiment's private page, with no link to the site. Its verdict is over `series`."""
    figures, groups = overall([run]), break_down([run], weak_labels)
    page = Page(
        None,
        run.simulated,
        runs=[run],
        scored_dates={run.audience: series},
        figures=figures,
        groups=groups,
        surveys=surveys,
        weak_labels=weak_labels,
    )
    return render("run.html", page=page, run=run, private=False, quotes={})


def methodology_page(view: View) -> bytes:
    page = Page("methodology/index.html", view.simulated, view.signed_in, view.newest)
    methods = [
        (history, view.settings.method(audience=history.audience)) for history in view.histories
    ]
    answered = (
        (run, each) for run in view.newest for each in run.questions if each.answers["audience"]
    )
    example = next(answered, None)  # The worked example is the first question that was answered.
    return render(
        "methodology.html", page=page, settings=view.settings, methods=methods, example=example
    )


def notice_page(title: str, sentence: str, *, sign_in: str | None = None) -> bytes:
    """A page with one message. Given `sign_in`, it has a sign-in form that leads to that path."""
    return render(
        "notice.html",
        page=Page(None, simulated=False),
        title=title,
        sentence=sentence,
        sign_in=sign_in,
    )


def missing_page() -> bytes:
    return notice_page(
        "There is no such page.",
        "Check its address. If that was a run’s or an audience’s, it may have been taken down.",
    )


def _whole_report_page(path: str, report: Report, view: View) -> Page:
    dates = scored_dates(view.histories)
    return _report_page(path, view, view.newest, dates, report.headline, report, _DOWNLOADS)


def _page_of_run(run: Run, view: View, groups: Breakdown | None, downloads: dict[str, str]) -> Page:
    path, dates = run_paths(run.run_id)["HTML"], {run.audience: [Point.of(run)]}
    return _report_page(path, view, [run], dates, overall([run]), groups, downloads)


def _report_page(
    path: str,
    view: View,
    runs: Sequence[Run],
    dates: Mapping[str, Sequence[Point]],
    figures: Overall | None,
    groups: Breakdown | None,
    downloads: dict[str, str],
) -> Page:
    surveys = None
    if isinstance(groups, Findings):
        surveys = groups.external
    elif view.signed_in:
        surveys = view.surveys(runs)
    return Page(
        path=path,
        simulated=view.simulated,
        signed_in=view.signed_in,
        runs=runs,
        scored_dates=dates,
        figures=figures,
        groups=groups,
        downloads=downloads,
        address=view.settings.report.url,
        surveys=surveys,
        weak_labels=view.weak_labels,
        unreadable=[history.audience for history in view.histories if history.unreadable],
        still_public=sorted(view.private & view.site.audiences) if view.site else [],
    )


def _topics_with_content(findings: Findings, view: View) -> dict[str, str]:
    """Those of `TOPICS` that have something to show about the whole report, or one audience."""
    content: dict[str, object] = {
        "labels": findings.labels.status == "audited",
        "interventions": findings.interventions,
    }
    if isinstance(findings, Report):
        content |= {
            "unseen": findings.unseen,
            "frames": findings.record or findings.leaderboards,
            "retrieval": view.standings.audits,
            "simulators": view.simulators,
        }
    return {topic: title for topic, title in TOPICS.items() if content.get(topic)}


def _pooled_experiments(
    view: View, histories: Sequence[RunHistory]
) -> dict[str, list[tuple[Point, Conclusion]]]:
    """By audience, the newest run and the verdict of each experiment that has several dates.

    The public gets none, since it sees only the runs that were picked for it.
    """
    return {
        history.audience: [
            (points[-1], conclude({history.audience: points}))
            for points in experiment_series(history.experiments).values()
            if view.signed_in and len(points) > 1
        ]
        for history in histories
    }


def _rater_findings(view: View) -> dict[str, list[str]]:
    """Sentences about single raters, by audience. Only a signed-in reader sees them."""
    if not view.signed_in:
        return {}
    findings = {}
    for history in view.histories:
        audits = newest_audits(history.audience_store)
        if audits:
            raters = [rater for panel in audits[0].panels for rater in panel.raters]
            findings[audits[0].subject] = [
                line for rater in raters for line in rater_findings(rater)
            ]
    return findings
