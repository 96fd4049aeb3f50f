"""The shape that the audits share. This module is itself a whole audit, as a new one would be."""

import dagster as dg
import pytest

from pipelines.assets.audits import audit_assets
from pipelines.audits.interface import (
    AssetSummary,
    AuditAsset,
    AuditDefinition,
    AuditRequest,
    AuditResult,
)
from pipelines.definitions import build_definitions
from pipelines.store.columns import Column


class WordsRequest(AuditRequest):
    text: str = ""


WORDS_AUDIT = AuditDefinition(
    request=WordsRequest,
    module=__name__,
    job="audit_words",
    op="word_audit",
    description="Count words.",
    task="Counting",
    meter_prefix="words",
    assets=(AuditAsset("word_counts", "One row per word.", [Column("word", "string", "The word.")]),),
)


def run_audit(request, context):
    words = [{"word": word} for word in request.text.split()]
    summary = AssetSummary(rows=len(words), preview=words)
    return AuditResult(context.home.root, {"word_counts": summary})


def test_one_module_is_enough_for_an_audit(home):
    result = dg.materialize(
        [audit_assets(WORDS_AUDIT, lambda _: None)],
        run_config={"ops": {"word_audit": {"config": {"text": "three short words"}}}},
        resources=build_definitions(home).resources,
    )
    (materialization,) = result.asset_materializations_for_node("word_audit")
    assert materialization.metadata["dagster/row_count"].value == 3


@pytest.mark.parametrize(
    ("job", "op", "assets", "fields"),
    [
        (
            "audit_retrieval",
            "retrieval_audit",
            {"retrieval_concepts", "retrieval_rankings", "retrieval_judgements", "retrieval_scores"},
            dict.fromkeys(
                ["audience", "as_of", "frame", "corpus", "concepts", "judgements", "model", "rerank"],
                "x",
            ),
        ),
        (
            "audit_labels",
            "label_audit",
            {"label_ratings", "label_consensus", "label_predictions", "label_scores"},
            dict.fromkeys(["audience", "labelled", "fixture", "model"], "x")
            | {"map": {"a": "b"}, "where": {"a": "b"}}
            | {"sheets": ["x"], "labeller": "llm", "strict": False},
        ),
        (
            "audit_interventions",
            "interventions",
            {"intervention_personas", "intervention_probes"},
            dict.fromkeys(["audience", "as_of", "engine", "model", "mode"], "x"),
        ),
        (
            "audit_simulator",
            "simulator_audit",
            {"trajectories", "simulator_fidelity", "simulator_probes", "canon_verdicts"},
            dict.fromkeys(["log", "licence", "split", "simulator", "predictions", "name"], "x")
            | dict.fromkeys(["canon", "passages", "audience", "model", "nli"], "x")
            | dict.fromkeys(["consent", "private", "sample"], True)
            | {"map": {"a": "b"}, "fast_swipe": 2, "continued_within": 10.5},
        ),
    ],
)
def test_each_job_has_its_documented_assets_and_run_config(home, job, op, assets, fields):
    definition = build_definitions(home).resolve_job_def(job)
    keys = definition.asset_layer.executable_asset_keys
    assert {key.to_user_string() for key in keys} == assets
    dg.validate_run_config(definition, {"ops": {op: {"config": fields}}})
    dg.validate_run_config(definition, {})
