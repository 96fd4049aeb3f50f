"""The names that files of answers give to their columns and their questions."""

import functools
import re
from collections import defaultdict
from collections.abc import Sequence

from pipelines.comparisons.exchange.options import SCALE_HINT
from pipelines.comparisons.exchange.pack import PackedQuestion
from pipelines.method.questions.registry import FAMILIES
from pipelines.method.text.escaping import csv_cell, without_controls
from pipelines.reviews.readers.sheets import key

QUESTION_COLUMNS = ("question_id", "id", "question_name", "question")
CHOICE_COLUMNS = ("option", "answer", "response", "choice")
COUNT_COLUMNS = ("count", "n", "votes")
_SHARE_COLUMNS = ("share", "probability", "proportion", "percent", "percentage", "pct")
AMOUNT_COLUMNS = (*_SHARE_COLUMNS, *COUNT_COLUMNS)
RESPONDENT_COLUMNS = (
    "respondent_id",
    "respondent",
    "agent_id",
    "agent",
    "agent_name",
    "persona_id",
    "persona",
)
CONTEXT_COLUMNS = ("weight", "as_of", "audience")
"""What nested JSON may say once about all the answers within it."""
RESERVED_COLUMNS = frozenset(
    (*QUESTION_COLUMNS, *CHOICE_COLUMNS, *AMOUNT_COLUMNS, *RESPONDENT_COLUMNS, *CONTEXT_COLUMNS)
)

_FAMILY_PREFIXES = tuple(family.replace("_", "") for family in FAMILIES)
_USUAL_WORDING = re.compile(r"how_(would|do)_you_rate|your_review_mention")
_NUMBERING = re.compile(r"^(answer_)?((q|qid|question)_?\d*_|\d+_)?")
_GRID_SEPARATOR = re.compile(r"\[(?=[^][]*\]\s*$)|\s-\s|(?<=[?:.])\s?-")
"""Google Forms heads a grid's columns "Title [Row]", and other tools "Title - Row"."""
_GENERIC_ROW_LABEL = re.compile(
    r"((row|clicktowrite(choice|statement))1|selectedchoice|(openended)?response|(the)?app"
    r"|(your|overall|app)?(stars?)?(rating)?)"
)
"""Matches the letters of a grid row's label that names no subject, such as "Row 1".

The question is then the grid's title. A label such as "Customer support" makes it another question.
"""


def resembles_question(name: str) -> bool:
    """Whether a name is like the ids or the wordings in a pack, whichever pack that is."""
    unnumbered = _NUMBERING.sub("", key(name))
    if _letters(unnumbered).startswith(_FAMILY_PREFIXES):
        return True
    return bool(_USUAL_WORDING.search(unnumbered))


class QuestionIndex:
    """Finds a question by its id, by an identifier made from the id, or by its wording."""

    def __init__(self, questions: Sequence[PackedQuestion]) -> None:
        # An id may come back as the pack escaped it. The id itself is added last, so that it wins.
        self._by_id = {
            escape(question.id): question
            for escape in (csv_cell, without_controls, str)
            for question in questions
        }
        self._by_name = {question.name: question for question in questions}
        self._by_letters: dict[str, set[PackedQuestion]] = defaultdict(set)
        for question in questions:
            names = (question.name, without_controls(question.id), without_controls(question.text))
            for name in names:
                self._by_letters[_letters(name)].add(question)
        self.find = functools.cache(self._find)

    def find_exact(self, name: str) -> PackedQuestion | None:
        """The question that has exactly this id or name."""
        return self._by_id.get(name) or self._by_name.get(key(name))

    def _find(self, heading: str) -> PackedQuestion | None:
        """The question that a heading means, or None if it fits none or more than one."""
        without_hint = SCALE_HINT.sub("", heading)
        question = self.find_exact(heading) or self._find_by_letters(without_hint)
        if question:
            return question
        *titles, row_label = _GRID_SEPARATOR.split(without_hint)
        if titles and _GENERIC_ROW_LABEL.fullmatch(_letters(row_label)):
            return self._find_by_letters(titles[-1])
        return self._find_by_letters(row_label)

    def _find_by_letters(self, name: str) -> PackedQuestion | None:
        """Find a question whatever the case, punctuation and numbering of its name."""
        unnumbered = _NUMBERING.sub("", key(name))
        letters = _letters(unnumbered)
        if not letters:
            return None
        candidates = self._by_letters.get(_letters(name)) or self._by_letters.get(letters) or set()
        # Qualtrics' older export cuts a long wording short.
        if not candidates and name.endswith(("...", "…")) and _USUAL_WORDING.search(unnumbered):
            for full_letters, questions in self._by_letters.items():
                if full_letters.startswith(letters):
                    candidates |= questions
        return next(iter(candidates)) if len(candidates) == 1 else None


def _letters(name: str) -> str:
    """A name in lower case, with only its letters and digits."""
    return key(name).replace("_", "")
