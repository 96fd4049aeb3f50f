"""The verdict, which the results of a run and of a backtest share."""

from dataclasses import dataclass

import polars as pl

from hindcast.results.display import Displayable
from pipelines.publishing import verdict_wording
from pipelines.scoring.conclusion import Conclusion
from pipelines.scoring.findings import Finding
from pipelines.scoring.pooling import PooledLead

_TASKS = pl.Schema(
    {
        "family": pl.String(),
        "windows": pl.Int64(),
        "lead": pl.Float64(),
        "lead_low": pl.Float64(),
        "lead_high": pl.Float64(),
        "verdict": pl.String(),
    }
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class WithVerdict(Displayable):
    """A result that has the audience's verdict over its whole track record."""

    _conclusion: Conclusion | None
    _why_unscored: str | None

    @property
    def _overall(self) -> PooledLead | None:
        return self._conclusion.overall if self._conclusion else None

    @property
    def verdict(self) -> Finding | None:
        """How the audience did against recency-weighted history."""
        return self._overall.finding if self._overall else None

    @property
    def no_verdict_reason(self) -> str | None:
        if self._conclusion is None:
            return self._why_unscored
        return None if self.verdict else verdict_wording.verdict_sentence(self._conclusion)

    @property
    def lead(self) -> float | None:
        """The audience's mean lead in NDAM over that history."""
        return self._overall.lead if self._overall else None

    @property
    def lead_interval(self) -> tuple[float, float] | None:
        """The 95% interval of `lead`."""
        return self._overall.interval if self._overall else None

    @property
    def lead_windows(self) -> int | None:
        """How many windows the lead and the verdict rest on. Under three are no track record."""
        return self._overall.windows if self._overall else None

    @property
    def tasks(self) -> pl.DataFrame:
        """One row per task that has a track record, with the lead and the verdict on it."""
        rows = [
            (task.family, task.windows, task.lead, *(task.interval or (None, None)), task.finding)
            for task in (self._conclusion.by_task if self._conclusion else [])
        ]
        return pl.DataFrame(rows, _TASKS, orient="row")

    def _verdict_lines(self) -> list[str]:
        if self._conclusion is None:
            return []
        sentence = verdict_wording.labelled_verdict(self._conclusion)
        return [sentence, verdict_wording.evidence(self._conclusion)]
