"""What the UI says when a job cannot do its work, and what its Launchpads open with."""

import dagster as dg
import pytest
import yaml

from pipelines.assets.experiment import ExperimentResource
from pipelines.audits.registry import AUDITS
from pipelines.scoring.archive import current_run_ids
from tests.builders import app_reviews, day, load, save
from tests.servers import eventually
from tests.ui.dev_server import LOCATION, SHARES_THE_SERVER

pytestmark = SHARES_THE_SERVER

EVENTS = """query($id: ID!) { logsForRun(runId: $id) { ... on EventConnection { events { __typename
    ... on MessageEvent { message }
    ... on StepExpectationResultEvent { expectationResult { success label metadataEntries { label } } }
    ... on ExecutionStepFailureEvent { error { message errorChain { isExplicitLink } }
        failureMetadata { metadataEntries { label ... on TextMetadataEntry { text } } } } } } } }"""
PRESETS = """query($job: PipelineSelector!) { pipelineOrError(params: $job) {
    ... on Pipeline { presets { runConfigYaml } } } }"""
DEFAULTS = """query($job: PipelineSelector!) { runConfigSchemaOrError(selector: $job) {
    ... on RunConfigSchema { rootDefaultYaml } } }"""


def events(dev, run, kind):
    logged = dev.query(EVENTS, id=run.run_id)["logsForRun"]["events"]
    return [event for event in logged if event["__typename"] == kind]


def launchpad_config(dev):
    """The run config that the experiment's Launchpad opens with."""
    (preset,) = dev.query(PRESETS, job=LOCATION | {"pipelineName": "experiment"})["pipelineOrError"]["presets"]
    return yaml.safe_load(preset["runConfigYaml"])


def launch_experiment(dev, audience, **options):
    load(dev.store, app_reviews(800), audience)
    config = launchpad_config(dev)
    config["resources"]["experiment"]["config"] |= {"audience": audience, **options}
    return dev.launch("experiment", config=config)


def test_overlapping_windows_fail_a_great_expectations_check_by_name(dev):
    run = launch_experiment(dev, "overlapping", train_end=day(10))

    (expectation,) = [event["expectationResult"] for event in events(dev, run, "StepExpectationResultEvent")]
    assert (expectation["label"], expectation["success"]) == ("windows_do_not_overlap", False)
    assert {"label": "expectations"} in expectation["metadataEntries"]

    (failure,) = events(dev, run, "ExecutionStepFailureEvent")
    message = failure["error"]["message"]
    assert "The Great Expectations check windows_do_not_overlap failed on training_reviews." in message
    assert "`train_end` is in the Launchpad, under resources.experiment.config." in message
    assert {"label": "check", "text": "windows_do_not_overlap"} in failure["failureMetadata"]["metadataEntries"]
    assert failure["error"]["errorChain"] == []
    assert [entry for entry in dev.instance.all_logs(run.run_id) if is_about_an_asset(entry)] == []


def is_about_an_asset(entry):
    return entry.is_dagster_event and entry.dagster_event_type.value.startswith("ASSET_")


def test_the_experiments_launchpad_shows_every_option_and_runs(dev):
    shown = launchpad_config(dev)["resources"]["experiment"]["config"]
    assert shown.keys() == ExperimentResource.model_fields.keys() - {"outside"}

    run = launch_experiment(dev, "as-it-opens")
    assert run.status == dg.DagsterRunStatus.SUCCESS
    passed = [event["expectationResult"]["success"] for event in events(dev, run, "StepExpectationResultEvent")]
    assert passed == [True] * 7
    assert current_run_ids(dev.store.for_audience("as-it-opens")) == {}


@pytest.mark.parametrize("audit", AUDITS, ids=lambda audit: audit.job)
def test_an_audits_launchpad_shows_every_option(dev, audit):
    """The Launchpad of a job of assets selects them, and then shows the schema's defaults and no preset."""
    job = LOCATION | {"pipelineName": audit.job, "assetSelection": [{"path": [each.key]} for each in audit.assets]}
    defaults = yaml.safe_load(dev.query(DEFAULTS, job=job)["runConfigSchemaOrError"]["rootDefaultYaml"])
    assert defaults["ops"][audit.op]["config"].keys() == audit.request.model_fields.keys()


def test_a_refused_inbox_file_names_the_setting_that_would_mend_it(dev):
    save("created_at,rating\n02/05/2025,5\n03/04/2025,4\n", dev.home.inbox / "day-or-month/reviews.csv")
    of_the_inbox = dg.RunsFilter(job_name="ingest", tags={"dagster/partition": "day-or-month"})
    run = dev.finished(eventually(lambda: dev.instance.get_runs(of_the_inbox))[0].run_id)

    (failure,) = events(dev, run, "ExecutionStepFailureEvent")
    cure = "set `date_order` to dmy or mdy. `date_order` is in hindcast.toml, under [input]."
    assert failure["error"]["message"].strip().endswith(cure)
    assert failure["error"]["errorChain"] == []
