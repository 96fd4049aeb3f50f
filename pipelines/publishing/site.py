"""Publishing the public site."""

import contextlib
import dataclasses
import datetime as dt
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pipelines.comparisons.frames.finding import find_run
from pipelines.config.home import Home
from pipelines.config.loading import load_settings
from pipelines.config.settings import Settings
from pipelines.errors import HindcastError, InputError
from pipelines.publishing import pages
from pipelines.publishing.builds import current_build, discard, new_build, other_builds, remove_site
from pipelines.publishing.design import design
from pipelines.publishing.documents import (
    changing_documents,
    frame_documents,
    run_documents,
    run_paths,
)
from pipelines.publishing.exposure import audiences_on_site, private_on_site, shows_too_much
from pipelines.publishing.history import history_of
from pipelines.publishing.privacy import (
    private_audiences,
    remember_privacy,
    require_settled_privacy,
)
from pipelines.publishing.report import AudienceReport, Report, audience_report, build_report
from pipelines.publishing.standings import state_of
from pipelines.publishing.trust import Marks, audience_trust
from pipelines.publishing.view import View, public_view, remaining_view
from pipelines.reviews.audiences import all_audiences
from pipelines.scoring.archive import current_run_ids, load_run, newest_shortage
from pipelines.scoring.run import Run
from pipelines.scoring.surveys.scores import configured_surveys, stored_surveys
from pipelines.store.files import digest, write_atomically
from pipelines.store.store import AudienceStore, Store


class Publication(NamedTuple):
    report: Report
    private: list[AudienceReport]


def publish(
    home: Home, settings: Settings, now: dt.datetime, *, afresh: bool = False
) -> Publication:
    """Draw what has changed, or everything, and swap the site."""
    store = Store(home.store)
    with taking_down(home, settings), store.lock("publish"):
        remember_privacy(store, settings)
        require_settled_privacy(store, settings)
        state, view = (
            contents(store, settings, now),
            public_view(store, settings, now, afresh=afresh),
        )
        has_new_look = _look(view) not in current_build(home)
        _replace_site(home, view, state, afresh=afresh)
        if has_new_look or afresh:
            _redraw_experiment_pages(home, settings)
        hidden = [
            history_of(store.for_audience(name))
            for name in sorted(private_audiences(store, settings))
        ]
        for history in hidden:
            history.remember()
    return Publication(
        build_report(view), [audience_report(history, settings.report, now) for history in hidden]
    )


@contextlib.contextmanager
def taking_down(home: Home, settings: Settings) -> Iterator[None]:
    """Should the block fail, still take off the site whatever may no longer be public."""
    try:
        yield
    except Exception as error:
        if (done := take_down(home, settings)) and isinstance(error, HindcastError):
            raise type(error)(f"{error} {done}") from error
        raise


def settings_to_publish_by(home: Home, stand_in: Path | None) -> Settings:
    """Where they have a mistake, an audience that is plainly private still comes off the site."""
    try:
        return load_settings(home, stand_in)
    except InputError as mistake:
        if private_on_site(home, Settings()):
            raise InputError(f"{mistake} {take_down(home, Settings())}") from mistake
        raise


def take_down(home: Home, settings: Settings) -> str | None:
    """If the site shows too much, replace it with what is left of it and can be read. Returns what was done."""
    store = Store(home.store)
    if not shows_too_much(home, settings):
        return None
    with store.lock("publish"):
        if not shows_too_much(home, settings):  # A publisher that held the lock has seen to it.
            return None
        with contextlib.suppress(HindcastError, OSError):
            remember_privacy(store, settings)
        try:
            remaining = audiences_on_site(home) - private_on_site(home, settings)
            view = remaining_view(store, settings, dt.datetime.now(dt.UTC), remaining)
            _replace_site(home, view, "reduced", afresh=False)
        except Exception:  # Whatever the cause, no site is better than this one.
            remove_site(home)
            return "The site had something that may no longer be public, and is down until it can be published."
    return (
        "What may no longer be public is off the site, which has no quotes or damaged audiences until it is next "
        "published."
    )


def _replace_site(home: Home, view: View, state: str, *, afresh: bool) -> None:
    """The caller holds the lock."""
    look = _look(view)
    reusable = look in current_build(home)
    losing_something = view.store.takedown.exists() or private_on_site(home, view.settings)
    with new_build(home, f"{state}-{look}") as draft:
        view = view if afresh else dataclasses.replace(view, last_drawn=draft.last_drawn)
        for path, draw in (changing_documents(view) | frame_documents(view)).items():
            draft.write(path, draw())
        for history in view.histories:
            for run_id in history.run_ids:
                unchanged = reusable and run_id not in history.changed
                missing = [
                    path for path in run_paths(run_id) if not (unchanged and draft.carry_over(path))
                ]
                documents = (
                    run_documents(load_run(history.audience_store, run_id), view) if missing else {}
                )
                for path in missing:
                    draft.write(path, documents[path]())
    if losing_something:
        discard(other_builds(home))  # At once, whoever may still be reading them.
        view.store.takedown.unlink(missing_ok=True)
    for history in (
        view.histories
    ):  # Only now, or a failure above would leave a changed run with its old files.
        history.remember()


def _look(view: View) -> str:
    """Identifies all that a run's page depends on, apart from the run."""
    return digest(design(), view.settings.report.url or "", repr(view.marks))


def is_current(home: Home, settings: Settings, now: dt.datetime) -> bool:
    """Whether the site was drawn today, from what the store holds now."""
    store = Store(home.store)
    if not home.front_page.exists() or store.takedown.exists():
        return False
    return current_build(home).startswith(contents(store, settings, now))


def contents(store: Store, settings: Settings, now: dt.datetime) -> str:
    """Identifies all that a site is drawn from. The day is part of it, since a run goes stale by waiting."""
    private = private_audiences(store, settings)
    audiences = (
        "private" if name in private else f"{name} {_state(store.for_audience(name), settings)}"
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


def _state(audience_store: AudienceStore, settings: Settings) -> str:
    current, withdrawn = (
        list(current_run_ids(audience_store).values()),
        sorted(path.name for path in audience_store.withdrawn.glob("*")),
    )
    surveys = configured_surveys(audience_store, current[-1], settings) if current else []
    return f"{settings.method(audience=audience_store.audience).digest} {current} {withdrawn} {newest_shortage(audience_store)} {surveys}"


def experiment_page(home: Home, run: Run) -> Path:
    """Outside `site`, since an experiment is private."""
    return home.experiments / f"{run.audience}-{run.as_of}-{run.run_id}.html"


def write_experiment_page(home: Home, run: Run, settings: Settings) -> Path:
    path, audience_store = experiment_page(home, run), Store(home.store).for_audience(run.audience)
    marks = Marks.of([audience_trust(audience_store, run, settings.labels.bar)])
    write_atomically(
        path, pages.experiment_page(run, stored_surveys(audience_store, run.run_id), marks)
    )
    return path


def _redraw_experiment_pages(home: Home, settings: Settings) -> None:
    for page in home.experiments.glob("*.html"):
        with contextlib.suppress(
            InputError
        ):  # Its run may have gone with its frame or its audience.
            write_experiment_page(
                home, find_run(Store(home.store), page.stem.rpartition("-")[2]), settings
            )
