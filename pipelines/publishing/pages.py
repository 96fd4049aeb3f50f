"""What each page is drawn from."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pipelines.audits.labels.archive import newest_audits
from pipelines.publishing import wording
from pipelines.publishing.breakdown import Breakdown, Overall, break_down, overall
from pipelines.publishing.dataset import dataset
from pipelines.publishing.design import design
from pipelines.publishing.history import RunHistory
from pipelines.publishing.label_wording import habits
from pipelines.publishing.rendering import render
from pipelines.publishing.report import AudienceDocument, Findings, Report
from pipelines.publishing.trust import Marks
from pipelines.publishing.usage import Use
from pipelines.publishing.view import View
from pipelines.scoring.run import Run
from pipelines.scoring.surveys.scores import SurveyScore
from pipelines.store.files import digest


@dataclass(frozen=True)
class Page:
    """What the parts in `reports/parts/` share."""

    path: str | None
    """From the site's root. Null for a page that stands alone."""
    simulated: bool
    signed_in: bool = False
    runs: Sequence[Run] = ()
    figures: Overall | None = None
    groups: Breakdown | None = None
    downloads: dict[str, str] = field(default_factory=dict)
    """Paths by format."""
    address: str | None = None
    surveys: Sequence[SurveyScore] | None = None
    """Null on a page that must never change."""
    marks: Marks = field(default_factory=Marks)
    unreadable: Sequence[str] = ()
    """The audiences that are left out because their runs are damaged."""
    still_public: Sequence[str] = ()
    """For a reader who has signed in: the private audiences that the site, as it stands, still shows."""

    @property
    def is_front(self) -> bool:
        return self.path == "index.html"

    @property
    def borrowers(self) -> list[str]:
        """Audiences that may share reviews with another on this page."""
        apps = {
            run.audience: (run.method.get("scope") or {}).get("app") or run.audience
            for run in self.runs
        }
        return [
            name for name, app in apps.items() if name != app and list(apps.values()).count(app) > 1
        ]

    @property
    def root(self) -> str:
        return "../" * (self.path or "").count("/")

    @functools.cached_property
    def period(self) -> str:
        return wording.period(self.runs)

    @functools.cached_property
    def names(self) -> dict[str, str]:
        return wording.answerer_names(self.period)

    @property
    def dataset(self) -> dict[str, object] | None:
        if self.signed_in or not (self.figures and self.path):
            return None
        return dataset(
            self.runs,
            self.figures,
            self.path,
            list(self.downloads.values()),
            self.address or self.root,
        )

    def advice(self, sentence: str) -> str:
        """Its cure is for whoever runs Hindcast, so the public gets only the cause."""
        return sentence if self.signed_in or self.path is None else wording.without_cure(sentence)


def front_page(report: Report, view: View) -> bytes:
    downloads = {"JSON": "report.json", "CSV": "questions.csv", "Parquet": "questions.parquet"}
    return render(
        "index.html",
        page=_page("index.html", view, view.newest, report.headline, report, downloads),
        report=report,
        view=view,
        habits=_habits(view, view.histories),
        rows=[
            (entry, history, overall([history.newest]) if history.newest else None)
            for entry, history in zip(report.audiences, view.histories, strict=True)
        ],
        usage=[Use.of(history) for history in view.histories] if view.signed_in else None,
    )


def audience_page(document: AudienceDocument, history: RunHistory, view: View) -> bytes:
    """A long record is slow to draw, so the page ends with a hash of what it shows, by which it can be used again."""
    run, path = history.newest, f"audiences/{history.audience}/index.html"
    downloads = (_downloads(run) if run else {}) | {"JSON": f"{history.audience}.json"}
    quotes = view.quotes(run) if run else {}
    shown = (
        history.superseded,
        history.experiments,
        quotes,
        view.settings.report.url,
        view.signed_in,
    )
    stamp = digest(design(), document.model_dump_json(exclude={"published_at"}), repr(shown))
    if not history.changed and stamp.encode() in (last := view.last_drawn(path))[-200:]:
        return last
    return render(
        "audience.html",
        page=_page(path, view, [run] if run else [], document.headline, document, downloads),
        entry=document,
        history=history,
        private=history.audience in view.private,
        quotes=quotes,
        habits=_habits(view, [history]),
        stamp=stamp,
    )


def run_page(run: Run, view: View) -> bytes:
    """The public one is drawn again only when the marks change. It never quotes, since a review can be erased."""
    page = _page(
        f"runs/{run.run_id}.html",
        view,
        [run],
        overall([run]),
        break_down([run], view.marks),
        _downloads(run),
    )
    quotes = view.quotes(run) if view.signed_in else {}
    return render(
        "run.html", page=page, run=run, private=run.audience in view.private, quotes=quotes
    )


def experiment_page(run: Run, surveys: Sequence[SurveyScore], marks: Marks) -> bytes:
    """A page that stands alone, with no link to the site."""
    figures, groups = overall([run]), break_down([run], marks)
    page = Page(
        None,
        run.simulated,
        runs=[run],
        figures=figures,
        groups=groups,
        surveys=surveys,
        marks=marks,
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
    example = next(answered, None)
    return render(
        "methodology.html", page=page, settings=view.settings, methods=methods, example=example
    )


def notice_page(title: str, sentence: str, *, sign_in: str | None = None) -> bytes:
    """With a form, where `sign_in` says which page that leads to."""
    return render(
        "notice.html",
        page=Page(None, simulated=False),
        title=title,
        sentence=sentence,
        sign_in=sign_in,
    )


def _page(
    path: str,
    view: View,
    runs: Sequence[Run],
    figures: Overall | None,
    groups: Breakdown,
    downloads: dict[str, str],
) -> Page:
    surveys = (
        groups.external
        if isinstance(groups, Findings)
        else view.surveys(runs)
        if view.signed_in
        else None
    )
    address = view.settings.report.url
    page = Page(
        path,
        view.simulated,
        view.signed_in,
        runs,
        figures,
        groups,
        downloads,
        address,
        surveys,
        view.marks,
    )
    still_public = sorted(view.private & view.site.audiences) if view.site else []
    unreadable = [history.audience for history in view.histories if history.unreadable]
    return replace(page, unreadable=unreadable, still_public=still_public)


def _habits(view: View, histories: Sequence[RunHistory]) -> dict[str, list[str]]:
    """What single raters do is for a reader who has signed in."""
    newest = (
        audit
        for each in histories
        if view.signed_in
        for audit in newest_audits(each.audience_store)[:1]
    )
    return {
        audit.subject: [
            line for panel in audit.panels for rater in panel.raters for line in habits(rater)
        ]
        for audit in newest
    }


def _downloads(run: Run) -> dict[str, str]:
    return {kind: f"runs/{run.run_id}.{kind.lower()}" for kind in ("JSON", "CSV", "Parquet")}
