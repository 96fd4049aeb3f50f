"""The asset group that intervenes on an audience."""

import datetime as dt
from collections.abc import Iterator
from typing import Any

import dagster as dg
from pydantic import Field

from pipelines.assets.evaluation import explained
from pipelines.assets.experiment import ExperimentResource
from pipelines.assets.metadata import made, of_probes
from pipelines.audits.interventions.audit import Interventions, keep_interventions
from pipelines.audits.interventions.engines import Engine, LocalEngine, ModelEngine
from pipelines.audits.interventions.probes import run_probes
from pipelines.audits.interventions.sandbox import sandbox, training_of
from pipelines.evaluation.runner import Progress
from pipelines.resources.home import HomeResource
from pipelines.resources.language_model import LanguageModel

GROUP = "interventions"
_ASSETS = {
    "intervention_personas": (
        ["raw_reviews"],
        "One row per persona, from a throwaway copy of the training window.",
    ),
    "intervention_probes": (
        ["intervention_personas"],
        "One row per probe: its effect, and whether it passed.",
    ),
}


class InterventionsConfig(dg.Config):
    audience: str | None = Field(default=None, description="By default, the home's only audience.")
    as_of: str | None = Field(
        default=None, description="YYYY-MM-DD. By default, the newest review's day."
    )
    engine: str | None = Field(
        default=None, description="local or llm. By default, the configured one."
    )
    model: str | None = Field(default=None, description="The language model's name.")
    mode: str | None = Field(default=None, description="shares, logprobs or text.")


def intervention_assets(progress: Progress) -> dg.AssetsDefinition:
    specs = [
        dg.AssetSpec(name, deps=deps, description=words, group_name=GROUP)
        for name, (deps, words) in _ASSETS.items()
    ]

    @dg.multi_asset(specs=specs)
    def interventions(
        config: InterventionsConfig, home: HomeResource, language_model: LanguageModel
    ) -> Iterator[dg.MaterializeResult[Any]]:
        with explained():
            evaluation, now = (
                ExperimentResource(**config.model_dump()).evaluation(home),
                dt.datetime.now(dt.UTC),
            )
            method = evaluation.method
            engine: Engine = LocalEngine(method.retriever)
            if llm := method.llm:
                purpose = f"interventions-{now:%Y%m%dT%H%M%S%f}"
                caller = language_model.caller(
                    evaluation.audience_store, purpose, home.settings().llm, llm.model, progress
                )
                engine = ModelEngine(llm, caller)
            with evaluation.locked(), sandbox(training_of(evaluation), method) as box:
                scene = box.scene()
                yield made(
                    "intervention_personas", len(scene.personas.personas), reviews=len(box.reviews)
                )
                audit = Interventions(
                    audience=evaluation.audience,
                    as_of=evaluation.as_of,
                    measured_at=now,
                    simulated=home.store.manifest.simulated,
                    experiment=llm != home.settings().method(audience=evaluation.audience).llm,
                    engine="llm" if llm else "local",
                    model=llm and llm.model,
                    mode=llm and llm.mode,
                    reviews=len(box.reviews),
                    personas=len(scene.personas.personas),
                    questions=len(scene.questions),
                    probes=list(run_probes(box, scene, engine, progress)),
                )
                path = dg.MetadataValue.path(keep_interventions(evaluation.audience_store, audit))
        yield made(
            "intervention_probes", len(audit.probes), probes=of_probes(audit.probes), path=path
        )

    return interventions
