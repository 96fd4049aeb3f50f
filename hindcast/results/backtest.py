"""The result of `hindcast.backtest`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from hindcast.calls import Messages
from hindcast.results.display import Display
from hindcast.results.run import RunResult
from hindcast.results.run_tables import LEAD_COLUMNS, lead_cells
from hindcast.results.verdict import WithVerdict
from pipelines.publishing import wording
from pipelines.publishing.series import conclusion_of
from pipelines.publishing.terms import NDAM_EXPLAINED
from pipelines.publishing.verdict_wording import verdict_sentence
from pipelines.scoring.conclusion import conclude_from_runs
from pipelines.scoring.run import Run
from pipelines.workflows.backtest import Backtest, BacktestPlan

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
class BacktestResult(WithVerdict):
    """How an audience did against recency-weighted history, at each date and overall."""

    audience: str
    windows: pl.DataFrame
    """One row per date, newest first. Where a value is null, `reason` says why."""
    runs: list[RunResult]
    """The dates that were scored, newest first."""
    report: Path | None
    """The page that shows the backtest, if any date was scored."""
    warnings: list[str]
    notes: list[str]
    _labels: list[str]
    _leakage: list[str]

    @classmethod
    def of(cls, plan: BacktestPlan, backtest: Backtest, messages: Messages) -> Self:
        runs = backtest.runs
        rows = [_window_row(run) for run in runs]
        rows += [{"as_of": day, "reason": reason} for day, reason in backtest.unscored.items()]

        conclusion = conclusion_of(plan.workspace.store, runs[:1]) if runs else None
        leakage = dict.fromkeys(wording.leakage_sentence(run) for run in runs)
        in_verdict = wording.leakage_sentence(conclusion) if conclusion else ""
        home = plan.workspace.home
        return cls(
            audience=plan.audience,
            windows=pl.DataFrame(rows, _WINDOWS).sort("as_of", descending=True),
            runs=[RunResult.of(run, home, Messages(), conclusion=conclusion) for run in runs],
            report=backtest.page if runs else None,
            warnings=list(messages.warnings),
            notes=list(messages.notes),
            _labels=wording.combined_labels(runs, conclusion) if conclusion else ["not scored"],
            _leakage=[sentence for sentence in leakage if sentence != in_verdict],
            _conclusion=conclusion,
            _why_unscored=None if runs else "No date was scored.",
        )

    def _display(self) -> Display:
        unscored = self.windows.filter(pl.col("run_id").is_null()).select("as_of", "reason")
        shown = ("as_of", "test_reviews", "ndam", "coverage", "noise_limit", "lead", "verdict")
        return Display(
            f"{self.audience} ({', '.join(self._labels)})",
            [
                *self._verdict_lines(),
                NDAM_EXPLAINED,
                self.windows.select(shown),
                "The lead is over that history, on the questions that both answered.",
                *self._leakage,
                *(f"{day} was not scored: {reason}" for day, reason in unscored.rows()),
                *self.warnings,
                *self.notes,
                f"Report: {self.report}" if self.report else "",
            ],
        )


def _window_row(run: Run) -> dict[str, object]:
    summary = run.summary
    comparison = summary.versus["trend_prior"]
    reasons = []
    if comparison is None:
        reasons.append(verdict_sentence(conclude_from_runs([run])))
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
