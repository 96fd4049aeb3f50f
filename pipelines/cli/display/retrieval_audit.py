"""Printing a retrieval audit."""

from pipelines.audits.retrieval.audit import RetrievalAudit, RetrieverReport
from pipelines.audits.retrieval.concepts import Concepts
from pipelines.cli.display.terminal import say, show_figures
from pipelines.publishing import retrieval_wording, wording

_COLUMNS = {
    "judged_coverage_at_5": "Judged",
    "relevant_coverage_at_5": "Relevant",
    "mrr_at_5": "MRR",
    "ndcg_at_5": "nDCG",
    "strict_coverage_at_5": "Strict",
}


def show_retrieval(audit: RetrievalAudit) -> None:
    """Print every retriever's metrics, and the default retriever's by type of concept."""
    tags = [wording.frame_label(audit.frame, audit.frame_name) if audit.audience else audit.frame]
    if audit.simulated:
        tags.append("simulated reviews")
    if audit.judge:
        tags.append("model-labelled")
    say()
    say(f"{audit.subject} ({', '.join(tags)})", "bold")
    say(retrieval_wording.describe_audit(audit))

    # Strict coverage is the only metric that needs no judgements.
    metrics = ["strict_coverage_at_5"] if audit.pending else list(_COLUMNS)
    _show_retrievers(audit, metrics)
    _show_types(audit, metrics)
    for sentence in (*retrieval_wording.only_found(audit), retrieval_wording.footnote(audit)):
        say(sentence)
    _show_dropped(audit.concepts)


def _show_retrievers(audit: RetrievalAudit, metrics: list[str]) -> None:
    rows: list[list[str | tuple[str, ...]]] = []
    for name, report in audit.retrievers.items():
        title = f"{name} *" if name == audit.default else name
        rows.append([title, *(_value_and_interval(report, metric) for metric in metrics)])
    show_figures(["Top five", *(_COLUMNS[metric] for metric in metrics)], rows)
    say(
        "* The default. Judged, relevant and strict are coverages. "
        "Under each figure is its 95% interval.",
        "dim",
    )
    for name, report in audit.retrievers.items():
        say(f"{name}: {retrieval_wording.remarks(report)}", "dim")


def _show_types(audit: RetrievalAudit, metrics: list[str]) -> None:
    rows = []
    for kind, group in audit.retrievers[audit.default].by_type.items():
        values = [_number(getattr(group, metric)) for metric in metrics]
        rows.append([kind, retrieval_wording.group_size(group), *values])
    if rows:
        titles = [_COLUMNS[metric] for metric in metrics]
        show_figures([f"{audit.default} by type", "Concepts", *titles], rows)
    else:
        say()


def _show_dropped(concepts: Concepts) -> None:
    kept = {concept.text for concept in concepts.kept}
    dropped = dict.fromkeys(entry.concept.text for entry in concepts.dropped)
    quoted = [f"“{text}”" for text in dropped if text not in kept]
    if quoted:
        say(
            f"Dropped as repeats, as too rare or by a vote: {', '.join(quoted)}. "
            "--json gives each reason.",
            "dim",
        )


def _value_and_interval(report: RetrieverReport, metric: str) -> tuple[str, str]:
    interval = report.intervals[metric]
    bounds = f"{interval[0]:.2f}–{interval[1]:.2f}" if interval else "none"
    return _number(getattr(report, metric)), bounds


def _number(value: float | None) -> str:
    return "pending" if value is None else f"{value:.2f}"
