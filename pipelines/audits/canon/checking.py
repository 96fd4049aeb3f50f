"""Holding each claim against the entries of the canon that it bears on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pipelines.audits.canon.canon import Canon, CanonEntry
from pipelines.audits.canon.claims import Claim, Story
from pipelines.audits.canon.findings import Ruling
from pipelines.audits.canon.judges import Judge, Pair, Relation
from pipelines.method.answerers.retrieval import Searcher, best
from pipelines.method.text.embedding import embed
from pipelines.method.text.words import split_words, terms

_ABOUT_THEM, _RETRIEVED = 6, 3


@dataclass(frozen=True)
class Checked:
    claim: Claim
    ruling: Ruling
    entry: CanonEntry | None
    statuses: dict[str, bool | None]
    """By the canon's status of each entity that it names, whether it keeps to theirs. Null where it was not judged."""


def check_claims(story: Story, judge: Judge) -> tuple[list[Checked], list[bool | None]]:
    """Also whether each beat of the outline was met in its turn, or None where the judge refused."""
    canon = story.canon
    ask = _Asker(
        lambda pairs: judge([(canon.by_name(one), canon.by_name(other)) for one, other in pairs])
    )
    beats = _beats(story, ask)
    tellings = [(beat, claims) for beat, claims in zip(canon.outline, beats, strict=True) if claims]
    met = {
        claim: CanonEntry("event", beat, claims[0].passage)
        for beat, claims in tellings
        for claim in claims
    }
    events = sorted([*story.events, *dict.fromkeys(met.values())], key=lambda each: each.since)
    told = [
        CanonEntry("earlier text", claim.text, claim.passage + 1)
        for claim in story.claims
        if claim.major
    ]
    entries = [*canon.entries(), *events, *told]

    near_events = _retrieve(canon, entries, [Claim(event.since, event.text) for event in events])
    near_claims = _retrieve(canon, entries, story.claims)
    ask.all(
        [
            (entry.text, event.text)
            for event, near in zip(events, near_events, strict=True)
            for entry in near
        ]
    )
    changed_by: dict[CanonEntry, CanonEntry] = {}
    for event, near in zip(events, near_events, strict=True):
        for entry in near:
            if (
                entry.kind != "constraints"
                and entry != event
                and ask(entry.text, event.text) == "contradiction"
            ):
                changed_by.setdefault(entry, event)

    histories = [
        [_history(entry, changed_by, claim.passage) for entry in near]
        for claim, near in zip(story.claims, near_claims, strict=True)
    ]
    pairs = zip(story.claims, histories, strict=True)
    ask.all(
        [(entry.text, claim.text) for claim, each in pairs for history in each for entry in history]
    )
    checked: list[Checked] = []
    for claim, each in zip(story.claims, histories, strict=True):
        # What was itself a contradiction establishes nothing.
        wrong = {one.claim.text for one in checked if one.ruling == "contradicted"}
        standing = [
            history
            for history in each
            if history[0].kind != "earlier text" or history[0].text not in wrong
        ]
        checked.append(_rule(claim, standing, met.get(claim), ask))
    return checked, _in_turn(beats, story.claims)


class _Asker:
    """The judge gets each pair once, and in batches."""

    def __init__(self, judge: Judge) -> None:
        self._judge, self._known = judge, dict[Pair, Relation | None]()

    def all(self, pairs: Sequence[Pair]) -> None:
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in self._known]:
            self._known.update(zip(new, self._judge(new), strict=True))

    def __call__(self, premise: str, hypothesis: str) -> Relation | None:
        return self._known[premise, hypothesis]


def _history(
    entry: CanonEntry, changed_by: dict[CanonEntry, CanonEntry], passage: int
) -> list[CanonEntry]:
    """An entry and each event that has changed it so far. The last is what holds."""
    history = [entry]
    while (
        (event := changed_by.get(history[-1])) and event.since <= passage and event not in history
    ):
        history.append(event)
    return history


def _rule(
    claim: Claim, histories: Sequence[list[CanonEntry]], beat: CanonEntry | None, ask: _Asker
) -> Checked:
    def finding(relation: Relation | None, entries: Sequence[CanonEntry]) -> CanonEntry | None:
        return next((entry for entry in entries if ask(entry.text, claim.text) == relation), None)

    # In the passage of a change, what held before it may still be told.
    settled = [
        history
        for history in histories
        if history[-1].kind != "event" or history[-1].since < claim.passage
    ]
    holding, past = (
        [history[-1] for history in histories],
        [entry for history in histories for entry in history[:-1]],
    )
    rulings: dict[Ruling, CanonEntry | None] = {
        "contradicted": finding("contradiction", [history[-1] for history in settled]),
        "unjudged": finding(None, holding),
        "explained": finding("contradiction", past),
        # Saying a thing twice is no support for it.
        "supported": beat
        or finding("entailment", [entry for entry in holding if entry.kind != "earlier text"]),
    }
    ruling: Ruling = next((name for name, entry in rulings.items() if entry), "unsupported")
    said = {
        history[0].text: ask(history[-1].text, claim.text)
        for history in settled
        if history[0].kind == "status"
    }
    statuses = {
        status: None if each is None else each != "contradiction" for status, each in said.items()
    }
    return Checked(claim, ruling, rulings.get(ruling), statuses)


def _retrieve(
    canon: Canon, entries: Sequence[CanonEntry], claims: Sequence[Claim]
) -> list[list[CanonEntry]]:
    """For each: every constraint, the status of whomever it names, the nearest few about them, and a few others.

    An entry about other entities is left out, since a judge tends to take two people for one.
    """
    if not (entries and claims):
        return [[] for _ in claims]
    searcher = _searcher([entry.text for entry in entries], [claim.text for claim in claims])
    about, found = [canon.named_in(entry.text) for entry in entries], []
    kinds, since = (
        np.array([entry.kind for entry in entries]),
        np.array([entry.since for entry in entries]),
    )
    for at, claim in enumerate(claims):
        named, scores = (
            canon.named_in(claim.text),
            (searcher.scores(at, "hybrid") + 1e-9) * (since <= claim.passage),
        )
        theirs, nobodys = np.array([[bool(own & named), not own] for own in about]).T
        always = (kinds == "constraints") | (theirs & (kinds == "status"))
        others = (
            nobodys
            if named
            else nobodys | ((searcher.scores(at, "keyword") > 0) & (kinds != "status"))
        )
        nearest = (
            *best(scores * (theirs & ~always), _ABOUT_THEM),
            *best(scores * (others & ~always), _RETRIEVED),
        )
        found.append([entries[place] for place in (*np.flatnonzero(always), *nearest)])
    return found


def _searcher(texts: Sequence[str], queries: Sequence[str]) -> Searcher:
    words = split_words(pl.Series(texts, dtype=pl.String))
    return Searcher(terms(words), embed(words), queries)


def _beats(story: Story, ask: _Asker) -> list[list[Claim] | None]:
    """For each beat, the claims that tell it, in order."""
    outline, claims = story.canon.outline, story.claims
    if not (outline and claims):
        return [[] for _ in outline]
    searcher = _searcher([claim.text for claim in claims], outline)
    near = [
        [claims[i] for i in sorted(best(searcher.scores(at, "hybrid"), _RETRIEVED))]
        for at in range(len(outline))
    ]
    ask.all(
        [(claim.text, beat) for beat, each in zip(outline, near, strict=True) for claim in each]
    )
    return [
        [claim for claim in each if ask(claim.text, beat) == "entailment"]
        or ([] if all(ask(claim.text, beat) for claim in each) else None)
        for beat, each in zip(outline, near, strict=True)
    ]


def _in_turn(beats: Sequence[list[Claim] | None], claims: Sequence[Claim]) -> list[bool | None]:
    """The longest run of beats that are told in the outline's order."""
    runs: list[list[tuple[int, int]]] = [[]]
    for beat, told in enumerate(beats):
        before = list(runs)
        for place in map(claims.index, told or ()):
            longest = max((run for run in before if not run or run[-1][1] <= place), key=len)
            runs.append([*longest, (beat, place)])
    kept = {beat for beat, _ in max(runs, key=len)}
    return [None if told is None else beat in kept for beat, told in enumerate(beats)]
