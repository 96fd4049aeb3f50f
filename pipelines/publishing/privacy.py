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
    """The audiences that are private, with those that are made from their reviews.

    The store remembers which were private when the settings last said so. A command that is given
    other settings therefore cannot publish an audience just by not mentioning it.
    """
    return private_among(all_audiences(store, settings), store, settings)


def private_among(names: list[str], store: Store, settings: Settings) -> set[str]:
    """Which of these audiences are private, or take their reviews from a private audience."""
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
    """A frame's audiences that are private now, or were when frozen and are not set otherwise."""
    sections = _sections(store, settings)
    frozen_private = {
        name for name in frame.audiences() if _is_private(frame.store.for_audience(name), sections)
    }
    private_now = private_among(_known_audiences(store, settings), store, settings)
    return frozen_private | private_now.intersection(frame.audiences())


def remember_privacy(store: Store, settings: Settings) -> None:
    """Keep a marker file in the store of each private audience, and of no other."""
    sections = _sections(store, settings)
    for audience_store in map(store.for_audience, _known_audiences(store, settings)):
        if not _is_private(audience_store, sections):
            audience_store.private.unlink(missing_ok=True)
        elif not audience_store.private.exists():
            write_atomically(audience_store.private, b"")


def require_settled_privacy(store: Store, settings: Settings) -> None:
    """Refuse while it is unknown which audiences are meant to be private."""
    # Under --config, nothing else has checked the home's own settings for a mistake.
    load_settings(_home_of(store))
    warnings = _misnamed_section_warnings(store, settings)
    if warnings:
        raise InputError(warnings[0])


def unexplained_privacy(store: Store, settings: Settings) -> list[str]:
    """Warnings about private sections that name no audience, and private audiences with none."""
    sections = _sections(store, settings)
    warnings = _misnamed_section_warnings(store, settings)
    for name in _known_audiences(store, settings):
        is_set_private = settings.audiences.get(name, AudienceSettings()).private
        if not is_set_private and _is_private(store.for_audience(name), sections):
            warnings.append(
                f"{name} was made private, and stays off the public site until [audiences.{name}] "
                "in hindcast.toml says private = false."
            )
    return warnings


def unknown_experiments(store: Store, settings: Settings) -> list[str]:
    """A warning for each id in `report.public_experiments` that is no stored run."""
    stored = {
        run_id
        for audience_store in all_run_stores(store)
        for run_id in standing_run_ids(audience_store)
    }
    return [
        f"report.public_experiments has {run_id!r}, which is no stored run; "
        "copy the id from the experiment's page."
        for run_id in settings.report.public_experiments
        if run_id not in stored
    ]


def probably_meant_private(store: Store, settings: Settings) -> set[str]:
    """The audiences whose names are close to that of a private section that names no audience."""
    known = _known_audiences(store, settings)
    return {
        near
        for name in _unknown_sections(store, settings)
        for near in difflib.get_close_matches(name, known, 1)
    }


def _misnamed_section_warnings(store: Store, settings: Settings) -> list[str]:
    """A warning for each private section that names no audience, if any audience is public."""
    known = _known_audiences(store, settings)
    public = sorted(set(known) - private_among(known, store, settings))
    if not public:
        return []
    return [
        f"[audiences.{name}] is private, but no audience has that name, so nothing new is "
        f"published or bundled in case it means {' or '.join(public)}; correct the name or, if its "
        f"reviews are still to come, make the folder {_home_of(store).inbox / name}."
        for name in _unknown_sections(store, settings)
    ]


def _unknown_sections(store: Store, settings: Settings) -> list[str]:
    """The private sections that name no audience.

    An audience exists if it has reviews, has had them, or has a source or an inbox folder.
    """
    inbox = _home_of(store).inbox
    expected = {*_known_audiences(store, settings), *(each.audience for each in settings.sources)}
    unknown = []
    for name, section in _sections(store, settings).items():
        if not section.private or section.app or name in expected:
            continue
        if not ((inbox / name).is_dir() or AudienceStore(store, name).emptied.exists()):
            unknown.append(name)
    return unknown


def _known_audiences(store: Store, settings: Settings) -> list[str]:
    return sorted({*all_audiences(store, settings), *framed_audiences(store)})


def _sections(store: Store, settings: Settings) -> Sections:
    """The `[audiences]` sections, overridden by those that the home's own file makes private."""
    return settings.audiences | private_sections(_home_of(store))


def _is_private(audience_store: AudienceStore, sections: Sections) -> bool:
    """The audience's setting if it has one, or else what the store remembers."""
    setting = sections.get(audience_store.audience, AudienceSettings()).private
    return audience_store.private.exists() if setting is None else setting


def _home_of(store: Store) -> Home:
    return Home(store.root.parent)
