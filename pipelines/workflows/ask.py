"""Putting a new question to an audience. Nothing is scored or published."""

import dataclasses
import datetime as dt
from collections.abc import Sequence

from pipelines.config.settings import Overrides
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.operations.asking.answer import AudienceAnswer
from pipelines.operations.asking.answering import answer_question, new_question
from pipelines.operations.asking.page import answer_page
from pipelines.workflows.choices import newest_day, stored_audience
from pipelines.workflows.workspace import Workspace

_LOCAL = Overrides(engine="local")


def ask_audience(
    workspace: Workspace,
    text: str,
    options: Sequence[str],
    overrides: Overrides,
    *,
    audience: str | None,
    as_of: dt.date | None,
    budget: float | None,
    offline: bool,
) -> AudienceAnswer:
    """How an audience that is built from all its reviews up to `as_of` answers the question."""
    store, settings = workspace.store, workspace.settings
    question = new_question(text, options)
    with workspace.reporter.working("Asking") as progress:
        name = stored_audience(audience, store, settings)
        day = as_of or newest_day(store, name, settings)
        evaluation = Evaluation.of(store, name, day, settings, overrides)
        llm = evaluation.method.llm
        if llm:
            # Dagster is slow to import, and the local engine does without it.
            from pipelines.resources.language_model import LanguageModel

            purpose = f"{question.id}-{evaluation.run_id}"
            caller = LanguageModel(budget=budget, offline=offline).caller(
                evaluation.audience_store, purpose, settings.llm, llm.model, progress
            )
            evaluation = dataclasses.replace(evaluation, connect=lambda _: caller)
        local_method = settings.method(_LOCAL, name)
        return answer_question(question, evaluation, local_method, settings.labels.bar)


def ask_in_app(workspace: Workspace, audience: str, text: str, options: str) -> bytes:
    """The page for a question from the app's box. The local engine answers, so it costs nothing."""
    lines = [line for line in options.splitlines() if line.strip()]
    outcome: AudienceAnswer | str
    try:
        outcome = ask_audience(
            workspace, text, lines, _LOCAL, audience=audience, as_of=None, budget=None, offline=True
        )
    except InputError as mistake:
        outcome = str(mistake).replace("with --option", "on a line of its own")
    simulated = workspace.store.manifest.simulated
    return answer_page(audience, text, options, outcome, simulated=simulated)
