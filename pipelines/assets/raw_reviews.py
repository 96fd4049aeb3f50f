"""The asset that loads files."""

import datetime as dt
from pathlib import Path

import dagster as dg
from pydantic import Field

from pipelines.assets.metadata import ROWS
from pipelines.assets.partitions import audiences
from pipelines.assets.wiring import GROUP, explained
from pipelines.resources.home import HomeResource
from pipelines.reviews.ingest import holdings, ingest


class IngestConfig(dg.Config):
    paths: list[str] = Field(default=[], description="CSV or Parquet files, or folders of them.")
    timezone: str | None = Field(default=None, description="The zone of times that name none, such as Europe/London.")
    named: bool = Field(default=True, description="False refuses a new audience that repeats another's reviews.")
    simulated: bool = Field(default=False, description="Whether these reviews are invented.")


@dg.asset(partitions_def=audiences, group_name=GROUP)
def raw_reviews(
    context: dg.AssetExecutionContext, config: IngestConfig, home: HomeResource
) -> dg.MaterializeResult[None]:
    """One row per version of a review, merged from every file loaded so far. With no paths, it only counts them."""
    with explained():
        if not config.paths:
            held = holdings(home.store.shelf(context.partition_key))
        else:
            held = ingest(
                home.store,
                context.partition_key,
                [Path(path) for path in config.paths],
                named=config.named,
                timezone=config.timezone,
                simulated=config.simulated,
                now=dt.datetime.now(dt.UTC),
            )
    return dg.MaterializeResult(metadata={ROWS: held.total, **held.model_dump(mode="json")})
