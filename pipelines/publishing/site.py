"""Publishing the public site."""

import dataclasses
import datetime as dt
from pathlib import Path
from typing import NamedTuple

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.publishing import pages
from pipelines.publishing.design import design
from pipelines.publishing.documents import changing_documents, frame_documents, run_documents, run_paths
from pipelines.publishing.editions import current_edition, discard, new_edition, other_editions
from pipelines.publishing.history import history_of
from pipelines.publishing.privacy import private_audiences, remember_privacy
from pipelines.publishing.report import AudienceReport, Report, audience_report, build_report
from pipelines.publishing.standings import state_of
from pipelines.publishing.trust import Marks, audience_trust
from pipelines.publishing.view import public_view
from pipelines.reviews.audiences import all_audiences
from pipelines.scoring.archive import current_run_ids, load_run, newest_shortage
from pipelines.scoring.run import Run
from pipelines.store.files import digest, write_atomically
from pipelines.store.store import Shelf, Store
from pipelines.surveys.scores import configured_surveys, stored_surveys


class Publication(NamedTuple):
    report: Report
    private: list[AudienceReport]


def publish(home: Home, settings: Settings, now: dt.datetime, *, afresh: bool = False) -> Publication:
    """Draw what has changed, or everything, and swap the site."""
    store = Store(home.store)
    with store.lock("publish"):
        remember_privacy(store, settings)
        state, view = contents(store, settings, now), public_view(store, settings, now, afresh=afresh)
        look = digest(design(), settings.report.url or "", repr(view.marks))
        name, reusable = f"{state}-{look}", look in current_edition(home)
        with new_edition(home, name) as draft:
            view = view if afresh else dataclasses.replace(view, last_drawn=draft.last_drawn)
            for path, draw in (changing_documents(view) | frame_documents(view)).items():
                draft.write(path, draw())
            for history in view.histories:
                for run_id in history.run_ids:
                    unchanged = reusable and run_id not in history.changed
                    missing = [path for path in run_paths(run_id) if not (unchanged and draft.carry_over(path))]
                    documents = run_documents(load_run(history.shelf, run_id), view) if missing else {}
                    for path in missing:
                        draft.write(path, documents[path]())
        for history in view.histories:  # Only now, or a failure above would leave a changed run with its old files.
            history.remember()
        hidden = [history_of(store.shelf(name)) for name in sorted(private_audiences(store, settings))]
        for history in hidden:
            history.remember()
    return Publication(build_report(view), [audience_report(history, settings.report, now) for history in hidden])


def is_current(home: Home, settings: Settings, now: dt.datetime) -> bool:
    """Whether the site was drawn today, from what the store holds now."""
    return home.front_page.exists() and current_edition(home).startswith(contents(Store(home.store), settings, now))


def contents(store: Store, settings: Settings, now: dt.datetime) -> str:
    """Identifies all that a site is drawn from. The day is part of it, since a run goes stale by waiting."""
    private = private_audiences(store, settings)
    audiences = (
        "private" if name in private else f"{name} {_state(store.shelf(name), settings)}"
        for name in all_audiences(store, settings)
    )
    return digest(
        *audiences,
        state_of(store),
        settings.method().digest,
        settings.report.model_dump_json(),
        str(settings.labels.bar),
        design(),
        str(now.date()),
    )


def _state(shelf: Shelf, settings: Settings) -> str:
    current, withdrawn = list(current_run_ids(shelf).values()), sorted(path.name for path in shelf.withdrawn.glob("*"))
    surveys = configured_surveys(shelf, current[-1], settings) if current else []
    return f"{settings.method(audience=shelf.audience).digest} {current} {withdrawn} {newest_shortage(shelf)} {surveys}"


def forget_earlier_sites(home: Home) -> None:
    """At once, whoever may still be reading them."""
    with Store(home.store).lock("publish"):
        discard(other_editions(home))


def experiment_page(home: Home, run: Run) -> Path:
    """Outside `site`, since an experiment is private."""
    return home.experiments / f"{run.audience}-{run.as_of}-{run.run_id}.html"


def write_experiment_page(home: Home, run: Run, settings: Settings) -> Path:
    path, shelf = experiment_page(home, run), Store(home.store).shelf(run.audience)
    marks = Marks.of([audience_trust(shelf, run, settings.labels.bar)])
    write_atomically(path, pages.experiment_page(run, stored_surveys(shelf, run.run_id), marks))
    return path
