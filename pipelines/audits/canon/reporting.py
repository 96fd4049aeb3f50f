"""The rates of inconsistency. Their intervals resample passages."""

from collections.abc import Sequence

from pipelines.audits.canon.checking import Checked, check_claims
from pipelines.audits.canon.claims import Story
from pipelines.audits.canon.findings import Consistency, Verdict
from pipelines.audits.canon.judges import Judge
from pipelines.audits.canon.voices import nearest_own
from pipelines.audits.cases import against_baseline, share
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
    checked, beats = [each for found, _ in results for each in found], [each for _, met in results for each in met]
    judged = [each for each in checked if each.ruling != "unjudged"]
    changes = [
        each
        for each in judged
        if each.ruling in ("contradicted", "explained") and each.entry and each.entry.kind in _CHANGEABLE
    ]

    def lack(reason: str) -> str:
        return reason if judge and len(judged) == len(checked) else "the judge refused" if judge else _NO_JUDGE

    def ruled(ruling: str, among: Sequence[Checked], reason: str) -> Figure:
        return _rate([(each.claim.passage, each.ruling == ruling) for each in among], lack(reason), good=False)

    statuses = [(each.claim.passage, each.keeps_status) for each in checked if each.keeps_status is not None]
    voices = {speaker: lines for story in stories for speaker, lines in story.canon.voices.items()}
    lines = sorted((line for story in stories for line in story.lines), key=lambda line: line.passage)
    figures = {
        "contradiction_rate": ruled("contradicted", judged, "the text makes no claim"),
        "unsupported_major_rate": ruled("unsupported", [e for e in judged if e.claim.major], "no claim is major"),
        "invalid_retcon_rate": ruled("contradicted", changes, "no established fact changes"),
        "entity_status_accuracy": _rate(statuses, lack("no claim names an entity that has a status"), good=True),
        "voice_consistency": against_baseline(nearest_own(voices, lines), "no two speakers have earlier lines"),
        "outline_adherence": _rate(
            [(at, met) for at, met in enumerate(beats) if met is not None], lack("there is no outline"), good=True
        ),
    }
    claims, unjudged = sum(len(story.claims) for story in stories), len(checked) - len(judged)
    found = Consistency(figures=figures, judge=name, simulated=simulated, claims=claims, unjudged=unjudged)
    return found, [
        Verdict(
            passage=each.claim.passage,
            claim=each.claim.text,
            verdict=each.ruling,
            entry=each.entry and each.entry.text,
            major=each.claim.major,
        )
        for each in checked
    ]


def _rate(cases: Sequence[tuple[int, bool]], lack: str, *, good: bool) -> Figure:
    return share(cases, lack, lambda value: round(abs(good - value), 9) <= TOLERANCE)
