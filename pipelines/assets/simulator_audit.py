"""The asset group that audits a simulator of individual users, and generated text."""

import datetime as dt
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field

from pipelines.assets.evaluation import explained
from pipelines.assets.experiment import ExperimentResource
from pipelines.assets.metadata import made, of_figures, of_probes
from pipelines.audits.canon.canon_files import read_canon, read_passages
from pipelines.audits.canon.claims import Story
from pipelines.audits.canon.findings import Consistency, Verdict
from pipelines.audits.canon.inference import inference_judge, load_classifier
from pipelines.audits.canon.invented import invented_story
from pipelines.audits.canon.judges import Judge, model_judge
from pipelines.audits.canon.personas import interview
from pipelines.audits.canon.reporting import measure_consistency
from pipelines.audits.interventions.sandbox import training_of
from pipelines.audits.metrics import LEAST_USERS
from pipelines.audits.simulators.audit import SimulatorAudit, keep_simulator_audit
from pipelines.audits.simulators.log_file import pseudonyms
from pipelines.audits.simulators.reporting import Fidelity, fidelity_of
from pipelines.audits.simulators.request import SimulatorRequest
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import Progress
from pipelines.method.answerers.personas import build_personas
from pipelines.method.labels.codebook import build_codebook
from pipelines.method.llm.caller import Caller
from pipelines.resources.home import HomeResource
from pipelines.resources.language_model import LanguageModel

GROUP = "simulator_audit"
_ASSETS: dict[str, tuple[list[str], str]] = {
    "trajectories": (
        [],
        "One row per event of a consenting user. They are read, and never stored.",
    ),
    "simulator_fidelity": (["trajectories"], "One row per figure of behaviour, state and credit."),
    "simulator_probes": (["trajectories"], "One row per probe: its effect, and whether it passed."),
    "canon_verdicts": (
        [],
        "One row per claim in generated text: whether the canon supports or contradicts it.",
    ),
}


class SimulatorConfig(dg.Config):
    log: str | None = Field(
        default=None, description="Trajectories, or a flat log with a row for each event."
    )
    map: dict[str, str] = Field(default={}, description="A flat log's columns, by field.")
    consent: bool = Field(
        default=False, description="Every user in a flat log agreed to take part."
    )
    licence: str | None = Field(
        default=None, description="public-domain or licensed, for all of a flat log's content."
    )
    fast_swipe: float = Field(
        default=3, gt=0, description="In a flat log, the seconds under which a dwell is one."
    )
    continued_within: float = Field(
        default=30, gt=0, le=1e6, description="There, the minutes to the next event."
    )
    split: str | None = Field(
        default=None, description="When the test period begins. By default, after 70% of events."
    )
    simulator: str | None = Field(
        default=None, description="FILE.py:CLASS or MODULE:CLASS. By default, the built-in."
    )
    predictions: str | None = Field(
        default=None, description="A file of predictions, in place of a simulator."
    )
    name: str | None = Field(default=None, description="What the report calls it.")
    private: bool = Field(default=False, description="Keep it off the public site.")
    sample: bool = Field(default=False, description="Use simulated readers and a simulated story.")
    canon: str | None = Field(default=None, description="A canon, as JSON.")
    passages: str | None = Field(
        default=None, description="The generated text that should keep to it."
    )
    audience: str | None = Field(
        default=None, description="Check what the model says as this audience's personas."
    )
    model: str | None = Field(
        default=None, description="The language model, in place of llm.model."
    )
    nli: str | None = Field(
        default=None, description="An inference model's name or folder, to judge in its place."
    )


def simulator_assets(progress: Progress) -> dg.AssetsDefinition:
    specs = [
        dg.AssetSpec(name, deps=deps, description=words, group_name=GROUP)
        for name, (deps, words) in _ASSETS.items()
    ]

    @dg.multi_asset(specs=specs)
    def simulator_audit(
        config: SimulatorConfig, home: HomeResource, language_model: LanguageModel
    ) -> Iterator[dg.MaterializeResult[Any]]:
        with explained():
            request, store, settings = (
                SimulatorRequest(**config.model_dump()),
                home.store,
                home.settings(),
            )
            now, model = dt.datetime.now(dt.UTC), config.model or settings.llm.model
            speakers = (
                ExperimentResource(audience=config.audience).evaluation(home)
                if config.audience
                else None
            )

            @functools.cache
            def caller() -> Caller:
                if not model:
                    raise InputError(
                        "Personas speak through a language model; pass --model, or set llm.model."
                    )
                audience_store, purpose = (
                    speakers.audience_store if speakers else store.canon_judge,
                    f"canon-{now:%Y%m%dT%H%M%S%f}",
                )
                return language_model.caller(audience_store, purpose, settings.llm, model, progress)

            judge: Judge | None = None
            if config.nli:
                judge = inference_judge(
                    load_classifier(config.nli, progress), one_subject=bool(speakers)
                )
            elif model and (config.canon or speakers or config.model):
                judge = model_judge(model, caller())
            study, stories = (
                request.study(pseudonyms(store)),
                _stories(request, speakers, model, caller),
            )
            yield made(
                "trajectories",
                len(study.events) if study else 0,
                notes=study.log.notes if study else [],
            )

            found = fidelity_of(request, study, store, progress) if study else Fidelity()
            figures = {**found.behaviour.figures, **found.state.figures, **found.credit.figures}
            yield made("simulator_fidelity", len(figures), figures=of_figures(figures))
            yield made("simulator_probes", len(found.probes), probes=of_probes(found.probes))

            invented = config.sample or any(story.canon.simulated for story in stories)
            invented |= bool(speakers) and store.manifest.simulated
            consistency, verdicts = Consistency(pending="no canon was given"), list[Verdict]()
            if stories:
                consistency, verdicts = measure_consistency(
                    stories, judge, judge and request.judge(model), simulated=invented
                )
            few = found.split is not None and found.split.test_users < LEAST_USERS
            experiment = speakers is not None and model != (
                speakers.method.llm and speakers.method.llm.model
            )
            audit = SimulatorAudit(
                private=config.private or few or experiment,
                **vars(found),
                measured_at=now,
                name=request.title(model),
                kind=request.kind,
                subject=request.subject,
                audience=config.audience,
                simulated=any(user.simulated for user in study.log.users) if study else invented,
                consistency=consistency,
                verdicts=verdicts,
            )
            path = dg.MetadataValue.path(keep_simulator_audit(store, audit))
        yield made(
            "canon_verdicts", len(verdicts), figures=of_figures(consistency.figures), path=path
        )

    return simulator_audit


def _stories(
    request: SimulatorRequest,
    speakers: Evaluation | None,
    model: str | None,
    caller: Callable[[], Caller],
) -> list[Story]:
    if request.canon and request.passages:
        return [Story.of(read_canon(Path(request.canon)), read_passages(Path(request.passages)))]
    if speakers:
        asking = caller()
        with speakers.locked():
            training = training_of(speakers)
            found = build_personas(
                training, build_codebook(training, speakers.method), speakers.method.persona_count
            )
        return interview(speakers.audience, found.personas, model or "", asking)
    return (
        [Story.of((planted := invented_story(())).canon, planted.passages)]
        if request.sample
        else []
    )
