"""One step of an evaluation: load trusted inputs, compute, check, and only then move the pointer."""

import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pipelines.errors import RefusalError
from pipelines.evaluation.checks.suite import CheckResult
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.results import load_result, save_result
from pipelines.evaluation.step_records import StepRecord
from pipelines.reviews.windows import Insufficient

Check = Callable[..., CheckResult]
Findings = dict[str, CheckResult]
Metadata = dict[str, Any]

_AMBIENT = {"evaluation", "method", "windows", "reviews_digest"}


@dataclass(frozen=True)
class Step:
    """A function whose name is its asset's key, and whose parameters name the assets that it reads.

    It may also take `evaluation`, `method`, `windows` and `reviews_digest`. A check takes any of the same, and the
    step's own result under its name or as `result`.
    """

    compute: Callable[..., Any]
    progress: str
    describe: Callable[[Any], Metadata]
    checks: Sequence[Check]
    commit: Callable[[Any, Evaluation], Any] | None

    @property
    def name(self) -> str:
        return self.compute.__name__

    @property
    def inputs(self) -> dict[str, type]:
        return {
            name: kind
            for name, kind in typing.get_type_hints(self.compute).items()
            if name not in {*_AMBIENT, "return"}
        }

    def run(self, evaluation: Evaluation, findings: Findings) -> Metadata:
        """Make the step's result current, and describe it. A shortage of reviews upstream is passed on."""
        values, ancestry = self._load(evaluation)
        shortages = [value for value in values.values() if isinstance(value, Insufficient)]
        result = shortages[0] if shortages else _call(self.compute, values)
        self._check(result, values, ancestry, findings)
        if self.commit:
            result = self.commit(result, evaluation)
        insufficient, saved = (
            isinstance(result, Insufficient),
            save_result(evaluation.audience_store, result),
        )
        evaluation.step_records.record(
            self.name,
            StepRecord(status="insufficient" if insufficient else "done", result=saved, **ancestry),
        )
        return self.summarise(evaluation, result)

    def summarise(self, evaluation: Evaluation, result: object) -> Metadata:
        described = (
            _describe_shortage(result)
            if isinstance(result, Insufficient)
            else self.describe(result)
        )
        return described | ({"simulated": True} if evaluation.store.manifest.simulated else {})

    def current(self, evaluation: Evaluation) -> Any:
        returns = typing.get_type_hints(self.compute)["return"]
        entry = evaluation.step_records.trusted(self.name)[self.name]
        return load_result(
            evaluation.audience_store, entry, next(iter(typing.get_args(returns)), returns)
        )

    def recheck(self, evaluation: Evaluation, findings: Findings) -> None:
        """Run the checks on the current result, without making it again."""
        self._check(self.current(evaluation), *self._load(evaluation), findings)

    def _check(
        self, result: object, values: dict[str, Any], ancestry: dict[str, Any], findings: Findings
    ) -> None:
        for check in () if isinstance(result, Insufficient) else self.checks:
            findings[check.__name__] = finding = _call(
                check, values | {self.name: result, "result": result}
            )
            if not finding.passed:
                values["evaluation"].step_records.record(
                    self.name, StepRecord(status="refused", result=finding.message, **ancestry)
                )
                raise RefusalError(finding.message)

    def _load(self, evaluation: Evaluation) -> tuple[dict[str, Any], dict[str, Any]]:
        """The values that the step may take, and the record of where they came from."""
        method, inputs = evaluation.method, self.inputs
        stand_ins = {"personas": "production_personas"} if method.personas == "production" else {}
        sources = {name: stand_ins.get(name, name) for name in inputs if name != "raw_reviews"}
        entries = evaluation.step_records.trusted(*sources.values())
        values = {
            name: load_result(evaluation.audience_store, entries[step], inputs[name])
            for name, step in sources.items()
        }
        if "raw_reviews" in inputs:
            values["raw_reviews"], reviews = evaluation.reviews, evaluation.reviews_digest
        else:
            reviews = next(iter(entries.values())).reviews
        values |= {
            "evaluation": evaluation,
            "method": method,
            "windows": evaluation.windows,
            "reviews_digest": reviews,
        }
        results = {step: entry.result for step, entry in entries.items()}
        return values, {"method": method.digest, "reviews": reviews, "inputs": results}


def step(
    progress: str,
    describe: Callable[[Any], Metadata],
    *,
    checks: Sequence[Check] = (),
    commit: Callable[[Any, Evaluation], Any] | None = None,
) -> Callable[[Callable[..., Any]], Step]:
    """Declare a step. `commit` stores whatever must outlive the working files, once the checks have passed."""
    return lambda compute: Step(compute, progress, describe, checks, commit)


def _call(function: Callable[..., Any], values: Mapping[str, Any]) -> Any:
    return function(**{name: values[name] for name in inspect.signature(function).parameters})


def _describe_shortage(outcome: Insufficient) -> Metadata:
    return {
        "outcome": outcome.status,
        "reason": outcome.reason,
        **outcome.holdout.model_dump(mode="json"),
    }
