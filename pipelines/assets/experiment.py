"""An experiment: the steps of an evaluation as a plain op, which changes no partition."""

import contextlib
import dataclasses
import datetime as dt
import warnings
from typing import Any, Literal

import dagster as dg
from pydantic import Field

from pipelines.assets.failures import HindcastFailure, as_dagster_failure, for_ui
from pipelines.assets.metadata import Metadata, check_metadata
from pipelines.assets.step_metadata import step_metadata
from pipelines.config.limits import EARLIEST, MAX_TEST_DAYS
from pipelines.config.loading import read_flags
from pipelines.config.settings import Overrides
from pipelines.errors import InputError, RefusalError
from pipelines.evaluation.checks.suite import CheckResult
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import Progress, run_steps, steps_of
from pipelines.evaluation.steps import UNSEEN_ALONE, scores, unseen_scores
from pipelines.publishing.site import write_experiment_page
from pipelines.resources.home import HomeResource
from pipelines.resources.language_model import LanguageModel
from pipelines.reviews.audiences import all_audiences
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.frame import find_frame


class ExperimentResource(dg.ConfigurableResource[None]):
    """What to evaluate, and how its method differs from the configured one."""

    audience: str | None = Field(default=None, description="By default, each audience in turn.")
    as_of: str | None = Field(
        default=None, description="YYYY-MM-DD. By default, the newest review's day."
    )
    test_days: int | None = Field(default=None, description="The test window's length.")
    train_start: str | None = Field(
        default=None, description="The first day of training, as YYYY-MM-DD."
    )
    train_end: str | None = Field(
        default=None, description="The last day of training, as YYYY-MM-DD."
    )
    personas: Literal["leakage-safe", "production"] = Field(
        default="leakage-safe", description="Production personas also see the held-out reviews."
    )
    split: Literal["time", "random"] = Field(
        default="time", description="A random split is scored beside one by time."
    )
    engine: str | None = Field(
        default=None, description="local or llm. By default, the configured one."
    )
    model: str | None = Field(default=None, description="The language model's name.")
    mode: str | None = Field(default=None, description="shares, logprobs or text.")
    retriever: str | None = Field(default=None, description="keyword, vector or hybrid.")
    frame: str | None = Field(default=None, description="A frozen frame, as NAME or NAME@VERSION.")
    unseen: bool = Field(
        default=False, description="Score only the new questions, on themes that are removed."
    )
    outside: dict[str, str] | None = Field(
        default=None, description="Set by `hindcast exchange score`."
    )

    def evaluations(self, home: HomeResource) -> list[Evaluation]:
        """An evaluation of the audience that is named, or else one of each audience."""
        if self.frame:
            audiences = find_frame(home.store, self.frame).audiences()
        else:
            audiences = all_audiences(home.store, home.settings())
        if self.audience or not audiences:
            return [self.evaluation(home)]
        return [self._evaluation_of(audience, home) for audience in audiences]

    def evaluation(self, home: HomeResource) -> Evaluation:
        """The evaluation of the audience that is named, or else of the only one."""
        return self._evaluation_of(self.audience, home)

    def _evaluation_of(self, named: str | None, home: HomeResource) -> Evaluation:
        """Check the options, fill in their defaults, and return what they describe."""
        overrides = self._overrides()
        store, settings = home.store, home.settings()
        if self.frame:
            frame = find_frame(store, self.frame)
            audience = frame.audience(named)
            as_of = frame.as_of(audience, self._day("as_of"))
        else:
            audience = _choose_audience(named, all_audiences(store, settings))
            corpus = current_corpus(store.for_audience(audience), settings.scope(audience))
            as_of = self._day("as_of") or corpus.newest_day
        if self.unseen and (self.frame or self.outside or overrides.personas == "production"):
            raise InputError("unseen cannot go with a frame or production personas; leave one out.")
        evaluation = Evaluation.of(store, audience, as_of, settings, overrides)
        return dataclasses.replace(evaluation, asks_unseen=self.unseen)

    def _overrides(self) -> Overrides:
        if self.test_days is not None and not 1 <= self.test_days <= MAX_TEST_DAYS:
            raise InputError(
                f"test_days cannot be {self.test_days}; give a number from 1 to {MAX_TEST_DAYS}."
            )
        options = {name: getattr(self, name) for name in Overrides.model_fields}
        days = {name: self._day(name) for name in ("train_start", "train_end")}
        return read_flags(Overrides, options | days)

    def _day(self, option: str) -> dt.date | None:
        """The value of an option that holds a day."""
        text = getattr(self, option)
        if text is None:
            return None
        with contextlib.suppress(ValueError):
            day = dt.date.fromisoformat(text)
            if EARLIEST <= day <= dt.datetime.now(dt.UTC).date():
                return day
        raise InputError(
            f"{option} cannot be {text!r}; give a day up to today, in the form 2025-05-26."
        )


def _choose_audience(named: str | None, known: list[str]) -> str:
    if not named and len(known) == 1:
        return known[0]
    if named and named in known:
        return named
    choices = ", ".join(known) or "the audiences, once there are any"
    raise InputError(f"audience must be one of {choices}; set it.")


def default_run_config() -> dict[str, Any]:
    """Every option that a person sets, at its default, for the Launchpad to open with.

    Left to itself, the Launchpad hides each field whose default is None.
    """
    options = {name: field.default for name, field in ExperimentResource.model_fields.items()}
    del options["outside"]
    return {"resources": {"experiment": {"config": options}}}


def experiment_op(progress: Progress) -> dg.OpDefinition:
    @dg.op
    def try_method(
        context: dg.OpExecutionContext,
        home: HomeResource,
        experiment: ExperimentResource,
        language_model: LanguageModel,
    ) -> None:
        """Score each audience under the experiment's method, and write its private page."""
        metadata: Metadata = {}
        with as_dagster_failure():
            evaluations = experiment.evaluations(home)
            for planned in evaluations:
                evaluation = language_model.attach_to(planned, home.settings().llm, progress)
                if evaluation.by_time and not evaluation.asks_unseen:
                    _run_experiment(context, home, evaluation.by_time, progress)
                shown = _run_experiment(context, home, evaluation, progress)
                prefix = f"{evaluation.audience}/" if len(evaluations) > 1 else ""
                metadata |= {prefix + name: value for name, value in shown.items()}
        context.add_output_metadata(metadata)

    return try_method


def _run_experiment(
    context: dg.OpExecutionContext, home: HomeResource, evaluation: Evaluation, progress: Progress
) -> Metadata:
    """Run every step, report each check's result, and return the metadata of the scores."""
    metadata: Metadata = {}
    to_make = UNSEEN_ALONE if evaluation.asks_unseen else steps_of(evaluation)
    for result in run_steps(evaluation, to_make, [], progress):
        if result.step in (scores, unseen_scores):
            metadata = step_metadata(evaluation, result)
            if isinstance(result.value, Insufficient):
                context.log.warning("Not scored: %s", for_ui(result.value.reason))
        for name, check in result.checks.items():
            _report_check(context, evaluation, result.step.name, name, check)
    run = evaluation.stored_run()
    if run:
        page = write_experiment_page(home.folder, run, home.settings())
        metadata["page"] = dg.MetadataValue.path(page)
    return metadata


def _report_check(
    context: dg.OpExecutionContext, evaluation: Evaluation, step: str, name: str, check: CheckResult
) -> None:
    """Log a check's result as an event, and fail the run by that check's name if it did not pass.

    An asset check's result would count for a partition, which an experiment must not touch.
    """
    verdict = "passed" if check.passed else "failed"
    description = f"The Great Expectations check {name} {verdict} on {step}. {check.message}"
    metadata = {
        "audience": evaluation.audience,
        "as_of": str(evaluation.as_of),
        **check_metadata(check),
    }
    # Dagster deprecates this event in favour of asset checks, and has no other for a plain op.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        context.log_event(dg.ExpectationResult(check.passed, name, for_ui(description), metadata))
    if not check.passed:
        metadata = {"check": name, "validated_by": "Great Expectations", **metadata}
        raise HindcastFailure(RefusalError(check.message), metadata, description=description)
