"""Results as a person reads them in a terminal."""

from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.table import Column, Table

from pipelines.audience.answers import ANSWERERS
from pipelines.cli.terminal import out, say
from pipelines.publishing import wording
from pipelines.scoring.point import Point
from pipelines.scoring.run import Run
from pipelines.scoring.track_record import track_record
from pipelines.scoring.verdicts import Comparison


def show_run(run: Run) -> None:
    summary, holdout = run.summary, run.holdout
    say()
    say(f"{run.audience} as of {run.as_of} ({', '.join(wording.kind_of(run))})", "bold")
    say(
        f"{wording.counted(summary.questions, 'question')} on {holdout.test_reviews:,} reviews "
        f"hidden from {holdout.test_start}, answered from {holdout.train_reviews:,} earlier ones."
    )
    table = _table("", "NDAM", "Coverage", "Audience against it")
    for key, name in ANSWERERS.items():
        ours = key == "audience"
        against = "" if ours else _against(summary.versus[key])
        table.add_row(
            name, f"{summary.ndam[key]:.3f}", wording.percent(summary.coverage[key]), against, style="bold" * ours
        )
    table.add_row("Human ceiling", f"{summary.ceiling:.3f}", style="dim")
    table.add_row("Noise limit", f"{summary.noise_limit:.3f}", style="dim")
    out.print(table)
    if summary.above_ceiling:
        say("Honest answers can pass the ceiling, which compares two noisy half samples.", "dim")
    if not run.leakage_safe:
        say(wording.NOT_LEAKAGE_SAFE, "yellow")
    comparison = summary.versus["recent_prior"]
    detail = f" The difference is {wording.difference(comparison)}." if comparison else ""
    say(wording.verdict_sentence(summary) + detail, "bold")


def show_backtest(runs: Sequence[Run]) -> None:
    say()
    say(f"{runs[0].audience} ({', '.join(wording.kind_of(runs[0]))})", "bold")
    table = _table("As of", "Held out", "NDAM", "Noise limit", "Against the last window")
    for run in runs:
        scores = (f"{score:.3f}" for score in (run.summary.ndam["audience"], run.summary.noise_limit))
        table.add_row(
            str(run.as_of), f"{run.holdout.test_reviews:,}", *scores, _against(run.summary.versus["recent_prior"])
        )
    out.print(table)
    record = track_record([Point.of(run) for run in runs])
    too_few = "A verdict over time needs three windows that do not overlap; raise --count."
    say(wording.track_record_sentence(record) if record else too_few, "bold")


def show_page(path: Path) -> None:
    say()
    say(f"Report: {path}", wrap=False)


def _against(comparison: Comparison | None) -> str:
    if comparison is None:
        return "no question in common"
    return f"{wording.signed(comparison.difference):>6}  {comparison.verdict or 'no verdict'}"


def _table(first: str, *others: str) -> Table:
    """Words, then figures, then words."""
    figures = (Column(header, justify="right") for header in others[:-1])
    return Table(first, *figures, others[-1], box=box.SIMPLE_HEAD, pad_edge=False, header_style="dim")
