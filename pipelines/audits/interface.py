"""The shape of every audit: its definition, its request, its context and its result."""

import datetime as dt
import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, Self

from pydantic import BaseModel, ConfigDict

from pipelines.config.home import Home
from pipelines.config.llm import LlmSettings
from pipelines.config.settings import Settings
from pipelines.errors import HindcastError
from pipelines.evaluation.context import Evaluation
from pipelines.method.llm.caller import Caller
from pipelines.store.columns import Column
from pipelines.store.store import AudienceStore, Store

TableRows = Sequence[Mapping[str, str | int | float | None]]


class AuditRequest(BaseModel):
    """What the user asked for. Its fields are the command's flags and the op's configuration."""

    # Every `hindcast run` imports the requests and validates none of them.
    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def from_flags(cls, flags: Mapping[str, Any]) -> Self:
        """The request for parsed flags. A flag that is unset or empty takes its default."""
        fields = {
            name: str(value) if isinstance(value, Path | dt.date) else value
            for name, value in flags.items()
            if value
        }
        return cls(**fields)


class CallerFactory(Protocol):
    """What an audit uses of the language-model resource."""

    def check(self, settings: LlmSettings, model: str) -> None:
        """Raise an `InputError` if the key, the address or the prices are unusable."""

    def caller(
        self,
        audience_store: AudienceStore,
        purpose: str,
        settings: LlmSettings,
        model: str,
        progress: Callable[[str], None],
    ) -> Caller: ...


@dataclass(frozen=True)
class AuditContext:
    """Everything that an audit needs besides its request."""

    home: Home
    settings: Settings
    started_at: dt.datetime
    progress: Callable[[str], None]
    """Called with the name of each long step."""
    find_evaluation: Callable[..., Evaluation]
    """Takes an experiment's options as keywords, such as `audience`, `as_of` and `frame`."""
    language_model: CallerFactory
    meter_prefix: str

    @property
    def store(self) -> Store:
        return Store(self.home.store)

    def caller(self, audience_store: AudienceStore, model: str) -> Caller:
        """A caller of this model, whose replies and costs are kept in this audience's folder."""
        purpose = f"{self.meter_prefix}-{self.started_at:%Y%m%dT%H%M%S%f}"
        return self.language_model.caller(
            audience_store, purpose, self.settings.llm, model, self.progress
        )


@dataclass(frozen=True)
class AssetSummary:
    """What the Dagster UI shows for one of an audit's assets."""

    rows: int
    preview: TableRows
    """Rows in the asset's columns, or else totals. Nothing in it may tell of a single review."""
    grouped_by: str | None = None
    """What the totals are grouped by, if the preview holds totals."""
    values: Mapping[str, str | int | float | list[str]] = field(default_factory=dict)
    tables: Mapping[str, TableRows] = field(default_factory=dict)


@dataclass(frozen=True)
class AuditResult:
    """Where an audit was stored, and a summary of it."""

    path: Path
    summaries: Mapping[str, AssetSummary]
    """The summary of each asset, by its key. An asset comes after those that it reads."""
    error: HindcastError | None = None
    """A fault that did not stop the audit, and fails the run once the assets are recorded."""


@dataclass(frozen=True)
class AuditAsset:
    """A Dagster asset that an audit materialises."""

    key: str
    description: str
    columns: Sequence[Column]
    deps: tuple[str, ...] = ()
    """The assets that it reads, without those from which a longer path already leads to it."""


@dataclass(frozen=True)
class AuditDefinition:
    """An audit's code, and the names by which Dagster knows it."""

    request: type[AuditRequest]
    module: str
    """The module that defines `run_audit(request, context)`."""
    job: str
    op: str
    """The name of the op and of the asset group."""
    description: str
    task: str
    """What the terminal shows while the audit runs."""
    meter_prefix: str
    """The prefix of the files that record the audit's language-model calls."""
    assets: tuple[AuditAsset, ...]

    def run(self, request: AuditRequest, context: AuditContext) -> AuditResult:
        # Every `hindcast run` loads the registry, and should not wait for the audits' code.
        module = importlib.import_module(self.module)
        result: AuditResult = module.run_audit(request, context)
        return result
