"""Putting questions to each persona through a language model, and mixing what they say."""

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
    audience: str
    personas: Sequence[Persona]
    method: LlmMethod
    questions: Sequence[PanelQuestion]
    one_order: bool = False
    """Every persona sees the options in the same order, so that their answers can be compared."""

    def requests(self) -> list[Request[PersonaReply]]:
        """Persona by persona, since each one's prompts begin alike."""
        return [
            self._request(sitting, persona, repeat)
            for persona in range(len(self.personas))
            for sitting in self.questions
            if len(sitting.question.options) <= MODES[self.method.mode].most_options
            for repeat in range(self.method.repeats)
        ]

    def ask(self, caller: Caller) -> tuple[dict[str, dict[str, Answer]], list[PersonaReply]]:
        """The answers by answerer and question, and the replies that they are mixed from."""
        replies, gathered = caller.ask(self.requests()), defaultdict(list)
        for reply in replies:
            gathered[reply.answerer, reply.question].append(reply)
        answers: dict[str, dict[str, Answer]] = defaultdict(dict)
        for each in self.questions:
            answers[each.answerer][each.question.id] = mix(
                gathered[each.answerer, each.question.id], each.weights
            )
        return dict(answers), replies

    def _request(self, sitting: PanelQuestion, persona: int, repeat: int) -> Request[PersonaReply]:
        question, mode = sitting.question, MODES[self.method.mode](self.method)
        count = len(question.options)
        # By a hash, so that an order depends neither on the other questions nor on a library's generator.
        seat = 0 if self.one_order else persona
        order = sorted(
            range(count),
            key=lambda at: digest(question.id, f"{self.method.seed} {seat} {repeat} {at}"),
        )
        task = prompts.task(question, order, sitting.briefings[persona], letters=mode.letters)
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
                answerer=sitting.answerer,
                question=question.id,
                persona=persona,
                repeat=repeat,
                order=order,
                shares=shown.shares and [shown.shares[order.index(at)] for at in range(count)],
                abstention=shown.abstention,
            )

        return Request(body, repeat, read)


def mix(replies: Sequence[PersonaReply], weights: NDArray[np.float64]) -> Answer:
    """The weighted mean of those that answered, provided that they hold more than half of the weight."""
    if not replies:
        return Answer(abstention="it has more options than a model gives log-probabilities for")
    answered = [reply for reply in replies if reply.shares]
    held, whole = (sum(weights[reply.persona] for reply in each) for each in (answered, replies))
    if 2 * held <= whole:
        reasons = sorted({reply.abstention for reply in replies if reply.abstention})
        return Answer(
            abstention=f"{' or '.join(reasons)}, for {1 - held / whole:.0%} of the audience"
        )
    return Answer.of(
        np.sum([weights[reply.persona] * np.array(reply.shares) for reply in answered], axis=0)
    )
