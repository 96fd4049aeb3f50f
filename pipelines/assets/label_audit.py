"""The asset group that audits the labels."""

import datetime as dt
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import dagster as dg
import polars as pl
from pydantic import Field

from pipelines.assets.evaluation import explained
from pipelines.assets.experiment import ExperimentResource
from pipelines.assets.metadata import made, table
from pipelines.audits.labels import returns
from pipelines.audits.labels.archive import keep_audit
from pipelines.audits.labels.labelled import of_labelled_set
from pipelines.audits.labels.labellers import default_labeller, model_labeller
from pipelines.audits.labels.reporting import audit_of
from pipelines.audits.labels.rounds import FixtureKind
from pipelines.audits.labels.subjects import LabelSubject, of_audience
from pipelines.errors import InputError
from pipelines.evaluation.runner import Progress
from pipelines.resources.home import HomeResource
from pipelines.resources.language_model import LanguageModel

GROUP = "label_audit"
_ASSETS = {
    "label_ratings": (
        ["raw_reviews"],
        "One row per rater and item, from the filled sheets or a labelled set.",
    ),
    "label_consensus": (
        ["label_ratings"],
        "One row per review and topic: the label that the raters come to.",
    ),
    "label_predictions": (
        ["raw_reviews"],
        "One row per review and topic: the labeller's label, or unknown.",
    ),
    "label_scores": (
        ["label_consensus", "label_predictions"],
        "One row per fixture and task, with its figures.",
    ),
}


class LabelAuditConfig(dg.Config):
    audience: str | None = Field(default=None, description="By default, the home's only audience.")
    sheets: list[str] = Field(
        default=[], description="Filled sheets, besides those in ratings/AUDIENCE/."
    )
    strict: bool = Field(
        default=True, description="Fail, after the audit, if a file in that folder is unusable."
    )
    labelled: str | None = Field(
        default=None, description="A labelled set, in place of an audience's ratings."
    )
    fixture: str | None = Field(
        default=None, description="What that set is: holdout or regression."
    )
    map: dict[str, str] = Field(default={}, description="Its columns, by field or theme.")
    where: dict[str, str] = Field(default={}, description="Which of its rows, by column.")
    labeller: Literal["default", "llm"] = Field(default="default", description="What to audit.")
    model: str | None = Field(
        default=None, description="The language model, in place of llm.model."
    )

    def subject(
        self, home: HomeResource, now: dt.datetime
    ) -> tuple[LabelSubject, list[str], list[str]]:
        """With notes on the sheets, and why any in the folder was left."""
        settings = home.settings()
        if self.labelled:
            if self.audience or self.sheets or self.fixture not in ("holdout", "regression"):
                raise InputError(
                    "--labelled goes with --fixture holdout or regression, and no audience or sheets."
                )
            kind: FixtureKind = "holdout" if self.fixture == "holdout" else "regression"
            found = of_labelled_set(
                home.store, Path(self.labelled), kind, self.map, self.where, settings.themes
            )
            return found, [], []
        if self.fixture or self.map or self.where:
            raise InputError(
                "--fixture, --map and --where are for --labelled FILE; a sheet knows its own round."
            )
        evaluation = ExperimentResource(audience=self.audience).evaluation(home)
        audience_store, settled = (
            evaluation.audience_store,
            now - dt.timedelta(seconds=settings.inbox.settle_seconds * self.strict),
        )
        with evaluation.locked(), home.store.lock(f"labels-{audience_store.audience}"):
            dropped = returns.waiting(
                audience_store, home.folder.ratings / audience_store.audience, settled
            )
            notes, refusals = returns.load(
                audience_store, [Path(each) for each in self.sheets], list(dropped)
            )
            if refusals and not returns.answers_of(audience_store):
                raise InputError(refusals[0])
            return of_audience(evaluation), notes, refusals


def label_assets(progress: Progress) -> dg.AssetsDefinition:
    specs = [
        dg.AssetSpec(name, deps=deps, description=words, group_name=GROUP)
        for name, (deps, words) in _ASSETS.items()
    ]

    @dg.multi_asset(specs=specs)
    def label_audit(
        config: LabelAuditConfig, home: HomeResource, language_model: LanguageModel
    ) -> Iterator[dg.MaterializeResult[Any]]:
        with explained():
            settings, now = home.settings(), dt.datetime.now(dt.UTC)
            if not (model := config.model or settings.llm.model) and config.labeller == "llm":
                raise InputError("--labeller llm needs a model; pass --model, or set llm.model.")
            if config.model and config.labeller != "llm":
                raise InputError("--model is for a language model; add --labeller llm.")
            model = model if config.labeller == "llm" else None
            subject, notes, refusals = config.subject(home, now)
            cases = pl.concat(batch.cases for batch in subject.batches)
            rows = (
                sum(each.table.n_unique(["item", "rater"]) for each in subject.answers)
                or cases["item"].n_unique()
            )
            yield made("label_ratings", rows, subject=subject.name, notes=notes + refusals)
            yield made(
                "label_consensus", cases["real"].count(), undecided=cases["real"].null_count()
            )

            progress("Labelling")
            labeller = default_labeller(settings.labels.min_words)
            if model:
                purpose = f"labels-{now:%Y%m%dT%H%M%S%f}"
                labeller = model_labeller(
                    model,
                    language_model.caller(
                        subject.audience_store, purpose, settings.llm, model, progress
                    ),
                )
            cases = pl.concat(labeller(batch) for batch in subject.batches)
            yield made("label_predictions", len(cases), unknown=cases["said"].null_count())

            progress("Measuring agreement")
            simulated = bool(subject.audience) and home.store.manifest.simulated
            audit = audit_of(subject, cases, model, now, simulated=simulated)
            with home.store.lock(f"labels-{subject.audience_store.audience}"):
                path = keep_audit(subject.audience_store, audit)
            figures = [
                {"fixture": kind, "task": task, "kappa": score.kappa.value}
                | score.model_dump(include={"reviews", "coverage", "accuracy", "end_to_end"})
                for kind, fixture in audit.fixtures.items()
                for task, score in fixture.tasks.items()
            ]
            yield made(
                "label_scores",
                len(figures),
                figures=table(figures),
                path=dg.MetadataValue.path(path),
            )
            if refusals and config.strict:
                raise InputError(refusals[0])

    return label_audit
