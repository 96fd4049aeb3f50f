"""Choosing the audience, date, frame and model that a workflow uses, named by the user or not."""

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
    """An audience named after a file or folder, or after the folder that several files share.

    If no name can be made from that, the home's only audience is used.
    """
    shared = Path(os.path.commonpath([os.path.normpath(path.absolute()) for path in paths]))
    name = slugify(shared.name) if shared.is_dir() else file_slug(shared)
    if name:
        return checked_audience(name)
    known = store.audiences()
    if len(known) == 1:
        return known[0]
    raise InputError(
        f"No audience name can be made from {shared.name!r}; give one with --audience."
    )


def file_slug(file: Path) -> str:
    """A file's name as an audience's name: `My App.csv.gz` gives `my-app`."""
    return slugify(Path(file.name.lower().removesuffix(".gz")).stem)


def stored_audience(given: str | None, store: Store, settings: Settings | None = None) -> str:
    """The audience that was named, which must exist, or else the home's only audience.

    With `settings`, an audience that takes its reviews from another also counts.
    """
    known = all_audiences(store, settings) if settings else store.audiences()
    if given is not None:
        checked_audience(given)
    if not known:
        raise _no_reviews_error(store)
    return _one_of(known, given, "" if settings else " with reviews of its own")


def named_or_all_audiences(given: str | None, store: Store, settings: Settings) -> list[str]:
    """The audience that was named, or else every audience. A home with none is an error."""
    if given:
        return [stored_audience(given, store, settings)]
    known = all_audiences(store, settings)
    if not known:
        raise _no_reviews_error(store)
    return known


def audience_with_any_reviews(given: str | None, store: Store, *, in_frames: bool = False) -> str:
    """The audience that was named, or else the home's only one, counting undone reviews too.

    With `in_frames`, an audience whose reviews are only in a frame also counts.
    """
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
    return _one_of(sorted({*loaded, *others}), given)


def _one_of(known: Sequence[str], given: str | None, qualifier: str = "") -> str:
    advice = f"pass --audience with one of {', '.join(known)}"
    if given is None:
        if len(known) == 1:
            return known[0]
        raise InputError(f"This home has several audiences; {advice}.")
    if given not in known:
        raise InputError(f"This home has no audience {given}{qualifier}; {advice}.")
    return given


def _no_reviews_error(store: Store) -> InputError:
    home = Home(store.root.parent)
    frames = frames_of(store)
    if frames:
        return InputError(
            f"{home.root} has reviews only in the frame {frames[-1].label}, on which this command "
            "does not work; use `run`, `leaderboard`, `exchange`, `audit` or `frame`, or ingest "
            "reviews."
        )
    if Store(home.sample.store).audiences():
        return InputError(
            f"{home.root} has no reviews yet; for the sample, pass --home {home.sample.root}"
        )
    return InputError(
        f"{home.root} has no reviews yet; try `hindcast run FILE` or `hindcast run --sample`."
    )


def language_model(
    settings: Settings, overrides: Overrides, budget: float | None, *, offline: bool
) -> "LanguageModel | None":
    """The language model to ask, or None for the local engine.

    A missing key, model or price is found here, before any work is done.
    """
    llm = settings.method(overrides).llm
    if llm is None:
        return None
    from pipelines.resources.language_model import LanguageModel  # Dagster is slow to import.

    model = LanguageModel(budget=budget, offline=offline)
    model.check(settings.llm, llm.model)
    return model


def changes_method(settings: Settings, overrides: Overrides, audience: str) -> bool:
    """Whether the overrides differ from the audience's settings, which makes an experiment."""
    return settings.method(overrides, audience) != settings.method(None, audience)


def newest_day(store: Store, audience: str, settings: Settings) -> dt.date:
    """The day of the audience's newest review, which is the default as-of date."""
    return current_corpus(store.for_audience(audience), settings.scope(audience)).newest_day


def chosen_frame(store: Store, given: str | None) -> Frame | None:
    """The frame that was named, or None for the live store.

    A home that was restored from a snapshot, and has no reviews of its own, uses that snapshot.
    """
    if given == "live":
        return None
    if given is not None:
        return find_frame(store, given)
    if store.audiences():
        return None
    snapshots = frames_of(store, SNAPSHOT)
    return snapshots[-1] if snapshots else None
