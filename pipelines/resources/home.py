"""The home folder and its settings."""

import contextlib
import datetime as dt
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import dagster as dg

from pipelines.config.automation import NightlySettings
from pipelines.config.home import Home
from pipelines.config.loading import load_settings
from pipelines.config.rewording import for_launchpad
from pipelines.config.settings import Settings
from pipelines.errors import InputError
from pipelines.operations.calendar import calendar_start
from pipelines.resources.liveness import alive
from pipelines.reviews.audiences import all_audiences
from pipelines.store.store import Store


class HomeResource(dg.ConfigurableResource["HomeResource"]):
    """Where Hindcast keeps its store and site, and which settings it reads."""

    path: str
    settings_path: str | None = None

    @property
    def folder(self) -> Home:
        return Home(Path(self.path))

    @property
    def store(self) -> Store:
        return Store(self.folder.store)

    @property
    def settings_file(self) -> Path | None:
        """The file that is read in place of the home's own `hindcast.toml`, if there is one."""
        return Path(self.settings_path) if self.settings_path else None

    def settings(self) -> Settings:
        try:
            return load_settings(self.folder, self.settings_file)
        except InputError as error:
            # A sensor's tick shows this error as it is raised.
            raise InputError(for_launchpad(str(error), {})) from None

    def nightly_settings(self) -> NightlySettings:
        """The night's settings, or their defaults if the file is wrong.

        An error here would take down the definitions, and with them the sensors that report it.
        """
        try:
            return self.settings().nightly
        except InputError:
            return NightlySettings()

    def calendar_start(self) -> dt.date:
        """The first as-of date that the UI offers."""
        try:
            audiences = all_audiences(self.store, self.settings())
        except InputError:
            audiences = self.store.audiences()
        today = dt.datetime.now(dt.UTC).date()
        return calendar_start(self.store.manifest.calendar_start, len(audiences), today)

    @contextlib.contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        if context.run is None:  # A sensor or the schedule is using the resource.
            yield self
            return
        with alive(self.folder, context.run.run_id):
            yield self
