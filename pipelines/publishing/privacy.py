"""Which audiences stay off the public site."""

from pipelines.config.settings import AudienceSettings, Settings
from pipelines.frames.finding import all_shelves
from pipelines.reviews.audiences import all_audiences
from pipelines.scoring.archive import standing_run_ids
from pipelines.scoring.frame import Frame, framed_audiences
from pipelines.store.files import write_atomically
from pipelines.store.store import Shelf, Store


def private_audiences(store: Store, settings: Settings) -> set[str]:
    """Those that are set private, or were when the settings last said, and those made from their reviews.

    The store remembers, so that a command that is given other settings cannot publish one by saying nothing.
    """
    names = all_audiences(store, settings)
    hidden = {name for name in names if _is_private(store.shelf(name), settings)}
    borrowers = {each.audience for name in hidden for each in store.shelf(name).with_borrowers()}
    return {name for name in names if name in borrowers or _own(name, settings).app in hidden}


def private_in_frame(frame: Frame, store: Store, settings: Settings) -> set[str]:
    """Those that are private now, or were when it was frozen and are not set otherwise."""
    live = private_audiences(store, settings)
    return {
        name
        for name in frame.audiences()
        if name in live or any(_is_private(each.shelf(name), settings) for each in (frame.store, store))
    }


def remember_privacy(store: Store, settings: Settings) -> None:
    for shelf in map(store.shelf, _everyone(store, settings)):
        if not _is_private(shelf, settings):
            shelf.private.unlink(missing_ok=True)
        elif not shelf.private.exists():
            write_atomically(shelf.private, b"")


def unexplained_privacy(store: Store, settings: Settings) -> list[str]:
    """A sentence for each audience that is private although these settings do not say so, and the reverse."""
    known = _everyone(store, settings)
    astray = [
        f"[audiences.{name}] is private, but no audience has that name, so it hides none of {', '.join(known)}."
        for name, own in settings.audiences.items()
        if own.private and known and name not in known
    ]
    return astray + [
        f"{name} was made private, and stays off the public site until [audiences.{name}] says private = false."
        for name in known
        if _own(name, settings).private is None and store.shelf(name).private.exists()
    ]


def unknown_experiments(store: Store, settings: Settings) -> list[str]:
    stored = {run_id for shelf in all_shelves(store) for run_id in standing_run_ids(shelf)}
    return [
        f"report.public_experiments has {run_id!r}, which is no stored run; copy the id from the experiment's page."
        for run_id in settings.report.public_experiments
        if run_id not in stored
    ]


def _everyone(store: Store, settings: Settings) -> list[str]:
    return sorted({*all_audiences(store, settings), *framed_audiences(store)})


def _is_private(shelf: Shelf, settings: Settings) -> bool:
    said = _own(shelf.audience, settings).private
    return shelf.private.exists() if said is None else said


def _own(audience: str, settings: Settings) -> AudienceSettings:
    return settings.audiences.get(audience, AudienceSettings())
