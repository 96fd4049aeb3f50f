"""`[llm]`: which language model answers for the personas, how it is asked, and its budget."""

import datetime as dt
import hashlib
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from pipelines.config.names import Label
from pipelines.config.section import Section
from pipelines.errors import InputError

Mode = Literal["shares", "logprobs", "text"]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]

OPENAI = "https://api.openai.com/v1"


def checked_endpoint(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url):
        raise ValueError(f"not an address such as {OPENAI}, with no password or query")
    return url.rstrip("/")


class ModelFacts(Section):
    """What the user says about a model. Prices are per million tokens, in the budget's currency."""

    knowledge_cutoff: dt.date | None = Field(None, strict=False)
    input_price: Amount | None = None
    output_price: Amount | None = None

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        if self.input_price is None or self.output_price is None:
            return None
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6


class Asking(Section):
    """How a model is asked: the settings that can change an answer."""

    mode: Mode = "shares"
    repeats: int = Field(1, ge=1, le=100)
    quotes: int = Field(4, ge=0, le=50)
    seed: int = 0
    max_tokens: int | None = Field(None, ge=1)
    """The longest reply, reasoning included. If it is not set, the limit grows to fit the model."""
    temperature: Amount | None = None
    reasoning_effort: str | None = None
    tolerance: Amount = 0.1
    """How far a reply's shares, or its options' probabilities, may sum from 1."""


class LlmMethod(Asking):
    """The language model's part of a run's `Method`."""

    model: str
    endpoint: str
    """A hash of the address. One name can mean two models at two addresses, but the address itself
    must stay out of a run's method, which is public."""
    knowledge_cutoff: dt.date | None


class LlmSettings(Asking):
    model: Label | None = None
    base_url: Annotated[str, AfterValidator(checked_endpoint)] | None = None
    models: dict[str, ModelFacts] = {}
    budget: Amount | None = None
    concurrency: int = Field(8, ge=1, le=256)
    timeout: float = Field(600, gt=0, le=3600)
    attempts: int = Field(5, ge=1, le=20)
    """How many times a call is tried while the endpoint fails."""
    asks: int = Field(3, ge=1, le=10)
    """How many times a question is asked while the reply is invalid."""
    longest_wait: float = Field(300, ge=0, le=86_400)

    @property
    def address(self) -> str:
        return (self.base_url or OPENAI).rstrip("/")

    def facts(self, model: str) -> ModelFacts:
        return self.models.get(model, ModelFacts())

    def method(self, model: str | None, mode: Mode | None) -> LlmMethod:
        """The method for these settings, with the `--model` and `--mode` flags applied."""
        model = model or self.model
        if not model:
            raise InputError("The llm engine needs a model; give --model NAME, or set llm.model.")
        return LlmMethod(
            **self.model_dump(include=set(Asking.model_fields) - {"mode"}),
            mode=mode or self.mode,
            model=model,
            endpoint=hashlib.sha256(self.address.encode()).hexdigest()[:12],
            knowledge_cutoff=self.facts(model).knowledge_cutoff,
        )
