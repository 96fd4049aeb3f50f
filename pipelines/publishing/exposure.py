"""What the published site shows, and whether any of that may no longer be public."""

import contextlib
import json
from dataclasses import dataclass
from typing import Any

from pipelines.audits.simulators.audit import simulator_audits
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.publishing.privacy import private_among, probably_meant_private
from pipelines.publishing.trials import public_trials
from pipelines.scoring.frame import framed_audiences
from pipelines.store.store import Store

_RUN_HEADER_BYTES = 2048
"""A run's JSON says within its first bytes whether it is an experiment."""


@dataclass(frozen=True)
class PublishedSite:
    """What the public sees at present, for the app to describe."""

    audiences: set[str]
    headline: dict[str, Any] | None
    exists: bool

    @classmethod
    def of(cls, home: Home) -> "PublishedSite":
        return cls(
            audiences_on_site(home),
            published_report(home).get("headline"),
            home.front_page.exists(),
        )


def published_report(home: Home) -> dict[str, Any]:
    """The site's `report.json`. It is empty where there is none that can be read."""
    with contextlib.suppress(OSError, ValueError, TypeError):
        return dict(json.loads(home.report.read_bytes()))
    return {}


def audiences_on_site(home: Home) -> set[str]:
    """The audiences that have a page, and those that appear only through a run on a frame."""
    report = published_report(home)
    with_pages = {path.name for path in home.site.glob("accuracy/audiences/*")}
    on_frames = [*_record_members(report), *report.get("leaderboards", [])]
    return with_pages | {each["audience"] for each in on_frames}


def private_on_site(home: Home, settings: Settings) -> set[str]:
    """The audiences on the site that are private, or that a misspelt private section may mean."""
    store, shown = Store(home.store), audiences_on_site(home)
    probably_private = probably_meant_private(store, settings)
    borrowers = {
        each.audience
        for name in probably_private
        for each in store.for_audience(name).with_borrowers()
    }
    return private_among(sorted(shown), store, settings) | (shown & borrowers)


def shows_too_much(home: Home, settings: Settings) -> bool:
    """Whether the site has anything that has since been erased, undone, deleted or made private."""
    store = Store(home.store)
    if not home.site.exists():
        return False
    stored = {audience_store.audience for audience_store in store.audience_stores()}
    existing = stored | framed_audiences(store) | set(settings.audiences)
    return bool(
        store.takedown.exists()
        or private_on_site(home, settings)
        or audiences_on_site(home) - existing
        or (not settings.report.quote_reviews and has_quotes(home))
        or _experiments_on_site(home) - set(settings.report.public_experiments)
        or _has_withdrawn_simulator(home)
        or _trials_on_site(home) - {trial.name for trial in public_trials(store, settings)}
    )


def has_quotes(home: Home) -> bool:
    return any(
        b"<blockquote>" in page.read_bytes()
        for page in home.site.glob("accuracy/audiences/*/index.html")
    )


def _experiments_on_site(home: Home) -> set[str]:
    """The ids of the experiments on the site, apart from runs of record, which need no opt-in."""
    experiments = set()
    for path in home.site.glob("accuracy/runs/*.json"):
        with path.open("rb") as file:
            if b'"experiment":true' in file.read(_RUN_HEADER_BYTES):
                experiments.add(path.stem)
    return experiments - {member["run_id"] for member in _record_members(published_report(home))}


def _trials_on_site(home: Home) -> set[str]:
    return {path.name for path in home.site.glob("accuracy/trials/*")}


def _record_members(report: dict[str, Any]) -> list[dict[str, Any]]:
    record = report.get("record") or {}
    return list(record.get("members", []))


def _has_withdrawn_simulator(home: Home) -> bool:
    shown = published_report(home).get("simulators", [])
    with contextlib.suppress(InputError):  # If an audit is damaged, this cannot be known.
        public = [audit for audit in simulator_audits(Store(home.store)) if not audit.private]
        return len(shown) > len(public)
    return False
