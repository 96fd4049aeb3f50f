"""Showing runs and backtests in a terminal."""

from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.table import Column, Table

from pipelines.cli.display.terminal import NDAM_EXPLAINED, emit_json, note, out, plain, say, warn
from pipelines.cli.display.unseen import show_unseen_verdict
from pipelines.cli.display.verdict import show_verdict
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.method.answerers.answers import ANSWERERS
from pipelines.method.llm.meter import MeteredCall, Usage
from pipelines.publishing import wording
from pipelines.publishing.series import conclusion_of, unseen_conclusion_of
from pipelines.publishing.verdict_wording import labelled_verdict
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.calibration import Calibration
from pipelines.scoring.findings import finding_of
from pipelines.scoring.run import Run
from pipelines.scoring.summary import Summary
from pipelines.scoring.surveys.scores import SurveyScore, configured_surveys
from pipelines.scoring.verdicts import Comparison
from pipelines.store.store import Store
from pipelines.workflows.run import report_notes, report_page


def show_outcomes(
    outcomes: Sequence[Run | Insufficient], home: Home, settings: Settings, *, as_json: bool
) -> None:
    """Show the verdict, and then each run. Too few reviews is shown only as JSON."""
    store = Store(home.store)
    runs = [outcome for outcome in outcomes if isinstance(outcome, Run)]
    if runs and not as_json:
        show_verdict(conclusion_of(store, runs))
        unseen = unseen_conclusion_of(store, runs)
        if unseen:
            show_unseen_verdict(unseen)
        say(NDAM_EXPLAINED, "dim")
    for outcome in outcomes:
        if as_json:
            emit_json(outcome.model_dump_json())
        if isinstance(outcome, Insufficient):
            continue
        warn(outcome.warnings)
        for sentence in report_notes(home, settings, outcome):
            note(sentence)
        page = report_page(home, outcome)
        if as_json:
            note(f"Report: {page}")
            continue

        _show_heading(outcome)
        if len(runs) > 1:
            say(labelled_verdict(conclusion_of(store, [outcome])))
        _show_answerers(outcome)
        _show_remarks(outcome)
        audience_store = store.for_audience(outcome.audience)
        _show_surveys(configured_surveys(audience_store, outcome.run_id, settings), outcome)
        # An experiment has a page of its own. Other runs share the front page, named once.
        if outcome.experiment or outcome is outcomes[-1]:
            show_page(page)


def _show_heading(run: Run) -> None:
    holdout = run.holdout
    say()
    say(f"{run.audience} as of {run.as_of} ({', '.join(wording.run_labels(run))})", "bold")
    questions = wording.counted(run.summary.questions, "question")
    training = f"{holdout.train_reviews:,}"
    if holdout.method == "random":
        split = f"hidden at random, answered from the other {training}"
    else:
        split = f"hidden from {holdout.test_start}, answered from {training} earlier ones"
    say(f"{questions} on {holdout.test_reviews:,} reviews {split}.")


def _show_answerers(run: Run) -> None:
    """Show the scores of the audience and the baselines, and the audience's lead over each.

    A lead is measured on the questions that both answered. It therefore gets a table of its own
    unless every question was answered by all.
    """
    summary = run.summary
    all_answered = min(summary.answered_share.values()) == 1
    table = _table("", "NDAM", "Coverage", "Audience’s lead in this window" if all_answered else "")
    for key, name in ANSWERERS.items():
        figures = f"{summary.ndam[key]:.3f}", wording.percent(summary.coverage[key])
        if key == "audience":
            table.add_row(plain(run.outside or name), *figures, style="bold")
        else:
            table.add_row(name, *figures, _lead(summary.versus[key]) if all_answered else "")
    table.add_row("Human ceiling", f"{summary.ceiling:.3f}", style="dim")
    table.add_row("Noise limit", f"{summary.noise_limit:.3f}", style="dim")
    out.print(table)
    if not all_answered:
        _show_leads(summary)


def _show_leads(summary: Summary) -> None:
    say("An unanswered question scores 0 above. On the questions that both answered:", "dim")
    table = _table("", "Questions", "NDAM", "Audience", "Lead in this window")
    for key, comparison in summary.versus.items():
        figures = ["0", "", ""]
        if comparison:
            figures = [
                str(comparison.questions),
                f"{comparison.baseline:.3f}",
                f"{comparison.audience:.3f}",
            ]
        table.add_row(ANSWERERS[key], *figures, _lead(comparison))
    out.print(table)


def _show_remarks(run: Run) -> None:
    summary = run.summary
    if summary.calibration:
        say(wording.calibration_sentence(summary.calibration), "dim")
    if summary.above_ceiling:
        say("Honest answers can pass the ceiling, which compares two noisy half samples.", "dim")
    if run.by_time:
        say(wording.random_split_sentence(run), "bold")


def show_backtest(runs: Sequence[Run], store: Store) -> None:
    """Show the verdict over the whole track record, and then a row for each of these dates."""
    conclusion = conclusion_of(store, runs[:1])
    show_verdict(conclusion)
    say(NDAM_EXPLAINED, "dim")
    say()
    say(f"{runs[0].audience} ({', '.join(wording.combined_labels(runs, conclusion))})", "bold")
    table = _table("As of", "Held out", "Questions", "NDAM", "Limit", "Lead over history")
    for run in runs:
        table.add_row(*_backtest_row(run))
    out.print(table)
    say(
        "Each row counts only the questions that both the audience and the baseline answered. "
        "The limit is the noise limit.",
        "dim",
    )
    calibration = Calibration.mean([run.summary.calibration for run in runs])
    if calibration:
        say(wording.calibration_sentence(calibration), "dim")
    already_in_verdict = wording.leakage_sentence(conclusion)
    for sentence in dict.fromkeys(map(wording.leakage_sentence, runs)):
        if sentence and sentence != already_in_verdict:
            say(sentence, "yellow")


def _backtest_row(run: Run) -> list[str]:
    """One date's figures, on the questions that the audience and history both answered."""
    comparison = run.summary.versus["trend_prior"]
    figures = ["0", "", ""]
    if comparison:
        figures = [
            str(comparison.questions),
            f"{comparison.audience:.3f}",
            f"{comparison.noise_limit:.3f}",
        ]
    remarks = [_lead(comparison)]
    coverage = run.summary.coverage["audience"]
    if coverage < 1:
        remarks.append(f"coverage {wording.percent(coverage)}")
    if not run.leakage_safe:
        remarks.append(wording.leakage_label(run))
    return [str(run.as_of), f"{run.holdout.test_reviews:,}", *figures, "\n".join(remarks)]


def _show_surveys(surveys: Sequence[SurveyScore], run: Run) -> None:
    if not surveys:
        return
    say()
    say("External benchmarks, apart from the score above", "bold")
    table = _table("Survey", "Answered", "Coverage", "NDAM", "When answered", "Flat guess on those")
    for survey in surveys:
        when_answered = ["none", "none"]
        if survey.when_answered:
            when_answered = [f"{survey.when_answered[key]:.3f}" for key in ("audience", "uniform")]
        table.add_row(
            plain(survey.name),
            f"{survey.answered} of {len(survey.questions)}",
            wording.percent(survey.coverage),
            f"{survey.ndam:.3f}",
            *when_answered,
        )
    out.print(table)
    leakage = wording.survey_leakage_sentence(run)
    if leakage:
        say(leakage, "yellow")
    warn([f"{survey.name}: {warning}" for survey in surveys for warning in survey.warnings])


def note_calls(calls: Sequence[MeteredCall]) -> None:
    """Say how many calls a language model took and what they cost, if there were any."""
    if calls:
        note(wording.usage_sentence(Usage.of(calls)))


def show_page(path: Path) -> None:
    say()
    say(f"Report: {path}", wrap=False)


def _lead(comparison: Comparison | None) -> str:
    """The audience's lead over a baseline, with the verdict."""
    if comparison is None:
        return "no question in common"
    if comparison.verdict == "the same":
        return "the same answers"
    return f"{wording.signed(comparison.difference):>6}  {finding_of(comparison) or 'no verdict'}"


def _table(first: str, *others: str) -> Table:
    """A table with words in its first and last columns, and right-aligned figures between."""
    figures = (Column(header, justify="right") for header in others[:-1])
    return Table(
        first, *figures, others[-1], box=box.SIMPLE_HEAD, pad_edge=False, header_style="dim"
    )
