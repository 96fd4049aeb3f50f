"""The steps of an evaluation with no asset key, so that nothing they do is recorded against a partition."""

import datetime as dt
from typing import Literal

import dagster as dg
from pydantic import Field

from pipelines.assets.evaluation import explained
from pipelines.config.limits import EARLIEST, MAX_TEST_DAYS
from pipelines.config.loading import read_flags
from pipelines.config.settings import Overrides
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import Progress, run_steps, steps_of
from pipelines.evaluation.step_definition import Metadata
from pipelines.evaluation.steps import scores
from pipelines.publishing.site import write_experiment_page
from pipelines.resources.home import HomeResource
from pipelines.resources.language_model import LanguageModel
from pipelines.reviews.audiences import all_audiences
from pipelines.reviews.corpus import current_corpus
from pipelines.scoring.frame import find_frame


class ExperimentResource(dg.ConfigurableResource[None]):
    """What to evaluate, and how its method differs from the configured one."""

    audience: str | None = Field(default=None, description="By default, the home's only audience.")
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
    outside: dict[str, str] | None = Field(
        default=None, description="Set by `hindcast exchange score`."
    )

    def evaluation(self, home: HomeResource) -> Evaluation:
        if self.test_days is not None and not 1 <= self.test_days <= MAX_TEST_DAYS:
            raise InputError(
                f"test_days cannot be {self.test_days}; give a number from 1 to {MAX_TEST_DAYS}."
            )
        days = {name: self._day(name) for name in ("train_start", "train_end")}
        overrides = read_flags(
            Overrides, {name: getattr(self, name) for name in Overrides.model_fields} | days
        )
        store, settings = home.store, home.settings()
        if self.frame:
            frame = find_frame(store, self.frame)
            audience = frame.audience(self.audience)
            return Evaluation.of(
                store, audience, frame.as_of(audience, self._day("as_of")), settings, overrides
            )
        known = all_audiences(store, settings)
        audience = self.audience or (known[0] if len(known) == 1 else "")
        if audience not in known:
            raise InputError(
                f"audience must be one of {', '.join(known) or 'the audiences, once there are any'}; set it."
            )
        as_of = (
            self._day("as_of")
            or current_corpus(store.for_audience(audience), settings.scope(audience)).newest_day
        )
        return Evaluation.of(store, audience, as_of, settings, overrides)

    def _day(self, name: str) -> dt.date | None:
        if (written := getattr(self, name)) is None:
            return None
        try:
            if (
                EARLIEST
                <= (day := dt.date.fromisoformat(written))
                <= dt.datetime.now(dt.UTC).date()
            ):
                return day
        except ValueError:
            pass
        raise InputError(
            f"{name} cannot be {written!r}; give a day up to today, in the form 2025-05-26."
        )


def experiment_op(progress: Progress) -> dg.OpDefinition:
    @dg.op
    def try_method(
        context: dg.OpExecutionContext,
        home: HomeResource,
        experiment: ExperimentResource,
        language_model: LanguageModel,
    ) -> None:
        """Score the audience under the experiment's method, and write its private page."""
        with explained():
            evaluation = language_model.equip(
                experiment.evaluation(home), home.settings().llm, progress
            )
            metadata: Metadata = {}
            for each in filter(None, (evaluation.by_time, evaluation)):
                for taken in run_steps(each, steps_of(each), [], progress):
                    metadata = (taken.metadata or {}) if taken.step is scores else metadata
                    for name, finding in taken.findings.items():
                        context.log.info(
                            "%s %s: %s",
                            name,
                            "passed" if finding.passed else "failed",
                            finding.message,
                        )
                if run := each.stored_run():
                    metadata["page"] = dg.MetadataValue.path(
                        write_experiment_page(home.folder, run, home.settings())
                    )
        context.add_output_metadata(metadata)

    return try_method
