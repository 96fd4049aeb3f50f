"""Three ways to get a distribution from a language model.

The shares that they return are in the order in which the options were shown.
"""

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
from pipelines.method.llm.reply import Candidates, CutOffError, InvalidReplyError, Reply
from pipelines.method.llm.stated_json import stated_json

CANNOT_TELL = Answer(abstention="the model could not tell")
REFUSED = Answer(abstention="the model refused")
FILTERED = Answer(abstention="the provider's filter refused")

_APOLOGY = (
    r"\W*(?:(?:i\W?m |i am )?(?:sorry|afraid)|i apologi[sz]e|unfortunately|as an ai[^.,]*)?"
    r"\W*(?:but )?"
)
_CANNOT = r"(?:i\W?m |i am |i )?(?:can\W?not|can\W?t|won\W?t|unable to|not able to) "
_DECLINES = re.compile(
    _APOLOGY
    + _CANNOT
    + r"(?:help(?: with| you|\W*$)|assist|answer|comply|provide|respond|fulfil|do that)",
    re.IGNORECASE,
)
_UNSURE = re.compile(
    _APOLOGY + rf"(?:{_CANNOT}(?:tell(?! you)|determine|predict|say(?! enough| how| i\b))"
    r"|i (?:do not|don\W?t) know\W*$"
    r"|(?:there is |i (?:do not|don\W?t) have )?(?:not )?enough information)",
    re.IGNORECASE,
)
_TOP_LOGPROBS = 20


class Elicitation(ABC):
    """One way to ask for a distribution, and to read it from the reply."""

    most_options: float = math.inf
    letters = True
    """Whether the options are shown with letters, by which the model refers to them."""

    def __init__(self, method: LlmMethod) -> None:
        self.method = method

    @abstractmethod
    def instruction(self, count: int) -> str:
        """The end of the prompt, for a question with `count` options."""

    def parameters(self, count: int) -> Body:
        """The fields to add to the request, for a question with `count` options."""
        return {}

    def read(self, reply: Reply, options: Sequence[str]) -> Answer:
        """Read an answer or an abstention. Raises `InvalidReplyError` if the reply is neither."""
        if reply.filtered:
            return FILTERED
        # A server that has no field for refusals leaves them in the text.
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
    """The model states each option's share, in JSON."""

    def instruction(self, count: int) -> str:
        return (
            "Of those in the group who answer, what share will pick each option? "
            'Reply in JSON with "shares", a number from 0 to 1 for each letter, summing to 1, '
            'and "can_tell": true if there is anything to go on.'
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
        total = sum(shares)
        error = min(abs(total - 1), abs(total / 100 - 1))  # Percentages are accepted too.
        if not total or error > self.method.tolerance + 1e-9:
            raise InvalidReplyError("had shares that do not sum to 1")
        return Answer.of(np.array(shares))


class TokenProbabilities(Elicitation):
    """The model picks one letter, and the shares are the probabilities of the letters' tokens."""

    most_options = _TOP_LOGPROBS - 1

    def instruction(self, count: int) -> str:
        return (
            "Answer as one person drawn at random from the group. "
            "Reply with one letter only, or Z if you cannot tell."
        )

    def parameters(self, count: int) -> Body:
        limit = min(self.method.max_tokens or 4, 4)
        return {"logprobs": True, "top_logprobs": _TOP_LOGPROBS, LIMIT: limit}

    def _shares(self, reply: Reply, options: Sequence[str]) -> Answer:
        if not reply.logprobs or not any(reply.logprobs):
            raise InvalidReplyError("had no log-probabilities, which the endpoint may not offer")
        candidates = _first_word_candidates(reply.logprobs)

        def chance_of(letter: str) -> float:
            return sum(math.exp(logprob) for token, logprob in candidates if _word(token) == letter)

        chances = [chance_of(letter) for letter in labels(len(options))]
        unsure = chance_of("Z")
        total = sum(chances) + unsure
        if not total or total < 1 - self.method.tolerance:
            raise InvalidReplyError("was not one of the letters")
        return CANNOT_TELL if unsure >= sum(chances) else Answer.of(np.array(chances))


class FreeText(Elicitation):
    """The model answers in a sentence, which is mapped to the options by similarity."""

    letters = False  # A model that is shown letters answers with a letter.

    def instruction(self, count: int) -> str:
        return (
            "Answer as one person drawn at random from the group, "
            "in one short sentence of your own words. "
            'If you cannot tell, reply "Cannot tell."'
        )

    def _shares(self, reply: Reply, options: Sequence[str]) -> Answer:
        text = self._whole_text(reply)
        named = named_option(text, options)
        if named:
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


def _first_word_candidates(positions: Sequence[Candidates]) -> Candidates:
    """The tokens at the first position whose likeliest token is not a space or punctuation."""
    for candidates in positions:
        if candidates:
            likeliest, _ = max(candidates, key=lambda pair: pair[1])
            if _word(likeliest):
                return candidates
    return []


def _word(token: str) -> str:
    """The token without punctuation, or the marks by which tokenizers show a space."""
    return re.sub(r"^[\WĠ▁]+|\W+$", "", token)
