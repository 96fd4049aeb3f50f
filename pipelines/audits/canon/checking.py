"""Judging each claim against the entries of the canon that bear on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from pipelines.audits.canon.canon import Canon, CanonEntry
from pipelines.audits.canon.claims import Claim, Story
from pipelines.audits.canon.findings import Ruling
from pipelines.audits.canon.judges import Judge, Relation, SentencePair
from pipelines.method.answerers.retrieval import Searcher, best
from pipelines.method.text.embedding import embed
from pipelines.method.text.words import split_words, terms

_ENTRIES_ABOUT_ENTITIES = 6
_OTHER_ENTRIES = 3
_CLAIMS_PER_BEAT = 3

History = list[CanonEntry]
"""An entry, followed by each event that has replaced it. The last one is true now."""


@dataclass(frozen=True)
class CheckedClaim:
    """A claim with its ruling, and the entry that decided the ruling."""

    claim: Claim
    ruling: Ruling
    entry: CanonEntry | None
    statuses: dict[str, bool | None]
    """Whether the claim fits the status of each entity that it names, or None if it is unjudged.

    The key is the canon's original sentence for that status.
    """


class _CachingJudge:
    """Sends pairs of sentences to a judge in batches, and each pair only once."""

    def __init__(self, judge: Judge, canon: Canon) -> None:
        self._judge = judge
        self._replace_aliases = canon.replace_aliases
        self._relations: dict[SentencePair, Relation | None] = {}

    def judge_all(self, pairs: Sequence[SentencePair]) -> None:
        new = [pair for pair in dict.fromkeys(pairs) if pair not in self._relations]
        if not new:
            return
        without_aliases = [
            (self._replace_aliases(premise), self._replace_aliases(hypothesis))
            for premise, hypothesis in new
        ]
        self._relations.update(zip(new, self._judge(without_aliases), strict=True))

    def relation(self, premise: str, hypothesis: str) -> Relation | None:
        """The judge's answer for a pair that has been given to `judge_all`."""
        return self._relations[premise, hypothesis]


def check_claims(story: Story, judge: Judge) -> tuple[list[CheckedClaim], list[bool | None]]:
    """Check each claim of a story, and each beat of its outline.

    The second list says whether each beat was told in order. It has None where the judge refused.
    """
    canon = story.canon
    cache = _CachingJudge(judge, canon)

    # A beat of the outline becomes an event in the passage that first tells it.
    claims_by_beat = _find_beats(story, cache)
    beat_of_claim: dict[Claim, CanonEntry] = {}
    for beat, claims in zip(canon.outline, claims_by_beat, strict=True):
        if claims:
            beat_of_claim |= dict.fromkeys(claims, CanonEntry("event", beat, claims[0].passage))
    events = [*story.events, *dict.fromkeys(beat_of_claim.values())]
    events.sort(key=lambda event: event.since)
    major_claims = [
        CanonEntry("earlier text", claim.text, claim.passage + 1)
        for claim in story.claims
        if claim.major
    ]
    entries = [*canon.entries(), *events, *major_claims]
    replaced_by = _find_replacements(canon, entries, events, cache)

    histories_by_claim = []
    pairs = []
    relevant_entries = _retrieve_entries(canon, entries, story.claims)
    for claim, relevant in zip(story.claims, relevant_entries, strict=True):
        histories = [_history(entry, replaced_by, claim.passage) for entry in relevant]
        histories_by_claim.append(histories)
        pairs += [(entry.text, claim.text) for history in histories for entry in history]
    cache.judge_all(pairs)

    checked = []
    contradicted: set[str] = set()
    for claim, histories in zip(story.claims, histories_by_claim, strict=True):
        # An earlier claim that was itself a contradiction establishes nothing.
        established = [
            history
            for history in histories
            if not (history[0].kind == "earlier text" and history[0].text in contradicted)
        ]
        result = _rule_on(claim, established, beat_of_claim.get(claim), cache)
        checked.append(result)
        if result.ruling == "contradicted":
            contradicted.add(claim.text)
    return checked, _beats_in_order(claims_by_beat, story.claims)


def _find_replacements(
    canon: Canon, entries: Sequence[CanonEntry], events: Sequence[CanonEntry], cache: _CachingJudge
) -> dict[CanonEntry, CanonEntry]:
    """Map each entry to the first event that contradicts it. A constraint is never replaced."""
    as_claims = [Claim(event.since, event.text) for event in events]
    relevant_entries = _retrieve_entries(canon, entries, as_claims)
    candidates = [
        (entry, event)
        for event, relevant in zip(events, relevant_entries, strict=True)
        for entry in relevant
    ]
    cache.judge_all([(entry.text, event.text) for entry, event in candidates])
    replaced_by: dict[CanonEntry, CanonEntry] = {}
    for entry, event in candidates:
        can_be_replaced = entry.kind != "constraints" and entry != event
        if can_be_replaced and cache.relation(entry.text, event.text) == "contradiction":
            replaced_by.setdefault(entry, event)
    return replaced_by


def _history(
    entry: CanonEntry, replaced_by: Mapping[CanonEntry, CanonEntry], passage: int
) -> History:
    """The entry's history, up to and including this passage."""
    history = [entry]
    event = replaced_by.get(entry)
    while event and event.since <= passage and event not in history:
        history.append(event)
        event = replaced_by.get(event)
    return history


def _rule_on(
    claim: Claim, histories: Sequence[History], beat: CanonEntry | None, cache: _CachingJudge
) -> CheckedClaim:
    """Rule on one claim. `beat` is the beat of the outline that the claim tells, if any."""

    def first_with(relation: Relation | None, entries: Sequence[CanonEntry]) -> CanonEntry | None:
        matching = (each for each in entries if cache.relation(each.text, claim.text) == relation)
        return next(matching, None)

    current = [history[-1] for history in histories]
    replaced = [entry for history in histories for entry in history[:-1]]
    # The passage in which something changes may still describe how it was before.
    settled = [
        history
        for history in histories
        if history[-1].kind != "event" or history[-1].since < claim.passage
    ]
    # Saying a thing twice is no support for it.
    can_support = [entry for entry in current if entry.kind != "earlier text"]

    # The first of these rulings that has an entry applies.
    deciding_entries: dict[Ruling, CanonEntry | None] = {
        "contradicted": first_with("contradiction", [history[-1] for history in settled]),
        "unjudged": first_with(None, current),
        "explained": first_with("contradiction", replaced),
        "supported": beat or first_with("entailment", can_support),
    }
    ruling: Ruling = next(
        (ruling for ruling, entry in deciding_entries.items() if entry), "unsupported"
    )

    statuses = {}
    for history in settled:
        if history[0].kind == "status":
            relation = cache.relation(history[-1].text, claim.text)
            statuses[history[0].text] = None if relation is None else relation != "contradiction"
    return CheckedClaim(claim, ruling, deciding_entries.get(ruling), statuses)


def _retrieve_entries(
    canon: Canon, entries: Sequence[CanonEntry], claims: Sequence[Claim]
) -> list[list[CanonEntry]]:
    """For each claim, the entries to judge it against.

    These are every constraint, the status of each entity that the claim names, the nearest entries
    about those entities, and a few that name nobody. Entries about other entities are left out,
    because a judge tends to mistake two people for one.
    """
    if not (entries and claims):
        return [[] for _ in claims]
    searcher = _make_searcher([entry.text for entry in entries], [claim.text for claim in claims])
    names_by_entry = [canon.named_in(entry.text) for entry in entries]
    names_nobody = np.array([not names for names in names_by_entry])
    kinds = np.array([entry.kind for entry in entries])
    since = np.array([entry.since for entry in entries])

    retrieved = []
    for query, claim in enumerate(claims):
        named = canon.named_in(claim.text)
        same_entity = np.array([bool(names & named) for names in names_by_entry])
        always = (kinds == "constraints") | (same_entity & (kinds == "status"))
        others = names_nobody
        if not named:
            # A claim that names nobody may be about any entry that shares a word with it.
            others = others | ((searcher.scores(query, "keyword") > 0) & (kinds != "status"))
        # `best` skips a score of 0, so the candidates' scores are raised slightly.
        is_candidate = (since <= claim.passage) & ~always
        scores = np.where(is_candidate, searcher.scores(query, "hybrid") + 1e-9, 0)
        positions = [
            *np.flatnonzero(always),
            *best(np.where(same_entity, scores, 0), _ENTRIES_ABOUT_ENTITIES),
            *best(np.where(others, scores, 0), _OTHER_ENTRIES),
        ]
        retrieved.append([entries[position] for position in positions])
    return retrieved


def _make_searcher(texts: Sequence[str], queries: Sequence[str]) -> Searcher:
    words = split_words(pl.Series(texts, dtype=pl.String))
    return Searcher(terms(words), embed(words), queries)


def _find_beats(story: Story, cache: _CachingJudge) -> list[list[Claim] | None]:
    """For each beat, the claims that tell it, or None if a refusal by the judge may hide one."""
    outline, claims = story.canon.outline, story.claims
    if not (outline and claims):
        return [[] for _ in outline]
    searcher = _make_searcher([claim.text for claim in claims], outline)
    candidates = []
    for query, beat in enumerate(outline):
        nearest = best(searcher.scores(query, "hybrid"), _CLAIMS_PER_BEAT)
        candidates.append((beat, [claims[position] for position in sorted(nearest)]))
    cache.judge_all([(claim.text, beat) for beat, near in candidates for claim in near])

    claims_by_beat: list[list[Claim] | None] = []
    for beat, near in candidates:
        telling = [claim for claim in near if cache.relation(claim.text, beat) == "entailment"]
        refused = any(cache.relation(claim.text, beat) is None for claim in near)
        claims_by_beat.append(None if refused and not telling else telling)
    return claims_by_beat


def _beats_in_order(
    claims_by_beat: Sequence[list[Claim] | None], claims: Sequence[Claim]
) -> list[bool | None]:
    """Whether each beat is in the longest subsequence of beats that are told in order."""
    # A subsequence lists pairs of a beat and the position of the claim that tells it.
    subsequences: list[list[tuple[int, int]]] = [[]]
    for beat, telling in enumerate(claims_by_beat):
        earlier = list(subsequences)
        for position in map(claims.index, telling or ()):
            extendable = [each for each in earlier if not each or each[-1][1] <= position]
            subsequences.append([*max(extendable, key=len), (beat, position)])
    in_order = {beat for beat, _ in max(subsequences, key=len)}
    return [
        None if telling is None else beat in in_order for beat, telling in enumerate(claims_by_beat)
    ]
