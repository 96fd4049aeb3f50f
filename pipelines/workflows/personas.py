"""Reading a stored run's personas, with the reviews that are typical of each."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass

from pipelines.errors import InputError
from pipelines.reviews.corpus import current_corpus
from pipelines.scoring.archive import current_run_ids, load_run
from pipelines.scoring.run import Run
from pipelines.workflows.choices import stored_audience
from pipelines.workflows.workspace import Workspace


@dataclass(frozen=True)
class QuotedPersonas:
    run: Run
    texts: Mapping[str, str]
    """The text of each typical review, by its version. An erased review is left out."""


def read_personas(
    workspace: Workspace, audience: str | None, as_of: dt.date | None
) -> QuotedPersonas:
    """The run as of a date, or the newest run, with the reviews' text, which no run stores."""
    store, settings = workspace.store, workspace.settings
    name = stored_audience(audience, store, settings)
    audience_store = store.for_audience(name)
    run_ids = current_run_ids(audience_store)
    if not run_ids or (as_of and as_of not in run_ids):
        date = f" --as-of {as_of}" if as_of else ""
        raise InputError(
            f"There is no such run yet; make it with `hindcast run --audience {name}{date}`."
        )
    run = load_run(audience_store, run_ids[as_of or max(run_ids)])
    versions = [review.version for persona in run.personas for review in persona.typical_reviews]
    corpus = current_corpus(audience_store, settings.scope(name))
    return QuotedPersonas(run, corpus.quote(versions))
