"""Turning checked claims into rates of inconsistency, with intervals that resample passages."""

from collections import defaultdict
from collections.abc import Sequence

from pipelines.audits.canon.checking import CheckedClaim, check_claims
from pipelines.audits.canon.claims import Story
from pipelines.audits.canon.findings import Consistency, Ruling, Verdict
from pipelines.audits.canon.judges import Judge
from pipelines.audits.canon.speaker_style import match_speakers
from pipelines.audits.cases import share, share_against_baseline
from pipelines.audits.figures import Figure

TOLERANCE = 0.1
"""The share of faults that still passes, since a judge makes some of its own."""
_CHANGEABLE_KINDS = ("status", "relationships", "facts", "event", "earlier text")

JudgedCase = tuple[int, bool | None]
"""The group that a case is resampled with, and its outcome, which is None if the judge refused."""


def measure_consistency(
    stories: Sequence[Story], judge: Judge | None, name: str | None, *, simulated: bool
) -> tuple[Consistency, list[Verdict]]:
    """The figures for all the stories together, and the verdict on each claim.

    `name` is the judge's name. Without a judge, only the speakers' styles are measured.
    """
    checked: list[CheckedClaim] = []
    beats: list[bool | None] = []
    if judge:
        for story in stories:
            story_claims, story_beats = check_claims(story, judge)
            checked += story_claims
            beats += story_beats
    major = [each for each in checked if each.claim.major]
    changes = [each for each in checked if _changes_a_fact(each)]
    refused = [each for each in checked if each.ruling == "unjudged"]

    def rate(cases: Sequence[JudgedCase], reason_if_empty: str, *, ideal: bool) -> Figure:
        if not cases:
            return Figure(reason=reason_if_empty if judge else "there is no judge")
        return _rate(cases, ideal=ideal)

    figures = {
        "contradiction_rate": rate(
            _has_ruling(checked, "contradicted"), "the text makes no claim", ideal=False
        ),
        "unsupported_major_rate": rate(
            _has_ruling(major, "unsupported"), "no claim is major", ideal=False
        ),
        "invalid_retcon_rate": rate(
            _has_ruling(changes + refused, "contradicted"),
            "no established fact changes",
            ideal=False,
        ),
        "entity_status_accuracy": rate(
            _status_cases(checked), "no claim names an entity with a status", ideal=True
        ),
        "voice_consistency": _style_consistency(stories),
        "outline_adherence": rate(list(enumerate(beats)), "there is no outline", ideal=True),
    }
    consistency = Consistency(
        figures=figures,
        judge=name,
        simulated=simulated,
        claims=sum(len(story.claims) for story in stories),
        unjudged=len(refused),
    )
    return consistency, [_as_verdict(each) for each in checked]


def _changes_a_fact(checked: CheckedClaim) -> bool:
    """Whether a claim differs from an entry of a kind that an event could have changed."""
    differs = checked.ruling in ("contradicted", "explained")
    return differs and checked.entry is not None and checked.entry.kind in _CHANGEABLE_KINDS


def _has_ruling(checked: Sequence[CheckedClaim], ruling: Ruling) -> list[JudgedCase]:
    return [
        (each.claim.passage, None if each.ruling == "unjudged" else each.ruling == ruling)
        for each in checked
    ]


def _status_cases(checked: Sequence[CheckedClaim]) -> list[JudgedCase]:
    """For each entity, whether every claim fits its status.

    Entities are counted instead of claims, since one sentence in which a dead man walks is not made
    good by ten that leave him dead.
    """
    outcomes: dict[str, set[bool | None]] = defaultdict(set)
    for each in checked:
        for status, fits in each.statuses.items():
            outcomes[status].add(fits)
    cases: list[JudgedCase] = []
    for entity, seen in enumerate(outcomes.values()):
        if False in seen:
            cases.append((entity, False))
        else:
            cases.append((entity, None if None in seen else True))
    return cases


def _style_consistency(stories: Sequence[Story]) -> Figure:
    """How often a line sounds most like its own speaker, among the speakers of all the stories."""
    canon_lines = {name: texts for story in stories for name, texts in story.canon.voices.items()}
    lines = [line for story in stories for line in story.lines]
    lines.sort(key=lambda line: line.passage)
    cases = match_speakers(canon_lines, lines)
    return share_against_baseline(cases, "no two speakers have earlier lines")


def _rate(cases: Sequence[JudgedCase], *, ideal: bool) -> Figure:
    """The share of the judged cases whose outcome is true. An outcome of `ideal` is no fault.

    A pass is withheld if the cases that the judge refused could have made it a failure.
    """

    def passes(rate: float) -> bool:
        fault_rate = 1 - rate if ideal else rate
        return round(fault_rate, 9) <= TOLERANCE

    judged = [(group, outcome) for group, outcome in cases if outcome is not None]
    figure = share(judged, "the judge refused", passes)
    possible_faults = sum(outcome != ideal for _, outcome in cases)
    if figure.passed and possible_faults > TOLERANCE * len(cases) + 1e-9:
        return figure.model_copy(update={"passed": None})
    return figure


def _as_verdict(checked: CheckedClaim) -> Verdict:
    claim = checked.claim
    return Verdict(
        passage=claim.passage,
        claim=claim.written or claim.text,
        read_as=claim.text if claim.written else None,
        verdict=checked.ruling,
        entry=checked.entry.text if checked.entry else None,
        major=claim.major,
    )
