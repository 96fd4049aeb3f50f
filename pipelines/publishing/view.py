"""What a reader may see of the store.

Every page and document is drawn from a `View`, so this is where private things are filtered out.
"""

import dataclasses
import datetime as dt
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pipelines.audits.interventions.audit import Interventions, stored_interventions
from pipelines.audits.simulators.audit import SimulatorAudit, simulator_audits
from pipelines.comparisons.trials.archive import Trial, trials_of
from pipelines.comparisons.trials.forecasts import SealedForecasts, sealed_forecasts
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.method.text.masking import excerpt
from pipelines.progress import tracked
from pipelines.publishing.exposure import PublishedSite
from pipelines.publishing.history import RunHistory, histories_of, history_of, readable_history_of
from pipelines.publishing.privacy import private_audiences
from pipelines.publishing.standings import Standings, standings
from pipelines.publishing.trials import public_trials
from pipelines.publishing.trust import AudienceTrust, WeakLabels, audience_trust
from pipelines.reviews.audiences import all_audiences
from pipelines.reviews.corpus import current_corpus
from pipelines.scoring.run import Run
from pipelines.scoring.surveys.scores import SurveyScore, configured_surveys
from pipelines.store.store import Store

_LONGEST_QUOTE = 320


def _no_content(_path: str) -> bytes:
    return b""


@dataclass(frozen=True)
class View:
    """The store as one reader, public or signed in, may see it at one time."""

    store: Store
    settings: Settings
    now: dt.datetime
    histories: list[RunHistory]
    private: set[str]
    """The audiences in `histories` that are private. Empty for the public."""
    signed_in: bool
    previous_content: Callable[[str], bytes] = _no_content
    """Reads a file from the build that is being replaced. It gives no bytes if there is none."""
    site: PublishedSite | None = None
    """What the public sees at present. Only a signed-in view has it."""

    @property
    def simulated(self) -> bool:
        return self.store.manifest.simulated

    @property
    def newest(self) -> list[Run]:
        """The newest run of each audience that has one."""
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
    def weak_labels(self) -> WeakLabels:
        return WeakLabels.of(list(self.trust.values()))

    @functools.cached_property
    def simulators(self) -> list[SimulatorAudit]:
        # A simulator that belongs to no audience has None.
        visible = {None, *(each.audience for each in self.histories)}
        audits = simulator_audits(self.store)
        return [
            each
            for each in audits
            if each.audience in visible and (self.signed_in or not each.private)
        ]

    @functools.cached_property
    def trials(self) -> dict[str, Trial]:
        if self.signed_in:
            return {trial.name: trial for trial in trials_of(self.store)}
        return {trial.name: trial for trial in public_trials(self.store, self.settings)}

    @functools.cached_property
    def forecasts(self) -> dict[str, SealedForecasts]:
        return {
            each.audience: sealed_forecasts(each.audience_store, self.now.date())
            for each in self.histories
        }

    def interventions(self, audience: str | None) -> list[Interventions]:
        """The interventions on one audience, or on all of them if `audience` is None."""
        audits = []
        for history in self.histories:
            if audience in (None, history.audience):
                audits += stored_interventions(history.audience_store)
        return [audit for audit in audits if self.signed_in or not audit.experiment]

    def surveys(self, runs: Sequence[Run]) -> list[SurveyScore]:
        scores = []
        for run in runs:
            audience_store = self.store.for_audience(run.audience)
            scores += configured_surveys(audience_store, run.run_id, self.settings)
        return scores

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
    """The view of a reader who has signed in, which has everything."""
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
        site=PublishedSite.of(home),
    )


def public_view(
    store: Store, settings: Settings, now: dt.datetime, *, afresh: bool = False
) -> View:
    """The public's view. A private audience is not read, so its damage cannot keep it online."""
    private = private_audiences(store, settings)
    names = [name for name in all_audiences(store, settings) if name not in private]
    reading = histories_of([store.for_audience(name) for name in names], afresh=afresh)
    histories = list(tracked(reading, len(names), "audiences read"))
    return _public_view_of(histories, store, settings, now)


def remaining_view(store: Store, settings: Settings, now: dt.datetime, shown: set[str]) -> View:
    """The public view of the audiences already `shown`, without quotes or damaged runs."""
    private = private_audiences(store, settings)
    names = [
        name for name in all_audiences(store, settings) if name in shown and name not in private
    ]
    histories = [readable_history_of(store.for_audience(name)) for name in names]
    report = settings.report.model_copy(update={"quote_reviews": False})
    return _public_view_of(histories, store, settings.model_copy(update={"report": report}), now)


def _public_view_of(
    histories: Sequence[RunHistory], store: Store, settings: Settings, now: dt.datetime
) -> View:
    """A view of public audiences, with only the experiments that have opted in."""
    opted_in = settings.report.public_experiments
    filtered = []
    for history in histories:
        experiments = [point for point in history.experiments if point.run_id in opted_in]
        filtered.append(dataclasses.replace(history, experiments=experiments))
    return View(
        store, settings, now.replace(microsecond=0), filtered, private=set(), signed_in=False
    )
