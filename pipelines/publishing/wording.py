"""Putting figures into words. The terminal, the Dagster UI and the site all use these."""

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
from pipelines.scoring.summary import Figures
from pipelines.scoring.verdicts import Comparison

_NAMES_LISTED = 5
_SAMPLE_HOME = ".hindcast/sample"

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
    "The score is above the human ceiling. That does not mean better than people: the ceiling "
    "compares two half samples, which are noisier than one whole sample, so honest answers often "
    "pass it. Compare it with the noise limit."
)


def signed(value: float) -> str:
    return f"{value:+.3f}".replace("-", "−") if round(value, 3) else "0.000"


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in "1 review" and "1,200 reviews"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """A share as a whole percentage, which is never rounded up to 100% or down to 0%."""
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
    """The range of some dates, or the one day if they are all the same."""
    first, last = day(min(dates)), day(max(dates))
    return first if first == last else f"{first} to {last}"


def audiences_name(runs: Sequence[RunBrief]) -> str:
    """The name of the one audience, or else how many there are."""
    return runs[0].audience if len(runs) == 1 else f"{len(runs)} audiences"


def names(audiences: Sequence[str]) -> str:
    """A list in words, as in "a, b and c". A long one ends with how many it leaves out."""
    listed = list(audiences)
    if len(listed) > _NAMES_LISTED + 1:
        listed[_NAMES_LISTED:] = [f"{len(listed) - _NAMES_LISTED:,} more"]
    *others, last = listed
    return f"{', '.join(others)} and {last}" if others else last


def period(runs: Sequence[RunBrief]) -> str:
    """What the recent prior repeats, as a reader would say it."""
    if any(run.holdout.method == "random" for run in runs):
        return "a random sample"
    if len(runs) == 1 and (runs[0].holdout.test_start - runs[0].holdout.train_end).days > 1:
        return "training’s last window"
    return "the last window"


def answerer_names(repeated: str) -> dict[str, str]:
    return ANSWERERS | {"recent_prior": f"Repeating {repeated}"}


def without_advice(sentence: str) -> str:
    """Remove what a warning says to do, which is whatever follows its last semicolon."""
    cause, _, _ = sentence.rpartition("; ")
    return f"{cause}." if cause else sentence


def reproduce_command(run: Run) -> str:
    """The command that makes a run again, in a home with the same reviews and settings."""
    frame = run.slice.name
    where = ["--audience", run.audience]
    where += ["--frame", frame] if frame else ["--as-of", str(run.as_of)]
    where += _home_flag([run])
    if run.outside:
        return shlex.join(["hindcast", "exchange", "score", "FILE", "--name", run.outside, *where])
    words = ["hindcast", "run"]
    if run.simulated and not frame:
        words.append("--sample")
    words += where
    if run.model:
        words += ["--engine", "llm", "--model", run.model.name, "--mode", run.model.mode]
    if run.experiment:
        # A frame fixes its own hold-out.
        holdout_settings = () if frame else ("test_days", "train_start", "train_end", "split")
        for name in (*holdout_settings, "personas", "retriever"):
            if run.method.get(name) not in (None, "leakage-safe", DEFAULT_RETRIEVER):
                words += [f"--{name.replace('_', '-')}", str(run.method[name])]
    return shlex.join(words)


def verify_command(runs: Sequence[Run]) -> str:
    """The command that checks the site of the home in which these runs are made again."""
    return shlex.join(["hindcast", "verify", *_home_flag(runs)])


def _home_flag(runs: Sequence[Run]) -> list[str]:
    """The sample has a home of its own, which only `run --sample` finds unaided."""
    return ["--home", _SAMPLE_HOME] if any(run.simulated for run in runs) else []


def partly_abstained(figures: Figures, answerer: str) -> bool:
    """Whether some of an answerer's personas or respondents abstained where others answered."""
    return figures.coverage[answerer] < figures.answered_share[answerer]


def coverage_note(figures: Figures, answerer: str) -> str:
    """A few words to go under a score. Empty if nobody abstained on any question."""
    notes = []
    if figures.answered_share[answerer] < 1:
        notes.append(f"answered {percent(figures.answered_share[answerer])}")
    if partly_abstained(figures, answerer):
        notes.append(f"coverage {percent(figures.coverage[answerer])}")
    return ", ".join(notes)


def calibration_sentence(record: Calibration) -> str:
    return (
        f"The audience's 80% ranges held {percent(record.held)} of the time, on "
        f"{counted(record.questions, 'question')}. It expected an error (1 − NDAM) of "
        f"{record.expected_error:.3f}, and made one of {record.error:.3f}."
    )


def difference(comparison: Comparison) -> str:
    if comparison.verdict == "the same":
        return "identical answers"
    interval = f" (95% interval {signed_span(comparison.interval)})" if comparison.interval else ""
    return f"{signed(comparison.difference)} NDAM{interval}"


def frame_label(frame: str, name: str | None) -> str:
    if frame == "frozen":
        return f"frozen frame {name}"
    if frame == "snapshot" and name:
        return name
    return "live frame"


def slice_sentence(data_slice: Slice) -> str:
    """What a run was measured on: its questions, its newest review and each platform's reviews."""
    counts = (
        f"{each.platform or 'no platform'} {each.train_reviews:,} and {each.test_reviews:,}"
        for each in data_slice.platforms
    )
    frozen = f" Frozen on {day(data_slice.frozen_at)}." if data_slice.frozen_at else ""
    return (
        f"{counted(data_slice.questions, 'question')}; "
        f"newest review {data_slice.timestamp:%Y-%m-%d %H:%M} UTC. "
        f"Training and held out: {'; '.join(counts)}.{frozen}"
    )


def cost(calls: int | None, amount: float | None) -> str:
    if calls is None:
        return "unknown"
    if calls == 0:
        return "none"
    if amount is None:
        return counted(calls, "call")
    return f"{counted(calls, 'call')}, {amount:.4g}"


def run_labels(run: RunBrief) -> list[str]:
    """The labels that go wherever a run is shown, such as "live frame" and "leakage-safe"."""
    labels = []
    if run.simulated:
        labels.append("simulated reviews")
    labels.append(frame_label(run.frame, run.slice.name))
    if run.experiment and run.frame == "live":
        labels.append("experiment")
    if run.holdout.method == "random":
        labels.append("random split")
    labels.append(leakage_label(run))
    labels.append(f"outside audience: {run.outside}" if run.outside else f"{run.engine} engine")
    if run.model:
        labels.append(f"model: {run.model.name}")
    return labels


def combined_labels(runs: Sequence[RunBrief], verdict: HasLeakage) -> list[str]:
    """The labels of several runs. They are leakage-safe only if the whole verdict is."""
    labels = dict.fromkeys(label for run in runs for label in run_labels(run))
    labels[leakage_label(verdict)] = None
    if not (verdict.leakage_safe and all(run.leakage_safe for run in runs)):
        labels.pop("leakage-safe", None)
    return list(labels)


def leakage_label(score: HasLeakage) -> str:
    return {True: "leakage-safe", False: "not leakage-safe", None: "unverified"}[score.leakage_safe]


def leakage_sentence(score: HasLeakage) -> str:
    """Why a score is unverified or not leakage-safe. Empty for one that is leakage-safe."""
    if score.leakage_safe:
        return ""
    if score.leakage_safe is None:
        return f"This score is unverified: {score.leakage_reason}."
    return f"This score is not leakage-safe, and may flatter: {score.leakage_reason}."


def survey_leakage_sentence(run: RunBrief) -> str:
    """Why a run's scores on surveys are unverified. Empty if they are verified."""
    if run.model is None or run.model.knowledge_cutoff:
        return ""
    return (
        f"The surveys’ scores are unverified: {run.model.name} has no stated knowledge cut-off, "
        "so it may have read their results."
    )


def random_split_sentence(run: Run) -> str:
    """Compare a random split's score with that of the split by time. Empty for any other run."""
    if run.by_time is None:
        return ""
    shared = run.by_time.shared
    if shared is None:
        return (
            f"The split by time is run {run.by_time.run_id}. "
            "This run holds no score on questions that both asked."
        )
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
    sentence = f"{', '.join(parts)}."
    if not usage.unmetered_calls:
        return sentence
    unknown = f"The use of {counted(usage.unmetered_calls, 'call')} is unknown"
    if usage.cost_at_most is not None:
        unknown += f", so the cost is at most {usage.cost_at_most:.4g}"
    return f"{sentence} {unknown}."


def scope_sentence(scope: dict[str, Any]) -> str:
    """Which app's reviewers an audience is, and how it is narrowed."""
    sentence = f"This audience is the reviewers of {scope['app'] or 'the app'}"
    limits = [f"{facet} {' or '.join(scope[facet])}" for facet in FACETS if scope[facet]]
    if limits:
        sentence += f" with {', '.join(limits)}"
    return f"{sentence}."
