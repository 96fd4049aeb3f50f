"""How a step of an evaluation is declared."""

import functools
import inspect
import pkgutil
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pipelines.evaluation.checks.suite import NotTestable, Suite
from pipelines.evaluation.step_settings import FROM_HIDDEN_REVIEWS, SETTINGS

Check = Callable[..., Suite | NotTestable]
"""A function that takes any of its step's parameters, and the step's result.

The result is passed under the step's name, or as `result`.
"""

T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    """A function whose name is an asset's key, and whose parameters name all that it can read.

    A parameter is either another asset, which makes an edge of the graph, or one of the settings
    in `step_settings.py`, or `reviews_digest`, the hash of the reviews behind the step's inputs.
    """

    compute: Callable[..., Any]
    progress: str
    """What the terminal shows while the step runs."""
    checks: Sequence[Check]

    def __post_init__(self) -> None:
        hidden_settings = FROM_HIDDEN_REVIEWS.intersection(self.parameters)
        has_edge = "heldout_reviews" in self.parameters or "real_answers" in self.parameters
        if hidden_settings and not has_edge:
            raise TypeError(
                f"{self.name} takes {min(hidden_settings)}, which comes from the hidden reviews, "
                "but the graph would show no edge from them."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process finds the step by its name."""
        return pkgutil.resolve_name, (f"{self.compute.__module__}:{self.name}",)

    @property
    def name(self) -> str:
        return self.compute.__name__

    @functools.cached_property
    def parameters(self) -> list[str]:
        return list(inspect.signature(self.compute).parameters)

    @functools.cached_property
    def inputs(self) -> dict[str, type]:
        """The assets that the step reads, each with its type."""
        types = typing.get_type_hints(self.compute)
        not_assets = {*SETTINGS, "reviews_digest"}
        return {name: types[name] for name in self.parameters if name not in not_assets}

    @property
    def result_type(self) -> type:
        """What the step returns when there are enough reviews: `X`, for `X | Insufficient`."""
        returned = typing.get_type_hints(self.compute)["return"]
        alternatives: tuple[type, ...] = typing.get_args(returned) or (returned,)
        return alternatives[0]


def step(progress: str, *, checks: Sequence[Check] = ()) -> Callable[[Callable[..., Any]], Step]:
    """Declare a step. Its result can be read only after all its checks have passed."""
    return lambda compute: Step(compute, progress, checks)


def call_with(function: Callable[..., T], values: Mapping[str, Any]) -> T:
    """Call a step or a check with just the values that its parameters name."""
    return function(**{name: values[name] for name in inspect.signature(function).parameters})
