"""The words for interventions and simulators, which the pages and the terminal share."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pipelines.audits.figures import Figure, FigureGroup, Probe
from pipelines.audits.interventions.audit import Interventions
from pipelines.audits.simulators.audit import Behaviour, ComparedMetric, SimulatorBrief
from pipelines.publishing.wording import counted, percent

TITLES = {
    "continue_auc": "Continue AUC",
    "comment_auprc": "Comment AUPRC",
    "log_dwell_mae": "Log-dwell MAE",
    "fast_swipe_auc": "Fast-swipe AUC",
    "continue_brier": "Continue Brier score",
    "fast_swipe_brier": "Fast-swipe Brier score",
    "comment_brier": "Comment Brier score",
    "continue_ece": "Continue ECE",
    "fast_swipe_ece": "Fast-swipe ECE",
    "comment_ece": "Comment ECE",
    "change_mse": "MSE of changes",
    "change_cosine": "Cosine of changes",
    "half_life": "Half-life, in events",
    "culprit_f1": "Culprit F1",
    "credit_ndcg": "Credit nDCG",
    "traced": "Feedback that changed a prediction",
    "same_evidence_another_persona": "Same evidence, another persona",
    "same_persona_other_evidence": "Same persona, other evidence",
    "added_then_retracted": "Added, then retracted",
}


class FigureRow(NamedTuple):
    """The cells of one row in a table of a simulator's figures."""

    name: str
    about: str
    value: str
    interval: str
    baseline: str
    baseline_name: str
    verdict: str


def title(name: str) -> str:
    if name.startswith("direction:"):
        return f"Direction of {name.partition(':')[2]}"
    return TITLES.get(name) or name.replace("_", " ").capitalize()


def number(value: float) -> str:
    """A number to three places, or to more if it would otherwise read as zero."""
    is_tiny = 1e-9 < abs(value) < 5e-4
    places = -math.floor(math.log10(abs(value))) if is_tiny else 3
    rounded = round(value, places) + 0  # Adding 0 turns -0.0 into 0.0.
    return f"{rounded:.{places}f}".replace("-", "−")


def verdict(result: Figure | Probe) -> str:
    if result.passed is not None:
        return "passes" if result.passed else "fails"
    value = result.effect if isinstance(result, Probe) else result.value
    return "pending" if value is None else "too few"


def rows(figures: Mapping[str, Figure]) -> list[FigureRow]:
    return [_row(name, figure) for name, figure in figures.items()]


def _row(name: str, figure: Figure) -> FigureRow:
    about = [figure.reason or counted(figure.n, "case")]
    baseline_name = ""
    if isinstance(figure, ComparedMetric) and figure.value is not None:
        baseline_name = (figure.best_baseline or "").replace("_", " ")
        if name == "comment_auprc" and figure.base_rate is not None:
            about.append(f"base rate {number(figure.base_rate)}")
        if figure.coverage is not None and figure.coverage < 1:
            about.append(f"only {percent(figure.coverage)} predicted")
    return FigureRow(
        title(name),
        ", ".join(about),
        "none" if figure.value is None else number(figure.value),
        " to ".join(map(number, figure.interval or ())),
        "" if figure.baseline is None else number(figure.baseline),
        baseline_name,
        verdict(figure),
    )


def groups(audit: SimulatorBrief) -> dict[str, FigureGroup | Behaviour]:
    """An audit's groups of figures, by their headings."""
    return {
        "Behaviour": audit.behaviour,
        "State": audit.state,
        "Credit for delayed feedback": audit.credit,
        "Consistency with a canon": audit.consistency,
    }


def parts(probe: Probe) -> str:
    """The figures that make up a probe's effect, each with its name."""
    named = (f"{name.replace('_', ' ')} {number(value)}" for name, value in probe.parts.items())
    return ", ".join(named)


def tally(probes: Sequence[Probe]) -> str:
    """A sentence that counts the probes that passed, failed and could not be run."""
    passes = [probe for probe in probes if probe.passed]
    pending = [probe for probe in probes if probe.passed is None]
    failures = failed(probes)
    text = f"Of {counted(len(probes), 'probe')}, {len(passes)} passed and {len(failures)} failed"
    if failures:
        text += f" ({'; '.join(failures).lower()})"
    if pending:
        text += f"; {len(pending)} could not be run"
    return f"{text}."


def failed(probes: Sequence[Probe]) -> list[str]:
    """The titles of the probes that failed. One that is pending has not failed."""
    return [title(probe.name) for probe in probes if probe.passed is False]


def engine(audit: Interventions) -> str:
    return f"{audit.model}, by {audit.mode}" if audit.model else "the local engine"


def describe_interventions(audit: Interventions) -> str:
    """What the probes were run on, and how many passed."""
    text = (
        f"{counted(audit.personas, 'persona')} from the newest "
        f"{counted(audit.reviews, 'training review')} as of {audit.as_of}, on "
        f"{counted(audit.questions, 'question')}. {tally(audit.probes)}"
    )
    if audit.model:
        text += " Stored replies are reused, so a leak inside the model's server would not show."
    return text


def describe_audit(audit: SimulatorBrief) -> str:
    """What a simulator was trained and tested on, and what could not be checked."""
    sentences = []
    split = audit.split
    if split:
        sentences.append(
            f"Trained on {counted(split.train_events, 'event')}, and tested on the "
            f"{split.test_events:,} of {counted(split.test_users, 'user')} from "
            f"{split.cut:%Y-%m-%d %H:%M} UTC on."
        )
    if audit.continued_is_proxy:
        sentences.append("“Continued” is a proxy: another event soon after.")
    if audit.kind == "predictions":
        sentences.append(
            "Whether the predictions were made without seeing the outcomes cannot be checked."
        )
    consistency = audit.consistency
    if not consistency.pending:
        judged = "with no judge"
        if consistency.judge:
            judged = f"judged by {consistency.judge}, which makes mistakes of its own"
        sentences.append(f"The text makes {counted(consistency.claims, 'claim')}, {judged}.")
        if consistency.unjudged:
            sentences.append(f"It refused {consistency.unjudged:,} of them.")
    return " ".join(sentences)
