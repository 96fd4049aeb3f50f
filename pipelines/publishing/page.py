"""What every template is told about the page that it draws."""

import functools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pipelines.publishing import wording
from pipelines.publishing.breakdown import Breakdown, Overall
from pipelines.publishing.schema_org import dataset_markup
from pipelines.publishing.trust import WeakLabels
from pipelines.scoring.conclusion import Conclusion, conclude
from pipelines.scoring.point import Point
from pipelines.scoring.run import Run
from pipelines.scoring.surveys.scores import SurveyScore
from pipelines.scoring.track_record import independent_windows


@dataclass(frozen=True)
class Page:
    """What every macro in `reports/parts/` is given, as `page`."""

    path: str | None
    """The page's path from the site's root. None for a page that is not part of the site."""
    simulated: bool
    signed_in: bool = False
    runs: Sequence[Run] = ()
    scored_dates: Mapping[str, Sequence[Point]] = field(default_factory=dict)
    """By audience, the dates from which the page's verdict is drawn."""
    figures: Overall | None = None
    groups: Breakdown | None = None
    downloads: dict[str, str] = field(default_factory=dict)
    """The path of the page's data in each format."""
    address: str | None = None
    """The site's public URL, if the settings give one."""
    surveys: Sequence[SurveyScore] | None = None
    """None on a run's public page, which must never change."""
    weak_labels: WeakLabels = field(default_factory=WeakLabels)
    unreadable: Sequence[str] = ()
    """The audiences that are left out because their runs are damaged."""
    still_public: Sequence[str] = ()
    """For a signed-in reader, the private audiences that the published site still shows."""

    @property
    def covers_all_audiences(self) -> bool:
        return self.path in ("index.html", "latest/index.html")

    @functools.cached_property
    def conclusion(self) -> Conclusion | None:
        return conclude(self.scored_dates) if self.scored_dates else None

    @functools.cached_property
    def windows(self) -> dict[str, list[Point]]:
        """By audience, the windows that count towards the verdict."""
        return {name: independent_windows(points) for name, points in self.scored_dates.items()}

    @property
    def audiences_sharing_reviews(self) -> list[str]:
        """Audiences that may share reviews with another on this page."""
        apps = {
            run.audience: (run.method.get("scope") or {}).get("app") or run.audience
            for run in self.runs
        }
        audiences_per_app = Counter(apps.values())
        return [name for name, app in apps.items() if name != app and audiences_per_app[app] > 1]

    @property
    def tasks(self) -> set[str]:
        """The question families that the page's runs asked."""
        return {question.family for run in self.runs for question in run.questions}

    @property
    def weak_tasks(self) -> set[str]:
        """Those of `tasks` that rest on weak labels in an audience that was asked them."""
        asked = {(run.audience, each.family) for run in self.runs for each in run.questions}
        return {task for audience, task in asked if self.weak_labels.on_family(audience, task)}

    @property
    def root(self) -> str:
        """The relative path from this page to the site's root."""
        return "../" * (self.path or "").count("/")

    @functools.cached_property
    def period(self) -> str:
        return wording.period(self.runs)

    @functools.cached_property
    def answerer_names(self) -> dict[str, str]:
        return wording.answerer_names(self.period)

    @property
    def dataset(self) -> dict[str, object] | None:
        """The schema.org markup, for a public page that has figures."""
        if self.signed_in or not (self.figures and self.conclusion and self.path):
            return None
        return dataset_markup(
            self.runs,
            self.figures,
            self.conclusion,
            self.path,
            list(self.downloads.values()),
            self.address or self.root,
        )

    def for_reader(self, sentence: str) -> str:
        """A warning as this reader sees it. The public is not given its advice to the operator."""
        if self.signed_in or self.path is None:
            return sentence
        return wording.without_advice(sentence)
