"""A step as a Dagster asset of a partition, or as an op of an experiment."""

import contextlib
import datetime as dt
import inspect
import warnings
from collections.abc import Callable, Iterator
from typing import cast

import dagster as dg
from pydantic import Field

from pipelines.assets.partitions import Evaluation
from pipelines.assets.step import Check, Step
from pipelines.checks.suite import Finding
from pipelines.config.settings import Overrides, PersonaKind
from pipelines.errors import HindcastError
from pipelines.resources.home import HomeResource

Progress = Callable[[str], None]

GROUP = "accuracy"
"""One group, so that the UI shows the whole lineage unfolded: it is the argument against leakage."""


class ExperimentResource(dg.ConfigurableResource[None]):
    """What to evaluate, and how its method differs from the configured one. Dates are YYYY-MM-DD."""

    audience: str
    as_of: str
    test_days: int | None = None
    train_start: str | None = None
    train_end: str | None = None
    personas: str = Field(default="leakage-safe", description="leakage-safe or production")

    def evaluation(self, home: HomeResource) -> Evaluation:
        overrides = Overrides(
            test_days=self.test_days,
            train_start=dt.date.fromisoformat(self.train_start) if self.train_start else None,
            train_end=dt.date.fromisoformat(self.train_end) if self.train_end else None,
            personas=cast(PersonaKind, self.personas),
        )
        return Evaluation.of(home.store, self.audience, dt.date.fromisoformat(self.as_of), home.settings(), overrides)


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Show an expected failure in the UI by its sentence, and never retry it."""
    try:
        yield
    except HindcastError as error:
        raise dg.Failure(str(error), allow_retries=False) from error


def as_asset(step: Step, partitions: dg.PartitionsDefinition, progress: Progress) -> dg.AssetsDefinition:
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):  # For results by partition.
        check_specs = [
            dg.AssetCheckSpec(
                check.__name__, asset=step.name, description=check.__doc__, blocking=True, partitions_def=partitions
            )
            for check in step.checks
        ]
    spec = dg.AssetSpec(
        step.name,
        deps=list(step.inputs),
        description=inspect.getdoc(step.compute),
        group_name=GROUP,
        partitions_def=partitions,
    )

    # Only in a subsettable asset are results optional, and a check that did not run must not be shown as passed.
    @dg.multi_asset(name=step.name, specs=[spec], check_specs=check_specs, can_subset=True)
    def asset(
        context: dg.AssetExecutionContext, home: HomeResource
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        progress(step.progress)
        key = cast(dg.MultiPartitionKey, context.partition_key).keys_by_dimension
        selected = {check.name for check in context.selected_asset_check_keys}
        results: list[dg.AssetCheckResult] = []

        def report(check: Check, finding: Finding) -> None:
            if check.__name__ in selected:
                results.append(
                    dg.AssetCheckResult(check_name=check.__name__, passed=finding.passed, description=finding.message)
                )

        try:
            with explained():
                as_of = dt.date.fromisoformat(key["as_of"])
                evaluation = Evaluation.of(home.store, key["audience"], as_of, home.settings())
                if context.selected_asset_keys:
                    yield dg.MaterializeResult(metadata=step.run(evaluation, report))
                else:
                    step.recheck(evaluation, report)
        except dg.Failure:
            yield from results
            raise
        yield from results

    return asset


def as_op(step: Step, progress: Progress) -> dg.OpDefinition:
    """The same step with no asset key, so that nothing it does is recorded against a partition."""

    @dg.op(name=f"try_{step.name}", description=inspect.getdoc(step.compute), ins={"after": dg.In(dg.Nothing)})
    def op(context: dg.OpExecutionContext, home: HomeResource, experiment: ExperimentResource) -> None:
        def report(check: Check, finding: Finding) -> None:
            context.log.info("%s %s: %s", check.__name__, "passed" if finding.passed else "failed", finding.message)

        with explained():
            evaluation = experiment.evaluation(home)
            if step.name != ("personas" if evaluation.method.personas == "production" else "production_personas"):
                progress(step.progress)
                context.add_output_metadata(step.run(evaluation, report))

    return op
