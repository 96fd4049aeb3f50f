"""Listing the audiences of a home.

An audience either has stored reviews of its own, or borrows those of another audience through the
setting `audiences.NAME.app`, usually narrowed to a platform, country or language.
"""

import difflib

from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.store.store import Store


def all_audiences(store: Store, settings: Settings) -> list[str]:
    """The sorted names of the audiences that have reviews, whether their own or borrowed."""
    stored = store.audiences()
    borrowers = [name for name, section in settings.audiences.items() if section.app in stored]
    return sorted({*stored, *borrowers})


def unmatched_settings(store: Store, settings: Settings) -> list[str]:
    """Warnings about settings that name an audience with no reviews.

    The name may be misspelt. It is not an error, because the reviews may be loaded later.
    """
    stored = store.audiences()
    warnings = []
    for name, section in settings.audiences.items():
        wanted = section.app or name
        if wanted in stored or any(store.frames.glob(f"*/*/audiences/{name}")):
            continue
        nearest = difflib.get_close_matches(wanted, stored, n=1, cutoff=0)
        hint = f"; the nearest is {nearest[0]}" if nearest else ""
        warnings.append(
            f"[audiences.{name}] has no effect, since no audience {wanted} has reviews{hint}."
        )
    known = all_audiences(store, settings)
    for name in dict.fromkeys(survey.audience for survey in settings.surveys):
        if name not in known:
            warnings.append(f"The surveys of {name} are not asked, since it has no reviews.")
    return warnings


def audiences_sharing(app: str, settings: Settings) -> list[str]:
    """The audience `app`, followed by the audiences that borrow its reviews."""
    return [app, *(name for name, section in settings.audiences.items() if section.app == app)]


def refuse_borrower(audience: str, settings: Settings) -> None:
    """Refuse to change the reviews of an audience that borrows, since its own are never read."""
    scope = settings.scope(audience)
    if scope and scope.app:
        raise InputError(
            f"audiences.{audience}.app makes {audience} take the reviews of {scope.app}, so it "
            f"can have none of its own; load them into {scope.app}, or remove that setting."
        )
