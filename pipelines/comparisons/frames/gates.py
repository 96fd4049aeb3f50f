"""The conditions that `hindcast run` can require of its runs, so that a CI job fails on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pipelines.comparisons.frames.comparing import paired_difference
from pipelines.errors import RefusalError
from pipelines.scoring.run import Run

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Gates:
    min_ndam: float | None = None
    min_coverage: float | None = None
    no_worse_than: Sequence[Run] = ()
    tolerance: float = 0

    def failures(self, runs: Sequence[Run]) -> Iterator[str]:
        """A sentence for each failure. Audiences are not averaged, which would hide a fall."""
        for run in runs:
            ndam, coverage = run.summary.ndam["audience"], run.summary.coverage["audience"]
            if run.leakage_safe is False and (self.min_ndam is not None or self.no_worse_than):
                yield (
                    f"{run.audience} is not leakage-safe, so its score can pass no gate; "
                    "gate a leakage-safe run."
                )
            if self.min_ndam is not None and ndam < self.min_ndam - _ROUNDING:
                yield f"{run.audience} scored NDAM {ndam:.6g}, under --min-ndam {self.min_ndam:g}."
            if self.min_coverage is not None and coverage < self.min_coverage - _ROUNDING:
                yield (
                    f"{run.audience} has a coverage of {coverage:.6g}, "
                    f"under --min-coverage {self.min_coverage:g}."
                )
            if self.no_worse_than:
                yield from self._regressions(run)

    def unverified(self, runs: Sequence[Run]) -> Iterator[str]:
        """A warning for each gated run or reference that is unverified. It can still pass."""
        if self == Gates():  # No gate is set.
            return
        for run in runs:
            if run.leakage_safe is None:
                yield f"{run.audience} is gated on an unverified score: {run.leakage_reason}."
        for reference in self.no_worse_than:
            if reference.leakage_safe is None:
                yield (
                    f"The reference, run {reference.run_id}, is unverified: "
                    f"{reference.leakage_reason}."
                )

    def _regressions(self, run: Run) -> Iterator[str]:
        """The failures of `--no-worse-than`.

        A fall need not be significant: on the same reviews and questions, none of it is luck.
        """
        references = [each for each in self.no_worse_than if each.audience == run.audience]
        if not references:
            yield (
                f"No run given to --no-worse-than is of {run.audience}; give one for each audience."
            )
        for reference in references:
            if reference.leakage_safe is False:
                yield (
                    f"Run {reference.run_id} is not leakage-safe, so it is no reference; "
                    "give one that is."
                )
            try:
                fall = -paired_difference(run, reference).difference
            except RefusalError as refusal:
                yield str(refusal)
                continue
            if fall > self.tolerance + _ROUNDING:
                yield f"{run.audience} is worse than run {reference.run_id}, by {fall:.2g} NDAM."
