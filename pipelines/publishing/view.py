"""What a reader may see of the store. Everything that is shown is drawn from a view, so this is the one filter."""

import dataclasses
import datetime as dt
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pipelines.audits.interventions.audit import Interventions, stored_interventions
from pipelines.audits.simulators.audit import SimulatorAudit, simulator_audits
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.method.text.masking import excerpt
from pipelines.publishing.exposure import StandingSite
from pipelines.publishing.history import RunHistory, history_of, readable_history_of
from pipelines.publishing.privacy import private_audiences
from pipelines.publishing.standings import Standings, standings
from pipelines.publishing.trust import AudienceTrust, Marks, audience_trust
from pipelines.reviews.audiences import all_audiences
from pipelines.reviews.corpus import current_corpus
from pipelines.scoring.run import Run
from pipelines.scoring.surveys.scores import SurveyScore, configured_surveys
from pipelines.store.store import Store

_LONGEST_QUOTE = 320


@dataclass(frozen=True)
class View:
    store: Store
    settings: Settings
    now: dt.datetime
    histories: list[RunHistory]
    private: set[str]
    signed_in: bool
    last_drawn: Callable[[str], bytes] = lambda _: b""
    """A file of the site that this one replaces."""
    site: StandingSite | None = None
    """For a reader who has signed in."""

    @property
    def simulated(self) -> bool:
        return self.store.manifest.simulated

    @property
    def newest(self) -> list[Run]:
        return [history.newest for history in self.histories if history.newest]

    @functools.cached_property
    def standings(self) -> Standings:
        return standings(self.store, self.settings, self.histories, signed_in=self.signed_in)

    @functools.cached_property
    def trust(self) -> dict[str, AudienceTrust]:
        bar = self.settings.labels.bar
        return {
            each.audience: audience_trust(each.audience_store, each.newest, bar)
            for each in self.histories
        }

    @functools.cached_property
    def marks(self) -> Marks:
        return Marks.of(list(self.trust.values()))

    @functools.cached_property
    def simulators(self) -> list[SimulatorAudit]:
        visible = {None, *(each.audience for each in self.histories)}
        audits = simulator_audits(self.store)
        return [
            each
            for each in audits
            if each.audience in visible and (self.signed_in or not each.private)
        ]

    def interventions(self, audience: str | None) -> list[Interventions]:
        audience_stores = (
            each.audience_store for each in self.histories if audience in (None, each.audience)
        )
        return [
            each
            for audience_store in audience_stores
            for each in stored_interventions(audience_store)
            if self.signed_in or not each.experiment
        ]

    def public(self) -> "View":
        shown = self.settings.report.public_experiments
        histories = [
            dataclasses.replace(
                each, experiments=[point for point in each.experiments if point.run_id in shown]
            )
            for each in self.histories
            if each.audience not in self.private
        ]
        return dataclasses.replace(self, histories=histories, private=set(), signed_in=False)

    def surveys(self, runs: Sequence[Run]) -> list[SurveyScore]:
        audience_store = self.store.for_audience
        return [
            each
            for run in runs
            for each in configured_surveys(audience_store(run.audience), run.run_id, self.settings)
        ]

    def quotes(self, run: Run) -> dict[str, str]:
        """The text of the personas' typical reviews by version, where this reader may see it."""
        if run.frame != "live" or not (self.signed_in or self.settings.report.quote_reviews):
            return {}
        corpus = current_corpus(
            self.store.for_audience(run.audience), self.settings.scope(run.audience)
        )
        texts = corpus.quote(
            [review.version for persona in run.personas for review in persona.typical_reviews]
        )
        return {version: excerpt(text, _LONGEST_QUOTE) for version, text in texts.items()}


def whole_view(home: Home, settings: Settings, now: dt.datetime) -> View:
    store = Store(home.store)
    histories = [history_of(store.for_audience(name)) for name in all_audiences(store, settings)]
    private = private_audiences(store, settings)
    return View(
        store,
        settings,
        now.replace(microsecond=0),
        histories,
        private,
        signed_in=True,
        site=StandingSite.of(home),
    )


def public_view(
    store: Store, settings: Settings, now: dt.datetime, *, afresh: bool = False
) -> View:
    """A private audience is not even read, so that damage to it cannot keep it on the site."""
    private = private_audiences(store, settings)
    names = [name for name in all_audiences(store, settings) if name not in private]
    histories = [history_of(store.for_audience(name), afresh=afresh) for name in names]
    return View(
        store, settings, now.replace(microsecond=0), histories, set(), signed_in=False
    ).public()


def remaining_view(store: Store, settings: Settings, now: dt.datetime, shown: set[str]) -> View:
    """The public view of the audiences that are shown already, without quotes or anything that is damaged."""
    private = private_audiences(store, settings)
    names = [
        name for name in all_audiences(store, settings) if name in shown and name not in private
    ]
    histories = [readable_history_of(store.for_audience(name)) for name in names]
    unquoted = settings.model_copy(
        update={"report": settings.report.model_copy(update={"quote_reviews": False})}
    )
    return View(
        store, unquoted, now.replace(microsecond=0), histories, set(), signed_in=False
    ).public()
