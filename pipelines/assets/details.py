"""What an asset's definition tells the Dagster UI: its kinds, its columns and where its code is.

None of this changes from run to run, so it is kept out of the events.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypedDict

import dagster as dg

from pipelines.assets import columns
from pipelines.assets.metadata import Metadata
from pipelines.assets.score_over_time import SCORE_OVER_TIME
from pipelines.audits.columns import PERSONAS
from pipelines.evaluation.step import Step
from pipelines.evaluation.steps import scores
from pipelines.store.columns import Column

_STEPS = {
    "training_reviews": ({"duckdb", "parquet"}, columns.REVIEWS),
    "heldout_reviews": ({"duckdb", "parquet"}, columns.REVIEWS),
    "themes": ({"polars", "json"}, columns.THEMES),
    "personas": ({"scipy", "json"}, PERSONAS),
    "production_personas": ({"scipy", "json"}, PERSONAS),
    "real_answers": ({"polars", "json"}, columns.REAL_ANSWERS),
    "questions": ({"python", "json"}, columns.QUESTIONS),
    "synthetic_answers": ({"numpy", "json"}, columns.ANSWERS),
    "baseline_answers": ({"numpy", "json"}, columns.ANSWERS),
    "scores": ({"numpy", "json"}, columns.SCORES),
    "unseen_answers": ({"numpy", "json"}, columns.ANSWERS),
    "unseen_scores": ({"numpy", "json"}, columns.UNSEEN_SCORES),
    "external_scores": ({"numpy", "json"}, columns.SURVEY_SCORES),
}
"""Each step's kinds, which are what computes it and what it is stored as, and its columns."""


class CodeLocation(NamedTuple):
    file_path: str
    line_number: int | None
    label: str


class AssetDetails(TypedDict):
    """Keyword arguments for `dg.AssetSpec` or `dg.asset`."""

    kinds: set[str]
    metadata: Metadata


def asset_details(
    kinds: set[str], asset_columns: Sequence[Column], code: CodeLocation
) -> AssetDetails:
    schema = dg.TableSchema([dg.TableColumn(*column) for column in asset_columns])
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        reference = dg.LocalFileCodeReference(**code._asdict())
        references = dg.CodeReferencesMetadataValue(code_references=[reference])
    metadata = {"dagster/column_schema": schema, "dagster/code_references": references}
    return AssetDetails(kinds=kinds, metadata=metadata)


def step_details(step: Step) -> AssetDetails:
    """A step's details. Its code is its own function, and not the op that all steps share."""
    kinds, step_columns = _STEPS[step.name]
    details = asset_details(kinds, step_columns, code_of(step.compute))
    if step is scores:
        # The Overview shows this in place of the chart whenever the latest event has none.
        details["metadata"][SCORE_OVER_TIME] = dg.MetadataValue.asset(
            dg.AssetKey("accuracy_report")
        )
    return details


def code_of(function: Callable[..., Any]) -> CodeLocation:
    """The place where a function is defined."""
    code = function.__code__
    return CodeLocation(code.co_filename, code.co_firstlineno, function.__name__)
