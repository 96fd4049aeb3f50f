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
_PARTS = {"while_added": "while added"}


class FigureRow(NamedTuple):
    name: str
    about: str
    value: str
    interval: str
    baseline: str
    which: str
    verdict: str


def title(name: str) -> str:
    if name.startswith("direction:"):
        return f"Direction of {name.partition(':')[2]}"
    return TITLES.get(name) or name.replace("_", " ").capitalize()


def number(value: float) -> str:
    """Something that is not quite nothing never reads as nothing."""
    places = -math.floor(math.log10(abs(value))) if 1e-9 < abs(value) < 5e-4 else 3
    return f"{round(value, places) + 0:.{places}f}".replace("-", "−")


def verdict(of: Figure | Probe) -> str:
    value = of.effect if isinstance(of, Probe) else of.value
    return {True: "passes", False: "fails", None: "pending" if value is None else "too few"}[
        of.passed
    ]


def rows(figures: Mapping[str, Figure]) -> list[FigureRow]:
    return [_row(name, figure) for name, figure in figures.items()]


def _row(name: str, figure: Figure) -> FigureRow:
    about, which = [figure.reason or counted(figure.n, "case")], ""
    if isinstance(figure, ComparedMetric) and figure.value is not None:
        which = (figure.best_baseline or "").replace("_", " ")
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
        which,
        verdict(figure),
    )


def groups(audit: SimulatorBrief) -> dict[str, FigureGroup | Behaviour]:
    return {
        "Behaviour": audit.behaviour,
        "State": audit.state,
        "Credit for delayed feedback": audit.credit,
        "Consistency with a canon": audit.consistency,
    }


def parts(probe: Probe) -> str:
    named = (
        f"{_PARTS.get(name, name.replace('_', ' '))} {number(value)}"
        for name, value in probe.parts.items()
    )
    return ", ".join(named)


def tally(probes: Sequence[Probe]) -> str:
    passed, failed, pending = (
        [title(p.name).lower() for p in probes if p.passed is each] for each in (True, False, None)
    )
    which, unrun = (
        f" ({'; '.join(failed)})" * bool(failed),
        f"; {len(pending)} could not be run" * bool(pending),
    )
    return f"Of {counted(len(probes), 'probe')}, {len(passed)} passed and {len(failed)} failed{which}{unrun}."


def failed(probes: Sequence[Probe]) -> list[str]:
    """The titles of the probes that failed. One that is pending has not failed."""
    return [title(probe.name) for probe in probes if probe.passed is False]


def engine(audit: Interventions) -> str:
    return f"{audit.model}, by {audit.mode}" if audit.model else "the local engine"


def intervened(audit: Interventions) -> str:
    return (
        f"{counted(audit.personas, 'persona')} from the newest {counted(audit.reviews, 'training review')} as of "
        f"{audit.as_of}, on {counted(audit.questions, 'question')}. {tally(audit.probes)}"
    ) + " Stored replies are reused, so a leak inside the model's server would not show." * bool(
        audit.model
    )


def setting(audit: SimulatorBrief) -> str:
    sentences = []
    if split := audit.split:
        sentences.append(
            f"Trained on {counted(split.train_events, 'event')}, and tested on the {split.test_events:,} of "
            f"{counted(split.test_users, 'user')} from {split.cut:%Y-%m-%d %H:%M} UTC on."
        )
    if audit.continued_is_proxy:
        sentences.append("“Continued” is a proxy: another event soon after.")
    if audit.kind == "predictions":
        sentences.append(
            "Whether the predictions were made without seeing the outcomes cannot be checked."
        )
    if not (found := audit.consistency).pending:
        judged = (
            f"judged by {found.judge}, which makes mistakes of its own"
            if found.judge
            else "with no judge"
        )
        sentences.append(f"The text makes {counted(found.claims, 'claim')}, {judged}.")
        sentences += [f"It refused {found.unjudged:,} of them."] * bool(found.unjudged)
    return " ".join(sentences)
