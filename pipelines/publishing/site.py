"""Publishing the public site."""

import datetime as dt
from pathlib import Path

from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.publishing import pages
from pipelines.publishing.design import design
from pipelines.publishing.documents import changing_documents, run_documents, run_paths
from pipelines.publishing.editions import current_edition, discard, new_edition, other_editions
from pipelines.publishing.privacy import private_audiences, remember_privacy
from pipelines.publishing.view import View, whole_view
from pipelines.reviews.audiences import all_audiences
from pipelines.scoring.archive import current_run_ids, load_run, newest_shortage
from pipelines.scoring.run import Run
from pipelines.store.files import digest, write_atomically
from pipelines.store.store import Store


def publish(home: Home, settings: Settings, now: dt.datetime, *, afresh: bool = False) -> View:
    """Draw what has changed, or everything, and swap the site. The view that is returned has the private parts too."""
    store = Store(home.store)
    with store.lock("publish"):
        remember_privacy(store, settings)
        look = digest(design(), settings.report.url or "")
        name, reusable = f"{contents(store, settings, now)}-{look}", look in current_edition(home)
        whole = whole_view(store, settings, now, afresh=afresh)
        view = whole.public()
        with new_edition(home, name) as draft:
            for path, draw in changing_documents(view).items():
                draft.write(path, draw())
            for history in view.histories:
                for run_id in history.run_ids:
                    unchanged = reusable and run_id not in history.changed
                    missing = [path for path in run_paths(run_id) if not (unchanged and draft.carry_over(path))]
                    documents = run_documents(load_run(history.shelf, run_id), view) if missing else {}
                    for path in missing:
                        draft.write(path, documents[path]())
        for history in whole.histories:  # Only now, or a failure above would leave a changed run with its old files.
            history.remember()
    return whole


def is_current(home: Home, settings: Settings, now: dt.datetime) -> bool:
    """Whether the site was drawn today, from what the store holds now."""
    return home.front_page.exists() and current_edition(home).startswith(contents(Store(home.store), settings, now))


def contents(store: Store, settings: Settings, now: dt.datetime) -> str:
    """Identifies all that a site is drawn from. The day is part of it, since a run goes stale by waiting."""
    private = private_audiences(store, settings)
    audiences = (
        f"{shelf.audience} {shelf.audience in private} {settings.method(audience=shelf.audience).digest} "
        f"{list(current_run_ids(shelf).values())} {sorted(path.name for path in shelf.withdrawn.glob('*'))} "
        f"{newest_shortage(shelf)}"
        for shelf in map(store.shelf, all_audiences(store, settings))
    )
    return digest(*audiences, settings.method().digest, settings.report.model_dump_json(), design(), str(now.date()))


def forget_earlier_sites(home: Home) -> None:
    """At once, whoever may still be reading them."""
    with Store(home.store).lock("publish"):
        discard(other_editions(home))


def experiment_page(home: Home, run: Run) -> Path:
    """Outside `site`, since an experiment is private."""
    return home.experiments / f"{run.audience}-{run.as_of}-{run.run_id}.html"


def write_experiment_page(home: Home, run: Run) -> Path:
    path = experiment_page(home, run)
    write_atomically(path, pages.experiment_page(run))
    return path
