"""The sentences about a retrieval audit, which the terminal and the pages share."""

from pipelines.audits.retrieval.audit import AuditBrief, Metrics, RetrievalAudit, RetrieverReport
from pipelines.publishing.wording import counted, day, percent, signed, signed_span

_NAMED = 8


def setting(audit: AuditBrief) -> str:
    concepts = counted(
        audit.retrievers[audit.default].concepts, "seeded concept" if audit.seeded else "concept"
    )
    until = f" up to {day(audit.train_end)}" if audit.train_end else ""
    platforms = ", ".join(f"{name} {count:,}" for name, count in audit.platforms.items())
    judges = f"Judged by the model {audit.judge}." if audit.judge else "Judged by people."
    ours = audit.retrievers[audit.default]
    if ours.judged_concepts < ours.concepts:
        judges += f" Only {ours.judged_concepts:,} of the concepts have any judgement, and the judged figures are over those."
    judged = f"The judged figures are pending, since {audit.pending}." if audit.pending else judges
    reviews = counted(audit.reviews, "review") + until + f" ({platforms})" * bool(platforms)
    return f"{concepts}, searched for in {reviews}. {judged}"


def group_size(group: Metrics) -> str:
    return f"{group.concepts:,}" + f" ({group.judged_concepts:,} judged)" * (
        0 < group.judged_concepts < group.concepts
    )


def remarks(report: RetrieverReport) -> str:
    shares = {"unjudged": report.unjudged_share, "boilerplate": report.boilerplate_share}
    parts = [f"{percent(share)} {name}" for name, share in shares.items() if share is not None]
    if lead := report.versus_default.get("ndcg_at_5"):
        parts.append(
            f"nDCG {signed(lead.difference)}{f' ({signed_span(lead.interval)})' if lead.interval else ''}"
        )
    return ", ".join(
        [*parts, f"{report.ms_per_concept:,.0f} ms" if report.ms_per_concept >= 1 else "under 1 ms"]
    )


def footnote(audit: AuditBrief) -> str:
    split = ", ".join(
        f"{count:,} {name}" for name, count in audit.retrievers[audit.default].judgements.items()
    )
    sentences = (
        []
        if audit.pending
        else [f"Of the default's results: {split}. Differences in nDCG are from it."]
    )
    sentences += [
        "Seeded concepts are in the reviewers' own words, which favours keywords."
    ] * audit.seeded
    return " ".join(
        [
            *sentences,
            *(f"Not measured: {name}, since {why}." for name, why in audit.not_measured.items()),
        ]
    )


def only_found(audit: RetrievalAudit) -> list[str]:
    texts = {concept.id: concept.text for concept in audit.concepts.kept}
    sentences, finds = [], "finds the very words" if audit.pending else "finds"
    for name, report in audit.retrievers.items():
        if ids := report.only_finds:
            more = f" and {len(ids) - _NAMED:,} more" * (len(ids) > _NAMED)
            sentences.append(
                f"Only {name} {finds} {', '.join(f'“{texts[each]}”' for each in ids[:_NAMED])}{more}."
            )
    return sentences or ["No concept is found by just one of keyword, vector and hybrid."]
