"""Printing a plan for how many items and raters are needed."""

from pipelines.audits.agreement.planning import Aim, Need, Stopping
from pipelines.audits.labels.detectable import Detectable
from pipelines.cli.display.terminal import NDAM_EXPLAINED, Fact, say, show_facts
from pipelines.publishing.label_wording import coefficient
from pipelines.publishing.wording import counted
from pipelines.workflows.raters import RatingPlan


def show_plan(plan: RatingPlan) -> None:
    aim = plan.aim
    chances = f"with {aim.power:.0%} power at the {aim.significance * 100:g}% level"
    if plan.for_effect:
        show_facts(
            f"To detect an effect of {aim.effect:g} {chances}", _need_facts(plan.for_effect, aim)
        )
    if plan.for_width:
        show_facts(
            f"For a 95% interval that is {aim.width:g} wide", _need_facts(plan.for_width, aim)
        )
    for name, stopping in plan.stopping.items():
        advice = "can stop" if stopping.stop else "should go on"
        show_facts(f"The {name} round {advice}", _stopping_facts(stopping))
    if plan.detectable:
        title = f"What {plan.detectable.audience}'s reviews can detect {chances}"
        show_facts(title, _detectable_facts(plan.detectable))
        if plan.detectable.difference is not None:
            say(NDAM_EXPLAINED, "dim")


def _need_facts(need: Need, aim: Aim) -> list[Fact]:
    groups = f" ({need.per_group_with_buffer:,} in each group)" if need.per_group else ""
    items = f"{need.with_buffer:,} with the 20% buffer{groups}, or {need.items:,} without"
    raters = (
        f"{need.raters:,}: {need.raters_per_item} for each item, and up to {aim.batch:,} items each"
    )
    return [Fact("Items", items, "bold"), Fact("Raters", raters), Fact("Based on", need.basis)]


def _stopping_facts(stopping: Stopping) -> list[Fact]:
    so_far = (
        f"{counted(stopping.items, 'item')}, {stopping.shared_items:,} shared; "
        f"α is {coefficient(stopping.alpha)}"
    )
    facts = [Fact("So far", so_far)]
    rules = {
        "By count": stopping.by_count,
        "By precision": stopping.by_precision,
        "Settled": stopping.by_settling,
    }
    for title, rule in rules.items():
        prefix = {True: "yes: ", False: "no: ", None: ""}[rule.met]
        facts.append(Fact(title, prefix + rule.why))
    return facts


def _detectable_facts(limit: Detectable) -> list[Fact]:
    if limit.difference is None:
        return [Fact("Detectable", f"pending, since {limit.reason}")]
    window = f"in one window of {counted(limit.test_reviews or 0, 'review')}, as of {limit.as_of}"
    if limit.matters is None:
        matters = "not given; pass --matters to compare"
    elif limit.enough:
        matters = f"{limit.matters:g}, so one window is enough"
    else:
        windows = f"{limit.windows_needed:,} separate windows"
        matters = f"{limit.matters:g}, so it takes at least {windows}"
    return [
        Fact("Detectable", f"a difference in NDAM of {limit.difference:.4f}, {window}", "bold"),
        Fact("Matters", matters),
    ]
