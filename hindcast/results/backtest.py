"""The result of `hindcast.backtest`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from hindcast.calls import Messages
from hindcast.results.display import Display, Displayable
from hindcast.results.run import RunResult
from hindcast.results.run_tables import LEAD_COLUMNS, lead_cells
from pipelines.publishing import wording
from pipelines.publishing.terms import NDAM_EXPLAINED
from pipelines.scoring.point import Point
from pipelines.scoring.run import Run
from pipelines.scoring.track_record import track_record
from pipelines.scoring.verdicts import Verdict
from pipelines.workflows.backtest import Backtest, BacktestPlan

_TOO_FEW_WINDOWS = "A verdict over time needs three scored windows that do not overlap."
_WINDOWS = pl.Schema(
    {
        "as_of": pl.Date(),
        "run_id": pl.String(),
        "test_reviews": pl.Int64(),
        "questions": pl.Int64(),
        "ndam": pl.Float64(),
        "coverage": pl.Float64(),
        "noise_limit": pl.Float64(),
        **LEAD_COLUMNS,
        "leakage_safe": pl.Boolean(),
        "reason": pl.String(),
    }
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BacktestResult(Displayable):
    """How an audience did against repeating the last window, at each date and over all of them."""

    audience: str
    windows: pl.DataFrame
    """One row per date, newest first. Where a value is null, `reason` says why."""
    runs: list[RunResult]
    """The dates that were scored, newest first."""
    verdict: Verdict | None
    """Over the scored windows that do not overlap, of which it needs three."""
    lead: float | None
    """The audience's mean lead in NDAM over those windows."""
    lead_interval: tuple[float, float] | None
    """The 95% interval of `lead`."""
    no_verdict_reason: str | None
    report: Path | None
    """The page that shows the backtest, if any date was scored."""
    warnings: list[str]
    notes: list[str]
    _labels: list[str]
    _conclusions: list[str]

    @classmethod
    def of(cls, plan: BacktestPlan, backtest: Backtest, messages: Messages) -> Self:
        runs = backtest.runs
        rows = [_window_row(run) for run in runs]
        rows += [{"as_of": day, "reason": reason} for day, reason in backtest.unscored.items()]

        record = track_record([Point.of(run) for run in runs])
        comparison = record.versus_recent_prior if record else None
        verdict = wording.track_record_sentence(record) if record else _TOO_FEW_WINDOWS
        leakage = dict.fromkeys(wording.leakage_sentence(run) for run in runs)
        return cls(
            audience=plan.audience,
            windows=pl.DataFrame(rows, _WINDOWS).sort("as_of", descending=True),
            runs=[RunResult.of(run, plan.workspace.home, Messages()) for run in runs],
            verdict=comparison.verdict if comparison else None,
            lead=comparison.difference if comparison else None,
            lead_interval=comparison.interval if comparison else None,
            no_verdict_reason=None if comparison else _TOO_FEW_WINDOWS,
            report=backtest.page if runs else None,
            warnings=list(messages.warnings),
            notes=list(messages.notes),
            _labels=wording.combined_labels(runs) if runs else ["not scored"],
            _conclusions=[verdict, *(sentence for sentence in leakage if sentence not in verdict)],
        )

    def _display(self) -> Display:
        unscored = self.windows.filter(pl.col("run_id").is_null()).select("as_of", "reason")
        shown = ("as_of", "test_reviews", "ndam", "coverage", "noise_limit", "lead", "verdict")
        return Display(
            f"{self.audience} ({', '.join(self._labels)})",
            [
                NDAM_EXPLAINED,
                self.windows.select(shown),
                "The lead is over repeating the last window, on the questions that both answered.",
                *self._conclusions,
                *(f"{day} was not scored: {reason}" for day, reason in unscored.rows()),
                *self.warnings,
                *self.notes,
                f"Report: {self.report}" if self.report else "",
            ],
        )


def _window_row(run: Run) -> dict[str, object]:
    summary = run.summary
    comparison = summary.versus["recent_prior"]
    reasons = []
    if comparison is None or comparison.verdict is None:
        reasons.append(wording.verdict_sentence(summary))
    elif comparison.interval is None:
        reasons.append(f"There is no interval, because {summary.no_interval_reason}.")
    if not run.leakage_safe:
        reasons.append(wording.leakage_sentence(run))
    return {
        "as_of": run.as_of,
        "run_id": run.run_id,
        "test_reviews": run.holdout.test_reviews,
        "questions": summary.questions,
        "ndam": summary.ndam["audience"],
        "coverage": summary.coverage["audience"],
        "noise_limit": summary.noise_limit,
        **lead_cells(comparison),
        "leakage_safe": run.leakage_safe,
        "reason": " ".join(reasons) or None,
    }
