import re
import subprocess
import sys
import warnings
from pathlib import Path

import dagster as dg
import pytest

from pipelines.assets.lineage import IMPLIED_EDGES
from pipelines.assets.partitions import AUDIENCES
from pipelines.definitions import build_definitions
from pipelines.evaluation.steps import SCORING, STEPS
from tests.builders import AS_OF, app_reviews, load, reviews

ROOT = Path(__file__).parent.parent
KEY = dg.MultiPartitionKey({"audience": "app", "as_of": str(AS_OF)})


@pytest.mark.slow
def test_the_workspace_loads_in_a_code_server():
    command = [Path(sys.executable).with_name("dagster"), "job", "list", "-w", ROOT / "workspace.yaml"]
    listed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for job in ("ingest", "evaluate", "publish", "experiment"):
        assert f"Job: {job}\n" in listed


def test_nothing_private_is_imported_from_dagster():
    private_import = re.compile(r"^\s*(from|import) dagster\w*\._", re.MULTILINE)
    sources = list(ROOT.glob("pipelines/**/*.py"))
    assert len(sources) > 100
    assert [path.name for path in sources if private_import.search(path.read_text())] == []


def test_held_out_reviews_reach_the_answerers_only_as_blind_questions(home):
    graph = build_definitions(home).resolve_asset_graph()

    def ancestors(name, stop=None):
        parents = {key.to_user_string() for key in graph.get(dg.AssetKey(name)).parent_keys} - {stop}
        return parents.union(*(ancestors(parent, stop) for parent in parents))

    assert ancestors("personas") == {"themes", "training_reviews", "reviews_as_of", "raw_reviews"}
    for answers in ("synthetic_answers", "baseline_answers"):
        assert not ancestors(answers, stop="questions") & {"heldout_reviews", "real_answers", "production_personas"}
    for start, end in IMPLIED_EDGES:
        assert start in ancestors(end)
        holds_hidden_reviews = start == "reviews_as_of" or "heldout_reviews" in {start, *ancestors(start)}
        assert not holds_hidden_reviews or "scores" in ancestors(end), "an edge that could leak must be drawn"


def test_every_asset_is_described_and_reports_its_rows(home, store):
    load(store, app_reviews(800))
    definitions = build_definitions(home)
    assert all("row per" in spec.description for spec in definitions.resolve_all_asset_specs())
    with dg.DagsterInstance.ephemeral() as instance:
        instance.add_dynamic_partitions(AUDIENCES, ["app"])
        result = dg.materialize(
            definitions.assets,
            selection=[step.name for step in STEPS],
            partition_key=KEY,
            instance=instance,
            resources=definitions.resources,
        )
    rows = {
        e.asset_key.to_user_string(): e.materialization.metadata["dagster/row_count"].value
        for e in result.get_asset_materialization_events()
    }
    assert rows["training_reviews"] + rows["heldout_reviews"] == 800
    assert rows["personas"] == rows["production_personas"] == 10
    assert rows["questions"] == rows["scores"] == rows["synthetic_answers"] / 2 == rows["baseline_answers"] / 4


def test_too_few_reviews_is_an_outcome_so_a_backfill_goes_on(home, store):
    load(store, reviews((40, 100, 5, "a"), (29, 1, 5, "a")))
    with dg.DagsterInstance.ephemeral() as instance:
        instance.add_dynamic_partitions(AUDIENCES, ["app"])
        job = build_definitions(home).resolve_job_def("evaluate")
        result = job.execute_in_process(instance=instance, partition_key=KEY)
    made = [each.asset_key.to_user_string() for each in result.asset_materializations_for_node("evaluation")]
    assert (result.success, made) == (True, ["training_reviews", "themes", "personas"])
    observed = {each.asset_key.to_user_string(): each for each in result.asset_observations_for_node("evaluation")}
    metadata = observed["scores"].metadata
    assert (metadata["outcome"].value, metadata["test_reviews"].value) == ("insufficient", 29)
    assert [check.check_name for check in result.get_asset_check_evaluations()] == ["windows_do_not_overlap"]


@pytest.mark.slow
def test_the_report_comes_after_scores_even_with_the_step_between_left_out(home, store):
    load(store, app_reviews(400))
    definitions = build_definitions(home)
    selection = [*(step.name for step in SCORING[:-1]), "accuracy_report"]
    with dg.DagsterInstance.ephemeral() as instance:
        instance.add_dynamic_partitions(AUDIENCES, ["app"])
        result = dg.materialize(
            definitions.assets,
            selection=selection,
            partition_key=KEY,
            instance=instance,
            resources=definitions.resources,
        )
    assert result.output_for_node("accuracy_report")["headline"]["members"][0]["as_of"] == str(AS_OF)


def test_checks_launched_with_no_partition_check_what_is_stored_and_skip_what_is_not(home, store):
    load(store, app_reviews(400))
    definitions = build_definitions(home)
    result = dg.materialize(
        [*definitions.assets, *definitions.asset_checks],
        selection=dg.AssetSelection.checks_for_assets("raw_reviews", "scores"),
        resources=definitions.resources,
    )
    checked = [(each.check_name, each.partition, each.passed) for each in result.get_asset_check_evaluations()]
    assert checked == [("reviews_are_well_formed", "app", True), ("reviews_are_well_formed", None, True)]


def test_loading_the_definitions_prints_no_warning(home):
    with warnings.catch_warnings(record=True, action="always") as caught:
        build_definitions(home).get_repository_def().load_all_definitions()
    assert [str(each.message) for each in caught if issubclass(each.category, dg.BetaWarning)] == []
