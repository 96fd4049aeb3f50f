"""The home folder and its settings."""

from pathlib import Path

import dagster as dg

from pipelines.config.home import Home
from pipelines.config.loading import load_settings
from pipelines.config.settings import Settings
from pipelines.store.store import Store


class HomeResource(dg.ConfigurableResource[None]):
    """Where Hindcast keeps its store and site, and which settings it reads."""

    path: str
    settings_path: str | None = None

    @property
    def folder(self) -> Home:
        return Home(Path(self.path))

    @property
    def store(self) -> Store:
        return Store(self.folder.store)

    def settings(self) -> Settings:
        return load_settings(self.folder, Path(self.settings_path) if self.settings_path else None)
