"""Publishing the public site, and taking down whatever may no longer be public."""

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
from pipelines.publishing.builds import (
    current_build,
    discard,
    new_build,
    other_builds,
    remove_site,
)
from pipelines.publishing.code_version import code_version
from pipelines.publishing.documents import (
    changing_documents,
    frame_documents,
)
from pipelines.publishing.exposure import audiences_on_site, private_on_site, shows_too_much
from pipelines.publishing.history import history_of
from pipelines.publishing.privacy import (
    private_audiences,
    remember_privacy,
    require_settled_privacy,
)
from pipelines.publishing.report import AudienceReport, Report, audience_report, build_report
from pipelines.publishing.run_files import write_runs
from pipelines.publishing.series import series_of
from pipelines.publishing.standings import standings_state
from pipelines.publishing.trials import redraw_private_pages, trials_state
from pipelines.publishing.trust import WeakLabels, audience_trust
from pipelines.publishing.view import View, public_view, remaining_view
from pipelines.reviews.audiences import all_audiences
from pipelines.scoring.archive import current_run_ids, newest_shortage
from pipelines.scoring.run import Run
from pipelines.scoring.surveys.scores import configured_surveys, stored_surveys
from pipelines.scoring.unseen.archive import unseen_run_ids
from pipelines.store.files import digest, write_atomically
from pipelines.store.store import AudienceStore, Store


class Publication(NamedTuple):
    report: Report
    private: list[AudienceReport]
    """The audiences that the report leaves out, whose freshness is still checked."""


def publish(
    home: Home, settings: Settings, now: dt.datetime, *, afresh: bool = False
) -> Publication:
    """Render what has changed, or with `afresh` everything, and swap in the new site."""
    store = Store(home.store)
    with take_down_on_failure(home, settings), store.lock("publish"):
        remember_privacy(store, settings)
        require_settled_privacy(store, settings)
        state = content_digest(store, settings, now)
        view = public_view(store, settings, now, afresh=afresh)
        has_new_style = _style_digest(view) not in current_build(home)
        if has_new_style or afresh or store.takedown.exists():
            redraw_private_pages(home, now.date())
        _replace_site(home, view, state, afresh=afresh)
        if has_new_style or afresh:
            _redraw_experiment_pages(home, settings)
        hidden = [
            history_of(store.for_audience(name))
            for name in sorted(private_audiences(store, settings))
        ]
        for history in hidden:
            history.save_cache()
    return Publication(
        build_report(view), [audience_report(history, settings.report, now) for history in hidden]
    )


@contextlib.contextmanager
def take_down_on_failure(home: Home, settings: Settings) -> Iterator[None]:
    """If the block fails, still take off the site whatever may no longer be public."""
    try:
        yield
    except Exception as error:
        outcome = take_down(home, settings)
        if outcome and isinstance(error, HindcastError):
            raise type(error)(f"{error} {outcome}") from error
        raise


def settings_to_publish_by(home: Home, config: Path | None) -> Settings:
    """Load the settings. If they have a mistake, first take private audiences off the site."""
    try:
        return load_settings(home, config)
    except InputError as mistake:
        if private_on_site(home, Settings()):
            raise InputError(f"{mistake} {take_down(home, Settings())}") from mistake
        raise


def take_down(home: Home, settings: Settings) -> str | None:
    """If the site shows too much, replace it with the part that may stay and can still be read.

    Returns a sentence that says what was done, or None if nothing had to be.
    """
    store = Store(home.store)
    if not shows_too_much(home, settings):
        return None
    with store.lock("publish"):
        if not shows_too_much(home, settings):  # Whoever held the lock has already fixed it.
            return None
        with contextlib.suppress(HindcastError, OSError):
            remember_privacy(store, settings)
        try:
            remaining = audiences_on_site(home) - private_on_site(home, settings)
            view = remaining_view(store, settings, dt.datetime.now(dt.UTC), remaining)
            _replace_site(home, view, "reduced", afresh=False)
        except Exception:  # Whatever failed, the site must not stay up as it is.
            remove_site(home)
            return (
                "The site had something that may no longer be public, and is down until it can be "
                "published."
            )
    return (
        "What may no longer be public is off the site, which has no quotes or damaged audiences "
        "until it is next published."
    )


def _replace_site(home: Home, view: View, state: str, *, afresh: bool) -> None:
    """Write a new build and make it the site. The caller holds the publish lock.

    The build's name has `state` and the style digest in it, which is how a later call knows whether
    the site is current and whether its runs' files can be reused.
    """
    style = _style_digest(view)
    has_same_style = style in current_build(home)
    is_withdrawing = view.store.takedown.exists() or private_on_site(home, view.settings)
    with new_build(home, f"{state}-{style}") as draft:
        if not afresh:
            view = dataclasses.replace(view, previous_content=draft.previous_content)
        for path, render in (changing_documents(view) | frame_documents(view)).items():
            draft.write(path, render())
        write_runs(draft, view, may_reuse=has_same_style)
    if is_withdrawing:
        discard(other_builds(home))  # Without waiting for any request that is still reading them.
        view.store.takedown.unlink(missing_ok=True)
    # Saved last, or a failure above would leave a changed run with its old files.
    for history in view.histories:
        history.save_cache()


def _style_digest(view: View) -> str:
    """A digest of all that a run's page depends on, apart from the run itself."""
    return digest(code_version(), view.settings.report.url or "", repr(view.weak_labels))


def is_current(home: Home, settings: Settings, now: dt.datetime) -> bool:
    """Whether the site was drawn today, from what the store holds now."""
    store = Store(home.store)
    if not home.front_page.exists() or store.takedown.exists():
        return False
    return current_build(home).startswith(content_digest(store, settings, now))


def content_digest(store: Store, settings: Settings, now: dt.datetime) -> str:
    """A digest of all that the site is drawn from, including the day, since runs go stale."""
    private = private_audiences(store, settings)
    audiences = (
        "private"
        if name in private
        else f"{name} {_audience_state(store.for_audience(name), settings)}"
        for name in all_audiences(store, settings)
    )
    return digest(
        *audiences,
        standings_state(store),
        trials_state(store, settings),
        settings.method().digest,
        settings.report.model_dump_json(),
        str(settings.labels.bar),
        code_version(),
        str(now.date()),
    )


def _audience_state(audience_store: AudienceStore, settings: Settings) -> str:
    method = settings.method(audience=audience_store.audience).digest
    current = list(current_run_ids(audience_store).values())
    withdrawn = sorted(path.name for path in audience_store.withdrawn.glob("*"))
    surveys = configured_surveys(audience_store, current[-1], settings) if current else []
    unseen = sorted(unseen_run_ids(audience_store).intersection(current))
    return f"{method} {current} {withdrawn} {newest_shortage(audience_store)} {surveys} {unseen}"


def experiment_page(home: Home, run: Run) -> Path:
    """The path of an experiment's page. It is outside the site, since an experiment is private."""
    return home.experiments / f"{run.audience}-{run.as_of}-{run.run_id}.html"


def write_experiment_page(home: Home, run: Run, settings: Settings) -> Path:
    path = experiment_page(home, run)
    audience_store = Store(home.store).for_audience(run.audience)
    weak_labels = WeakLabels.of([audience_trust(audience_store, run, settings.labels.bar)])
    series = series_of(audience_store.store, run)
    surveys = stored_surveys(audience_store, run.run_id)
    write_atomically(path, pages.experiment_page(run, series, surveys, weak_labels))
    return path


def _redraw_experiment_pages(home: Home, settings: Settings) -> None:
    for page in home.experiments.glob("*.html"):
        run_id = page.stem.rpartition("-")[2]
        # The run may have been deleted with its frame or its audience.
        with contextlib.suppress(InputError):
            write_experiment_page(home, find_run(Store(home.store), run_id), settings)
