"""A run: load any new reviews, score each audience at one date, and publish the report.

`plan_run` checks the request and stores no review. `execute_run` then does the work, or
`estimate_run` says what it would cost.
"""

import contextlib
import datetime as dt
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.config.home import Home
from pipelines.config.input import ReadOptions
from pipelines.config.settings import Overrides, Settings
from pipelines.errors import InputError, RefusalError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.in_workers import load_dictionaries_ahead
from pipelines.method.llm.meter import MeteredCall
from pipelines.operations.earlier_windows import count_to_score, unscored_windows
from pipelines.publishing.history import readable_history_of
from pipelines.publishing.privacy import private_audiences
from pipelines.publishing.rendering import compile_templates
from pipelines.publishing.site import experiment_page, write_experiment_page
from pipelines.publishing.wording import counted
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.ingestion.receipt import Receipt
from pipelines.reviews.windows import Insufficient, Windows
from pipelines.scoring.frame import Frame
from pipelines.scoring.point import Point
from pipelines.scoring.run import Run
from pipelines.scoring.surveys.survey_file import read_survey
from pipelines.scoring.track_record import separate_windows
from pipelines.store.scratch import scratch_copy
from pipelines.store.store import Store
from pipelines.workflows import choices
from pipelines.workflows.costs import CostPlan, estimate_cost
from pipelines.workflows.earlier_windows import (
    has_earlier_windows,
    note_cost_of_a_track_record,
)
from pipelines.workflows.ingest import start_launcher, store_loads
from pipelines.workflows.loads import Load, ReviewSource, plan_loads
from pipelines.workflows.sample import sample_loads
from pipelines.workflows.workspace import Workspace

if TYPE_CHECKING:
    from pipelines.resources.language_model import LanguageModel
    from pipelines.workflows.launcher import Launcher


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """What the user asked for. Each field is the option of `hindcast run` with that name."""

    reviews: ReviewSource | None = None
    sample: bool = False
    audience: str | None = None
    per_file: bool = False
    read_options: ReadOptions = field(default_factory=ReadOptions)
    as_of: dt.date | None = None
    frame: str | None = None
    earlier_windows: int | None = None
    overrides: Overrides = field(default_factory=Overrides)
    budget: float | None = None
    offline: bool = False
    dry_run: bool = False


@dataclass(frozen=True)
class RunPlan:
    """A request that has been checked, with its reviews read and its audiences chosen."""

    workspace: Workspace
    loads: list[Load]
    audiences: Sequence[str]
    as_of: dt.date | None
    frame: Frame | None
    earlier_windows: int | None
    overrides: Overrides
    model: "LanguageModel | None"

    def is_experiment(self, audience: str) -> bool:
        if self.frame:
            return True
        return choices.changes_method(self.workspace.settings, self.overrides, audience)

    def date_of(self, audience: str, store: Store) -> dt.date:
        """The as-of date. By default it is the newest review's, so the loads must be stored."""
        if self.frame:
            return self.frame.as_of(audience, self.as_of)
        return self.as_of or choices.newest_day(store, audience, self.workspace.settings)

    def overrides_of(self, audience: str) -> Overrides | None:
        """The flags that make the audience's run an experiment, or None if it is not one."""
        return self.overrides if self.is_experiment(audience) else None

    def earlier_dates(self, audience: str, as_of: dt.date, store: Store) -> list[dt.date]:
        """The dates that the run adds to the track record. An experiment adds them if asked."""
        if self.is_experiment(audience) and not self.earlier_windows:
            return []
        settings = self.workspace.settings
        newest = Evaluation.of(store, audience, as_of, settings, self.overrides_of(audience))
        count = count_to_score(settings, newest.method, self.earlier_windows)
        return unscored_windows(newest, count)

    @property
    def builds_track_records(self) -> bool:
        """Whether the run is by the configured method, and takes in earlier windows."""
        settings = self.workspace.settings
        is_experiment = any(map(self.is_experiment, self.audiences))
        return (
            not is_experiment
            and count_to_score(settings, settings.method(), self.earlier_windows) > 0
        )

    @property
    def leaves_out_paid_windows(self) -> bool:
        """Whether a language model could have a track record, and nobody has said if it should."""
        choice = self.earlier_windows, self.workspace.settings.holdout.earlier_windows
        return bool(self.model) and choice == (None, None) and has_earlier_windows(self.overrides)


def plan_run(workspace: Workspace, request: RunRequest) -> RunPlan:
    """Read the reviews, and raise every error that can be found before the work begins."""
    store, settings = workspace.store, workspace.settings
    frame = _frame_of(request, store)
    overrides = request.overrides.model_copy(update={"frame": frame.label if frame else None})
    if request.earlier_windows and not has_earlier_windows(overrides):
        raise InputError(
            "A frame, a random split and a fixed training window have no earlier windows; "
            "leave out --earlier-windows."
        )
    model = choices.language_model(
        settings, overrides, request.budget, offline=request.offline or request.dry_run
    )
    loads = _loads_of(request, workspace)

    audiences = frame.audiences(request.audience) if frame else [load.audience for load in loads]
    if not audiences:
        audiences = [choices.stored_audience(request.audience, store, settings)]
    for audience in audiences:
        method = settings.method(overrides, audience)
        if not frame:
            check_surveys(settings, audience)
        if request.as_of:
            # The windows are worked out now only to refuse impossible ones before any loading.
            Windows.ending(request.as_of, method)
    return RunPlan(
        workspace, loads, audiences, request.as_of, frame, request.earlier_windows, overrides, model
    )


def _frame_of(request: RunRequest, store: Store) -> Frame | None:
    if request.reviews is None and not request.sample:
        return choices.chosen_frame(store, request.frame)
    if request.frame not in (None, "live"):
        raise InputError(
            "A frame takes no new reviews; leave out either --frame, or the files and --sample."
        )
    return None


def _loads_of(request: RunRequest, workspace: Workspace) -> list[Load]:
    if request.sample:
        return sample_loads(workspace, request.audience, dry_run=request.dry_run)
    if request.reviews is None:
        return []
    return plan_loads(
        workspace,
        request.reviews,
        request.audience,
        request.read_options,
        per_file=request.per_file,
    )


def check_surveys(settings: Settings, audience: str) -> None:
    """Read the audience's survey files, so that a faulty one is refused before any scoring."""
    for survey in settings.surveys_of(audience):
        read_survey(survey)


def execute_run(
    plan: RunPlan,
    on_receipt: Callable[[Receipt], None] = lambda _receipt: None,
    on_model_calls: Callable[[Sequence[MeteredCall]], None] = lambda _calls: None,
) -> list[Run | Insufficient]:
    """Store the reviews, score each audience and publish. Returns each audience's outcome.

    If an audience fails, those that were scored before it are still published.
    """
    if plan.builds_track_records:
        load_dictionaries_ahead(_count_reviews(plan.loads))
    with ThreadPoolExecutor(1) as thread:
        if not (plan.loads or plan.frame):
            # Starting Dagster takes one core. If the reading fails, scoring reports why.
            thread.submit(_read_stored_reviews, plan.workspace, plan.audiences[0])
        launcher = start_launcher(plan.workspace, plan.model)
    outcomes: list[Run | Insufficient] = []
    try:
        for receipt in store_loads(launcher, plan.loads):
            on_receipt(receipt)
        threading.Thread(target=compile_templates).start()  # Scoring leaves a core partly idle.
        for outcome in _score(plan, launcher):
            outcomes.append(outcome)
        _complete_track_records(plan, outcomes)
    finally:
        on_model_calls(launcher.calls)
        if _needs_publishing(plan, outcomes):
            launcher.publish()
    return outcomes


def _count_reviews(loads: Sequence[Load]) -> int:
    return sum(export.reviews.height for load in loads for export in load.delivery.exports)


def _read_stored_reviews(workspace: Workspace, audience: str) -> None:
    audience_store = workspace.store.for_audience(audience)
    current_corpus(audience_store, workspace.settings.scope(audience)).load()


def _score(plan: RunPlan, launcher: "Launcher") -> Iterator[Run | Insufficient]:
    """Yield each audience's own outcome, and score its earlier windows too.

    An earlier window that a check refuses is a warning, and stays out of the track record.
    """
    from pipelines.workflows.many_dates import ScoringRequest, score_dates  # Dagster is slow.

    newest = {audience: plan.date_of(audience, launcher.store) for audience in plan.audiences}
    requests = [
        ScoringRequest(audience, day, plan.overrides_of(audience))
        for audience, as_of in newest.items()
        for day in (as_of, *plan.earlier_dates(audience, as_of, launcher.store))
    ]
    if plan.model:  # A budget goes to every audience's own date first.
        requests.sort(key=lambda request: request.as_of != newest[request.audience])
    for request, outcome in zip(requests, score_dates(launcher, requests), strict=True):
        if request.as_of == newest[request.audience]:
            yield outcome.result()
            continue
        try:
            outcome.result()
        except RefusalError as refusal:
            warning = f"{request.audience} as of {request.as_of} was not scored: {refusal}"
            plan.workspace.reporter.warn([warning])


def _complete_track_records(plan: RunPlan, outcomes: Sequence[Run | Insufficient]) -> None:
    """Put an experiment's earlier windows on its page, or say what a model's would cost."""
    workspace = plan.workspace
    for run in (outcome for outcome in outcomes if isinstance(outcome, Run)):
        if run.experiment and plan.earlier_windows:
            write_experiment_page(workspace.home, run, workspace.settings)
        if plan.leaves_out_paid_windows:
            note_cost_of_a_track_record(workspace, run, plan.overrides)


def _needs_publishing(plan: RunPlan, outcomes: Sequence[Run | Insufficient]) -> bool:
    """An experiment leaves the site alone, unless the home has reviews and no site yet."""
    if any(not plan.is_experiment(outcome.audience) for outcome in outcomes):
        return True
    if plan.model:
        return False
    workspace = plan.workspace
    return bool(workspace.store.audiences()) and not workspace.home.front_page.exists()


def estimate_run(
    plan: RunPlan, on_receipt: Callable[[Receipt], None] = lambda _receipt: None
) -> Iterator[CostPlan]:
    """What scoring each audience would cost, counting the plan's reviews without storing them."""
    with _store_with_loads(plan, on_receipt) as store:
        for audience in plan.audiences:
            day = plan.date_of(audience, store)
            days = [day, *plan.earlier_dates(audience, day, store)]
            yield estimate_cost(plan.workspace, audience, days, plan.overrides, store)


@contextlib.contextmanager
def _store_with_loads(plan: RunPlan, on_receipt: Callable[[Receipt], None]) -> Iterator[Store]:
    """The store as it would be after the plan's loads. The real store does not get them."""
    store = plan.workspace.store
    if not plan.loads:
        yield store
        return
    with scratch_copy(store) as copy:
        for load in plan.loads:
            on_receipt(load.merge_into(store, dry_run=True))
            load.merge_into(copy, dry_run=False)
        yield copy


def require_scored(outcomes: Sequence[Run | Insufficient]) -> list[Run]:
    """The outcomes as runs. If any audience had too few reviews, this raises the reasons."""
    reasons = [outcome.reason for outcome in outcomes if isinstance(outcome, Insufficient)]
    if reasons:
        raise RefusalError(" ".join(reasons))
    return [outcome for outcome in outcomes if isinstance(outcome, Run)]


def report_page(home: Home, run: Run) -> Path:
    """The page on which to read about a run."""
    return experiment_page(home, run) if run.experiment else home.front_page


def report_notes(home: Home, settings: Settings, run: Run) -> list[str]:
    """Sentences that say why the report's headline will not show this run, if it will not."""
    if run.experiment:
        return []
    store = Store(home.store)
    notes = []
    points = readable_history_of(store.for_audience(run.audience)).points
    newest = max((point.as_of for point in points), default=run.as_of)
    stale = _stale_windows(store, settings, run.audience, points)
    if stale:
        cost = ", with --dry-run first for the cost," if run.model else ""
        notes.append(
            f"Newer reviews or other settings have outdated {counted(stale, 'window')} of the "
            f"track record; run `hindcast refresh`{cost} to score them again."
        )
    if newest > run.as_of:
        notes.append(
            f"This run joins the track record; the headline stays at the newest date, {newest}."
        )
    if run.audience in private_audiences(store, settings):
        notes.append(
            f"{run.audience} is private, so only /app/accuracy in `hindcast serve` shows this run."
        )
    return notes


def _stale_windows(store: Store, settings: Settings, audience: str, points: Sequence[Point]) -> int:
    """How many of the audience's windows, whatever their method, would now give another run."""
    return sum(
        point.run_id != Evaluation.of(store, audience, point.as_of, settings).run_id
        for point in separate_windows(points)
    )
