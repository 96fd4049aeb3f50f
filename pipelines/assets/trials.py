"""The op that does the night's work on trials."""

from collections.abc import Sequence

import dagster as dg

from pipelines.assets.failures import as_dagster_failure, for_ui
from pipelines.clock import Clock
from pipelines.errors import HindcastError
from pipelines.evaluation.runner import Progress
from pipelines.operations.trials import TrialTask, TrialWork
from pipelines.resources.home import HomeResource


def trials_op(progress: Progress, clock: Clock) -> dg.OpDefinition:
    @dg.op
    def update_trials(context: dg.OpExecutionContext, home: HomeResource) -> None:
        """Seal each audience's next forecast, and count, score and announce the trials."""
        with as_dagster_failure():
            tasks = TrialWork(home.folder, home.settings(), clock).tonight()
            run_tasks(context, tasks, progress)
        context.add_output_metadata({"done": [task.description for task in tasks]})

    return update_trials


def run_tasks(
    context: dg.OpExecutionContext, tasks: Sequence[TrialTask], progress: Progress
) -> None:
    """Run every task, and then raise one error with the messages of those that failed."""
    errors = []
    for task in tasks:
        context.log.info("%s.", task.description)
        try:
            task.run(progress)
        except HindcastError as error:
            context.log.warning("%s failed: %s", task.description, for_ui(error))
            errors.append(error)
    if errors:
        raise HindcastError(" ".join(map(str, errors)))
