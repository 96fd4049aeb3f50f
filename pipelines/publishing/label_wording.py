"""The sentences about labels and raters, which the terminal and the pages share."""

from collections.abc import Sequence

from pipelines.audits.agreement.bias_and_drift import RaterEffect
from pipelines.audits.agreement.estimates import Estimate
from pipelines.audits.agreement.fatigue import Fatigue
from pipelines.audits.agreement.panel import Rater
from pipelines.audits.labels.audit import LabelBrief, Reliability, Score
from pipelines.audits.labels.rounds import FixtureKind
from pipelines.audits.labels.scales import Task
from pipelines.publishing.wording import counted, percent

TASKS: dict[Task, str] = {"themes": "Themes", "tone": "Tone"}
FIXTURES: dict[FixtureKind, str] = {"holdout": "Hold-out", "regression": "Regression"}
GROUPINGS = {
    "topic": "theme or feature",
    "language": "language",
    "script": "script",
    "platform": "platform",
}
NOT_FOR_PEOPLE = "Labels and personas describe groups. They are not for decisions about a person."


def two_places(value: float) -> str:
    rounded = round(value, 2) + 0  # Adding 0 turns -0.0 into 0.0.
    return f"{rounded:.2f}".replace("-", "−")


def bounds(interval: tuple[float, float]) -> str:
    return " to ".join(map(two_places, interval))


def coefficient(estimate: Estimate) -> str:
    if estimate.value is None:
        return f"undefined, since {estimate.reason}"
    if estimate.interval:
        return f"{two_places(estimate.value)} ({bounds(estimate.interval)})"
    return two_places(estimate.value)


def kappa_note(kappas: Sequence[float], audiences: int) -> str:
    """The note beside a family's name: the range of its labels' κ over the audited audiences."""
    if not kappas:
        return "labels’ audit pending"
    low, high = two_places(min(kappas)), two_places(max(kappas))
    note = f"labels’ κ {low}" if low == high else f"labels’ κ {low} to {high}"
    if len(kappas) < audiences:
        note += f", known in {len(kappas)} of {audiences} audiences"
    return note


def labeller(audit: LabelBrief) -> str:
    return f"the model {audit.model}" if audit.model else f"the {audit.labeller} labeller"


def fixture(audit: LabelBrief, kind: FixtureKind) -> str:
    """Whether the labeller could have been built on a fixture's reviews."""
    if kind == "regression":
        return "The regression fixture is not unseen: the labeller may have been built on it."
    if audit.model:
        return (
            "The hold-out played no part in the prompt. "
            "Whether the model has read its reviews is unknown."
        )
    if audit.labeller == "nli":
        return (
            "The hold-out played no part in building the labeller. "
            "Whether its model has read the reviews is unknown."
        )
    subject = (
        "The hold-out" if audit.audience else "This set is a hold-out by its publisher’s word: it"
    )
    text = (
        f"{subject} played no part in building the labeller, which had no language model to fall "
        "back on."
    )
    if audit.holdout_versions > 1:
        text += (
            f" It is wearing out: {audit.holdout_versions} versions of a pattern have been tried "
            "on it."
        )
    return text


def size(score: Score) -> str:
    """The number of reviews behind a score, and the number of cases if that differs."""
    reviews = counted(score.reviews, "review")
    if score.submitted == score.reviews:
        return reviews
    return f"{reviews}, {score.submitted:,} cases"


def shares(score: Score) -> tuple[str, str, str]:
    """Answered ÷ submitted, correct ÷ answered and correct ÷ submitted, always shown together."""
    accuracy = "none" if score.accuracy is None else percent(score.accuracy)
    return percent(score.coverage), accuracy, percent(score.end_to_end)


def reliability(measured: Reliability) -> str:
    alpha, task = measured.krippendorff_alpha, TASKS[measured.task]
    if alpha.value is None:
        return f"{task}: pending, since {alpha.reason}."
    return (
        f"{task}: Krippendorff’s α is {coefficient(alpha)}, which is {alpha.band}, among "
        f"{counted(measured.raters, 'rater')} on "
        f"{counted(measured.shared_reviews, 'shared review')}."
    )


def rater_findings(rater: Rater) -> list[str]:
    """A sentence for each of bias, drift and fatigue that was found in a rater."""
    sentences = []
    if rater.bias and rater.bias.found:
        sentences.append(f"{rater.name} leans {_describe_effect(rater.bias)} against the others.")
    if rater.drift and rater.drift.found:
        effect = _describe_effect(rater.drift)
        sentences.append(f"{rater.name} drifts {effect} from the first item to the last.")
    fatigue = rater.fatigue
    if fatigue and fatigue.advice:
        verb = "tires" if fatigue.tired else "may tire"
        signs = "; ".join(_signs_of_fatigue(fatigue))
        sentences.append(f"{rater.name} {verb}: {signs}. {fatigue.advice}")
    return sentences


def _describe_effect(effect: RaterEffect) -> str:
    """The direction and size of a bias or drift, as in "high, by 0.40 points"."""
    if effect.toward is None:
        direction = "high" if effect.value > 0 else "low"
        return f"{direction}, by {two_places(abs(effect.value))} points"
    direction = "toward" if effect.value > 0 else "from"
    return f"{direction} “{effect.toward}”, by {abs(effect.value) * 100:.0f} percentage points"


def _signs_of_fatigue(fatigue: Fatigue) -> list[str]:
    variance, seconds, default = fatigue.variance, fatigue.seconds, fatigue.default_answers
    signs = []
    if variance.found:
        signs.append(f"variance falls from {variance.early:.2f} to {variance.late:.2f}")
    if seconds and seconds.found:
        signs.append(f"an item takes {seconds.late:.0f} s and not {seconds.early:.0f}")
    if default.found:
        early, late = percent(default.early), percent(default.late)
        signs.append(f"“{fatigue.default_label}” rises from {early} to {late}")
    return signs
