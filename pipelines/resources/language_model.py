"""The language model. Its key stays in the environment, since Dagster shows a resource's settings."""

import dataclasses
import os
from collections.abc import Callable

import dagster as dg
from pydantic import Field, PrivateAttr

from pipelines.config.llm import LlmSettings, checked_endpoint
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.method.llm.budget import Budget
from pipelines.method.llm.cache import Cache
from pipelines.method.llm.caller import Caller
from pipelines.method.llm.connection import Connection
from pipelines.method.llm.meter import Meter, charged, largest_overrun
from pipelines.method.llm.retrying import Retrier
from pipelines.operations.night_spending import spent_by_night
from pipelines.store.store import AudienceStore


class LanguageModel(dg.ConfigurableResource["LanguageModel"]):
    """Any OpenAI-compatible endpoint, as `[llm]`, `OPENAI_BASE_URL` and `OPENAI_API_KEY` describe it."""

    budget: float | None = Field(default=None, description="In place of llm.budget.")
    spent: float = Field(
        default=0, description="How much of the budget earlier Dagster runs have used."
    )
    offline: bool = Field(default=False, description="Use stored replies alone.")
    _meters: list[Meter] = PrivateAttr(default_factory=list)

    def check(self, settings: LlmSettings, model: str) -> None:
        """All that can be known to be wrong without a call."""
        if self.offline:
            return
        if not (key := _key()):
            raise InputError(
                "OPENAI_API_KEY is not set; set it, to anything if the endpoint needs no key."
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError("OPENAI_API_KEY has a character that no key has; copy it again.")
        try:
            checked_endpoint(settings.address)
        except ValueError as error:
            raise InputError(f"OPENAI_BASE_URL is {error}; correct it.") from None
        if (limit := self._limit(settings)) is not None and not limit >= 0:
            raise InputError(f"The budget cannot be {limit}; give an amount of 0 or more.")
        if limit is not None and settings.facts(model).cost(0, 0) is None:
            raise InputError(
                f'A budget needs prices; set input_price and output_price in [llm.models."{model}"].'
            )

    def equip(
        self,
        evaluation: Evaluation,
        settings: LlmSettings,
        progress: Callable[[str], None],
        night: str | None = None,
    ) -> Evaluation:
        """Evaluations that name the same night share one budget, provided that they run one after another."""
        if (llm := evaluation.method.llm) is None:
            return evaluation
        self.check(settings, llm.model)

        def connect(each: Evaluation) -> Caller:
            spent_tonight = spent_by_night(night, each.audience_store, each.run_id) if night else 0
            return self.caller(
                each.audience_store, each.run_id, settings, llm.model, progress, spent_tonight
            )

        return dataclasses.replace(evaluation, connect=connect)

    def caller(
        self,
        audience_store: AudienceStore,
        purpose: str,
        settings: LlmSettings,
        model: str,
        progress: Callable[[str], None],
        spent_tonight: float = 0,
    ) -> Caller:
        """The budget bounds what this purpose has ever cost, what this resource has spent, and what the night has."""
        self.check(settings, model)
        meter, prices, connection = Meter(audience_store, purpose), settings.facts(model), None
        if not self.offline:
            from pipelines.resources.openai_endpoint import (
                OpenAiEndpoint,  # It takes a second to import.
            )

            stored, fresh = meter.lines(), [line for each in self._meters for line in each.fresh]
            spent = max(charged(stored), self.spent + charged(fresh), spent_tonight)
            endpoint = OpenAiEndpoint(settings.address, _key(), settings.timeout)
            budget = Budget(self._limit(settings), spent, largest_overrun(stored + fresh))
            connection = Connection(endpoint, settings, prices, budget, meter, Retrier(settings))
        self._meters.append(meter)
        return Caller(
            Cache(audience_store.replies, settings.address),
            meter,
            settings,
            prices,
            connection,
            progress,
        )

    def _limit(self, settings: LlmSettings) -> float | None:
        return settings.budget if self.budget is None else self.budget


def _key() -> str:
    return os.environ.get("OPENAI_API_KEY", "").strip()
