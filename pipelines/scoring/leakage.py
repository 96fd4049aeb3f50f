"""Whether the answerer can have seen the reviews that it is scored on."""

import datetime as dt
from collections import defaultdict
from collections.abc import Mapping
from typing import Protocol

from pipelines.config.llm import LlmMethod, Mode
from pipelines.reviews.windows import Holdout
from pipelines.store.files import Document


class Model(Document):
    """The language model that answered."""

    name: str
    mode: Mode
    knowledge_cutoff: dt.date | None

    @classmethod
    def of(cls, llm: LlmMethod) -> "Model":
        return cls(name=llm.model, mode=llm.mode, knowledge_cutoff=llm.knowledge_cutoff)


class Leakage(Document):
    leakage_safe: bool | None
    """Whether the answerer cannot have seen the hidden reviews. Null if that is unverified."""
    leakage_reason: str | None = None
    """Why `leakage_safe` is false or null."""


class HasLeakage(Protocol):
    """A run, or any figure that is drawn from runs."""

    @property
    def leakage_safe(self) -> bool | None: ...

    @property
    def leakage_reason(self) -> str | None: ...


def judge_leakage(
    holdout: Holdout, model: Model | None, outside: str | None, *, given_hidden: bool, sealed: bool
) -> Leakage:
    """Decide whether an answerer is leakage-safe, known to leak, or unverified.

    The local engine can be safe, and so can a model whose stated cut-off precedes the test window,
    and outside answers that were `sealed` before that window began.
    `given_hidden` says that Hindcast itself put hidden reviews into the personas or into a pack.
    """
    if holdout.method == "random":
        return _leak("it learned from reviews that were written after the hidden ones")
    if model and model.knowledge_cutoff and model.knowledge_cutoff >= holdout.test_start:
        return _leak(f"{model.name} may have read the answers")
    if given_hidden and outside:
        return _leak("a pack that has been exported holds some of the hidden reviews")
    if given_hidden:
        return _leak("its personas were built from the held-out reviews too")
    if outside and not sealed:
        return _unverified(
            "Hindcast cannot see what an outside audience has read, "
            "and the hidden reviews may be public"
        )
    if model and model.knowledge_cutoff is None:
        return _unverified(
            f"{model.name} has no stated knowledge cut-off, so it may have read the hidden reviews"
        )
    return Leakage(leakage_safe=True)


def combined_leakage(parts: Mapping[str, HasLeakage]) -> Leakage:
    """The leakage of a figure over several runs, which is that of the worst run.

    A known leak is worse than an unverified run. The keys of `parts` name the runs, and a reason
    says which runs it applies to, unless it applies to all.
    """
    for status in (False, None):
        names_by_reason = defaultdict(list)
        for name, part in parts.items():
            if part.leakage_safe is status:
                names_by_reason[part.leakage_reason].append(name)
        reasons = [
            str(reason) if len(names) == len(parts) else f"for {', '.join(names)}, {reason}"
            for reason, names in names_by_reason.items()
        ]
        if reasons:
            return Leakage(leakage_safe=status, leakage_reason=", and ".join(reasons))
    return Leakage(leakage_safe=True)


def _leak(reason: str) -> Leakage:
    return Leakage(leakage_safe=False, leakage_reason=reason)


def _unverified(reason: str) -> Leakage:
    return Leakage(leakage_safe=None, leakage_reason=reason)
