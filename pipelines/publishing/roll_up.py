"""Figures over several audiences' runs, in which each audience weighs the same."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from pipelines.audience.answers import ANSWERERS
from pipelines.questions.registry import FAMILIES
from pipelines.scoring.intervals import mean_interval
from pipelines.scoring.run import Run
from pipelines.scoring.summary import Figures, Summary
from pipelines.scoring.verdicts import Comparison
from pipelines.store.queries import query


class FamilyFigures(Figures):
    family: str
    title: str
    fewest_answers: int
    most_answers: int


def roll_up(runs: Sequence[Run]) -> tuple[Summary, list[FamilyFigures]]:
    """The figures over all families, and for each one that was asked."""
    scores = pl.DataFrame(
        [
            {"audience": run.audience, "answerer": name, "ndam": q.ndam[name], "one_minus_mae": q.one_minus_mae[name]}
            | {"family": q.family, "id": q.id, "n": q.n, "ceiling": q.ceiling, "noise_limit": q.noise_limit}
            for run in runs
            for q in run.questions
            for name in q.answers
        ],
        schema_overrides={"ndam": pl.Float64, "one_minus_mae": pl.Float64},
    )
    rolled = query("roll_up_scores", {"scores": scores}).sort(pl.col("answerer").cast(pl.Enum(list(ANSWERERS))))
    groups = {key[0]: rows for key, rows in rolled.partition_by("family", as_dict=True).items()}
    summaries = [run.summary for run in runs]
    overall = Summary(
        **_figures(groups[None]),
        interval={name: mean_interval([s.interval[name] for s in summaries]) for name in ANSWERERS},
        no_interval_reason=next((s.no_interval_reason for s in summaries if s.no_interval_reason), None),
        versus={name: _versus([s.versus[name] for s in summaries]) for name in summaries[0].versus},
    )
    families = [
        FamilyFigures(**_figures(groups[name]), family=name, title=family.title)
        for name, family in FAMILIES.items()
        if name in groups
    ]
    return overall, families


def _figures(rows: pl.DataFrame) -> dict[str, Any]:
    """From one row per answerer. What does not depend on the answerer is the same in every row."""
    figures = rows.drop("answerer", "family").row(0, named=True)
    for name in ("ndam", "ndam_when_answered", "coverage", "one_minus_mae"):
        figures[name] = dict(rows.select("answerer", name).iter_rows())
    return figures | {"above_ceiling": figures["ndam"]["audience"] > figures["ceiling"]}


def _versus(comparisons: Sequence[Comparison | None]) -> Comparison | None:
    made = [comparison for comparison in comparisons if comparison]
    if not made:
        return None
    return Comparison.mean(made, mean_interval([c.interval for c in made]))
