"""Running the interventions on a throwaway copy of an audience's training reviews."""

from pipelines.audits.figures import probe_rows
from pipelines.audits.interface import AssetSummary, AuditContext, AuditResult
from pipelines.audits.interventions.audit import Interventions, save_interventions
from pipelines.audits.interventions.definition import InterventionsRequest
from pipelines.audits.interventions.engines import LocalEngine, ModelEngine, ProbedEngine
from pipelines.audits.interventions.probes import run_probes
from pipelines.audits.interventions.sandbox import open_sandbox, sufficient_training


def run_audit(request: InterventionsRequest, context: AuditContext) -> AuditResult:
    """Run every probe on the requested engine, and store the results."""
    evaluation = context.find_evaluation(**request.model_dump())
    method = evaluation.method
    llm = method.llm
    engine: ProbedEngine
    if llm:
        engine = ModelEngine(llm, context.caller(evaluation.audience_store, llm.model))
    else:
        engine = LocalEngine(method.retriever)

    with evaluation.locked(), open_sandbox(sufficient_training(evaluation), method) as sandbox:
        inputs = sandbox.engine_inputs()
        audit = Interventions(
            audience=evaluation.audience,
            as_of=evaluation.as_of,
            measured_at=context.started_at,
            simulated=context.store.manifest.simulated,
            experiment=llm != context.settings.method(audience=evaluation.audience).llm,
            engine="llm" if llm else "local",
            model=llm.model if llm else None,
            mode=llm.mode if llm else None,
            reviews=len(sandbox.reviews),
            personas=len(inputs.personas.personas),
            questions=len(inputs.questions),
            probes=list(run_probes(sandbox, inputs, engine, context.progress)),
        )
        path = save_interventions(evaluation.audience_store, audit)

    personas = [
        persona.model_dump(include={"name", "weight", "description"})
        for persona in inputs.personas.personas
    ]
    summaries = {
        "intervention_personas": AssetSummary(
            rows=audit.personas, preview=personas, values={"reviews": audit.reviews}
        ),
        "intervention_probes": AssetSummary(
            rows=len(audit.probes), preview=probe_rows(audit.probes)
        ),
    }
    return AuditResult(path, summaries)
