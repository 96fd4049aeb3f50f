"""A run as Polars frames. With no run, each frame has its usual columns and no rows."""

import polars as pl

from pipelines.method.answerers.answers import ANSWERERS
from pipelines.scoring.findings import finding_of
from pipelines.scoring.run import Run
from pipelines.scoring.verdicts import Comparison

_SHARES = pl.List(pl.Float64)
LEAD_COLUMNS = {
    "lead": pl.Float64(),
    "lead_low": pl.Float64(),
    "lead_high": pl.Float64(),
    "verdict": pl.String(),
}
_SCORES = pl.Schema(
    {
        "answerer": pl.String(),
        "name": pl.String(),
        "ndam": pl.Float64(),
        "ndam_low": pl.Float64(),
        "ndam_high": pl.Float64(),
        "coverage": pl.Float64(),
        "ndam_when_answered": pl.Float64(),
        "shared_questions": pl.Int64(),
        **LEAD_COLUMNS,
        "reason": pl.String(),
    }
)
_QUESTIONS = pl.Schema(
    {
        "question_id": pl.String(),
        "family": pl.String(),
        "question": pl.String(),
        "options": pl.List(pl.String),
        "n": pl.Int64(),
        "real": _SHARES,
        "noise_limit": pl.Float64(),
        "shares": _SHARES,
        "ndam": pl.Float64(),
        "abstention": pl.String(),
    }
)
_ANSWERS = pl.Schema(
    {
        "question_id": pl.String(),
        "answerer": pl.String(),
        "shares": _SHARES,
        "ndam": pl.Float64(),
        "abstention": pl.String(),
    }
)
_SKIPPED = pl.Schema({"question_id": pl.String, "n": pl.Int64, "reason": pl.String})
_PERSONAS = pl.Schema({"name": pl.String, "weight": pl.Float64, "description": pl.String})


def scores_table(run: Run | None) -> pl.DataFrame:
    rows = [_score_row(run, answerer) for answerer in ANSWERERS] if run else []
    return pl.DataFrame(rows, _SCORES)


def _score_row(run: Run, answerer: str) -> dict[str, object]:
    summary = run.summary
    low, high = summary.interval[answerer] or (None, None)
    row: dict[str, object] = {
        "answerer": answerer,
        "name": ANSWERERS[answerer],
        "ndam": summary.ndam[answerer],
        "ndam_low": low,
        "ndam_high": high,
        "coverage": summary.coverage[answerer],
        "ndam_when_answered": summary.ndam_when_answered[answerer],
    }
    reasons = []
    if summary.ndam_when_answered[answerer] is None:
        reasons.append("it answered no question")
    if summary.no_interval_reason:
        reasons.append(summary.no_interval_reason)
    if answerer == "audience":
        row["name"] = run.outside or row["name"]
    else:
        comparison = summary.versus[answerer]
        row["shared_questions"] = comparison.questions if comparison else 0
        row |= lead_cells(comparison)
        if comparison is None:
            reasons.append("it and the audience answered no question in common")
    return row | {"reason": "; ".join(reasons) or None}


def lead_cells(comparison: Comparison | None) -> dict[str, object]:
    """The audience's lead over a baseline, as values for `LEAD_COLUMNS`."""
    if comparison is None:
        return {}
    low, high = comparison.interval or (None, None)
    return {
        "lead": comparison.difference,
        "lead_low": low,
        "lead_high": high,
        "verdict": finding_of(comparison),
    }


def questions_table(run: Run | None) -> pl.DataFrame:
    rows = [
        {
            "question_id": question.id,
            "family": question.family,
            "question": question.text,
            "options": question.options,
            "n": question.n,
            "real": question.real,
            "noise_limit": question.noise_limit,
            "shares": question.answers["audience"],
            "ndam": question.ndam["audience"],
            "abstention": question.abstentions.get("audience"),
        }
        for question in (run.questions if run else [])
    ]
    return pl.DataFrame(rows, _QUESTIONS)


def answers_table(run: Run | None) -> pl.DataFrame:
    rows = [
        {
            "question_id": question.id,
            "answerer": answerer,
            "shares": shares,
            "ndam": question.ndam[answerer],
            "abstention": question.abstentions.get(answerer),
        }
        for question in (run.questions if run else [])
        for answerer, shares in question.answers.items()
    ]
    return pl.DataFrame(rows, _ANSWERS)


def skipped_table(run: Run | None) -> pl.DataFrame:
    skipped = run.skipped if run else []
    rows = [(question.id, question.n, question.reason) for question in skipped]
    return pl.DataFrame(rows, _SKIPPED, orient="row")


def personas_table(run: Run | None) -> pl.DataFrame:
    personas = run.personas if run else []
    rows = [(persona.name, persona.weight, persona.description) for persona in personas]
    return pl.DataFrame(rows, _PERSONAS, orient="row")
