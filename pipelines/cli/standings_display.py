"""Leaderboards and comparisons, in a terminal."""

from pipelines.cli.terminal import say, show_figures
from pipelines.frames.comparing import Gap
from pipelines.frames.drift import Drift, Side
from pipelines.frames.leaderboard import Entry, Leaderboard
from pipelines.publishing.wording import (
    cost,
    counted,
    frame_label,
    not_leakage_safe,
    percent,
    signed,
    signed_span,
    span,
)
from pipelines.scoring.run import Run


def show_leaderboard(board: Leaderboard) -> None:
    kinds = ["simulated reviews"] * board.simulated + [frame_label(board.frame, board.frame_name)]
    say()
    say(f"{board.audience} as of {board.as_of} ({', '.join(kinds)})", "bold")
    show_figures(["Entry", "NDAM", "Coverage", "Against the first", "Cost"], [_row(entry) for entry in board.entries])
    say(
        f"{counted(board.questions, 'question')} on {counted(board.test_reviews, 'review')}, with 95% intervals. "
        f"Weighted history scores {board.baselines['trend_prior']:.3f}, repeating the last window "
        f"{board.baselines['recent_prior']:.3f}, and the noise limit is {board.noise_limit:.3f}.",
        "dim",
    )
    if board.left_out:
        say(
            f"Left out: {counted(board.left_out, 'run')} of this date, not known to share these reviews and questions.",
            "dim",
        )


def _row(entry: Entry) -> list[str | tuple[str, ...]]:
    against: tuple[str, ...] = () if entry.rank else ("not ranked:", "not leakage-safe")
    if gap := entry.versus_first:
        against = (
            signed(gap.difference),
            signed_span(gap.interval) if gap.interval else "no interval",
            gap.verdict or "",
        )
    partly = [f"{entry.ndam_when_answered:.3f} on those"] if 0 < entry.coverage < 1 else []
    return [
        (f"{entry.rank}. " * bool(entry.rank) + entry.name, entry.run_id),
        (f"{entry.ndam:.3f}", span(entry.interval).replace(" to ", "–") if entry.interval else "no interval"),
        (percent(entry.coverage), *partly),
        against,
        cost(entry.calls, entry.cost),
    ]


def show_gap(before: Run, after: Run, gap: Gap) -> None:
    scores = " to ".join(f"{run.summary.ndam['audience']:.3f}" for run in (before, after))
    interval = f" (95% interval {signed_span(gap.interval)})" if gap.interval else ""
    verdicts = {"beats": "The second beats the first.", "loses": "The second loses to the first.", None: "No verdict."}
    say(f"Both were measured on the same reviews and questions, so the method alone moved NDAM from {scores}.")
    say(
        f"{verdicts.get(gap.verdict, 'Too close to call.')} The difference is {signed(gap.difference)}{interval}.",
        "bold",
    )
    for run in (before, after):
        if not run.leakage_safe:
            say(f"{run.run_id}: {not_leakage_safe(run)}", "yellow")


def show_drift(audience: str, drift: Drift) -> None:
    before, after = _facts(drift.before), _facts(drift.after)
    say()
    say(f"{audience}: two live runs on different reviews or questions, so neither is ranked", "bold")
    absent = ["0" if side.platforms else "not stored" for side in (drift.before, drift.after)]
    names = sorted(before | after, key=lambda name: not name.startswith(("Training", "Held out", "  ")))
    show_figures(
        ["", str(drift.before.as_of), str(drift.after.as_of)],
        [[name, before.get(name, absent[0]), after.get(name, absent[1])] for name in names],
    )
    say("The method is the same in both." if drift.same_method else "The method or its settings changed as well.")
    gained, lost = set(drift.topics_gained), set(drift.topics_lost)
    for verb, topics in (("gained", gained - lost), ("lost", lost - gained), ("with another pattern", gained & lost)):
        if topics:
            say(f"Topics {verb}: {', '.join(sorted(topics))}.")
    if drift.mean_shift is not None:
        say(
            f"On the {counted(drift.shared_questions, 'question')} that both asked, {drift.mean_shift:.1%} of the real "
            f"answers shifted, sampling noise included. The test windows share {counted(drift.shared_days, 'day')}."
        )
    for each in drift.biggest_shifts:
        say(f"  {each.shift:6.1%}  {each.text}", "dim")


def _facts(side: Side) -> dict[str, str]:
    platforms = {f"  on {each.platform or 'no platform'}": f"{each.test_reviews:,}" for each in side.platforms or ()}
    return {
        "Training reviews": f"{side.train_reviews:,}",
        "Held out": f"{side.test_reviews:,}",
        **platforms,
        "Questions": str(side.questions),
        "Noise limit": f"{side.noise_limit:.3f}",
        "Repeating the last window": f"{side.recent_prior:.3f}",
        "Audience": f"{side.ndam:.3f}",
    }
