"""Results as a person reads them in a terminal."""

from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.table import Column, Table

from pipelines.cli.display.terminal import emit_json, note, out, plain, say, warn
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.method.answerers.answers import ANSWERERS
from pipelines.method.llm.meter import MeteredCall, Usage
from pipelines.publishing import wording
from pipelines.publishing.privacy import private_audiences
from pipelines.publishing.site import experiment_page
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.archive import current_run_ids
from pipelines.scoring.calibration import Calibration
from pipelines.scoring.point import Point
from pipelines.scoring.run import Run
from pipelines.scoring.surveys.scores import SurveyScore, configured_surveys
from pipelines.scoring.track_record import track_record
from pipelines.scoring.verdicts import Comparison
from pipelines.store.store import Store


def show_outcome(
    outcome: Run | Insufficient, home: Home, settings: Settings, *, as_json: bool, last: bool
) -> None:
    """Partitions share the front page, so only the last of them points to it."""
    if as_json:
        emit_json(outcome.model_dump_json())
    if isinstance(outcome, Insufficient):
        return
    audience_store = Store(home.store).for_audience(outcome.audience)
    warn(outcome.warnings)
    if not outcome.experiment and (newest := max(current_run_ids(audience_store))) > outcome.as_of:
        note(f"This run joins the track record; the headline stays at the newest date, {newest}.")
    if not outcome.experiment and outcome.audience in private_audiences(
        audience_store.store, settings
    ):
        note(
            f"{outcome.audience} is private, so only /app/accuracy in `hindcast serve` shows this run."
        )
    page = experiment_page(home, outcome) if outcome.experiment else home.front_page
    if as_json:
        note(f"Report: {page}")
        return
    _show_run(outcome)
    _show_surveys(configured_surveys(audience_store, outcome.run_id, settings), outcome)
    if outcome.experiment or last:
        show_page(page)


def _show_run(run: Run) -> None:
    summary, holdout = run.summary, run.holdout
    say()
    say(f"{run.audience} as of {run.as_of} ({', '.join(wording.kind_of(run))})", "bold")
    say(
        f"{wording.counted(summary.questions, 'question')} on {holdout.test_reviews:,} reviews "
        + (
            f"hidden at random, answered from the other {holdout.train_reviews:,}."
            if holdout.method == "random"
            else f"hidden from {holdout.test_start}, answered from {holdout.train_reviews:,} earlier ones."
        )
    )
    _show_answerers(run)
    if summary.calibration:
        say(wording.calibration_sentence(summary.calibration), "dim")
    if summary.above_ceiling:
        say("Honest answers can pass the ceiling, which compares two noisy half samples.", "dim")
    if not run.leakage_safe:
        say(wording.leakage_sentence(run), "yellow")
    if run.by_time:
        say(wording.flattery_sentence(run), "bold")
    verdict, comparison = wording.verdict_sentence(summary), summary.versus["recent_prior"]
    if comparison and comparison.verdict != "the same":
        verdict += f" The difference is {wording.difference(comparison)}."
    say(verdict, "bold")


def _show_answerers(run: Run) -> None:
    """A lead is on the questions that both answered, so it shares a row with NDAM only if those are all of them."""
    summary = run.summary
    all_answered = min(summary.answered_share.values()) == 1
    table = _table("", "NDAM", "Coverage", "Audience against it" if all_answered else "")
    for key, name in ANSWERERS.items():
        figures = f"{summary.ndam[key]:.3f}", wording.percent(summary.coverage[key])
        if key == "audience":
            table.add_row(plain(run.outside or name), *figures, style="bold")
        else:
            table.add_row(name, *figures, _against(summary.versus[key]) if all_answered else "")
    table.add_row("Human ceiling", f"{summary.ceiling:.3f}", style="dim")
    table.add_row("Noise limit", f"{summary.noise_limit:.3f}", style="dim")
    out.print(table)
    if all_answered:
        return
    say("An unanswered question scores 0 above. On the questions that both answered:", "dim")
    leads = _table("", "Questions", "NDAM", "Audience", "Audience against it")
    for key, comparison in summary.versus.items():
        scores = ["0", "", ""]
        if comparison:
            scores = [
                str(comparison.questions),
                f"{comparison.baseline:.3f}",
                f"{comparison.audience:.3f}",
            ]
        leads.add_row(ANSWERERS[key], *scores, _against(comparison))
    out.print(leads)


def show_backtest(runs: Sequence[Run]) -> None:
    """Each row's scores and lead are on the questions that the audience and the last window both answered."""
    say()
    say(f"{runs[0].audience} ({', '.join(wording.kinds_of(runs))})", "bold")
    table = _table("As of", "Held out", "Questions", "NDAM", "Limit", "Against the last window")
    for run in runs:
        comparison, coverage = run.summary.versus["recent_prior"], run.summary.coverage["audience"]
        scores = ["0", "", ""]
        if comparison:
            scores = [
                str(comparison.questions),
                f"{comparison.audience:.3f}",
                f"{comparison.noise_limit:.3f}",
            ]
        against = [_against(comparison)]
        if coverage < 1:
            against.append(f"coverage {wording.percent(coverage)}")
        if not run.leakage_safe:
            against.append(wording.leakage_label(run))
        table.add_row(str(run.as_of), f"{run.holdout.test_reviews:,}", *scores, "\n".join(against))
    out.print(table)
    say(
        "Each row is on its own questions, which both answered. The limit is the noise limit.",
        "dim",
    )
    if calibration := Calibration.mean([run.summary.calibration for run in runs]):
        say(wording.calibration_sentence(calibration), "dim")
    record = track_record([Point.of(run) for run in runs])
    told = wording.leakage_sentence(record) if record else ""
    for sentence in dict.fromkeys(map(wording.leakage_sentence, runs)):
        if sentence not in ("", told):
            say(sentence, "yellow")
    too_few = "A verdict over time needs three windows that do not overlap; raise --count."
    say(wording.track_record_sentence(record) if record else too_few, "bold")


def _show_surveys(surveys: Sequence[SurveyScore], run: Run) -> None:
    if not surveys:
        return
    say()
    say("External benchmarks, apart from the score above", "bold")
    table = _table("Survey", "Answered", "Coverage", "NDAM", "When answered", "Flat guess on those")
    for each in surveys:
        scores = (
            f"{each.when_answered[name]:.3f}" if each.when_answered else "none"
            for name in ("audience", "uniform")
        )
        answered = f"{each.answered} of {len(each.questions)}"
        table.add_row(
            plain(each.name), answered, wording.percent(each.coverage), f"{each.ndam:.3f}", *scores
        )
    out.print(table)
    if sentence := wording.survey_leakage_sentence(run):
        say(sentence, "yellow")
    warn([f"{each.name}: {warning}" for each in surveys for warning in each.warnings])


def note_calls(calls: Sequence[MeteredCall]) -> None:
    if calls:
        note(wording.usage_sentence(Usage.of(calls)))


def show_page(path: Path) -> None:
    say()
    say(f"Report: {path}", wrap=False)


def _against(comparison: Comparison | None) -> str:
    if comparison is None:
        return "no question in common"
    if comparison.verdict == "the same":
        return "the same answers"
    return f"{wording.signed(comparison.difference):>6}  {comparison.verdict or 'no verdict'}"


def _table(first: str, *others: str) -> Table:
    """Words, then figures, then words."""
    figures = (Column(header, justify="right") for header in others[:-1])
    return Table(
        first, *figures, others[-1], box=box.SIMPLE_HEAD, pad_edge=False, header_style="dim"
    )
