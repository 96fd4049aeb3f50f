"""`report.json`: what other sites read. Every figure in it comes from a stored run."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pipelines.config.settings import ReportSettings
from pipelines.publishing.roll_up import FamilyFigures, roll_up
from pipelines.publishing.wording import verdict_sentence
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.run import Run, RunBrief
from pipelines.scoring.summary import Summary
from pipelines.scoring.track_record import TrackRecord, track_record
from pipelines.store.files import Document


@dataclass(frozen=True)
class History:
    """What the store has for one audience: its current runs, oldest first, and its newest shortage of reviews."""

    audience: str
    runs: list[Run]
    shortage: Insufficient | None


class AudienceReport(Document):
    audience: str
    status: Literal["scored", "insufficient", "pending"]
    reason: str | None
    """Why there is no score, or none for the latest attempt."""
    stale: bool | None
    run: RunBrief | None
    track_record: TrackRecord | None


class Member(Document):
    audience: str
    as_of: dt.date
    run_id: str


class Headline(Summary):
    """The mean over audiences, each at its newest scored as-of date. It is stale if any of them is."""

    verdict: str
    members: list[Member]
    measured_at: dt.datetime
    leakage_safe: bool
    simulated: bool
    stale: bool


class Report(Document):
    schema_version: Literal[1] = 1
    status: Literal["pending", "published"]
    simulated: bool
    published_at: dt.datetime
    headline: Headline | None
    families: list[FamilyFigures]
    audiences: list[AudienceReport]


def build_report(
    histories: Sequence[History], settings: ReportSettings, now: dt.datetime, *, simulated: bool
) -> Report:
    audiences = [audience_report(history, settings, now) for history in histories]
    newest = [history.runs[-1] for history in histories if history.runs]
    headline, families = None, list[FamilyFigures]()
    if newest:
        overall, families = roll_up(newest)
        headline = Headline(
            **dict(overall),
            verdict=verdict_sentence(overall),
            members=[Member(audience=run.audience, as_of=run.as_of, run_id=run.run_id) for run in newest],
            measured_at=max(run.measured_at for run in newest),
            leakage_safe=all(run.leakage_safe for run in newest),
            simulated=any(run.simulated for run in newest),
            stale=any(audience.stale for audience in audiences),
        )
    return Report(
        status="published" if headline else "pending",
        simulated=simulated,
        published_at=now.replace(microsecond=0),
        headline=headline,
        families=families,
        audiences=audiences,
    )


def audience_report(history: History, settings: ReportSettings, now: dt.datetime) -> AudienceReport:
    run, shortage = history.runs[-1] if history.runs else None, history.shortage
    reason = shortage.reason if shortage else None if run else "It has not been evaluated yet."
    if shortage and run and shortage.as_of < run.as_of:
        reason = None
    elif shortage and run and shortage.as_of == run.as_of:  # Scoring a date removes its shortage, so this came later.
        reason = f"{reason} The run shown is from earlier settings or reviews."
    elif shortage and run:
        reason = f"A later date, {shortage.as_of}, was not scored: {reason}"
    return AudienceReport(
        audience=history.audience,
        status="scored" if run else "insufficient" if shortage else "pending",
        reason=reason,
        stale=(now.date() - run.as_of).days > settings.stale_after_days if run else None,
        run=RunBrief(**dict(run)) if run else None,
        track_record=track_record(history.runs),
    )
