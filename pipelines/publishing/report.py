"""The report as JSON, which other sites read and from which the pages are rendered.

Every figure comes from a stored run. The models' docstrings are published in the JSON schemas.
"""

import datetime as dt
from collections.abc import Sequence
from typing import Literal

from pipelines.audits.interventions.audit import Interventions
from pipelines.audits.labels.archive import newest_audits
from pipelines.audits.retrieval.audit import AuditBrief
from pipelines.audits.simulators.audit import SimulatorBrief
from pipelines.comparisons.frames.leaderboard import Leaderboard
from pipelines.comparisons.trials.forecasts import SealedForecasts
from pipelines.config.report import ReportSettings
from pipelines.publishing.breakdown import (
    Breakdown,
    Overall,
    SharedQuestions,
    break_down,
    on_shared_questions,
    overall,
)
from pipelines.publishing.history import RunHistory, scored_dates
from pipelines.publishing.trust import Trust
from pipelines.publishing.verdict_wording import labelled_verdict
from pipelines.publishing.view import View
from pipelines.scoring.conclusion import Conclusion, conclude, conclude_from_runs
from pipelines.scoring.leakage import Leakage
from pipelines.scoring.point import Point
from pipelines.scoring.run import Run, RunBrief
from pipelines.scoring.surveys.scores import SurveyScore
from pipelines.scoring.track_record import TrackRecord, track_record
from pipelines.scoring.unseen.conclusion import (
    UnseenConclusion,
    UnseenFigures,
    conclude_unseen,
    figures_by_theme,
)
from pipelines.store.files import Document


class AudienceReport(Document):
    audience: str
    status: Literal["scored", "insufficient", "pending"]
    reason: str | None
    """Why there is no score, or none for the latest attempt."""
    stale: bool | None
    """Whether the run was old at `published_at`."""
    fresh_until: dt.date | None
    """The last day on which it is not. Compare this with today, in case publishing has stopped."""
    run: RunBrief | None
    """That of the newest scored date."""
    run_url: str | None
    """The whole run, at an address that does not change. It is relative to this document."""
    track_record: TrackRecord | None


class Member(Document):
    audience: str
    as_of: dt.date
    run_id: str


class _Judged(Leakage, Overall):
    baseline: Literal["trend_prior"] = "trend_prior"
    """What the verdict is against: recency-weighted history."""
    verdict: str
    """The conclusion in a sentence."""
    conclusion: Conclusion
    members: list[Member]
    simulated: bool


class Headline(_Judged):
    (
        "The verdict over every audience's track record, and the mean of their scores at their "
        "newest as-of dates. It is stale if any of those is, and leakage-safe if every window is."
    )  # fmt: skip

    frame: Literal["live"] = "live"
    measured_at: dt.datetime
    """When the latest member was."""
    stale: bool
    fresh_until: dt.date


class Record(_Judged):
    (
        "The mean over the audiences of the newest snapshot. It is not to be "
        "ranked against the live headline."
    )  # fmt: skip

    frame: Literal["snapshot"] = "snapshot"
    name: str
    bundle_id: str
    frozen_at: dt.datetime
    erased: int
    (
        "How many of its reviews have been erased since it was scored. "
        "Later runs on it are not ranked with these."
    )


class Findings(Breakdown):
    schema_version: Literal[1] = 1
    simulated: bool
    """Whether the reviews are invented."""
    published_at: dt.datetime
    headline: Headline | None
    """Null while pending."""
    unseen: UnseenConclusion | None
    """The verdict on new questions, which is no part of the headline. Null until it is measured."""
    external: list[SurveyScore]
    """Published surveys. They are in no other figure."""
    labels: Trust
    interventions: list[Interventions]


class Report(Findings):
    (
        "How Hindcast's synthetic audiences did on real reviews that they "
        "never saw. Later releases may add fields."
    )  # fmt: skip

    status: Literal["pending", "published"]
    audiences: list[AudienceReport]
    shared_questions: SharedQuestions
    (
        "The figures by which audiences may be put side by side. "
        "Their own runs ask different questions."
    )
    record: Record | None
    """Null until there is a snapshot."""
    leaderboards: list[Leaderboard]
    retrieval: list[AuditBrief]
    simulators: list[SimulatorBrief]


class AudienceDocument(AudienceReport, Findings):
    """The report for one audience, with its record. Later releases may add fields."""

    run_id: str | None
    measured_at: dt.datetime | None
    history: list[Point]
    """The current run of each scored date, oldest first."""
    unseen_by_theme: dict[str, UnseenFigures]
    forecasts: SealedForecasts


def build_report(view: View) -> Report:
    return Report(
        **dict(_findings(view.histories, view, None)),
        status="published" if view.newest else "pending",
        audiences=[
            audience_report(history, view.settings.report, view.now) for history in view.histories
        ],
        shared_questions=on_shared_questions(view.newest),
        record=_record(view.standings.record, view.standings.erased_from_record),
        leaderboards=view.standings.leaderboards,
        retrieval=[audit.public() for audit in view.standings.audits],
        simulators=[audit.public() for audit in view.simulators],
    )


def audience_document(history: RunHistory, view: View) -> AudienceDocument:
    run = history.newest
    return AudienceDocument(
        **dict(_findings([history], view, history.audience)),
        **dict(audience_report(history, view.settings.report, view.now)),
        run_id=run.run_id if run else None,
        measured_at=run.measured_at if run else None,
        history=history.points,
        unseen_by_theme=figures_by_theme(history.unseen),
        forecasts=view.forecasts[history.audience],
    )


def audience_report(
    history: RunHistory, settings: ReportSettings, now: dt.datetime
) -> AudienceReport:
    """One audience's status, newest run and track record."""
    run = history.newest
    return AudienceReport(
        audience=history.audience,
        status=_status(history),
        reason=_reason_for_no_score(history),
        stale=now.date() > settings.fresh_until(run.as_of) if run else None,
        fresh_until=settings.fresh_until(run.as_of) if run else None,
        run=RunBrief(**dict(run)) if run else None,
        run_url=f"runs/{run.run_id}.json" if run else None,
        track_record=track_record(history.points),
    )


def public_run(run: Run) -> Run:
    """A run without its usage, where it was restored, or its references to erasable reviews."""
    personas = [each.model_copy(update={"typical_reviews": []}) for each in run.personas]
    data_slice = run.slice.model_copy(update={"restored": None})
    return run.model_copy(update={"personas": personas, "usage": None, "slice": data_slice})


def _status(history: RunHistory) -> Literal["scored", "insufficient", "pending"]:
    if history.newest:
        return "scored"
    return "insufficient" if history.shortage else "pending"


def _reason_for_no_score(history: RunHistory) -> str | None:
    """Why an audience has no score, or none for its latest attempt."""
    run, shortage = history.newest, history.shortage
    if history.unreadable:
        return "Its stored runs cannot be read, so it is left out of every figure."
    if run is None:
        return shortage.reason if shortage else "It has not been evaluated yet."
    if shortage is None or shortage.as_of < run.as_of:
        return None
    if shortage.as_of == run.as_of:
        # Scoring a date removes its shortage, so this shortage came after the run.
        return f"The run shown is from earlier settings or reviews: {shortage.reason}"
    return f"A later date, {shortage.as_of}, was not scored: {shortage.reason}"


def _findings(histories: Sequence[RunHistory], view: View, audience: str | None) -> Findings:
    """What the whole report and an audience's document share. `audience` is None for the whole."""
    runs = [history.newest for history in histories if history.newest]
    headline = _headline(runs, conclude(scored_dates(histories)), view) if runs else None
    return Findings(
        **dict(break_down(runs, view.weak_labels)),
        simulated=view.simulated,
        published_at=view.now,
        headline=headline,
        unseen=conclude_unseen(window for history in histories for window in history.unseen),
        external=view.surveys(runs),
        labels=_trust(view, audience),
        interventions=view.interventions(audience),
    )


def _headline(runs: Sequence[Run], conclusion: Conclusion, view: View) -> Headline:
    fresh_until = view.settings.report.fresh_until(min(run.as_of for run in runs))
    return Headline(
        **dict(_judged(runs, conclusion)),
        measured_at=max(run.measured_at for run in runs),
        stale=view.now.date() > fresh_until,
        fresh_until=fresh_until,
    )


def _record(runs: Sequence[Run], erased: int) -> Record | None:
    if not runs:
        return None
    return Record(
        **dict(_judged(runs, conclude_from_runs(runs))),
        **runs[0].slice.model_dump(include={"name", "bundle_id", "frozen_at"}),
        erased=erased,
    )


def _judged(runs: Sequence[Run], conclusion: Conclusion) -> _Judged:
    return _Judged(
        **dict(overall(runs)),
        leakage_safe=conclusion.leakage_safe,
        leakage_reason=conclusion.leakage_reason,
        verdict=labelled_verdict(conclusion),
        conclusion=conclusion,
        members=[Member(audience=run.audience, as_of=run.as_of, run_id=run.run_id) for run in runs],
        simulated=any(run.simulated for run in runs),
    )


def _trust(view: View, audience: str | None) -> Trust:
    labelled_sets = []
    if audience:
        audiences = [view.trust[audience]]
    else:
        audiences = list(view.trust.values())
        for audience_store in view.store.labelled_sets.audience_stores():
            labelled_sets += [audit.public() for audit in newest_audits(audience_store)]
    is_audited = labelled_sets or any(each.audits for each in audiences)
    return Trust(
        status="audited" if is_audited else "pending",
        min_kappa=view.settings.labels.bar,
        audiences=audiences,
        labelled_sets=labelled_sets,
    )
