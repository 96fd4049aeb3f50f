"""Sealing an entry: storing the entrant's file for good, with its hash and the time."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field

from pipelines.clock import Clock
from pipelines.comparisons.exchange.pack import reviews_given_through
from pipelines.comparisons.trials.archive import Entry, Round, Seal, Seals, Trial, sha256
from pipelines.errors import InputError, RefusalError
from pipelines.method.answerers.answers import Answer
from pipelines.method.answerers.forecast.expected_error import Expected
from pipelines.method.answerers.outside import Submission
from pipelines.reviews.corpus import current_corpus, source_of
from pipelines.store.files import Document, write_atomically, write_document


@dataclass(frozen=True)
class UnsealedEntry:
    name: str
    content: bytes
    """The entrant's file."""
    suffix: str
    answers: Mapping[str, Mapping[str, Answer]]
    """What the file says, by audience and question."""
    claim: float | None = None
    ranges: dict[str, dict[str, Expected]] = field(default_factory=dict)


class EntryReceipt(Document):
    """What an entrant keeps. `sha256sum` gives both hashes: of its file, and of `trial.json`."""

    trial: str
    round: int
    name: str
    claim: float | None
    sealed: bool
    """False in a screening, whose reviews had been written before the entry was made."""
    sealed_at: dt.datetime
    sha256: str
    terms_sha256: str

    @classmethod
    def of(cls, round_: Round, seal: Seal) -> "EntryReceipt":
        return cls(
            **seal.model_dump(include={"name", "claim", "sealed_at", "sha256"}),
            trial=round_.terms.trial,
            round=round_.terms.number,
            sealed=round_.terms.sealed,
            terms_sha256=round_.terms_sha256,
        )


def require_open(round_: Round, now: dt.datetime) -> None:
    """Refuse once the window has begun, by the clock or by the reviews that are stored."""
    terms = round_.terms
    if not terms.takes_entries(now.astimezone(dt.UTC).date()):
        raise RefusalError(
            f"Round {terms.number} of {terms.trial} took entries until its window began, on "
            f"{terms.first_day} at 00:00 UTC; open the next round, and enter that."
        )
    if not terms.sealed:
        return
    for audience, own in terms.audiences.items():
        corpus = current_corpus(round_.store.for_audience(audience), own.scope)
        if corpus.newest_day >= own.test_start:
            raise RefusalError(
                f"{audience} already has a review from {corpus.newest_day}, so nothing can be "
                f"sealed before {own.test_start}; check this machine's clock."
            )


def require_new_entrant(round_: Round, name: str) -> None:
    for seal in round_.seals().seals:
        if seal.name.casefold() == name.casefold():
            raise RefusalError(
                f"{seal.name} entered round {round_.terms.number} at {seal.sealed_at:%F %R} UTC, "
                "and neither its answers nor its claim can be replaced; a claim that it has not "
                "made yet can go with its entry in the next round."
            )


def require_same_claim(trial: Trial, name: str, claim: float | None) -> None:
    """Refuse a claim that differs from an earlier one, since it could follow the scores."""
    for seal in _seals_of(trial, name):
        if claim is not None and seal.claim not in (None, claim):
            raise InputError(
                f"{seal.name} has already claimed {seal.claim:g} in {trial.name}, and a claim is "
                "never changed; leave this one out."
            )


def _earlier_receipt(round_: Round, entry: UnsealedEntry) -> EntryReceipt | None:
    """The receipt of this very entry, if it has been sealed before."""
    for seal in round_.seals().seals:
        is_same_entrant = seal.name.casefold() == entry.name.casefold()
        if is_same_entrant and seal.sha256 == sha256(entry.content):
            if entry.claim not in (None, seal.claim):
                return None
            round_.file(seal)  # No receipt is given for a stored file that has changed.
            return EntryReceipt.of(round_, seal)
    return None


def seal_entry(trial: Trial, round_: Round, entry: UnsealedEntry, clock: Clock) -> EntryReceipt:
    """Store an entry. The same entry again gets the same receipt, even after the deadline."""
    with trial.locked("seals"):
        receipt = _earlier_receipt(round_, entry)
        if receipt:
            return receipt
        now = clock()  # Read last, since reading the file or waiting for the lock takes time.
        require_open(round_, now)
        require_new_entrant(round_, entry.name)
        require_same_claim(trial, entry.name, entry.claim)
        round_.check()
        return add_seal(trial, round_, entry, now)


def add_seal(trial: Trial, round_: Round, entry: UnsealedEntry, now: dt.datetime) -> EntryReceipt:
    """Write the entry's files and then its seal, with no check of whether it may be entered."""
    answers = _stored_answers(round_, entry).model_dump_json().encode()
    earlier_spellings = [seal.name for seal in _seals_of(trial, entry.name)]
    seal = Seal(
        name=earlier_spellings[0] if earlier_spellings else entry.name,
        claim=entry.claim,
        sealed_at=now.astimezone(dt.UTC).replace(microsecond=0),
        sha256=sha256(entry.content),
        suffix=entry.suffix,
        answers_sha256=sha256(answers),
    )
    write_atomically(round_.file_path(seal), entry.content)
    write_atomically(round_.answers_path(seal), answers)
    seals = Seals.of(round_.terms_sha256, [*round_.seals().seals, seal])
    write_document(round_.seals_path, seals)
    return EntryReceipt.of(round_, seal)


def _seals_of(trial: Trial, name: str) -> list[Seal]:
    """An entrant's seals in every round, however the case of its name was typed."""
    seals = (seal for each in trial.rounds() for seal in each.seals().seals)
    return [seal for seal in seals if seal.name.casefold() == name.casefold()]


def _stored_answers(round_: Round, entry: UnsealedEntry) -> Entry:
    """A submission for every audience. One that the file leaves out has no answers."""
    submissions = {}
    for audience, own in round_.terms.audiences.items():
        source = source_of(round_.store.for_audience(audience), own.scope)
        submissions[audience] = Submission(
            answers=dict(sorted(entry.answers.get(audience, {}).items())),
            given_reviews_through=None if round_.terms.sealed else reviews_given_through(source),
        )
    return Entry(submissions=submissions, expected=entry.ranges)
