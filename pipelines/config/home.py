"""The one folder that holds everything Hindcast keeps."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def find(cls, given: Path | None = None) -> "Home":
        """The folder given, else `HINDCAST_HOME`, else `.hindcast`."""
        return cls(Path(given or os.environ.get("HINDCAST_HOME") or ".hindcast").expanduser().absolute())

    @property
    def settings(self) -> Path:
        return self.root / "hindcast.toml"

    @property
    def store(self) -> Path:
        return self.root / "store"

    @property
    def site(self) -> Path:
        return self.root / "site"

    @property
    def front_page(self) -> Path:
        return self.site / "accuracy" / "index.html"

    @property
    def experiments(self) -> Path:
        return self.root / "experiments"

    @property
    def dagster(self) -> Path:
        return self.root / "dagster"

    @property
    def sample(self) -> "Home":
        return Home(self.root / "sample")
