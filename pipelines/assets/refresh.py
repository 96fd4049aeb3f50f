"""The op that scores every stale or missed date."""

import datetime as dt
from collections.abc import Iterator

import dagster as dg
from pydantic import Field

from pipelines.assets.failures import as_dagster_failure
from pipelines.assets.partition_scorer import PartitionScorer
from pipelines.assets.step_events import Event, EventReporter
from pipelines.assets.trials import run_tasks
from pipelines.clock import utc_now
from pipelines.errors import InputError
from pipelines.evaluation.runner import Progress
from pipelines.evaluation.steps import SCORING
from pipelines.operations.staleness import dates_to_refresh
from pipelines.operations.trials import TrialWork
from pipelines.resources.home import HomeResource
from pipelines.resources.language_model import LanguageModel
from pipelines.reviews.audiences import all_audiences


class RefreshConfig(dg.Config):
    audience: str | None = Field(default=None, description="By default, every audience.")


def refresh_op(progress: Progress) -> dg.OpDefinition:
    @dg.op(out=dg.Out(dg.Nothing))
    def score_stale_dates(
        context: dg.OpExecutionContext,
        config: RefreshConfig,
        home: HomeResource,
        language_model: LanguageModel,
    ) -> Iterator[Event]:
        """Score the stale and missed dates, newest first."""
        with as_dagster_failure():
            store, settings = home.store, home.settings()
            audiences = all_audiences(store, settings)
            if config.audience and config.audience not in audiences:
                raise InputError(f"audience must be one of {', '.join(audiences)}, or be left out.")
            now = dt.datetime.now(dt.UTC)
            partitions, unreadable = [], []
            chosen = [config.audience] if config.audience else audiences
            for audience in chosen:
                try:
                    days = dates_to_refresh(store, audience, settings, now)
                except InputError as error:  # One audience's damaged file stops no other.
                    unreadable.append(f"{audience}: {error}")
                else:
                    partitions += [(audience, day) for day in days]
            partitions.sort(key=lambda partition: partition[1], reverse=True)
            context.log.info("Stale or missed dates to score: %d.", len(partitions))
            scorer = PartitionScorer(
                context, home, language_model, progress, EventReporter(), SCORING
            )
            yield from scorer.score(partitions)
            work = TrialWork(home.folder, settings, utc_now)
            run_tasks(context, work.stale(chosen), progress)
            if unreadable:
                raise InputError(" ".join(unreadable))

    return score_stale_dates
