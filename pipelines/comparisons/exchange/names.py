"""What files of answers call their columns and their questions."""

import functools
import re
from collections import defaultdict
from collections.abc import Sequence

from pipelines.comparisons.exchange.options import HINT
from pipelines.comparisons.exchange.pack import PackedQuestion
from pipelines.method.questions.registry import FAMILIES
from pipelines.method.text.escaping import csv_cell, without_controls
from pipelines.reviews.readers.sheets import key

QUESTION = ("question_id", "id", "question_name", "question")
CHOICE = ("option", "answer", "response", "choice")
COUNTS = ("count", "n", "votes")
AMOUNT = ("share", "probability", "proportion", "percent", "percentage", "pct", *COUNTS)
WHO = ("respondent_id", "respondent", "agent_id", "agent", "agent_name", "persona_id", "persona")
RESERVED = frozenset((*QUESTION, *CHOICE, *AMOUNT, *WHO, "weight", "as_of"))

_FAMILY_PREFIXES = tuple(family.replace("_", "") for family in FAMILIES)
_USUAL_WORDING = re.compile(r"how_(would|do)_you_rate|your_review_mention")
_NUMBERING = re.compile(r"^(answer_)?((q|qid|question)_?\d*_|\d+_)?")
_BEFORE_A_ROW = re.compile(r"\[(?=[^][]*\]\s*$)|\s-\s|(?<=[?:.])\s?-")
"""Google Forms heads a grid's columns "Title [Row]", and other tools "Title - Row"."""
_NO_SUBJECT = re.compile(
    r"((row|clicktowrite(choice|statement))1|selectedchoice|(openended)?response|(the)?app"
    r"|(your|overall|app)?(stars?)?(rating)?)"
)
"""The letters of a row's label that leaves its title's question as it is, unlike "Customer support"."""


def resembles_question(name: str) -> bool:
    """Whether a name is like the ids or the wordings in a pack, whichever pack that is."""
    plain = _NUMBERING.sub("", key(name))
    return _letters(plain).startswith(_FAMILY_PREFIXES) or bool(_USUAL_WORDING.search(plain))


class QuestionIndex:
    """Finds a question by its id, by an identifier made from that, or by its wording."""

    def __init__(self, questions: Sequence[PackedQuestion]) -> None:
        self._by_id = {
            written(each.id): each
            for written in (csv_cell, without_controls, str)
            for each in questions
        }
        self._by_name = {each.name: each for each in questions}
        self._by_letters: dict[str, set[PackedQuestion]] = defaultdict(set)
        for each in questions:
            for name in (each.name, without_controls(each.id), without_controls(each.text)):
                self._by_letters[_letters(name)].add(each)
        self.find = functools.cache(self._find)

    def exactly(self, name: str) -> PackedQuestion | None:
        """The question that has this very id or name."""
        return self._by_id.get(name) or self._by_name.get(key(name))

    def _find(self, heading: str) -> PackedQuestion | None:
        """None if the heading fits no question, or more than one."""
        plain = HINT.sub("", heading)
        if whole := self.exactly(heading) or self._loosely(plain):
            return whole
        *titles, row = _BEFORE_A_ROW.split(plain)
        return self._loosely(titles[-1] if titles and _NO_SUBJECT.fullmatch(_letters(row)) else row)

    def _loosely(self, name: str) -> PackedQuestion | None:
        bare = _NUMBERING.sub("", key(name))
        fitting = (
            self._by_letters.get(_letters(name)) or self._by_letters.get(_letters(bare)) or set()
        )
        if not fitting and name.endswith(
            ("...", "…")
        ):  # Qualtrics' older export cuts a long wording short.
            starting = (
                found
                for letters, found in self._by_letters.items()
                if letters.startswith(_letters(bare))
            )
            fitting = set().union(*starting) if _USUAL_WORDING.search(bare) else set()
        return next(iter(fitting)) if len(fitting) == 1 and _letters(bare) else None


def _letters(name: str) -> str:
    return key(name).replace("_", "")
