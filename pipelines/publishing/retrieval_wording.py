"""The sentences about a retrieval audit, which the terminal and the pages share."""

from pipelines.audits.retrieval.audit import AuditBrief, Metrics, RetrievalAudit, RetrieverReport
from pipelines.publishing.wording import counted, day, percent, signed, signed_span

_CONCEPTS_LISTED = 8


def describe_audit(audit: AuditBrief) -> str:
    """What was searched for, in which reviews, and who judged the results."""
    noun = "seeded concept" if audit.seeded else "concept"
    concepts = counted(audit.retrievers[audit.default].concepts, noun)
    reviews = counted(audit.reviews, "review")
    if audit.train_end:
        reviews += f" up to {day(audit.train_end)}"
    if audit.platforms:
        platforms = ", ".join(f"{name} {count:,}" for name, count in audit.platforms.items())
        reviews += f" ({platforms})"
    return f"{concepts}, searched for in {reviews}. {_describe_judging(audit)}"


def _describe_judging(audit: AuditBrief) -> str:
    if audit.pending:
        return f"The judged figures are pending, since {audit.pending}."
    text = f"Judged by the model {audit.judge}." if audit.judge else "Judged by people."
    default = audit.retrievers[audit.default]
    if default.judged_concepts < default.concepts:
        text += (
            f" Only {default.judged_concepts:,} of the concepts have any judgement, and the judged "
            "figures are over those."
        )
    return text


def group_size(group: Metrics) -> str:
    """The number of concepts in a group, and how many are judged if only some are."""
    if 0 < group.judged_concepts < group.concepts:
        return f"{group.concepts:,} ({group.judged_concepts:,} judged)"
    return f"{group.concepts:,}"


def remarks(report: RetrieverReport) -> str:
    """The small print under a retriever's name: its unjudged results, its lead and its speed."""
    shares = {"unjudged": report.unjudged_share, "boilerplate": report.boilerplate_share}
    parts = [f"{percent(share)} {name}" for name, share in shares.items() if share is not None]
    lead = report.versus_default.get("ndcg_at_5")
    if lead:
        interval = f" ({signed_span(lead.interval)})" if lead.interval else ""
        parts.append(f"nDCG {signed(lead.difference)}{interval}")
    parts.append(f"{report.ms_per_concept:,.0f} ms" if report.ms_per_concept >= 1 else "under 1 ms")
    return ", ".join(parts)


def footnote(audit: AuditBrief) -> str:
    """The notes under the table of retrievers."""
    sentences = []
    if not audit.pending:
        judgements = audit.retrievers[audit.default].judgements
        grades = ", ".join(f"{count:,} {name}" for name, count in judgements.items())
        sentences.append(f"Of the default's results: {grades}. Differences in nDCG are from it.")
    if audit.seeded:
        sentences.append("Seeded concepts are in the reviewers' own words, which favours keywords.")
    for name, reason in audit.not_measured.items():
        sentences.append(f"Not measured: {name}, since {reason}.")
    return " ".join(sentences)


def only_found(audit: RetrievalAudit) -> list[str]:
    """A sentence for each retriever that finds concepts which the others miss."""
    texts = {concept.id: concept.text for concept in audit.concepts.kept}
    finds = "finds the very words" if audit.pending else "finds"
    sentences = []
    for name, report in audit.retrievers.items():
        ids = report.only_finds
        if not ids:
            continue
        listed = ", ".join(f"“{texts[each]}”" for each in ids[:_CONCEPTS_LISTED])
        if len(ids) > _CONCEPTS_LISTED:
            listed += f" and {len(ids) - _CONCEPTS_LISTED:,} more"
        sentences.append(f"Only {name} {finds} {listed}.")
    return sentences or ["No concept is found by just one of keyword, vector and hybrid."]
