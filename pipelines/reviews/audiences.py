"""The audiences of a home: those with reviews of their own, and those that the settings narrow from them."""

from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.store.store import Store


def all_audiences(store: Store, settings: Settings) -> list[str]:
    stored = store.audiences()
    for name in stored:
        refuse_borrower(name, settings)
    return sorted([*stored, *(name for name, each in settings.audiences.items() if each.app in stored)])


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
