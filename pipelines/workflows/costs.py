"""A dry run: what a language model would be asked, and what that could cost."""

import datetime as dt
from collections.abc import Sequence

from pipelines.config.settings import Overrides
from pipelines.errors import RefusalError
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import Preparation, prepare
from pipelines.evaluation.surveys import SurveyScorer
from pipelines.method.answerers.answers import PersonaReply
from pipelines.method.answerers.llm_engine import build_panel
from pipelines.method.answerers.unseen.blind import without
from pipelines.method.answerers.unseen.engine import panel_for, theme_of
from pipelines.method.llm.caller import CostEstimate, Request
from pipelines.store.store import Store
from pipelines.workflows.workspace import Workspace

_FREE = CostEstimate(calls=0, cached=0, input_tokens=(0, 0), output_tokens=(0, 0), cost=(0, 0))


class CostPlan(CostEstimate):
    """The estimate for scoring one audience at some dates."""

    audience: str
    as_of: list[dt.date]
    model: str | None
    """Null for the local engine, which costs nothing."""
    dry_run: bool = True


def estimate_cost(
    workspace: Workspace,
    audience: str,
    days: Sequence[dt.date],
    overrides: Overrides,
    store: Store | None = None,
    *,
    unseen: bool = False,
) -> CostPlan:
    """Write every prompt and send none. Each date is an experiment, so no partition changes.

    `store` stands in for the workspace's own, to count reviews that have not been stored. With
    `unseen`, the prompts are those for new questions.
    """
    settings = workspace.settings
    evaluations = [
        Evaluation.of(store or workspace.store, audience, day, settings, overrides) for day in days
    ]
    llm = evaluations[0].method.llm
    if llm is None:
        return CostPlan(**dict(_FREE), audience=audience, as_of=list(days), model=None)

    with workspace.reporter.working(f"Writing the prompts for {audience}") as progress:
        from pipelines.resources.language_model import LanguageModel  # Dagster is slow to import.

        requests: list[Request[PersonaReply]] = []
        for evaluation in _with_time_splits(evaluations):
            try:
                prepared = prepare(evaluation, progress)
            except RefusalError as refusal:
                if len(days) == 1:
                    raise
                workspace.reporter.warn([f"{evaluation.as_of} would not be scored: {refusal}"])
                continue
            if unseen:
                requests += _unseen_requests(evaluation, prepared)
            else:
                panel, _ = build_panel(*prepared, llm)
                requests += panel.requests() + _survey_requests(evaluation)
        caller = LanguageModel(offline=True).caller(
            evaluations[0].audience_store, "dry-run", settings.llm, llm.model, progress
        )
        estimate = caller.estimate(requests)
    return CostPlan(**dict(estimate), audience=audience, as_of=list(days), model=llm.model)


def _with_time_splits(evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    """The evaluations, with the split by time that each random split is compared with."""
    everything = []
    for evaluation in evaluations:
        if evaluation.by_time:
            everything.append(evaluation.by_time)
        everything.append(evaluation)
    return everything


def _unseen_requests(evaluation: Evaluation, prepared: Preparation) -> list[Request[PersonaReply]]:
    requests: list[Request[PersonaReply]] = []
    for question in prepared.questionnaire.unseen:
        theme = theme_of(question, prepared.codebook.themes)
        panel = panel_for(question, theme, without(prepared.training, [theme]), evaluation.method)
        if panel:
            requests += panel.requests()
    return requests


def _survey_requests(evaluation: Evaluation) -> list[Request[PersonaReply]]:
    requests: list[Request[PersonaReply]] = []
    for survey in evaluation.surveys:
        panel = SurveyScorer(
            survey, evaluation.corpus, evaluation.windows, evaluation.method, evaluation.caller
        ).panel()
        if panel:
            requests += panel.requests()
    return requests
