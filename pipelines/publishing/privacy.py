"""Which audiences stay off the public site."""

import difflib

from pipelines.comparisons.frames.finding import all_run_stores
from pipelines.config.home import Home
from pipelines.config.loading import load_settings, private_sections
from pipelines.config.settings import AudienceSettings, Settings
from pipelines.errors import InputError
from pipelines.reviews.audiences import all_audiences
from pipelines.scoring.archive import standing_run_ids
from pipelines.scoring.frame import Frame, framed_audiences
from pipelines.store.files import write_atomically
from pipelines.store.store import AudienceStore, Store

Sections = dict[str, AudienceSettings]


def private_audiences(store: Store, settings: Settings) -> set[str]:
    """Those that are set private, or were when the settings last said, and those made from their reviews.

    The store remembers, so that a command that is given other settings cannot publish one by saying nothing.
    """
    return private_among(all_audiences(store, settings), store, settings)


def private_among(names: list[str], store: Store, settings: Settings) -> set[str]:
    sections = _sections(store, settings)
    sources = {name: sections.get(name, AudienceSettings()).app for name in names}
    hidden = {
        name
        for name in {*names, *filter(None, sources.values())}
        if _is_private(store.for_audience(name), sections)
    }
    borrowers = {
        each.audience for name in hidden for each in store.for_audience(name).with_borrowers()
    }
    return {name for name in names if name in borrowers or sources[name] in hidden}


def private_in_frame(frame: Frame, store: Store, settings: Settings) -> set[str]:
    """Those that are private now, or were when it was frozen and are not set otherwise."""
    sections = _sections(store, settings)
    frozen_private = {
        name for name in frame.audiences() if _is_private(frame.store.for_audience(name), sections)
    }
    return frozen_private | private_among(_everyone(store, settings), store, settings).intersection(
        frame.audiences()
    )


def remember_privacy(store: Store, settings: Settings) -> None:
    sections = _sections(store, settings)
    for audience_store in map(store.for_audience, _everyone(store, settings)):
        if not _is_private(audience_store, sections):
            audience_store.private.unlink(missing_ok=True)
        elif not audience_store.private.exists():
            write_atomically(audience_store.private, b"")


def require_settled_privacy(store: Store, settings: Settings) -> None:
    """Refuse while it is unknown which audiences are meant to be private."""
    load_settings(
        Home(store.root.parent)
    )  # With --config, nothing else has found a mistake in these.
    if doubts := _misnamed(store, settings):
        raise InputError(doubts[0])


def unexplained_privacy(store: Store, settings: Settings) -> list[str]:
    """A sentence for each audience that is private although these settings do not say so, and the reverse."""
    sections = _sections(store, settings)
    return _misnamed(store, settings) + [
        f"{name} was made private, and stays off the public site until [audiences.{name}] in hindcast.toml says "
        "private = false."
        for name in _everyone(store, settings)
        if not settings.audiences.get(name, AudienceSettings()).private
        and _is_private(store.for_audience(name), sections)
    ]


def unknown_experiments(store: Store, settings: Settings) -> list[str]:
    stored = {
        run_id
        for audience_store in all_run_stores(store)
        for run_id in standing_run_ids(audience_store)
    }
    return [
        f"report.public_experiments has {run_id!r}, which is no stored run; copy the id from the experiment's page."
        for run_id in settings.report.public_experiments
        if run_id not in stored
    ]


def probably_meant_private(store: Store, settings: Settings) -> set[str]:
    """The audiences whose names are near that of a private section which names none."""
    everyone = _everyone(store, settings)
    return {
        near
        for name in _unknown_sections(store, settings)
        for near in difflib.get_close_matches(name, everyone, 1)
    }


def _misnamed(store: Store, settings: Settings) -> list[str]:
    """A sentence for each private section that names no audience, while it could have been meant for a public one."""
    everyone, inbox = _everyone(store, settings), Home(store.root.parent).inbox
    public = sorted(set(everyone) - private_among(everyone, store, settings))
    return [
        f"[audiences.{name}] is private, but no audience has that name, so nothing new is published or bundled in "
        f"case it means {' or '.join(public)}; correct the name or, if its reviews are still to come, make the folder "
        f"{inbox / name}."
        for name in _unknown_sections(store, settings)
        if public
    ]


def _unknown_sections(store: Store, settings: Settings) -> list[str]:
    """The private sections of no audience that has reviews, has had them, or has a source or an inbox folder."""
    inbox = Home(store.root.parent).inbox
    expected = {*_everyone(store, settings), *(source.audience for source in settings.sources)}
    return [
        name
        for name, section in _sections(store, settings).items()
        if section.private and not section.app and name not in expected
        if not ((inbox / name).is_dir() or AudienceStore(store, name).emptied.exists())
    ]


def _everyone(store: Store, settings: Settings) -> list[str]:
    return sorted({*all_audiences(store, settings), *framed_audiences(store)})


def _sections(store: Store, settings: Settings) -> Sections:
    """The `[audiences]` of these settings. What the home's own settings make private stays so under any others."""
    return settings.audiences | private_sections(Home(store.root.parent))


def _is_private(audience_store: AudienceStore, sections: Sections) -> bool:
    said = sections.get(audience_store.audience, AudienceSettings()).private
    return audience_store.private.exists() if said is None else said
