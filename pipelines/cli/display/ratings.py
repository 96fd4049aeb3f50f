"""Printing how far raters agree, and what is known of each rater and item."""

from collections.abc import Sequence

from pipelines.audits.agreement.agreement import Agreement, Dispute
from pipelines.audits.agreement.bias_and_drift import RaterEffect
from pipelines.audits.agreement.estimates import Estimate
from pipelines.audits.agreement.panel import FittedModel, Rater, RaterPanel
from pipelines.cli.display.terminal import say, show_figures
from pipelines.publishing.label_wording import bounds, rater_findings, two_places
from pipelines.publishing.wording import counted, percent

_ROWS_SHOWN = 15
_ITEMS_SHOWN = 10
_LABELS_SHOWN = 8


def show_agreement(agreement: Agreement) -> None:
    """Print the coefficients, how missing ratings were handled, and the worst disagreements."""
    ratings = counted(agreement.ratings, "rating")
    say(f"{ratings} of {counted(agreement.items, 'item')} by {agreement.raters:,} raters", "bold")
    if agreement.observed_agreement is not None:
        share = percent(agreement.observed_agreement)
        say(f"Two ratings of the same thing agree {share} of the time.")
    _show_coefficients(agreement)

    missing = agreement.missing
    if missing.share:
        if missing.recommended == missing.handled_by:
            advice = "That is recommended"
        else:
            advice = f"--missing {missing.recommended} is recommended"
        say(
            f"{percent(missing.share)} of the ratings are missing, "
            f"and were handled by “{missing.handled_by}”. {advice}, since {missing.why}."
        )
    if 1 < len(agreement.pairs) <= _ROWS_SHOWN:
        rows = [
            [" and ".join(pair.raters), f"{pair.units:,}", *_estimate_cells(pair.kappa)]
            for pair in agreement.pairs
        ]
        show_figures(["Pair", "Shared", "Cohen's κ", "95% interval", "In words"], rows)
    show_disputes(agreement.disputed)


def _show_coefficients(agreement: Agreement) -> None:
    estimates = {
        f"Krippendorff's α, {agreement.level}": agreement.krippendorff_alpha,
        "Fleiss' κ": agreement.fleiss_kappa,
        "Cohen's κ": agreement.cohen_kappa,
        "Cohen's κ, linear": agreement.cohen_kappa_linear,
        "Cohen's κ, quadratic": agreement.cohen_kappa_quadratic,
        "PABAK": agreement.pabak,
        "Cronbach's α": agreement.cronbach_alpha,
    }
    show_figures(
        ["", "Value", "95% interval", "In words"],
        [[name, *_estimate_cells(estimate)] for name, estimate in estimates.items()],
    )
    names_by_remark: dict[str, list[str]] = {}
    for name, estimate in estimates.items():
        for remark in filter(None, (estimate.reason, estimate.note)):
            names_by_remark.setdefault(remark, []).append(name)
    for remark, names in names_by_remark.items():
        say(f"{'; '.join(names)}: {remark}.", "dim")


def show_disputes(disputed: Sequence[Dispute]) -> None:
    """Print each disputed item with the count of each label that it got."""
    if disputed:
        say("Where they disagree most", "bold")
    for dispute in disputed:
        labels = [f"{label} ×{count}" for label, count in dispute.labels.items()]
        shown = ", ".join(labels[:_LABELS_SHOWN])
        if len(labels) > _LABELS_SHOWN:
            shown += " …"
        say(f"  {_item_name(dispute.item, dispute.question)}: {shown}")


def show_panel(panel: RaterPanel) -> None:
    """Print the raters, the hardest items, and the items that are most worth rating again."""
    kind = "a scale" if panel.scale else "categories"
    items = counted(len({item.item for item in panel.items}), "item")
    say(f"{len(panel.raters):,} raters and {items}, as {kind}", "bold")
    show_raters(panel.raters, panel.model)

    marked = [item for item in panel.items if item.share_right is not None]
    hardest = sorted(marked, key=lambda item: item.share_right or 0)[:_ITEMS_SHOWN]
    rows = [
        [
            _item_name(item.item, item.question),
            item.consensus or "–",
            _share(item.share_right),
            _number(item.difficulty),
        ]
        for item in hardest
    ]
    if rows:
        show_figures(["Hardest items", "Consensus", "Right", "Difficulty"], rows)
    if panel.next_items:
        next_items = ", ".join(panel.next_items[:_ITEMS_SHOWN])
        say(f"The most informative for the next batch: {next_items}.")
    say("--json has every rater and item, with each consensus and the drift's windows.", "dim")


def show_raters(raters: Sequence[Rater], model: FittedModel) -> None:
    """Print the raters, least often right first, and any bias, drift or fatigue."""
    rows = [
        [
            rater.name,
            f"{rater.items:,}",
            _share(rater.share_right),
            _number(rater.ability),
            _number(rater.weight),
            _effect_cell(rater.bias),
            _effect_cell(rater.drift),
        ]
        for rater in sorted(raters, key=lambda rater: rater.share_right or 0)[:_ROWS_SHOWN]
    ]
    title = "Rater" if len(raters) <= _ROWS_SHOWN else "Least often right"
    show_figures([title, "Items", "Right", "Ability", "Weight", "Bias", "Drift"], rows)
    if model.recommended == "rasch":
        preferred = "the Rasch abilities and difficulties"
    else:
        preferred = "the shares that are right"
    say(f"Right means {model.right_means}. Go by {preferred}, since {model.why}.", "dim")

    findings = [sentence for rater in raters for sentence in rater_findings(rater)]
    for sentence in findings[:_ROWS_SHOWN]:
        say(sentence, "yellow")
    pending = [rater for rater in raters if rater.pending]
    if pending:
        say(f"Pending for {counted(len(pending), 'rater')}: {pending[0].pending}.", "dim")
    if not findings and len(pending) < len(raters):
        nobody = "No other rater" if pending else "No rater"
        say(f"{nobody} shows bias, drift or fatigue.")


def _item_name(item: str, question: str | None) -> str:
    return " ".join(filter(None, (item, question)))


def _estimate_cells(estimate: Estimate) -> list[str]:
    value = "none" if estimate.value is None else f"{estimate.value:.3f}".replace("-", "−")
    return [value, bounds(estimate.interval) if estimate.interval else "", estimate.band or ""]


def _effect_cell(effect: RaterEffect | None) -> str:
    if effect is None:
        return _number(None)
    if effect.toward is None:
        return _number(effect.value)
    return f"{_number(effect.value)} {effect.toward[:12]}"


def _number(value: float | None) -> str:
    return "–" if value is None else two_places(value)


def _share(value: float | None) -> str:
    return "–" if value is None else percent(value)
