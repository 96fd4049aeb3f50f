"""Agreement and raters, in a terminal."""

from collections.abc import Sequence

from pipelines.audits.agreement.agreement import Agreement, Dispute
from pipelines.audits.agreement.bias_and_drift import RaterEffect
from pipelines.audits.agreement.estimates import Estimate
from pipelines.audits.agreement.panel import FittedModel, Rater, RaterPanel
from pipelines.cli.display.terminal import say, show_figures
from pipelines.publishing.label_wording import bounds, habits, two_places
from pipelines.publishing.wording import counted, percent

_ROWS = 15


def show_agreement(found: Agreement) -> None:
    statistics = {
        f"Krippendorff's α, {found.level}": found.krippendorff_alpha,
        "Fleiss' κ": found.fleiss_kappa,
        "Cohen's κ": found.cohen_kappa,
        "Cohen's κ, linear": found.cohen_kappa_linear,
        "Cohen's κ, quadratic": found.cohen_kappa_quadratic,
        "PABAK": found.pabak,
        "Cronbach's α": found.cronbach_alpha,
    }
    say(
        f"{counted(found.ratings, 'rating')} of {counted(found.items, 'item')} by {found.raters:,} raters",
        "bold",
    )
    if found.observed_agreement is not None:
        say(f"Two ratings of the same thing agree {percent(found.observed_agreement)} of the time.")
    show_figures(
        ["", "Value", "95% interval", "In words"],
        [[name, *_cells(each)] for name, each in statistics.items()],
    )
    remarks: dict[str, list[str]] = {}
    for name, each in statistics.items():
        for remark in filter(None, (each.reason, each.note)):
            remarks.setdefault(remark, []).append(name)
    for remark, names in remarks.items():
        say(f"{'; '.join(names)}: {remark}.", "dim")
    if (missing := found.missing).share:
        other = (
            f"--missing {missing.recommended} is recommended"
            if missing.recommended != missing.handled_by
            else ""
        )
        say(
            f"{percent(missing.share)} of the ratings are missing, and were handled by “{missing.handled_by}”. "
            f"{other or 'That is recommended'}, since {missing.why}."
        )
    if 1 < len(found.pairs) <= _ROWS:
        rows = [
            [" and ".join(pair.raters), f"{pair.units:,}", *_cells(pair.kappa)]
            for pair in found.pairs
        ]
        show_figures(["Pair", "Shared", "Cohen's κ", "95% interval", "In words"], rows)
    show_disputes(found.disputed)


def show_disputes(disputed: Sequence[Dispute]) -> None:
    if disputed:
        say("Where they disagree most", "bold")
    for each in disputed:
        labels = ", ".join(f"{label} ×{count}" for label, count in list(each.labels.items())[:8])
        say(
            f"  {' '.join(filter(None, (each.item, each.question)))}: {labels}{' …' * (len(each.labels) > 8)}"
        )


def show_panel(panel: RaterPanel) -> None:
    kind = "a scale" if panel.scale else "categories"
    say(
        f"{len(panel.raters):,} raters and {counted(len({each.item for each in panel.items}), 'item')}, as {kind}",
        "bold",
    )
    show_raters(panel.raters, panel.model)
    hardest = sorted(
        (each for each in panel.items if each.share_right is not None),
        key=lambda each: each.share_right or 0,
    )
    rows = [
        [
            " ".join(filter(None, (each.item, each.question))),
            each.consensus or "–",
            _share(each.share_right),
            _number(each.difficulty),
        ]
        for each in hardest[:10]
    ]
    if rows:
        show_figures(["Hardest items", "Consensus", "Right", "Difficulty"], rows)
    if panel.next_items:
        say(f"The most informative for the next batch: {', '.join(panel.next_items[:10])}.")
    say("--json has every rater and item, with each consensus and the drift's windows.", "dim")


def show_raters(raters: Sequence[Rater], model: FittedModel) -> None:
    rows = [
        [
            each.name,
            f"{each.items:,}",
            _share(each.share_right),
            _number(each.ability),
            _number(each.weight),
            *map(_habit, (each.bias, each.drift)),
        ]
        for each in sorted(raters, key=lambda each: each.share_right or 0)[:_ROWS]
    ]
    title = "Rater" if len(raters) <= _ROWS else "Least often right"
    show_figures([title, "Items", "Right", "Ability", "Weight", "Bias", "Drift"], rows)
    preferred = (
        "the Rasch abilities and difficulties"
        if model.recommended == "rasch"
        else "the shares that are right"
    )
    say(f"Right means {model.right_means}. Go by {preferred}, since {model.why}.", "dim")
    sentences = [sentence for each in raters for sentence in habits(each)]
    for sentence in sentences[:_ROWS]:
        say(sentence, "yellow")
    if pending := [each for each in raters if each.pending]:
        say(f"Pending for {counted(len(pending), 'rater')}: {pending[0].pending}.", "dim")
    if not sentences and len(pending) < len(raters):
        say(f"No {'other ' * bool(pending)}rater shows bias, drift or fatigue.")


def _cells(estimate: Estimate) -> list[str]:
    value = "none" if estimate.value is None else f"{estimate.value:.3f}".replace("-", "−")
    return [value, bounds(estimate.interval) if estimate.interval else "", estimate.band or ""]


def _habit(habit: RaterEffect | None) -> str:
    if habit is None or habit.toward is None:
        return _number(habit.value if habit else None)
    return f"{_number(habit.value)} {habit.toward[:12]}"


def _number(value: float | None) -> str:
    return "–" if value is None else two_places(value)


def _share(value: float | None) -> str:
    return "–" if value is None else percent(value)
