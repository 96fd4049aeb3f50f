"""Which trials a reader may see, and their pages."""

import datetime as dt
from pathlib import Path

from pipelines.comparisons.trials.archive import Trial, trials_of
from pipelines.comparisons.trials.result import TrialResult, trial_result
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.errors import DamageError
from pipelines.publishing.page import Page
from pipelines.publishing.privacy import private_among
from pipelines.publishing.rendering import render
from pipelines.store.files import write_atomically
from pipelines.store.store import Store


def public_trials(store: Store, settings: Settings) -> list[Trial]:
    """The trials in `report.public_trials` whose seals hold, and that have no private audience."""
    listed = [trial for trial in trials_of(store) if trial.name in settings.report.public_trials]
    return [trial for trial in listed if not _why_not_public(trial, settings)]


def unpublished_trials(store: Store, settings: Settings) -> list[str]:
    """A warning for each name in `report.public_trials` that the site does not show."""
    trials = {trial.name: trial for trial in trials_of(store)}
    reasons = {
        name: _why_not_public(trials[name], settings) if name in trials else "it does not exist."
        for name in settings.report.public_trials
    }
    return [
        f"The trial {name!r} is in report.public_trials but not on the site, since {reason}"
        for name, reason in reasons.items()
        if reason
    ]


def trials_state(store: Store, settings: Settings) -> str:
    """A string that changes whenever a public trial or a sealed forecast may have changed."""
    folders = [trial.root for trial in public_trials(store, settings)]
    folders += store.root.glob("audiences/*/forecasts")
    paths = [path for folder in folders for path in folder.glob("[0-9]*/s*.json")]
    return repr(
        sorted(f"{path.relative_to(store.root)} {path.stat().st_mtime_ns}" for path in paths)
    )


def trial_page(result: TrialResult, path: str | None = None, *, signed_in: bool = False) -> bytes:
    """The page at this path of the site or, with no path, one that stands alone."""
    return render("trial.html", page=Page(path, result.simulated, signed_in), result=result)


def private_page(home: Home, trial: str) -> Path:
    return home.trials / f"{trial}.html"


def write_private_page(home: Home, result: TrialResult) -> Path:
    path = private_page(home, result.trial)
    write_atomically(path, trial_page(result))
    return path


def redraw_private_pages(home: Home, today: dt.date) -> None:
    """Draw each trial's page again from what is stored. A damaged trial is left with none."""
    for trial in trials_of(Store(home.store)):
        try:
            write_private_page(home, trial_result(trial, today))
        except DamageError:
            private_page(home, trial.name).unlink(missing_ok=True)


def _why_not_public(trial: Trial, settings: Settings) -> str | None:
    try:
        rounds = trial.rounds()
        for round_ in rounds:
            round_.check()
    except DamageError as damage:
        return str(damage)
    audiences = sorted({name for round_ in rounds for name in round_.terms.audiences})
    private = private_among(audiences, trial.store, settings)
    return f"{min(private)} is private." if private else None
