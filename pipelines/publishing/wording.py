"""Figures in words, the same in the terminal, the UI and the site."""

import datetime as dt
import shlex
from collections.abc import Sequence
from typing import Any

from pipelines.config.retrieval import DEFAULT_RETRIEVER
from pipelines.config.scope import FACETS
from pipelines.method.answerers.answers import ANSWERERS
from pipelines.method.llm.meter import Usage
from pipelines.scoring.calibration import Calibration
from pipelines.scoring.intervals import Interval
from pipelines.scoring.leakage import HasLeakage
from pipelines.scoring.run import Run, RunBrief
from pipelines.scoring.slices import Slice
from pipelines.scoring.summary import Figures, Summary
from pipelines.scoring.track_record import TrackRecord
from pipelines.scoring.verdicts import Comparison

_ANY_PERIOD = "the last window"
_QUARTER = range(89, 93)

MODES = {
    "shares": "stating shares",
    "logprobs": "token probabilities",
    "text": "free text that was mapped to the options",
}
MOVEMENTS = {
    "moved": "Opinion moved",
    "thin_history": "History was thin",
    "steady": "No clear change",
}

ABOVE_CEILING = (
    "The score is above the human ceiling. That does not mean better than people: the ceiling compares two half "
    "samples, which are noisier than one whole sample, so honest answers often pass it. "
    "Compare it with the noise limit."
)


def signed(value: float) -> str:
    return f"{value:+.3f}".replace("-", "−") if round(value, 3) else "0.000"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """Never rounded to all or nothing when it is neither."""
    if abs(share) < 1e-9 or -0.005 <= share < 0:
        return "0%"
    if 0 < share <= 0.005 or 0.995 <= share < 1:
        return "<1%" if share < 0.5 else ">99%"
    return f"{share:.0%}".replace("-", "−")


def span(interval: Interval) -> str:
    return f"{interval[0]:.3f} to {interval[1]:.3f}"


def signed_span(interval: Interval) -> str:
    return f"{signed(interval[0])} to {signed(interval[1])}"


def day(date: dt.date) -> str:
    return f"{date.day} {date:%b %Y}"


def days(dates: Sequence[dt.date]) -> str:
    return " to ".join(dict.fromkeys(map(day, (min(dates), max(dates)))))


def whose(runs: Sequence[RunBrief]) -> str:
    return runs[0].audience if len(runs) == 1 else f"{len(runs)} audiences"


def period(runs: Sequence[RunBrief]) -> str:
    """What the recent prior repeats, as a reader would say it."""
    lengths = {run.holdout.test_days for run in runs}
    if any(run.holdout.method == "random" for run in runs):
        return "a random sample"
    if len(runs) == 1 and (runs[0].holdout.test_start - runs[0].holdout.train_end).days > 1:
        return f"training’s last {counted(max(lengths), 'day')}"
    if lengths and lengths <= set(_QUARTER):
        return "last quarter"
    return f"the previous {counted(max(lengths), 'day')}" if len(lengths) == 1 else _ANY_PERIOD


def answerer_names(repeated: str) -> dict[str, str]:
    return ANSWERERS | {"recent_prior": f"Repeating {repeated}"}


def without_cure(sentence: str) -> str:
    """A warning ends with what to do about it, after its last semicolon."""
    cause, _, _ = sentence.rpartition("; ")
    return f"{cause}." if cause else sentence


def command(run: Run) -> str:
    """What makes this run again, in a home with the same reviews and settings."""
    frame = run.slice.name
    where = [
        "--audience",
        run.audience,
        *(["--frame", frame] if frame else ["--as-of", str(run.as_of)]),
    ]
    words = ["hindcast", "run", *["--sample"] * (run.simulated and not frame), *where]
    if run.outside:
        return shlex.join(["hindcast", "exchange", "score", "FILE", "--name", run.outside, *where])
    if run.model:
        words += ["--engine", "llm", "--model", run.model.name, "--mode", run.model.mode]
    holdout = () if frame else ("test_days", "train_start", "train_end", "split")
    for name in (*holdout, "personas", "retriever") if run.experiment else ():
        if run.method.get(name) not in (None, "leakage-safe", DEFAULT_RETRIEVER):
            words += [f"--{name.replace('_', '-')}", str(run.method[name])]
    return shlex.join(words)


def verdict_sentence(summary: Summary, repeated: str = _ANY_PERIOD) -> str:
    comparison, baseline = summary.versus["recent_prior"], f"repeating {repeated}"
    if comparison is None:
        return f"There is no verdict, because the synthetic audience and {baseline} answered no question in common."
    if comparison.verdict is None:
        return f"There is no verdict against {baseline}, because {summary.no_interval_reason}."
    return f"{_claim(comparison, repeated).capitalize()}{_extent(summary, comparison)}."


def _extent(summary: Summary, comparison: Comparison) -> str:
    """What a verdict rests on, so that answering only the easy questions does not seem to win outright."""
    answered, coverage = summary.answered_share["audience"], summary.coverage["audience"]
    extent = ""
    if comparison.verdict == "the same" and comparison.questions < round(
        answered * summary.questions
    ):
        extent = f", on the {counted(comparison.questions, 'question')} that both answered"
    elif answered < 1:
        extent = f", on the {percent(answered)} of questions that it answered"
    if partly_abstained(summary, "audience"):
        extent += f", with a coverage of {percent(coverage)} because part of the audience abstained"
    return extent


def partly_abstained(figures: Figures, answerer: str) -> bool:
    """Whether any of its answers lacks some of its personas or respondents."""
    return figures.coverage[answerer] < figures.answered_share[answerer]


def coverage_note(figures: Figures, answerer: str) -> str:
    """A few words to go under a score. Empty where all of the answerer answered every question."""
    notes = []
    if figures.answered_share[answerer] < 1:
        notes.append(f"answered {percent(figures.answered_share[answerer])}")
    if partly_abstained(figures, answerer):
        notes.append(f"coverage {percent(figures.coverage[answerer])}")
    return ", ".join(notes)


def labelled_verdict(summary: Summary, leakage: HasLeakage, repeated: str = _ANY_PERIOD) -> str:
    """The verdict, followed by why the score is unverified or not leakage-safe, if it is."""
    return f"{verdict_sentence(summary, repeated)} {leakage_sentence(leakage)}".rstrip()


def run_verdict(run: RunBrief) -> str:
    """For wherever a run's score is shown in a line of its own."""
    return labelled_verdict(run.summary, run)


def track_record_sentence(record: TrackRecord, repeated: str = _ANY_PERIOD) -> str:
    comparison, windows = record.versus_recent_prior, len(record.as_of_dates)
    claim = _claim(comparison, repeated)
    if record.coverage < 1:
        claim += f", with a coverage of {percent(record.coverage)}"
    verdict = f"Over {windows} windows that do not overlap, {claim}: {difference(comparison)}."
    return f"{verdict} {leakage_sentence(record)}".rstrip()


def calibration_sentence(record: Calibration) -> str:
    return (
        f"The audience's 80% ranges held {percent(record.held)} of the time, on "
        f"{counted(record.questions, 'question')}. It expected an error (1 − NDAM) of {record.expected_error:.3f}, "
        f"and made one of {record.error:.3f}."
    )


def difference(comparison: Comparison) -> str:
    if comparison.verdict == "the same":
        return "identical answers"
    interval = f" (95% interval {signed_span(comparison.interval)})" if comparison.interval else ""
    return f"{signed(comparison.difference)} NDAM{interval}"


def frame_label(frame: str, name: str | None) -> str:
    return (
        f"frozen frame {name}"
        if frame == "frozen"
        else name
        if frame == "snapshot" and name
        else "live frame"
    )


def slice_sentence(taken: Slice) -> str:
    counts = (
        f"{each.platform or 'no platform'} {each.train_reviews:,} and {each.test_reviews:,}"
        for each in taken.platforms
    )
    frozen = f" Frozen on {day(taken.frozen_at)}." if taken.frozen_at else ""
    return (
        f"{counted(taken.questions, 'question')}; newest review {taken.timestamp:%Y-%m-%d %H:%M} UTC. "
        f"Training and held out: {'; '.join(counts)}.{frozen}"
    )


def cost(calls: int | None, amount: float | None) -> str:
    if calls is None:
        return "unknown"
    return (
        "none"
        if not calls
        else counted(calls, "call") + (f", {amount:.4g}" if amount is not None else "")
    )


def kind_of(run: RunBrief) -> list[str]:
    """The labels that go wherever a run is shown."""
    return [
        *(["simulated reviews"] if run.simulated else []),
        frame_label(run.frame, run.slice.name),
        *(["experiment"] if run.experiment and run.frame == "live" else []),
        *(["random split"] if run.holdout.method == "random" else []),
        leakage_label(run),
        f"outside audience: {run.outside}" if run.outside else f"{run.engine} engine",
        *([f"model: {run.model.name}"] if run.model else []),
    ]


def kinds_of(runs: Sequence[RunBrief]) -> list[str]:
    """The labels of a figure over several runs, which is leakage-safe only if all of them are."""
    labels = dict.fromkeys(label for run in runs for label in kind_of(run))
    if not all(run.leakage_safe for run in runs):
        labels.pop("leakage-safe", None)
    return list(labels)


def leakage_label(of: HasLeakage) -> str:
    return {True: "leakage-safe", False: "not leakage-safe", None: "unverified"}[of.leakage_safe]


def leakage_sentence(of: HasLeakage) -> str:
    """Why a score is unverified or not leakage-safe. Empty for one that is leakage-safe."""
    if of.leakage_safe:
        return ""
    if of.leakage_safe is None:
        return f"This score is unverified: {of.leakage_reason}."
    return f"This score is not leakage-safe, and may flatter: {of.leakage_reason}."


def survey_leakage_sentence(run: RunBrief) -> str:
    """Why the scores on the surveys that a run's audience was asked are unverified. Empty where they are not."""
    if run.model is None or run.model.knowledge_cutoff:
        return ""
    return (
        f"The surveys’ scores are unverified: {run.model.name} has no stated knowledge cut-off, so it may have read "
        "their results."
    )


def flattery_sentence(run: Run) -> str:
    """A random split against the split by time, on the questions that both asked. Empty for any other run."""
    if run.by_time is None:
        return ""
    if (shared := run.by_time.shared) is None:
        return f"The split by time is run {run.by_time.run_id}. This run holds no score on questions that both asked."
    return (
        f"On the {counted(shared.questions, 'question')} that both asked, the random split scores "
        f"{shared.random:.3f} and the split by time {shared.by_time:.3f}, a difference of "
        f"{signed(shared.random - shared.by_time)}."
    )


def usage_sentence(usage: Usage) -> str:
    parts = [counted(usage.calls, "call") + " to the model"]
    if usage.input_tokens is not None:
        parts.append(f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out")
    if usage.cost is not None:
        parts.append(f"costing {usage.cost:.4g}")
    unknown = f" The use of {counted(usage.unmetered_calls, 'call')} is unknown" * bool(
        usage.unmetered_calls
    )
    bound = (
        f", so the cost is at most {usage.cost_at_most:.4g}"
        if unknown and usage.cost_at_most is not None
        else ""
    )
    return f"{', '.join(parts)}.{unknown}{bound}{'.' * bool(unknown)}"


def _claim(comparison: Comparison, repeated: str) -> str:
    if comparison.verdict == "the same":
        return f"the synthetic audience is the same as repeating {repeated}"
    if comparison.verdict == "too close to call":
        return f"it is too close to call whether the synthetic audience beats repeating {repeated}"
    return f"the synthetic audience {'beats' if comparison.verdict == 'beats' else 'loses to'} repeating {repeated}"


def scope_sentence(scope: dict[str, Any]) -> str:
    limits = [f"{facet} {' or '.join(scope[facet])}" for facet in FACETS if scope[facet]]
    return f"This audience is the reviewers of {scope['app'] or 'the app'}{' with ' * bool(limits)}{', '.join(limits)}."
