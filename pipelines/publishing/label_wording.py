"""The sentences about labels and raters, which the terminal and the pages share."""

from collections.abc import Sequence

from pipelines.audits.agreement.estimates import Estimate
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
    return f"{round(value, 2) + 0:.2f}".replace("-", "−")


def bounds(interval: tuple[float, float]) -> str:
    return " to ".join(map(two_places, interval))


def coefficient(estimate: Estimate) -> str:
    if estimate.value is None:
        return f"undefined, since {estimate.reason}"
    return two_places(estimate.value) + (
        f" ({bounds(estimate.interval)})" if estimate.interval else ""
    )


def beside_family(kappas: Sequence[float], audiences: int) -> str:
    if not kappas:
        return "labels’ audit pending"
    ends = " to ".join(dict.fromkeys(map(two_places, (min(kappas), max(kappas)))))
    return f"labels’ κ {ends}" + f", known in {len(kappas)} of {audiences} audiences" * (
        len(kappas) < audiences
    )


def labeller(audit: LabelBrief) -> str:
    return f"the model {audit.model}" if audit.model else "the default labeller"


def fixture(audit: LabelBrief, kind: FixtureKind) -> str:
    if kind == "regression":
        return "The regression fixture is not unseen: the labeller may have been built on it."
    if audit.model:
        return "The hold-out played no part in the prompt. Whether the model has read its reviews is unknown."
    worn = (
        f" It is wearing out: {audit.holdout_versions} versions of a pattern have been tried on it."
    )
    claim = (
        "The hold-out" if audit.audience else "This set is a hold-out by its publisher’s word: it"
    )
    return (
        f"{claim} played no part in building the labeller, which had no language model to fall back on."
        + worn * (audit.holdout_versions > 1)
    )


def size(score: Score) -> str:
    return counted(score.reviews, "review") + f", {score.submitted:,} cases" * (
        score.submitted != score.reviews
    )


def shares(score: Score) -> tuple[str, str, str]:
    """Answered ÷ submitted, correct ÷ answered and correct ÷ submitted, which never appear apart."""
    accuracy = "none" if score.accuracy is None else percent(score.accuracy)
    return percent(score.coverage), accuracy, percent(score.end_to_end)


def reliability(measured: Reliability) -> str:
    alpha, task = measured.krippendorff_alpha, TASKS[measured.task]
    if alpha.value is None:
        return f"{task}: pending, since {alpha.reason}."
    return (
        f"{task}: Krippendorff’s α is {coefficient(alpha)}, which is {alpha.band}, among "
        f"{counted(measured.raters, 'rater')} on {counted(measured.shared_reviews, 'shared review')}."
    )


def habits(rater: Rater) -> list[str]:
    """Only those that were found."""
    said = []
    for habit, verb in ((rater.bias, "leans"), (rater.drift, "drifts")):
        if habit and habit.found:
            amount = (
                two_places(abs(habit.value))
                if habit.toward is None
                else f"{abs(habit.value) * 100:.0f}"
            )
            way = (
                ("low", "high")
                if habit.toward is None
                else (f"{to} “{habit.toward}”" for to in ("from", "toward"))
            )
            unit = "points" if habit.toward is None else "percentage points"
            span = (
                " from the first item to the last"
                if habit is rater.drift
                else " against the others"
            )
            said.append(
                f"{rater.name} {verb} {list(way)[habit.value > 0]}, by {amount} {unit}{span}."
            )
    if (fatigue := rater.fatigue) and fatigue.advice:
        variance, seconds, default = fatigue.variance, fatigue.seconds, fatigue.default_answers
        signs = [
            f"variance falls from {variance.early:.2f} to {variance.late:.2f}"
        ] * variance.found
        if seconds and seconds.found:
            signs.append(f"an item takes {seconds.late:.0f} s and not {seconds.early:.0f}")
        if default.found:
            signs.append(
                f"“{fatigue.default_label}” rises from {percent(default.early)} to {percent(default.late)}"
            )
        said.append(
            f"{rater.name} {'tires' if fatigue.tired else 'may tire'}: {'; '.join(signs)}. {fatigue.advice}"
        )
    return said
