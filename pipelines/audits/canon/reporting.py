"""The rates of inconsistency. Their intervals resample passages."""

from collections import defaultdict
from collections.abc import Sequence

from pipelines.audits.canon.checking import Checked, check_claims
from pipelines.audits.canon.claims import Story
from pipelines.audits.canon.findings import Consistency, Verdict
from pipelines.audits.canon.judges import Judge
from pipelines.audits.canon.speaker_style import nearest_own
from pipelines.audits.cases import share, share_against_baseline
from pipelines.audits.figures import Figure

TOLERANCE = 0.1
"""The share of faults that still passes, since a judge makes some of its own."""
_NO_JUDGE = "there is no judge"
_CHANGEABLE = ("status", "relationships", "facts", "event", "earlier text")


def measure_consistency(
    stories: Sequence[Story], judge: Judge | None, name: str | None, *, simulated: bool
) -> tuple[Consistency, list[Verdict]]:
    """Voices need no judge, and are compared across the stories."""
    results = [check_claims(story, judge) for story in stories] if judge else []
    checked, beats = (
        [each for found, _ in results for each in found],
        [each for _, met in results for each in met],
    )
    changes = [
        each
        for each in checked
        if each.ruling in ("contradicted", "explained")
        and each.entry
        and each.entry.kind in _CHANGEABLE
    ]

    refused = [each for each in checked if each.ruling == "unjudged"]

    def rate(cases: Sequence[tuple[int, bool | None]], lack: str, *, good: bool) -> Figure:
        return _rate(
            cases, "the judge refused" if cases else lack if judge else _NO_JUDGE, good=good
        )

    def ruled(ruling: str, among: Sequence[Checked], lack: str) -> Figure:
        cases = [
            (each.claim.passage, None if each.ruling == "unjudged" else each.ruling == ruling)
            for each in among
        ]
        return rate(cases, lack, good=False)

    # By entity, since one walk by a dead man is not made good by ten sentences that leave him dead.
    kept: dict[str, set[bool | None]] = defaultdict(set)
    for status, keeps in (pair for each in checked for pair in each.statuses.items()):
        kept[status].add(keeps)
    statuses = [
        False if False in each else None if None in each else True for each in kept.values()
    ]
    voices = {speaker: lines for story in stories for speaker, lines in story.canon.voices.items()}
    lines = sorted(
        (line for story in stories for line in story.lines), key=lambda line: line.passage
    )
    figures = {
        "contradiction_rate": ruled("contradicted", checked, "the text makes no claim"),
        "unsupported_major_rate": ruled(
            "unsupported", [e for e in checked if e.claim.major], "no claim is major"
        ),
        "invalid_retcon_rate": ruled(
            "contradicted", changes + refused, "no established fact changes"
        ),
        "entity_status_accuracy": rate(
            list(enumerate(statuses)), "no claim names an entity with a status", good=True
        ),
        "voice_consistency": share_against_baseline(
            nearest_own(voices, lines), "no two speakers have earlier lines"
        ),
        "outline_adherence": rate(list(enumerate(beats)), "there is no outline", good=True),
    }
    claims, unjudged = sum(len(story.claims) for story in stories), len(refused)
    found = Consistency(
        figures=figures, judge=name, simulated=simulated, claims=claims, unjudged=unjudged
    )
    return found, [
        Verdict(
            passage=each.claim.passage,
            claim=each.claim.written or each.claim.text,
            read_as=each.claim.text if each.claim.written else None,
            verdict=each.ruling,
            entry=each.entry and each.entry.text,
            major=each.claim.major,
        )
        for each in checked
    ]


def _rate(cases: Sequence[tuple[int, bool | None]], lack: str, *, good: bool) -> Figure:
    """Of the cases that were judged. It has no verdict where the others could undo a pass."""
    judged = [(passage, happened) for passage, happened in cases if happened is not None]
    found = share(judged, lack, lambda value: round(abs(good - value), 9) <= TOLERANCE)
    doubtful = sum(happened != good for _, happened in cases) > TOLERANCE * len(cases) + 1e-9
    return found.model_copy(update={"passed": None}) if found.passed and doubtful else found
