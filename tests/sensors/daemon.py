"""A stand-in for Dagster's daemon, which ticks the real schedule and sensors when a test says so."""

import datetime as dt

import dagster as dg

from pipelines.definitions import build_definitions
from pipelines.resources.home import HomeResource
from tests.builders import AS_OF


def night_begins(days_after_as_of):
    return dt.datetime.combine(AS_OF + dt.timedelta(days_after_as_of), dt.time(3), dt.UTC)


class Daemon:
    def __init__(self, home, instance):
        self.instance, self.cursors = instance, {}
        self.home = HomeResource(path=str(home.root))
        self.reload()

    def reload(self):
        self.definitions = build_definitions(self.home.folder)

    def tick(self, name):
        """As in the real daemon, a result's empty cursor keeps the old one, and `update_cursor("")` stores None."""
        context = dg.build_sensor_context(
            self.instance, self.cursors.get(name), definitions=self.definitions, resources={"home": self.home}
        )
        with context, dg.partition_loading_context(dynamic_partitions_store=self.instance):
            result = self.definitions.resolve_sensor_def(name).evaluate_tick(context)
        self.cursors[name] = result.cursor or None
        return result

    def begin_night(self, days_after_as_of):
        """Tick the schedule, and return its requests for ingests."""
        night = night_begins(days_after_as_of)
        repository = self.definitions.get_repository_def()
        with dg.build_schedule_context(
            self.instance, night, repository_def=repository, resources={"home": self.home}
        ) as context:
            return self.definitions.resolve_schedule_def("nightly").evaluate_tick(context).run_requests

    def finish_night(self, days_after_as_of):
        """Run a whole night. Return each partition that it scored, in order, and whether its run succeeded."""
        for request in self.begin_night(days_after_as_of):
            self.launch("ingest", request)
        self.reload()  # The ingests may have extended the calendar.
        launched = {}  # The daemon launches each run key only once.
        while True:
            requests = [each for each in self.tick("evaluate_the_night").run_requests if each.run_key not in launched]
            if not requests:
                return list(launched.values())
            for request in requests:
                launched[request.run_key] = request.partition_key, self.launch("evaluate", request).success

    def launch(self, job, request):
        return self.definitions.resolve_job_def(job).execute_in_process(
            request.run_config, self.instance, request.partition_key, raise_on_error=False, tags=request.tags
        )

    def start_run(self, job):
        """Add a run that is marked as started, and does nothing."""
        run = self.instance.create_run_for_job(
            self.definitions.resolve_job_def(job), status=dg.DagsterRunStatus.STARTED
        )
        self.instance.report_engine_event("Working.", run)
        return run
