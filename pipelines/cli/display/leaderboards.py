"""Leaderboards and comparisons, in a terminal."""

from pipelines.cli.display.terminal import say, show_figures
from pipelines.comparisons.frames.comparing import ScoreDifference
from pipelines.comparisons.frames.drift import Drift, Side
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
from pipelines.scoring.run import Run

_VERDICTS = {
    "beats": "The second beats the first.",
    "loses": "The second loses to the first.",
    "too close to call": "Too close to call.",
    None: "No verdict.",
}


def show_leaderboard(board: Leaderboard) -> None:
    kinds = ["simulated reviews"] * board.simulated + [frame_label(board.frame, board.frame_name)]
    say()
    say(f"{board.audience} as of {board.as_of} ({', '.join(kinds)})", "bold")
    show_figures(
        ["Entry", "NDAM", "Coverage", "Against the first", "Cost"],
        [_row(entry) for entry in board.entries],
    )
    say(
        f"{counted(board.questions, 'question')} on {counted(board.test_reviews, 'review')}, with 95% intervals. "
        f"Weighted history scores {board.baselines['trend_prior']:.3f}, repeating the last window "
        f"{board.baselines['recent_prior']:.3f}, and the noise limit is {board.noise_limit:.3f}.",
        "dim",
    )
    for entry in board.entries:
        if not entry.leakage_safe:
            say(f"{entry.name}: {leakage_sentence(entry)}", "yellow")
    if board.left_out:
        say(
            f"Left out: {counted(board.left_out, 'run')} of this date, not known to share these reviews and questions.",
            "dim",
        )


def _row(entry: LeaderboardEntry) -> list[str | tuple[str, ...]]:
    against: tuple[str, ...] = () if entry.rank else ("not ranked:", "not leakage-safe")
    gap = entry.versus_first
    if gap and gap.verdict == "the same":
        against = ("the same answers",)
    elif gap:
        against = (
            signed(gap.difference),
            signed_span(gap.interval) if gap.interval else "no interval",
            gap.verdict or "",
        )
    partly = (
        [f"{entry.ndam_when_answered:.3f} when answered"] if 0 < entry.answered_share < 1 else []
    )
    name = f"{entry.rank}. {entry.name}" if entry.rank else entry.name
    labels = [leakage_label(entry)] if entry.leakage_safe is None else []
    return [
        (name, entry.run_id, *labels),
        (
            f"{entry.ndam:.3f}",
            span(entry.interval).replace(" to ", "–") if entry.interval else "no interval",
        ),
        (percent(entry.coverage), *partly),
        against,
        cost(entry.calls, entry.cost),
    ]


def show_gap(before: Run, after: Run, gap: ScoreDifference) -> None:
    first, second = (f"{run.summary.ndam['audience']:.3f}" for run in (before, after))
    measured = "Both were measured on the same reviews and questions"
    if gap.verdict == "the same":
        say(f"{measured}, and both score NDAM {first}.")
        say("The second is the same as the first: they gave identical answers.", "bold")
    else:
        interval = f" (95% interval {signed_span(gap.interval)})" if gap.interval else ""
        say(f"{measured}, so the method alone moved NDAM from {first} to {second}.")
        say(
            f"{_VERDICTS[gap.verdict]} The difference is {signed(gap.difference)}{interval}.",
            "bold",
        )
    for run in (before, after):
        if run.summary.coverage["audience"] < 1:
            say(
                f"{run.run_id} has a coverage of {percent(run.summary.coverage['audience'])}.",
                "yellow",
            )
        if not run.leakage_safe:
            say(f"{run.run_id}: {leakage_sentence(run)}", "yellow")


def show_drift(audience: str, drift: Drift) -> None:
    before, after = _facts(drift.before), _facts(drift.after)
    say()
    say(
        f"{audience}: two live runs on different reviews or questions, so neither is ranked", "bold"
    )
    absent = ["0" if side.platforms else "not stored" for side in (drift.before, drift.after)]
    names = sorted(
        before | after, key=lambda name: not name.startswith(("Training", "Held out", "  "))
    )
    show_figures(
        ["", str(drift.before.as_of), str(drift.after.as_of)],
        [[name, before.get(name, absent[0]), after.get(name, absent[1])] for name in names],
    )
    _show_drifted_scores(drift)
    say(
        "The method is the same in both."
        if drift.same_method
        else "The method or its settings changed as well."
    )
    gained, lost = set(drift.topics_gained), set(drift.topics_lost)
    for verb, topics in (
        ("gained", gained - lost),
        ("lost", lost - gained),
        ("with another pattern", gained & lost),
    ):
        if topics:
            say(f"Topics {verb}: {', '.join(sorted(topics))}.")
    if drift.mean_shift is not None:
        say(
            f"On the {counted(drift.shared_questions, 'question')} that both asked, {drift.mean_shift:.1%} of the real "
            f"answers shifted, sampling noise included. The test windows share {counted(drift.shared_days, 'day')}."
        )
    for each in drift.biggest_shifts:
        say(f"  {each.shift:6.1%}  {each.text}", "dim")


def _show_drifted_scores(drift: Drift) -> None:
    before, after = drift.before, drift.after
    if not (before.compared and after.compared):
        say("They have no answered question in common, so their scores are not shown together.")
        return
    names = ("Audience", "Repeating the last window", "Noise limit")
    rows = zip(names, before.compared, after.compared, strict=True)
    show_figures(
        [
            f"On {counted(drift.compared_questions, 'shared question')}",
            str(before.as_of),
            str(after.as_of),
        ],
        [[name, f"{earlier:.3f}", f"{later:.3f}"] for name, earlier, later in rows],
    )
    for side in (before, after):
        if not side.leakage_safe:
            say(f"{side.run_id}: {leakage_sentence(side)}", "yellow")


def _facts(side: Side) -> dict[str, str]:
    platforms = {
        f"  on {each.platform or 'no platform'}": f"{each.test_reviews:,}"
        for each in side.platforms or ()
    }
    return {
        "Training reviews": f"{side.train_reviews:,}",
        "Held out": f"{side.test_reviews:,}",
        **platforms,
        "Questions": str(side.questions),
    }
