"""`--dry-run`: what a language model would be asked, and what that could cost."""

import contextlib
import datetime as dt
from collections.abc import Iterator, Sequence

from pipelines.cli.display import receipts
from pipelines.cli.display.terminal import Fact, emit_json, note, show_facts, working
from pipelines.config.settings import Overrides, Settings
from pipelines.errors import RefusalError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import prepare
from pipelines.evaluation.surveys import SurveyScorer
from pipelines.method.answerers.answers import PersonaReply
from pipelines.method.answerers.llm_engine import convene
from pipelines.method.llm.caller import CostEstimate, Request
from pipelines.publishing import wording
from pipelines.resources.language_model import LanguageModel
from pipelines.store.scratch import scratch_copy
from pipelines.store.store import Store
from pipelines.workflows.ingest import Load


class CostPlan(CostEstimate):
    audience: str
    as_of: list[dt.date]
    model: str | None
    dry_run: bool = True


@contextlib.contextmanager
def store_with(loads: Sequence[Load], store: Store) -> Iterator[Store]:
    """The store as it would be with these reviews. The real one does not get them."""
    if not loads:
        yield store
        return
    with scratch_copy(store) as copy:
        for load in loads:
            preview = load.merge_into(store, dry_run=True)
            note(receipts.sentence(preview))
            receipts.show_notes(preview)
            load.merge_into(copy, dry_run=False)
        yield copy


def dry_run(
    store: Store,
    audience: str,
    days: Sequence[dt.date],
    settings: Settings,
    overrides: Overrides,
    *,
    as_json: bool,
) -> None:
    """It works as an experiment does, so that no partition is touched."""
    evaluations = [Evaluation.of(store, audience, day, settings, overrides) for day in days]
    if (llm := evaluations[0].method.llm) is None:
        note(f"{audience} uses the local engine, which calls no model and costs nothing.", "")
        if as_json:
            free = CostEstimate(
                calls=0, cached=0, input_tokens=(0, 0), output_tokens=(0, 0), cost=(0, 0)
            )
            emit_json(
                CostPlan(
                    **dict(free), audience=audience, as_of=list(days), model=None
                ).model_dump_json()
            )
        return
    requests: list[Request[PersonaReply]] = []
    with working(f"Writing the prompts for {audience}") as progress:
        for each in (each for one in evaluations for each in (one.by_time, one) if each):
            try:
                requests += convene(*prepare(each, progress), llm)[0].requests()
            except RefusalError as refusal:
                if len(days) == 1:
                    raise
                note(f"{each.as_of} would not be scored: {refusal}", "yellow")
                continue
            for entry in each.surveys:
                requests += (
                    panel.requests()
                    if (panel := SurveyScorer(entry, each.corpus, each).panel())
                    else []
                )
        caller = LanguageModel(offline=True).caller(
            evaluations[0].audience_store, "dry-run", settings.llm, llm.model, progress
        )
        plan = CostPlan(
            **dict(caller.estimate(requests)), audience=audience, as_of=list(days), model=llm.model
        )
    if as_json:
        emit_json(plan.model_dump_json())
        return
    unpriced = f'unknown; set input_price and output_price in [llm.models."{llm.model}"]'
    facts = [
        Fact("Calls", f"{plan.calls:,}, with {plan.cached:,} more already stored"),
        Fact("Input tokens", "{:,} to {:,}".format(*plan.input_tokens)),
        Fact("Output tokens", "{:,} to {:,}".format(*plan.output_tokens)),
        Fact("Cost", "{:.4g} to {:.4g}".format(*plan.cost) if plan.cost else unpriced),
    ]
    show_facts(f"{audience} with {llm.model}, as of {wording.days(days)}", facts)
    note("Nothing was asked.")
    if plan.calls:
        note(
            f"The ranges hold if each reply is valid and takes at most {plan.output_tokens[1] // plan.calls:,} tokens. "
            "A reasoning model can cost many times more, which only --budget bounds."
        )
