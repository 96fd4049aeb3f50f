"""A short-lived token that renews itself."""

from collections.abc import Callable
from dataclasses import dataclass, field

_MARGIN = 60


@dataclass(frozen=True)
class Token:
    value: str = field(repr=False)
    expires: float


class Bearer:
    def __init__(self, issue: Callable[[], Token]) -> None:
        self._issue = issue
        self._token: Token | None = None

    def header(self, now: float) -> dict[str, str]:
        if self._token is None or now >= self._token.expires - _MARGIN:
            self._token = self._issue()
        return {"Authorization": f"Bearer {self._token.value}"}

    def forget(self) -> None:
        self._token = None
