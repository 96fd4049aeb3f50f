"""The language model, whose key stays in the environment, where the Dagster UI cannot show it."""

import dataclasses
import math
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
    """An OpenAI-compatible endpoint, set by `[llm]`, `OPENAI_BASE_URL` and `OPENAI_API_KEY`."""

    budget: float | None = Field(default=None, description="In place of llm.budget.")
    spent: float = Field(
        default=0, description="How much of the budget earlier Dagster runs have used."
    )
    offline: bool = Field(default=False, description="Use stored replies alone.")
    _meters: list[Meter] = PrivateAttr(default_factory=list)

    def check(self, settings: LlmSettings, model: str) -> None:
        """Refuse a key, address or budget that can be seen to be wrong without making a call."""
        if self.offline:
            return
        key = _api_key()
        if not key:
            raise InputError(
                "OPENAI_API_KEY is not set; set it, to anything if the endpoint needs no key."
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError("OPENAI_API_KEY has a character that no key has; copy it again.")
        try:
            checked_endpoint(settings.address)
        except ValueError as error:
            raise InputError(f"OPENAI_BASE_URL is {error}; correct it.") from None
        limit = self._limit(settings)
        if limit is None:
            return
        if math.isnan(limit) or limit < 0:
            raise InputError(f"The budget cannot be {limit}; give an amount of 0 or more.")
        if settings.facts(model).cost(0, 0) is None:
            raise InputError(
                "A budget needs prices; "
                f'set input_price and output_price in [llm.models."{model}"].'
            )

    def attach_to(
        self,
        evaluation: Evaluation,
        settings: LlmSettings,
        progress: Callable[[str], None],
        night: str | None = None,
    ) -> Evaluation:
        """The evaluation, able to call this model if its method uses one.

        Evaluations that name the same night share one budget, provided that they run in turn.
        """
        llm = evaluation.method.llm
        if llm is None:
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
        """A caller whose calls are metered under `purpose`, such as a run's id.

        The budget limits each of three totals: what this purpose has ever cost, what this resource
        has spent, and what the night has spent.
        """
        self.check(settings, model)
        meter = Meter(audience_store, purpose)
        prices = settings.facts(model)
        connection = None
        if not self.offline:
            from pipelines.resources.openai_endpoint import OpenAiEndpoint  # Slow to import.

            endpoint = OpenAiEndpoint(settings.address, _api_key(), settings.timeout)
            budget = self._budget(settings, meter, spent_tonight)
            connection = Connection(endpoint, settings, prices, budget, meter, Retrier(settings))
        self._meters.append(meter)
        cache = Cache(audience_store.replies, settings.address)
        return Caller(cache, meter, settings, prices, connection, progress)

    def _budget(self, settings: LlmSettings, meter: Meter, spent_tonight: float) -> Budget:
        for_this_purpose = meter.lines()
        by_this_resource = [line for each in self._meters for line in each.fresh]
        spent = max(
            charged(for_this_purpose), self.spent + charged(by_this_resource), spent_tonight
        )
        overrun = largest_overrun(for_this_purpose + by_this_resource)
        return Budget(self._limit(settings), spent, overrun)

    def _limit(self, settings: LlmSettings) -> float | None:
        return settings.budget if self.budget is None else self.budget


def _api_key() -> str:
    return os.environ.get("OPENAI_API_KEY", "").strip()
