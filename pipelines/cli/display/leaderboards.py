"""Printing leaderboards, and the comparison of two runs."""

import json

from pipelines.cli.display.terminal import NDAM_EXPLAINED, emit_json, say, show_figures
from pipelines.comparisons.frames.comparing import ScoreDifference
from pipelines.comparisons.frames.drift import Drift, DriftSide
from pipelines.comparisons.frames.leaderboard import Leaderboard, LeaderboardEntry
from pipelines.publishing.wording import (
    cost,
    counted,
    frame_label,
    leakage_label,
    leakage_sentence,
    percent,
    signed,
    signed_span,
    span,
)
from pipelines.scoring.leakage import combined_leakage
from pipelines.scoring.run import Run
from pipelines.workflows.leaderboards import RunComparison

_VERDICTS = {
    "beats": "The second beats the first.",
    "loses": "The second loses to the first.",
    "too close to call": "Too close to call.",
    None: "No verdict.",
}

_Cell = str | tuple[str, ...]
"""A table's cell. A tuple takes several lines."""


def show_leaderboard(board: Leaderboard, *, as_json: bool) -> None:
    if as_json:
        emit_json(board.model_dump_json())
        return
    data = frame_label(board.frame, board.frame_name)
    if board.simulated:
        data = f"simulated reviews, {data}"
    say()
    say(f"{board.audience} as of {board.as_of} ({data})", "bold")
    show_figures(
        ["Entry", "NDAM", "Coverage", "Against the first", "Cost"],
        [_entry_row(entry) for entry in board.entries],
    )
    say(
        f"{counted(board.questions, 'question')} on {counted(board.test_reviews, 'review')}, "
        f"with 95% intervals. Weighted history scores {board.baselines['trend_prior']:.3f}, "
        f"repeating the last window {board.baselines['recent_prior']:.3f}, "
        f"and the noise limit is {board.noise_limit:.3f}.",
        "dim",
    )
    say(NDAM_EXPLAINED, "dim")
    for entry in board.entries:
        if not entry.leakage_safe:
            say(f"{entry.name}: {leakage_sentence(entry)}", "yellow")
    if board.left_out:
        say(
            f"Left out: {counted(board.left_out, 'run')} of this date, "
            "not known to share these reviews and questions.",
            "dim",
        )


def _entry_row(entry: LeaderboardEntry) -> list[_Cell]:
    name = [f"{entry.rank}. {entry.name}" if entry.rank else entry.name, entry.run_id]
    if entry.leakage_safe is None:
        name.append(leakage_label(entry))
    interval = span(entry.interval).replace(" to ", "–") if entry.interval else "no interval"
    coverage = [percent(entry.coverage)]
    if 0 < entry.answered_share < 1:
        coverage.append(f"{entry.ndam_when_answered:.3f} when answered")
    return [
        tuple(name),
        (f"{entry.ndam:.3f}", interval),
        tuple(coverage),
        _against_first(entry),
        cost(entry.calls, entry.cost),
    ]


def _against_first(entry: LeaderboardEntry) -> _Cell:
    gap = entry.versus_first
    if gap is None:
        return () if entry.rank else ("not ranked:", "not leakage-safe")
    if gap.verdict == "the same":
        return "the same answers"
    interval = signed_span(gap.interval) if gap.interval else "no interval"
    return signed(gap.difference), interval, gap.verdict or ""


def show_comparison(comparison: RunComparison, *, as_json: bool) -> None:
    if as_json:
        emit_json(_comparison_json(comparison))
        return
    say(NDAM_EXPLAINED, "dim")
    if isinstance(comparison.change, Drift):
        show_drift(comparison.before.audience, comparison.change)
    else:
        _show_difference(comparison.before, comparison.after, comparison.change)


def _comparison_json(comparison: RunComparison) -> str:
    runs = {run.run_id: run for run in (comparison.before, comparison.after)}
    document = {"difference": None, "drift": None, **combined_leakage(runs).model_dump()}
    key = "drift" if isinstance(comparison.change, Drift) else "difference"
    document[key] = comparison.change.model_dump(mode="json")
    return json.dumps(document, ensure_ascii=False)


def _show_difference(before: Run, after: Run, gap: ScoreDifference) -> None:
    first, second = before.summary.ndam["audience"], after.summary.ndam["audience"]
    opening = "Both were measured on the same reviews and questions"
    if gap.verdict == "the same":
        say(f"{opening}, and both score NDAM {first:.3f}.")
        say("The second is the same as the first: they gave identical answers.", "bold")
    else:
        difference = signed(gap.difference)
        if gap.interval:
            difference += f" (95% interval {signed_span(gap.interval)})"
        say(f"{opening}, so the method alone moved NDAM from {first:.3f} to {second:.3f}.")
        say(f"{_VERDICTS[gap.verdict]} The difference is {difference}.", "bold")
    for run in (before, after):
        coverage = run.summary.coverage["audience"]
        if coverage < 1:
            say(f"{run.run_id} has a coverage of {percent(coverage)}.", "yellow")
        if not run.leakage_safe:
            say(f"{run.run_id}: {leakage_sentence(run)}", "yellow")


def show_drift(audience: str, drift: Drift) -> None:
    say()
    say(
        f"{audience}: two live runs on different reviews or questions, so neither is ranked", "bold"
    )
    _show_counts(drift.before, drift.after)
    _show_scores_on_shared_questions(drift)
    if drift.same_method:
        say("The method is the same in both.")
    else:
        say("The method or its settings changed as well.")
    _show_changed_topics(drift)
    if drift.mean_shift is not None:
        say(
            f"On the {counted(drift.shared_questions, 'question')} that both asked, "
            f"{drift.mean_shift:.1%} of the real answers shifted, sampling noise included. "
            f"The test windows share {counted(drift.shared_days, 'day')}."
        )
    for question in drift.biggest_shifts:
        say(f"  {question.shift:6.1%}  {question.text}", "dim")


def _show_counts(before: DriftSide, after: DriftSide) -> None:
    """Print the two runs' numbers of reviews and questions, side by side."""
    platforms = dict.fromkeys(each.platform for each in [*before.platforms, *after.platforms])
    rows = [
        ["Training reviews", f"{before.train_reviews:,}", f"{after.train_reviews:,}"],
        ["Held out", f"{before.test_reviews:,}", f"{after.test_reviews:,}"],
    ]
    for platform in platforms:
        label = f"  on {platform or 'no platform'}"
        rows.append([label, _held_out_on(before, platform), _held_out_on(after, platform)])
    rows.append(["Questions", str(before.questions), str(after.questions)])
    show_figures(["", str(before.as_of), str(after.as_of)], rows)


def _held_out_on(side: DriftSide, platform: str | None) -> str:
    counts = {each.platform: each.test_reviews for each in side.platforms}
    return f"{counts.get(platform, 0):,}"


def _show_scores_on_shared_questions(drift: Drift) -> None:
    before, after = drift.before, drift.after
    if not (before.compared and after.compared):
        say("They have no answered question in common, so their scores are not shown together.")
        return
    title = f"On {counted(drift.compared_questions, 'shared question')}"
    names = ("Audience", "Repeating the last window", "Noise limit")
    rows = [
        [name, f"{earlier:.3f}", f"{later:.3f}"]
        for name, earlier, later in zip(names, before.compared, after.compared, strict=True)
    ]
    show_figures([title, str(before.as_of), str(after.as_of)], rows)
    for side in (before, after):
        if not side.leakage_safe:
            say(f"{side.run_id}: {leakage_sentence(side)}", "yellow")


def _show_changed_topics(drift: Drift) -> None:
    gained, lost = set(drift.topics_gained), set(drift.topics_lost)
    # A topic whose pattern changed is listed as both lost and gained.
    changes = {
        "gained": gained - lost,
        "lost": lost - gained,
        "with another pattern": gained & lost,
    }
    for change, topics in changes.items():
        if topics:
            say(f"Topics {change}: {', '.join(sorted(topics))}.")
