"""Showing the answer to a new question in a terminal."""

import shlex

from rich import box
from rich.padding import Padding
from rich.table import Column, Table

from pipelines.cli.display.terminal import NDAM_EXPLAINED, out, plain, say
from pipelines.operations.asking import wording
from pipelines.operations.asking.answer import AudienceAnswer, QuotedReview
from pipelines.publishing.wording import percent, usage_sentence

_FULL_BAR = 12
"""The width in characters of the bar for a share of 100%."""


def show_answer(answer: AudienceAnswer) -> None:
    say(answer.question, "bold")
    say(wording.origin_sentence(answer), "dim")
    say()
    if answer.shares is None:
        say(wording.abstention_sentence(answer), "yellow")
    else:
        _show_shares(answer, answer.shares)
        if answer.coverage < 1:
            say(wording.coverage_sentence(answer), "yellow")
    if answer.reading:
        say(wording.reading_sentence(answer), "" if answer.enough_evidence else "yellow")
    if answer.related:
        say(wording.related_sentence(answer.related))
    _show_evidence(answer)
    if answer.shares:
        _show_personas(answer)
        _show_accuracy(answer)
    if answer.suggestion:
        say()
        say("A question that these reviews do answer:", "bold")
        say(f"  hindcast ask {shlex.quote(answer.suggestion.question)}", wrap=False)
    if answer.usage:
        say(usage_sentence(answer.usage), "dim")


def _show_shares(answer: AudienceAnswer, shares: list[float]) -> None:
    """Show each option's share, with its range, count and trend where it has them."""
    has_counts = answer.kind == "history"
    table = _table(Column("", overflow="fold"), Column("Share", justify="right"), Column(""))
    if answer.expected:
        table.add_column("80% range", no_wrap=True)
    if has_counts:
        table.add_column("Reviews", justify="right")
        table.add_column("Trend")
    for index, (count, share) in enumerate(zip(answer.counts, shares, strict=True)):
        cells = [plain(count.option), plain(percent(share))]
        cells.append(plain("█" * round(_FULL_BAR * share), "blue"))
        if answer.expected:
            cells.append(plain(wording.range_of(answer.expected, index), "dim"))
        if has_counts:
            cells += [plain(f"{count.reviews:,}"), plain(wording.trend_of(count))]
        table.add_row(*cells)
    out.print(table)
    if has_counts:
        say(wording.columns_sentence(answer), "dim")


def _show_evidence(answer: AudienceAnswer) -> None:
    """Show what each option was taken to mean, and its newest reviews."""
    for count in answer.counts:
        quotes = [review for review in answer.reviews if review.option == count.option]
        if quotes or count.searched:
            say()
            say(wording.option_heading(count), "bold")
            _show_quotes(quotes)
    related = [review for review in answer.reviews if review.option is None]
    if related:
        say()
        _show_quotes(related)


def _show_quotes(reviews: list[QuotedReview]) -> None:
    for review in reviews:
        line = plain(f"{review.rating}★ {review.day}  {review.text}")
        out.print(Padding(line, (0, 0, 0, 2), expand=False))


def _show_personas(answer: AudienceAnswer) -> None:
    """Show the first choice of each persona that has enough reviews to answer alone."""
    table = _table(
        Column("Persona", overflow="fold"),
        Column("Weight", justify="right"),
        Column("Reviews", justify="right"),
        Column("First choice", overflow="fold"),
    )
    for persona in wording.answering_personas(answer):
        figures = percent(persona.weight), f"{persona.reviews:,}"
        table.add_row(plain(persona.name), *figures, plain(wording.first_choice(persona, answer)))
    out.print(table if table.rows else "")


def _show_accuracy(answer: AudienceAnswer) -> None:
    say(wording.accuracy_sentence(answer), "bold")
    if answer.kind == "history":
        say(wording.expected_error_sentence(answer))
    if answer.expected or answer.accuracy or answer.unseen_accuracy:
        say(NDAM_EXPLAINED, "dim")


def _table(*columns: Column) -> Table:
    return Table(
        *columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, header_style="dim"
    )
