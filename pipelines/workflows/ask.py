"""Putting a new question to an audience. Nothing is scored or published."""

import dataclasses
import datetime as dt
from collections.abc import Sequence

from pipelines.config.settings import Overrides
from pipelines.evaluation.context import Evaluation
from pipelines.operations.asking import AudienceAnswer, answer_question, new_question
from pipelines.workflows.choices import newest_day, stored_audience
from pipelines.workflows.workspace import Workspace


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
        return answer_question(question, evaluation, settings.labels.bar)
