"""What a command works on when it is not told."""

import datetime as dt
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.config.home import Home
from pipelines.config.names import checked_audience, slugify
from pipelines.config.settings import Overrides, Settings
from pipelines.errors import InputError
from pipelines.reviews.audiences import all_audiences
from pipelines.reviews.corpus import current_corpus
from pipelines.scoring.frame import SNAPSHOT, Frame, find_frame, framed_audiences, frames_of
from pipelines.store.store import Store

if TYPE_CHECKING:
    from pipelines.resources.language_model import LanguageModel


def audience_of_files(paths: Sequence[Path], store: Store) -> str:
    """The file's or folder's name, or that of the folder that the files share, else the home's only audience."""
    shared = Path(os.path.commonpath([os.path.normpath(path.absolute()) for path in paths]))
    if name := slugify(
        shared.name if shared.is_dir() else Path(shared.name.lower().removesuffix(".gz")).stem
    ):
        return checked_audience(name)
    if len(known := store.audiences()) == 1:
        return known[0]
    raise InputError(
        f"No audience name can be made from {shared.name!r}; give one with --audience."
    )


def stored_audience(given: str | None, store: Store, settings: Settings | None = None) -> str:
    """The name given, else the home's only audience. Without settings, only those with reviews of their own count."""
    known = all_audiences(store, settings) if settings else store.audiences()
    if given is not None:
        checked_audience(given)
    sample = Home(store.root.parent).sample
    if not known and (frames := frames_of(store)):
        raise InputError(
            f"{store.root.parent} has reviews only in the frame {frames[-1].label}, on which this command does not "
            "work; use `run`, `leaderboard`, `exchange`, `audit` or `frame`, or ingest reviews."
        )
    if not known and Store(sample.store).audiences():
        raise InputError(
            f"{store.root.parent} has no reviews yet; for the sample, pass --home {sample.root}"
        )
    if not known:
        raise InputError(
            f"{store.root.parent} has no reviews yet; try `hindcast run FILE` or `hindcast run --sample`."
        )
    if given is None and len(known) == 1:
        return known[0]
    if given is None or given not in known:
        problem = (
            "This home has several audiences"
            if given is None
            else f"This home has no audience {given}"
        )
        problem += " with reviews of its own" * (given is not None and settings is None)
        raise InputError(f"{problem}; pass --audience with one of {', '.join(known)}.")
    return given


def audience_with_any_reviews(given: str | None, store: Store, *, in_frames: bool = False) -> str:
    """The name given, else the home's only audience. Undone reviews count too and, if asked, those of frames."""
    loaded = store.audiences()
    others = {
        audience_store.audience
        for audience_store in store.audience_stores()
        if any(audience_store.undone.glob("*.parquet"))
    }
    if in_frames and (given or not loaded):
        others |= framed_audiences(store)
    if not others:
        return stored_audience(given, store)
    known = sorted({*loaded, *others})
    if given is None and len(known) == 1:
        return known[0]
    if given in known:
        return given
    problem = (
        "This home has several audiences" if given is None else f"This home has no audience {given}"
    )
    raise InputError(f"{problem}; pass --audience with one of {', '.join(known)}.")


def language_model(
    settings: Settings, overrides: Overrides, budget: float | None, *, offline: bool
) -> "LanguageModel | None":
    """None for the local engine. A missing key, model or price is found here, before any work."""
    if (llm := settings.method(overrides).llm) is None:
        return None
    from pipelines.resources.language_model import LanguageModel  # It imports Dagster.

    model = LanguageModel(budget=budget, offline=offline)
    model.check(settings.llm, llm.model)
    return model


def newest_day(store: Store, audience: str, settings: Settings) -> dt.date:
    return current_corpus(store.for_audience(audience), settings.scope(audience)).newest_day


def chosen_frame(store: Store, given: str | None) -> Frame | None:
    """The one that is named, else the snapshot of a restored home that has no reviews of its own."""
    if given is not None:
        return None if given == "live" else find_frame(store, given)
    return None if store.audiences() else next(reversed(frames_of(store, SNAPSHOT)), None)
