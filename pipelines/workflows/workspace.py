"""The home and settings that a workflow acts on, and where it reports its progress."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pipelines.clock import Clock, utc_now
from pipelines.config.home import Home
from pipelines.config.loading import load_settings
from pipelines.config.settings import Settings
from pipelines.store.store import Store


class Reporter:
    """Receives what a workflow has to say while it works. This base class shows nothing."""

    @contextlib.contextmanager
    def working(self, task: str) -> Iterator[Callable[[str], None]]:
        """Mark a long task, and yield a function that is called with the name of each step."""
        yield lambda _step: None

    def note(self, text: str) -> None:
        """Pass on information that needs no action."""

    def warn(self, warnings: Sequence[str]) -> None:
        """Pass on sentences that the user should read before trusting the result."""


@dataclass(frozen=True)
class Workspace:
    """What every workflow needs, whether a command or a Python program calls it."""

    home: Home
    settings: Settings
    settings_path: Path | None = None
    """The settings file that the user named, or None for the home's own."""
    reporter: Reporter = field(default_factory=Reporter)
    verbose: bool = False
    """Whether Dagster's log is printed."""
    clock: Clock = utc_now
    """The time by which trials are opened, sealed and scored."""

    @classmethod
    def open(
        cls, home: str | Path | None, config: str | Path | None, reporter: Reporter
    ) -> "Workspace":
        """Find the home and read its settings, or those in the file `config`."""
        folder = Home.find(Path(home) if home else None)
        settings_path = Path(config) if config else None
        return cls(folder, load_settings(folder, settings_path), settings_path, reporter)

    @property
    def store(self) -> Store:
        return Store(self.home.store)
