"""Showing a dry run's estimate in a terminal."""

from pipelines.cli.display.terminal import Fact, emit_json, note, show_facts
from pipelines.publishing import wording
from pipelines.workflows.costs import CostPlan


def show_cost(plan: CostPlan, *, as_json: bool) -> None:
    if plan.model is None:
        note(f"{plan.audience} uses the local engine, which calls no model and costs nothing.", "")
    if as_json:
        emit_json(plan.model_dump_json())
    elif plan.model is not None:
        _show_model_cost(plan)


def _show_model_cost(plan: CostPlan) -> None:
    if plan.cost:
        cost = "{:.4g} to {:.4g}".format(*plan.cost)
    else:
        cost = f'unknown; set input_price and output_price in [llm.models."{plan.model}"]'
    facts = [
        Fact("Calls", f"{plan.calls:,}, with {plan.cached:,} more already stored"),
        Fact("Input tokens", "{:,} to {:,}".format(*plan.input_tokens)),
        Fact("Output tokens", "{:,} to {:,}".format(*plan.output_tokens)),
        Fact("Cost", cost),
    ]
    show_facts(f"{plan.audience} with {plan.model}, as of {wording.days(plan.as_of)}", facts)
    note("Nothing was asked.")
    if plan.calls:
        longest_reply = plan.output_tokens[1] // plan.calls
        note(
            f"The ranges hold if each reply is valid and takes at most {longest_reply:,} tokens. "
            "A reasoning model can cost many times more, which only --budget bounds."
        )
