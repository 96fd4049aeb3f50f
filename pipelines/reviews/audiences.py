"""The audiences of a home: those with reviews of their own, and those that the settings narrow from them."""

import difflib

from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.store.store import Store


def all_audiences(store: Store, settings: Settings) -> list[str]:
    stored = store.audiences()
    return sorted(
        {*stored, *(name for name, each in settings.audiences.items() if each.app in stored)}
    )


def unmatched(store: Store, settings: Settings) -> list[str]:
    """Sections for audiences that have no reviews. That is no error, since they may come, but may be a misspelling."""
    stored, sentences = store.audiences(), []
    for name, each in settings.audiences.items():
        if (wanted := each.app or name) not in stored and not any(
            store.frames.glob(f"*/*/audiences/{name}")
        ):
            nearest = "".join(
                f"; the nearest is {near}"
                for near in difflib.get_close_matches(wanted, stored, 1, 0)
            )
            sentences.append(
                f"[audiences.{name}] has no effect, since no audience {wanted} has reviews{nearest}."
            )
    known = all_audiences(store, settings)
    strays = dict.fromkeys(each.audience for each in settings.surveys if each.audience not in known)
    return sentences + [
        f"The surveys of {name} are not asked, since it has no reviews." for name in strays
    ]


def sharing(app: str, settings: Settings) -> list[str]:
    """An audience, and those that take its reviews."""
    return [app, *(name for name, each in settings.audiences.items() if each.app == app)]


def refuse_borrower(audience: str, settings: Settings) -> None:
    """An audience that takes another's reviews can have none of its own, since they would never be read."""
    if (scope := settings.scope(audience)) and scope.app:
        raise InputError(
            f"audiences.{audience}.app makes {audience} take the reviews of {scope.app}, so it can have none of its "
            f"own; load them into {scope.app}, or remove that setting."
        )
