"""Entering a language model in a trial, which plays the personas as it does in any run."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

from pipelines.comparisons.trials.archive import Round
from pipelines.comparisons.trials.sealing import EntryReceipt
from pipelines.config.llm import LlmMethod
from pipelines.method.answerers.answers import Answer, abstained_weights
from pipelines.method.answerers.llm_engine import build_panel
from pipelines.method.answerers.panel import Panel
from pipelines.method.answerers.personas import build_personas
from pipelines.method.answerers.unseen.engine import theme_of
from pipelines.method.answerers.unseen.model_panel import blind_panel
from pipelines.method.llm.caller import Caller
from pipelines.publishing.wording import usage_sentence
from pipelines.resources.language_model import LanguageModel
from pipelines.store.files import digest
from pipelines.workflows.costs import CostPlan
from pipelines.workflows.trials.entering import Entrant, questions_and_reviews


@dataclass(frozen=True)
class ModelEntry:
    entrant: Entrant
    llm: LlmMethod
    model: LanguageModel

    def estimate(self) -> Iterator[CostPlan]:
        """What each audience's questions would cost. Nothing is asked."""
        round_ = self.entrant.round_to_answer()
        for panel, caller in self._panels(round_):
            yield CostPlan(
                **dict(caller.estimate(panel.requests())),
                audience=panel.audience,
                as_of=[round_.terms.audiences[panel.audience].test_end],
                model=self.llm.model,
            )

    def submit(self) -> EntryReceipt:
        """Ask the model and seal its answers. If a call fails, the replies so far stay cached."""
        round_ = self.entrant.round_to_answer()
        answers = {}
        for panel, caller in self._panels(round_):
            answers[panel.audience] = _ask(panel, caller)
            self.entrant.workspace.reporter.note(usage_sentence(caller.usage()))
        return self.entrant.submit_answers(round_, answers)

    def _panels(self, round_: Round) -> Iterator[tuple[Panel, Caller]]:
        workspace = self.entrant.workspace
        for audience, (questionnaire, training) in questions_and_reviews(round_).items():
            with workspace.reporter.working(f"Putting the questions of {audience}") as progress:
                own, labeller = round_.terms.audiences[audience], round_.labeller(audience)
                codebook = labeller.codebook
                personas = build_personas(training, codebook, own.persona_count)
                panel, _ = build_panel(own.with_history, personas, codebook, training, self.llm)
                # A trial does not compare the model with its own ungrounded answers.
                grounded = [each for each in panel.questions if each.answerer == "audience"]
                for question in filter(own.is_withheld, questionnaire.questions):
                    theme = theme_of(question, labeller.withheld)
                    grounded += blind_panel(question, theme, personas, training, self.llm).questions
                purpose = f"trial-{digest(round_.terms_sha256, self.entrant.name)}"
                caller = self.model.caller(
                    workspace.store.for_audience(audience),
                    purpose,
                    workspace.settings.llm,
                    self.llm.model,
                    progress,
                )
                yield dataclasses.replace(panel, questions=grounded), caller


def _ask(panel: Panel, caller: Caller) -> dict[str, Answer]:
    """The audience's answers, each with the weight of the personas that abstained on it."""
    by_answerer, replies = panel.ask(caller)
    abstained = abstained_weights(replies, [persona.weight for persona in panel.personas])
    answers = {}
    for question, answer in by_answerer["audience"].items():
        weight = abstained.get(question, {}).get("audience", 0) if answer.shares else 0
        answers[question] = answer.model_copy(update={"abstained_weight": weight})
    return answers
