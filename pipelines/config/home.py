"""The one folder that holds everything Hindcast keeps."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from pipelines.errors import InputError


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def find(cls, given: Path | None = None) -> "Home":
        """The folder given, else `HINDCAST_HOME`, else `.hindcast`."""
        root = Path(given or os.environ.get("HINDCAST_HOME") or ".hindcast").expanduser().absolute()
        # Dagster reads this path as a glob and as a URL. It would miss its settings, and so turn telemetry on.
        if found := re.search(r"[\[*?]|%[0-9a-fA-F]{2}", str(root)):
            raise InputError(
                f"Dagster cannot work in {root}, whose path has {found[0]!r}; choose another --home."
            )
        return cls(root)

    @property
    def settings(self) -> Path:
        return self.root / "hindcast.toml"

    @property
    def inbox(self) -> Path:
        return self.root / "inbox"

    @property
    def ratings(self) -> Path:
        return self.root / "ratings"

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
    def report(self) -> Path:
        return self.site / "accuracy" / "report.json"

    @property
    def experiments(self) -> Path:
        return self.root / "experiments"

    @property
    def dagster(self) -> Path:
        return self.root / "dagster"

    @property
    def sample(self) -> "Home":
        return Home(self.root / "sample")
