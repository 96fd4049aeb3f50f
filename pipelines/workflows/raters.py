"""Working with human raters: drawing their sheets, analysing ratings, and planning a round.

None of these runs a Dagster job, so this module does not import Dagster.
"""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pipelines.audits.agreement import planning
from pipelines.audits.agreement.agreement import Agreement, Handling, measure_agreement
from pipelines.audits.agreement.panel import RaterPanel, describe_panel
from pipelines.audits.agreement.planning import Aim, Need, Stopping
from pipelines.audits.agreement.ratings import Level, Ratings
from pipelines.audits.agreement.ratings_file import RatingsLayout, read_ratings
from pipelines.audits.labels.detectable import Detectable, detectable_difference
from pipelines.audits.labels.handout import RoundFiles, hand_out
from pipelines.audits.labels.rounds import RoundDesign
from pipelines.audits.labels.subjects import load_rated_tasks
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.publishing.history import history_of
from pipelines.store.files import Document
from pipelines.workflows.choices import newest_day, stored_audience
from pipelines.workflows.workspace import Reporter, Workspace


@dataclass(frozen=True)
class RatingsFile:
    """A file of anybody's ratings, and how to read it."""

    path: Path
    layout: RatingsLayout


class RatingPlan(Document):
    """How many items and raters an aim needs. A part that was not asked for is null."""

    schema_version: Literal[1] = 1
    aim: Aim
    for_effect: Need | None
    for_width: Need | None
    stopping: dict[str, Stopping]
    """Whether each round so far can stop, by its task's name, or `ratings` for a file."""
    detectable: Detectable | None


def draw_sheets(
    workspace: Workspace,
    audience: str | None,
    as_of: dt.date | None,
    themes: Sequence[str],
    design: Mapping[str, Any],
    folder: Path | None,
) -> RoundFiles:
    """Draw a round of reviews, and write a workbook for each rater and guidelines for all.

    `design` has the fields of `RoundDesign` that neither the arguments nor the settings give.
    """
    evaluation = _find_evaluation(workspace, audience, as_of)
    labels = workspace.settings.labels
    full_design = RoundDesign.model_validate(
        {
            **design,
            "as_of": evaluation.as_of,
            "only": sorted(set(themes)),
            "scales": {"themes": labels.theme_scale, "tone": labels.tone_scale},
        }
    )
    files = hand_out(evaluation, full_design, folder)
    (workspace.home.ratings / files.audience).mkdir(parents=True, exist_ok=True)
    return files


def measure_rater_agreement(
    file: RatingsFile, level: Level, missing: Handling, reporter: Reporter
) -> Agreement:
    """The coefficients of agreement between a file's raters, with their intervals."""
    ratings, notes = _read(file, level, reporter)
    with reporter.working("Resampling"):
        return measure_agreement(ratings, level, missing, notes)


def describe_raters(
    file: RatingsFile, level: Level | None, reporter: Reporter, *, marked: bool = False
) -> RaterPanel:
    """Each rater's ability, bias, drift and fatigue, and each item's difficulty and consensus."""
    ratings, notes = _read(file, level, reporter)
    if level:
        is_scale = level != "nominal"
    else:
        is_scale = ratings.values is not None and len(ratings.categories) > 2
    with reporter.working("Fitting"):
        return describe_panel(ratings, notes, scale=is_scale, marked=marked)


def plan_ratings(
    workspace: Workspace,
    aim: Aim,
    *,
    file: RatingsFile | None = None,
    level: Level = "nominal",
    audience: str | None = None,
    matters: float | None = None,
) -> RatingPlan:
    """Plan for an aim, using the ratings so far in the file or else in the audience's sheets."""
    if not (file or audience or matters or aim.effect or aim.width):
        raise InputError(
            "There is nothing to plan for; pass --effect, --width, --audience or a file of ratings."
        )
    stopping: dict[str, Stopping] = {}
    if file:
        ratings, _ = _read(file, level, workspace.reporter)
        stopping["ratings"] = planning.can_stop(ratings, level, aim)

    detectable = None
    if audience or matters:
        evaluation = _find_evaluation(workspace, audience, None)
        newest_run = history_of(evaluation.audience_store).newest
        detectable = detectable_difference(
            evaluation.audience, newest_run, aim.power, aim.significance, matters
        )
        if not file:
            stopping = {
                task.choices.task: planning.can_stop(task.ratings, task.level, aim)
                for task in load_rated_tasks(evaluation)
                if len(task.ratings)
            }

    needs = [planning.for_width(aim, progress) for progress in stopping.values()]
    largest_need = max(filter(None, needs), key=lambda need: need.items, default=None)
    return RatingPlan(
        aim=aim,
        for_effect=planning.for_effect(aim),
        for_width=largest_need or planning.for_width(aim),
        stopping=stopping,
        detectable=detectable,
    )


def _read(file: RatingsFile, level: Level | None, reporter: Reporter) -> tuple[Ratings, list[str]]:
    """The file's ratings and the notes on how it was read, which are also reported."""
    ratings, notes = read_ratings(file.path, file.layout, level)
    for sentence in notes:
        reporter.note(sentence)
    return ratings, notes


def _find_evaluation(
    workspace: Workspace, audience: str | None, as_of: dt.date | None
) -> Evaluation:
    """The evaluation of this audience or the only one, at this date or the newest review's."""
    store, settings = workspace.store, workspace.settings
    name = stored_audience(audience, store, settings)
    return Evaluation.of(store, name, as_of or newest_day(store, name, settings), settings)
