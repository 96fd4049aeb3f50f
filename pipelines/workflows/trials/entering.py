"""`hindcast trial submit`: entering a file, a language model or a Python answerer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pipelines.comparisons.exchange.answer_file import AnswerFile, ParsedAnswers
from pipelines.comparisons.trials.archive import Round, Trial, find_trial
from pipelines.comparisons.trials.entry_files import filled_form, read_answers, rounds_answered
from pipelines.comparisons.trials.opening import reviews_in_pack
from pipelines.comparisons.trials.sealing import (
    EntryReceipt,
    UnsealedEntry,
    require_new_entrant,
    require_open,
    require_same_claim,
    seal_entry,
)
from pipelines.config.loading import read_flags
from pipelines.config.names import Label
from pipelines.config.section import Section
from pipelines.errors import InputError
from pipelines.method.answerers.answers import Answer
from pipelines.method.questions.family import Questionnaire
from pipelines.publishing.trial_wording import BUILTIN, HISTORY, LIMIT
from pipelines.reviews.training import TrainingReviews
from pipelines.workflows.exchange import reading_warnings
from pipelines.workflows.workspace import Workspace

_SUFFIX = r"(\.[a-z0-9]{1,8}){1,2}$"


class _Name(Section):
    name: Label


@dataclass(frozen=True)
class Entrant:
    """Who is entering which trial."""

    workspace: Workspace
    trial: Trial
    name: str
    claim: float | None
    round_number: int | None

    @classmethod
    def of(
        cls,
        workspace: Workspace,
        trial: str,
        name: str,
        claim: float | None = None,
        round_number: int | None = None,
    ) -> "Entrant":
        checked_name = read_flags(_Name, {"name": name}).name
        if checked_name.casefold().replace("'", "’") in map(
            str.casefold, (BUILTIN, HISTORY, LIMIT)
        ):
            raise InputError(
                f"The result has a row of its own called {name!r}; choose another --name."
            )
        return cls(workspace, find_trial(workspace.store, trial), checked_name, claim, round_number)

    def submit_file(self, file: Path) -> EntryReceipt:
        """Seal a file in any form that `exchange score` reads, byte for byte as it is."""
        if file.exists() and not file.is_file():
            raise InputError(f"{file} is not a file; give one file with all the answers.")
        state_before = _state(file)
        answer_file = AnswerFile.read(file)
        content = file.read_bytes()
        if _state(file) != state_before:
            raise InputError(f"{file} changed while it was being read; submit it again.")

        candidates = self._candidates()
        fitting = rounds_answered(answer_file, [each.terms for each in candidates])
        if len(fitting) > 1:
            numbers = " or ".join(str(terms.number) for terms in fitting)
            raise InputError(
                f"{file} has no as_of to show which round it answers; pass --round with {numbers}."
            )
        (round_,) = (each for each in candidates if each.terms in fitting)
        parsed = read_answers(answer_file, round_.terms)
        self._report_reading(round_, parsed)
        suffix = re.search(_SUFFIX, file.name.lower())
        answers = {audience: own.answers for audience, own in parsed.items()}
        entry = UnsealedEntry(self.name, content, suffix[0] if suffix else "", answers, self.claim)
        return self._seal(round_, entry)

    def round_to_answer(self) -> Round:
        """The round that is open. A refusal is raised now, before any question is answered."""
        round_ = self._choose(self._candidates())
        require_open(round_, self.workspace.clock())
        require_new_entrant(round_, self.name)
        require_same_claim(self.trial, self.name, self.claim)
        return round_

    def submit_answers(
        self, round_: Round, answers: Mapping[str, Mapping[str, Answer]]
    ) -> EntryReceipt:
        """Seal answers, by audience and question, as the pack's form filled in with them."""
        if not any(answer.shares for own in answers.values() for answer in own.values()):
            raise InputError(f"{self.name} answered no question, so nothing was entered.")
        content = filled_form(round_.terms, answers)
        return self._seal(round_, UnsealedEntry(self.name, content, ".csv", answers, self.claim))

    def _report_reading(self, round_: Round, parsed: Mapping[str, ParsedAnswers]) -> None:
        reporter = self.workspace.reporter
        for sentence in dict.fromkeys(own.sentence for own in parsed.values()):
            reporter.note(sentence)
        warnings = []
        for audience, own in parsed.items():
            warnings += reading_warnings(own, round_.terms.audiences[audience].test_end)
        reporter.warn(list(dict.fromkeys(warnings)))

    def _candidates(self) -> list[Round]:
        rounds = self.trial.rounds()
        if self.round_number is None:
            return rounds
        if not 1 <= self.round_number <= len(rounds):
            raise InputError(
                f"{self.trial.name} has no round {self.round_number}; "
                f"give a --round up to {len(rounds)}."
            )
        return [rounds[self.round_number - 1]]

    def _choose(self, rounds: list[Round]) -> Round:
        """The one round that takes entries or, if none does, the newest, which will refuse."""
        today = self.workspace.clock().date()
        still_open = [each for each in rounds if each.terms.takes_entries(today)]
        if len(still_open) > 1:
            numbers = " or ".join(str(each.terms.number) for each in still_open)
            raise InputError(
                f"{self.trial.name} has several open rounds; pass --round with {numbers}."
            )
        return (still_open or rounds)[-1]

    def _seal(self, round_: Round, entry: UnsealedEntry) -> EntryReceipt:
        receipt = seal_entry(self.trial, round_, entry, self.workspace.clock)
        self.workspace.reporter.warn(_unanswered_warnings(round_, entry))
        return receipt


def questions_and_reviews(round_: Round) -> dict[str, tuple[Questionnaire, TrainingReviews]]:
    """For each audience of a round, all that an answerer is given."""
    return {
        audience: (own.questionnaire, reviews_in_pack(round_, audience))
        for audience, own in round_.terms.audiences.items()
    }


def _state(file: Path) -> tuple[int, int] | None:
    return (file.stat().st_size, file.stat().st_ctime_ns) if file.exists() else None


def _unanswered_warnings(round_: Round, entry: UnsealedEntry) -> list[str]:
    warnings = []
    for audience, own in round_.terms.audiences.items():
        answered = sum(bool(each.shares) for each in entry.answers.get(audience, {}).values())
        if answered < len(own.questions):
            warnings.append(
                f"{entry.name} answers {answered} of the {len(own.questions)} questions about "
                f"{audience}, and the others score 0."
            )
    return warnings
