"""Putting questions to each persona through a language model, and mixing their answers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipelines.config.llm import LlmMethod
from pipelines.method.answerers import prompts
from pipelines.method.answerers.answers import Answer, PersonaReply
from pipelines.method.answerers.briefing import Briefing
from pipelines.method.answerers.modes import MODES
from pipelines.method.answerers.personas import Persona
from pipelines.method.llm.caller import Caller, Request
from pipelines.method.llm.endpoint import LIMIT
from pipelines.method.llm.reply import Reply
from pipelines.method.questions.family import OpenQuestion
from pipelines.store.files import digest


@dataclass(frozen=True)
class PanelQuestion:
    """One question for one answerer. The lists have an entry for each persona."""

    answerer: str
    question: OpenQuestion
    weights: NDArray[np.float64]
    briefings: Sequence[Briefing | None]


@dataclass(frozen=True)
class Panel:
    """The personas, and every question that a model will be asked on their behalf."""

    audience: str
    personas: Sequence[Persona]
    method: LlmMethod
    questions: Sequence[PanelQuestion]
    one_order: bool = False
    """Every persona sees the options in the same order, so that their answers can be compared."""

    def requests(self) -> list[Request[PersonaReply]]:
        """Every request, grouped by persona, so that a server can reuse their shared beginning."""
        most_options = MODES[self.method.mode].most_options
        askable = [each for each in self.questions if len(each.question.options) <= most_options]
        return [
            self._request(asked, persona, repeat)
            for persona in range(len(self.personas))
            for asked in askable
            for repeat in range(self.method.repeats)
        ]

    def ask(self, caller: Caller) -> tuple[dict[str, dict[str, Answer]], list[PersonaReply]]:
        """The answers by answerer and question, and the replies that they are mixed from."""
        replies = caller.ask(self.requests())
        gathered = defaultdict(list)
        for reply in replies:
            gathered[reply.answerer, reply.question].append(reply)
        answers: dict[str, dict[str, Answer]] = defaultdict(dict)
        for each in self.questions:
            answers[each.answerer][each.question.id] = mix(
                gathered[each.answerer, each.question.id], each.weights
            )
        return dict(answers), replies

    def _request(self, asked: PanelQuestion, persona: int, repeat: int) -> Request[PersonaReply]:
        question = asked.question
        mode = MODES[self.method.mode](self.method)
        count = len(question.options)
        # Shuffle by a hash, so that the order depends on no other question and no random generator.
        persona_seed = 0 if self.one_order else persona
        order = sorted(
            range(count),
            key=lambda at: digest(question.id, f"{self.method.seed} {persona_seed} {repeat} {at}"),
        )
        task = prompts.task(question, order, asked.briefings[persona], letters=mode.letters)
        body = {
            "model": self.method.model,
            "messages": [
                {"role": "system", "content": prompts.role(self.audience, self.personas[persona])},
                {"role": "user", "content": f"{task}\n\n{mode.instruction(count)}"},
            ],
            LIMIT: self.method.max_tokens,
            **self.method.model_dump(
                include={"temperature", "reasoning_effort"}, exclude_none=True
            ),
            **mode.parameters(count),
        }

        def read(reply: Reply) -> PersonaReply:
            shown = mode.read(reply, [question.options[at] for at in order])
            return PersonaReply(
                answerer=asked.answerer,
                question=question.id,
                persona=persona,
                repeat=repeat,
                order=order,
                shares=shown.shares and [shown.shares[order.index(at)] for at in range(count)],
                abstention=shown.abstention,
            )

        return Request(body, repeat, read)


def mix(replies: Sequence[PersonaReply], weights: NDArray[np.float64]) -> Answer:
    """The weighted mean of the replies, or an abstention unless most of the weight answered."""
    if not replies:
        return Answer(abstention="it has more options than a model gives log-probabilities for")
    answered = [reply for reply in replies if reply.shares]
    answered_weight = sum(weights[reply.persona] for reply in answered)
    total_weight = sum(weights[reply.persona] for reply in replies)
    if 2 * answered_weight <= total_weight:
        reasons = sorted({reply.abstention for reply in replies if reply.abstention})
        abstained = 1 - answered_weight / total_weight
        return Answer(abstention=f"{' or '.join(reasons)}, for {abstained:.0%} of the audience")
    return Answer.of(
        np.sum([weights[reply.persona] * np.array(reply.shares) for reply in answered], axis=0)
    )
