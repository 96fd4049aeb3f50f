"""The result of `hindcast.run` and `hindcast.score`."""

import datetime as dt
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl

from hindcast.calls import Messages
from hindcast.results import run_tables
from hindcast.results.display import Display
from hindcast.results.ingest import IngestResult
from hindcast.results.verdict import WithVerdict
from pipelines.config.home import Home
from pipelines.publishing import wording
from pipelines.publishing.series import conclusion_of
from pipelines.publishing.terms import NDAM_EXPLAINED
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.conclusion import Conclusion
from pipelines.scoring.run import Run
from pipelines.store.store import Store
from pipelines.workflows.run import report_page


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RunResult(WithVerdict):
    """How an audience scored on the reviews that were hidden from it.

    With too few reviews, every figure is None and every table is empty, and `no_score_reason` says
    why.
    """

    audience: str
    as_of: dt.date
    report: Path | None
    """The page that shows the run."""
    ingested: IngestResult | None
    """What was stored first, if `run` was given reviews."""
    warnings: list[str]
    notes: list[str]
    _outcome: Run | Insufficient

    @classmethod
    def of(
        cls,
        outcome: Run | Insufficient,
        home: Home,
        messages: Messages,
        ingested: IngestResult | None = None,
        conclusion: Conclusion | None = None,
    ) -> Self:
        """`conclusion` is that of the run's track record, if the caller already has it."""
        run = outcome if isinstance(outcome, Run) else None
        if run and conclusion is None:
            conclusion = conclusion_of(Store(home.store), [run])
        return cls(
            audience=outcome.audience,
            as_of=outcome.as_of,
            report=report_page(home, run) if run else None,
            ingested=ingested,
            warnings=[*(run.warnings if run else []), *messages.warnings],
            notes=list(messages.notes),
            _outcome=outcome,
            _conclusion=conclusion,
            _why_unscored=outcome.reason if isinstance(outcome, Insufficient) else None,
        )

    @property
    def _run(self) -> Run | None:
        return self._outcome if isinstance(self._outcome, Run) else None

    @property
    def run_id(self) -> str | None:
        return self._run.run_id if self._run else None

    @property
    def ndam(self) -> float | None:
        """The overlap of the audience's answers with the real ones. An abstention scores 0."""
        return self._run.summary.ndam["audience"] if self._run else None

    @property
    def coverage(self) -> float | None:
        """The share of the audience that answered, as a mean over the questions."""
        return self._run.summary.coverage["audience"] if self._run else None

    @property
    def noise_limit(self) -> float | None:
        """The NDAM that the true shares would score, given the sampling noise of real answers."""
        return self._run.summary.noise_limit if self._run else None

    @property
    def no_score_reason(self) -> str | None:
        return self._why_unscored

    @property
    def leakage_safe(self) -> bool | None:
        """True if the audience cannot have seen the hidden reviews. None means unverified."""
        return self._run.leakage_safe if self._run else None

    @property
    def leakage_reason(self) -> str | None:
        """Why `leakage_safe` is False or None."""
        return self._run.leakage_reason if self._run else "nothing was scored"

    @cached_property
    def scores(self) -> pl.DataFrame:
        """One row for the audience, and one for each baseline with the audience's lead over it."""
        return run_tables.scores_table(self._run)

    @cached_property
    def questions(self) -> pl.DataFrame:
        """One row per question, with the real shares and the audience's."""
        return run_tables.questions_table(self._run)

    @cached_property
    def answers(self) -> pl.DataFrame:
        """One row per question and answerer, the baselines included."""
        return run_tables.answers_table(self._run)

    @cached_property
    def skipped(self) -> pl.DataFrame:
        """One row per question that had too few real answers to be scored."""
        return run_tables.skipped_table(self._run)

    @cached_property
    def personas(self) -> pl.DataFrame:
        """One row per persona."""
        return run_tables.personas_table(self._run)

    def to_dict(self) -> dict[str, Any]:
        """Everything that was stored, as `hindcast run --json` prints it."""
        return self._outcome.model_dump(mode="json")

    def _display(self) -> Display:
        title = f"{self.audience} as of {self.as_of}"
        remarks = [*self.warnings, *self.notes]
        if self.ingested:
            remarks += self.ingested.notes
        run = self._run
        if run is None:
            return Display(f"{title}: not scored", [self.no_score_reason or "", *remarks])
        return Display(
            f"{title} ({', '.join(wording.run_labels(run))})",
            [
                *self._verdict_lines(),
                f"{wording.counted(run.summary.questions, 'question')} on "
                f"{run.holdout.test_reviews:,} hidden reviews, answered from "
                f"{run.holdout.train_reviews:,} others.",
                NDAM_EXPLAINED,
                self.scores.select("name", "ndam", "coverage", "lead", "verdict"),
                "The lead is the audience's in this window, on the questions that both answered. "
                f"The noise limit is {run.summary.noise_limit:.3f}.",
                wording.random_split_sentence(run) if run.by_time else "",
                *remarks,
                f"Report: {self.report}",
            ],
        )
