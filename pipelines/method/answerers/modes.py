"""Three ways to get a distribution from a language model. Shares are in the order in which the options were shown."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from pipelines.config.llm import LlmMethod, Mode
from pipelines.method.answerers.answers import Answer
from pipelines.method.answerers.prompts import labels
from pipelines.method.answerers.similarity import named_option, shares_by_similarity
from pipelines.method.llm.endpoint import LIMIT, Body
from pipelines.method.llm.reply import CutOffError, InvalidReplyError, Reply
from pipelines.method.llm.stated_json import stated_json

CANNOT_TELL = Answer(abstention="the model could not tell")
REFUSED = Answer(abstention="the model refused")
FILTERED = Answer(abstention="the provider's filter refused")

_APOLOGY = r"\W*(?:(?:i\W?m |i am )?(?:sorry|afraid)|i apologi[sz]e|unfortunately|as an ai[^.,]*)?\W*(?:but )?"
_CANNOT = r"(?:i\W?m |i am |i )?(?:can\W?not|can\W?t|won\W?t|unable to|not able to) "
_DECLINES = re.compile(
    _APOLOGY
    + _CANNOT
    + r"(?:help(?: with| you|\W*$)|assist|answer|comply|provide|respond|fulfil|do that)",
    re.IGNORECASE,
)
_UNSURE = re.compile(
    _APOLOGY + rf"(?:{_CANNOT}(?:tell(?! you)|determine|predict|say(?! enough| how| i\b))"
    r"|i (?:do not|don\W?t) know\W*$|(?:there is |i (?:do not|don\W?t) have )?(?:not )?enough information)",
    re.IGNORECASE,
)
_TOP = 20


class Elicitation(ABC):
    most_options: float = math.inf
    letters = True

    def __init__(self, method: LlmMethod) -> None:
        self.method = method

    @abstractmethod
    def instruction(self, count: int) -> str: ...

    def parameters(self, count: int) -> Body:
        return {}

    def read(self, reply: Reply, options: Sequence[str]) -> Answer:
        """A server without a field for refusals leaves them in the text."""
        if reply.filtered:
            return FILTERED
        if reply.refused or _DECLINES.match(reply.text):
            return REFUSED
        return CANNOT_TELL if _UNSURE.match(reply.text) else self._shares(reply, options)

    @abstractmethod
    def _shares(self, reply: Reply, options: Sequence[str]) -> Answer: ...

    def _whole_text(self, reply: Reply) -> str:
        if reply.truncated:
            raise CutOffError
        return reply.text


class StatedShares(Elicitation):
    def instruction(self, count: int) -> str:
        return (
            'Of those in the group who answer, what share will pick each option? Reply in JSON with "shares", a '
            'number from 0 to 1 for each letter, summing to 1, and "can_tell": true if there is anything to go on.'
        )

    def parameters(self, count: int) -> Body:
        shares = _object({label: {"type": "number"} for label in labels(count)})
        schema = _object({"shares": shares, "can_tell": {"type": "boolean"}})
        return {
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            }
        }

    def _shares(self, reply: Reply, options: Sequence[str]) -> Answer:
        letters = labels(len(options))
        match stated_json(self._whole_text(reply)):
            case {"can_tell": False}:
                return CANNOT_TELL
            case {"shares": dict(stated)} if set(stated) == set(letters):
                shares = [stated[letter] for letter in letters]
            case _:
                raise InvalidReplyError("did not have one share for each letter")
        if not all(isinstance(share, float) and 0 <= share <= 1e9 for share in shares):
            raise InvalidReplyError("had a share that is not a number of 0 or more")
        if (
            not sum(shares)
            or min(abs(sum(shares) / whole - 1) for whole in (1, 100))
            > self.method.tolerance + 1e-9
        ):
            raise InvalidReplyError("had shares that do not sum to 1")
        return Answer.of(np.array(shares))


class TokenProbabilities(Elicitation):
    most_options = _TOP - 1

    def instruction(self, count: int) -> str:
        return "Answer as one person drawn at random from the group. Reply with one letter only, or Z if you cannot tell."

    def parameters(self, count: int) -> Body:
        return {"logprobs": True, "top_logprobs": _TOP, LIMIT: min(self.method.max_tokens or 4, 4)}

    def _shares(self, reply: Reply, options: Sequence[str]) -> Answer:
        if not any(reply.logprobs or []):
            raise InvalidReplyError("had no log-probabilities, which the endpoint may not offer")
        # A reply may open with a space or a mark. The first position that is likeliest to be a word is the answer.
        worded = (
            top
            for top in reply.logprobs or []
            if top and _word(max(top, key=lambda pair: pair[1])[0])
        )
        top, letters = next(worded, []), [*labels(len(options)), "Z"]
        *chances, unsure = (
            sum(math.exp(p) for token, p in top if _word(token) == letter) for letter in letters
        )
        if not sum(chances) + unsure or sum(chances) + unsure < 1 - self.method.tolerance:
            raise InvalidReplyError("was not one of the letters")
        return CANNOT_TELL if unsure >= sum(chances) else Answer.of(np.array(chances))


class FreeText(Elicitation):
    letters = False  # Given one, a model answers with it.

    def instruction(self, count: int) -> str:
        return (
            "Answer as one person drawn at random from the group, in one short sentence of your own words. "
            'If you cannot tell, reply "Cannot tell."'
        )

    def _shares(self, reply: Reply, options: Sequence[str]) -> Answer:
        text = self._whole_text(reply)
        if named := named_option(text, options):
            return Answer.of(np.array([option == named for option in options], np.float64))
        if not re.search(r"[^\W\d_]{2}", text):
            raise InvalidReplyError("had no words")
        return Answer.of(shares_by_similarity(text, options))


MODES: dict[Mode, type[Elicitation]] = {
    "shares": StatedShares,
    "logprobs": TokenProbabilities,
    "text": FreeText,
}


def _object(properties: Body) -> Body:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _word(token: str) -> str:
    return re.sub(r"^[\WĠ▁]+|\W+$", "", token)
