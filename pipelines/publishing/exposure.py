"""What the site shows as it stands, and whether any of that may no longer be public."""

import contextlib
import json
from dataclasses import dataclass
from typing import Any

from pipelines.audits.simulators.audit import simulator_audits
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.publishing.privacy import private_among, probably_meant_private
from pipelines.scoring.frame import framed_audiences
from pipelines.store.store import Store

_RUN_HEADER = 2048
"""A run says within so many bytes whether it is an experiment."""


@dataclass(frozen=True)
class StandingSite:
    audiences: set[str]
    headline: dict[str, Any] | None
    exists: bool

    @classmethod
    def of(cls, home: Home) -> "StandingSite":
        return cls(
            audiences_on_site(home), standing_report(home).get("headline"), home.front_page.exists()
        )


def standing_report(home: Home) -> dict[str, Any]:
    """The site's `report.json`. It is empty where there is none that can be read."""
    with contextlib.suppress(OSError, ValueError, TypeError):
        return dict(json.loads(home.report.read_bytes()))
    return {}


def audiences_on_site(home: Home) -> set[str]:
    """Those that have a page, and those that appear only by a run on a frame."""
    report = standing_report(home)
    on_frames = [*(report.get("record") or {}).get("members", []), *report.get("leaderboards", [])]
    return {path.name for path in home.site.glob("accuracy/audiences/*")} | {
        each["audience"] for each in on_frames
    }


def private_on_site(home: Home, settings: Settings) -> set[str]:
    """The audiences that it shows and that are private, or that a misspelt section was probably meant for."""
    store, shown = Store(home.store), audiences_on_site(home)
    doubted = probably_meant_private(store, settings)
    borrowers = {
        each.audience for name in doubted for each in store.for_audience(name).with_borrowers()
    }
    return private_among(sorted(shown), store, settings) | (shown & borrowers)


def shows_too_much(home: Home, settings: Settings) -> bool:
    """Whether the site has anything that has since been erased, undone, deleted or made private."""
    store = Store(home.store)
    if not home.site.exists():
        return False
    existing = (
        {audience_store.audience for audience_store in store.audience_stores()}
        | framed_audiences(store)
        | set(settings.audiences)
    )
    return bool(
        store.takedown.exists()
        or private_on_site(home, settings)
        or audiences_on_site(home) - existing
        or (not settings.report.quote_reviews and has_quotes(home))
        or _experiments_on_site(home) - set(settings.report.public_experiments)
        or _has_withdrawn_simulator(home)
    )


def has_quotes(home: Home) -> bool:
    return any(
        b"<blockquote>" in page.read_bytes()
        for page in home.site.glob("accuracy/audiences/*/index.html")
    )


def _experiments_on_site(home: Home) -> set[str]:
    """Apart from a snapshot's runs of record, which are public without being named."""
    experiments = set()
    for path in home.site.glob("accuracy/runs/*.json"):
        with path.open("rb") as file:
            if b'"experiment":true' in file.read(_RUN_HEADER):
                experiments.add(path.stem)
    record = standing_report(home).get("record") or {}
    return experiments - {member["run_id"] for member in record.get("members", [])}


def _has_withdrawn_simulator(home: Home) -> bool:
    shown = standing_report(home).get("simulators", [])
    with contextlib.suppress(InputError):  # With a damaged audit, there is no telling.
        return len(shown) > sum(not audit.private for audit in simulator_audits(Store(home.store)))
    return False
