"""Showing the scores on new questions in a terminal."""

from collections.abc import Iterable

from rich import box
from rich.table import Column, Table

from pipelines.cli.display.terminal import NDAM_EXPLAINED, out, plain, say
from pipelines.publishing import unseen_wording
from pipelines.publishing.wording import leakage_sentence, signed
from pipelines.scoring.unseen.conclusion import (
    UnseenConclusion,
    UnseenFigures,
    figures_by_theme,
    figures_of,
)
from pipelines.scoring.unseen.scores import UnseenScores

_ANSWERERS = {
    "audience": "Audience",
    "other_topics": "Other\ntopics",
    "overall": "Overall",
    "sighted": "Sighted",
}


def show_unseen_verdict(conclusion: UnseenConclusion) -> None:
    say(unseen_wording.verdict_sentence(conclusion), "bold")
    if not conclusion.leakage_safe:
        say(leakage_sentence(conclusion), "yellow")
    say(f"{unseen_wording.evidence(conclusion)} {unseen_wording.references(conclusion)}")


def show_unseen(windows: list[UnseenScores], conclusion: UnseenConclusion | None) -> None:
    """Show the verdict over these dates, and then a row for each date and for each theme."""
    first = windows[0]
    labels = ["simulated reviews"] if first.simulated else []
    labels.append(first.model.name if first.model else f"{first.engine} engine")
    say(f"{first.audience} ({', '.join(labels)})", "dim")
    if conclusion:
        show_unseen_verdict(conclusion)
        say(f"{unseen_wording.HOW} {NDAM_EXPLAINED}", "dim")
        by_date = {str(each.as_of): figures_of([[each]]) for each in windows if each.compared}
        _show_table("As of", by_date.items())
        _show_table("Theme", figures_by_theme(windows).items())
        say(
            "Overall counts every review that remains. Sighted counts the removed ones, and the "
            "limit is the noise limit: both are references. The report pools every scored window, "
            "and not only these.",
            "dim",
        )
    for window in windows:
        if not window.compared:
            reason = window.no_question_reason or "No other theme is there to compare with."
            say(f"{window.as_of}: {reason}", "yellow")


def _show_table(heading: str, rows: Iterable[tuple[str, UnseenFigures]]) -> None:
    headings = ("Asked", *_ANSWERERS.values(), "Limit", "Lead")
    table = Table(
        Column(heading, overflow="fold"),
        *(Column(name, justify="right") for name in headings),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
        header_style="dim",
    )
    for name, figures in rows:
        scores = [*(figures.ndam[answerer] for answerer in _ANSWERERS), figures.noise_limit]
        cells = ("none" if score is None else f"{score:.3f}" for score in scores)
        table.add_row(plain(name), str(figures.questions), *cells, signed(figures.lead))
    out.print(table)
