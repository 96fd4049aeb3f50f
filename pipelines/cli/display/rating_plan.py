"""A plan, as JSON and in a terminal."""

from pipelines.audits.agreement.planning import Aim, Need
from pipelines.audits.labels.detectable import Detectable
from pipelines.cli.display.terminal import Fact, show_facts
from pipelines.publishing.label_wording import coefficient
from pipelines.publishing.wording import counted
from pipelines.workflows.raters import RatingPlan


def show_plan(plan: RatingPlan) -> None:
    aim = plan.aim
    chances = f"with {aim.power:.0%} power at the {aim.significance * 100:g}% level"
    if plan.for_effect:
        show_facts(f"To detect an effect of {aim.effect:g} {chances}", _needs(plan.for_effect, aim))
    if plan.for_width:
        show_facts(f"For a 95% interval that is {aim.width:g} wide", _needs(plan.for_width, aim))
    for name, round_ in plan.stopping.items():
        rules = {
            "By count": round_.by_count,
            "By precision": round_.by_precision,
            "Settled": round_.by_settling,
        }
        so_far = f"{counted(round_.items, 'item')}, {round_.shared_items:,} shared; α is {coefficient(round_.alpha)}"
        facts = [
            Fact(
                title,
                rule.why if rule.met is None else f"{'yes' if rule.met else 'no'}: {rule.why}",
            )
            for title, rule in rules.items()
        ]
        show_facts(
            f"The {name} round {'can stop' if round_.stop else 'should go on'}",
            [Fact("So far", so_far), *facts],
        )
    if limit := plan.detectable:
        show_facts(f"What {limit.audience}'s reviews can detect {chances}", _limits(limit))


def _needs(need: Need, aim: Aim) -> list[Fact]:
    groups = f" ({need.per_group_with_buffer:,} in each group)" if need.per_group else ""
    return [
        Fact(
            "Items",
            f"{need.with_buffer:,} with the 20% buffer{groups}, or {need.items:,} without",
            "bold",
        ),
        Fact(
            "Raters",
            f"{need.raters:,}: {need.raters_per_item} for each item, and up to {aim.batch:,} items each",
        ),
        Fact("Based on", need.basis),
    ]


def _limits(limit: Detectable) -> list[Fact]:
    if limit.difference is None:
        return [Fact("Detectable", f"pending, since {limit.reason}")]
    window = f"in one window of {counted(limit.test_reviews or 0, 'review')}, as of {limit.as_of}"
    facts = [
        Fact("Detectable", f"a difference in NDAM of {limit.difference:.4f}, {window}", "bold")
    ]
    if limit.matters is None:
        return [*facts, Fact("Matters", "not given; pass --matters to compare")]
    verdict = (
        "one window is enough"
        if limit.enough
        else f"it takes at least {limit.windows_needed:,} separate windows"
    )
    return [*facts, Fact("Matters", f"{limit.matters:g}, so {verdict}")]
