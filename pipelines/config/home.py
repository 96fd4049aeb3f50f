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
        folder = given or os.environ.get("HINDCAST_HOME") or ".hindcast"
        root = Path(folder).expanduser().absolute()
        # Dagster reads this path as a glob and as a URL. With a character that is special in
        # either, it would miss its settings, and so turn telemetry on.
        special = re.search(r"[\[*?]|%[0-9a-fA-F]{2}", str(root))
        if special:
            raise InputError(
                f"Dagster cannot work in {root}, whose path has {special[0]!r}; "
                "choose another --home."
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
    def trials(self) -> Path:
        """The trials' private pages."""
        return self.root / "trials"

    @property
    def dagster(self) -> Path:
        return self.root / "dagster"

    @property
    def sample(self) -> "Home":
        """A separate home for the simulated sample, which must not mix with real reviews."""
        return Home(self.root / "sample")
