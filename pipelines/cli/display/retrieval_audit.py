"""An audit, in a terminal."""

from pipelines.audits.retrieval.audit import RetrievalAudit, RetrieverReport
from pipelines.cli.display.terminal import say, show_figures
from pipelines.publishing import audit_wording, wording

_COLUMNS = {
    "judged_coverage_at_5": "Judged",
    "relevant_coverage_at_5": "Relevant",
    "mrr_at_5": "MRR",
    "ndcg_at_5": "nDCG",
    "strict_coverage_at_5": "Strict",
}


def show_retrieval(audit: RetrievalAudit) -> None:
    kinds = [wording.frame_label(audit.frame, audit.frame_name) if audit.audience else audit.frame]
    kinds += ["simulated reviews"] * audit.simulated + ["model-labelled"] * bool(audit.judge)
    say()
    say(f"{audit.subject} ({', '.join(kinds)})", "bold")
    say(audit_wording.setting(audit))
    columns = {
        name: title
        for name, title in _COLUMNS.items()
        if not audit.pending or name == "strict_coverage_at_5"
    }
    show_figures(
        ["Top five", *columns.values()],
        [
            [name + " *" * (name == audit.default), *(_figure(each, m) for m in columns)]
            for name, each in audit.retrievers.items()
        ],
    )
    say(
        "* The default. Judged, relevant and strict are coverages. Under each figure is its 95% interval.",
        "dim",
    )
    for name, each in audit.retrievers.items():
        say(f"{name}: {audit_wording.remarks(each)}", "dim")
    if by_type := audit.retrievers[audit.default].by_type:
        rows = [
            [kind, audit_wording.group_size(each), *(_number(getattr(each, m)) for m in columns)]
            for kind, each in by_type.items()
        ]
        show_figures([f"{audit.default} by type", "Concepts", *columns.values()], rows)
    else:
        say()
    for sentence in (*audit_wording.only_found(audit), audit_wording.footnote(audit)):
        say(sentence)
    kept = {each.text for each in audit.concepts.kept}
    if dropped := [each for each in audit.concepts.dropped if each.concept.text not in kept]:
        texts = dict.fromkeys(f"“{each.concept.text}”" for each in dropped)
        say(
            f"Dropped as repeats, as too rare or by a vote: {', '.join(texts)}. --json gives each reason.",
            "dim",
        )


def _figure(report: RetrieverReport, metric: str) -> tuple[str, str]:
    interval = report.intervals[metric]
    return _number(getattr(report, metric)), "{:.2f}–{:.2f}".format(
        *interval
    ) if interval else "none"


def _number(value: float | None) -> str:
    return "pending" if value is None else f"{value:.2f}"
