"""Showing the answer to a new question in a terminal."""

import textwrap

from rich import box
from rich.padding import Padding
from rich.table import Column, Table

from pipelines.cli.display.terminal import NDAM_EXPLAINED, out, plain, say
from pipelines.operations import answer_wording
from pipelines.operations.asking import AudienceAnswer
from pipelines.publishing.wording import percent, usage_sentence

_FULL_BAR = 30
"""The width in characters of the bar for a share of 100%."""


def show_answer(answer: AudienceAnswer) -> None:
    say(answer.question, "bold")
    say(answer_wording.origin_sentence(answer), "dim")
    say()
    if answer.shares is None:
        say(answer_wording.abstention_sentence(answer), "yellow")
    else:
        _show_bars(answer, answer.shares)
        _show_caveats(answer)
        _show_personas(answer)
    _show_reviews(answer)
    if answer.shares:
        say()
        say(answer_wording.accuracy_sentence(answer), "bold")
        if answer.accuracy and not answer.expected:  # Otherwise the expected error explained it.
            say(NDAM_EXPLAINED, "dim")
    if answer.usage:
        say(usage_sentence(answer.usage), "dim")


def _show_bars(answer: AudienceAnswer, shares: list[float]) -> None:
    """Show each option's share, with its 80% range if it has one."""
    bars = Table.grid(Column(overflow="fold"), Column(justify="right"), padding=(0, 2))
    for index, (option, share) in enumerate(zip(answer.options, shares, strict=True)):
        cells = [plain(option), plain(percent(share))]
        if answer.expected:
            low, high = answer.expected.low[index], answer.expected.high[index]
            cells.append(plain(f"{percent(low)} to {percent(high)}", "dim"))
        bars.add_row(*cells, plain("█" * round(_FULL_BAR * share), "blue"))
    out.print(Padding(bars, (0, 0, 1, 2), expand=False))


def _show_caveats(answer: AudienceAnswer) -> None:
    if answer.coverage < 1:
        say(answer_wording.coverage_sentence(answer), "yellow")
    say(answer_wording.expected_error_sentence(answer))
    if answer.expected:
        say(NDAM_EXPLAINED, "dim")
    say(answer_wording.evidence_sentence(answer), "" if answer.enough_evidence else "yellow")


def _show_personas(answer: AudienceAnswer) -> None:
    figures = (
        Column(plain(name), justify="right", overflow="fold")
        for name in ("Weight", "Reviews", *answer.options)
    )
    table = Table(
        Column("Persona", overflow="fold"),
        *figures,
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        header_style="dim",
    )
    for persona in sorted(answer.personas, key=lambda persona: -persona.weight):
        shares = map(percent, persona.shares) if persona.shares else ["–"] * len(answer.options)
        table.add_row(plain(persona.name), percent(persona.weight), f"{persona.reviews:,}", *shares)
    out.print(table)


def _show_reviews(answer: AudienceAnswer) -> None:
    if answer.reviews:
        say("The reviews behind it" if answer.shares else "The nearest reviews", "bold")
    for review in answer.reviews:
        text = textwrap.shorten(review.text, 200, placeholder=" …")
        line = plain(f"{review.rating}★ {review.day}  {text}")
        out.print(Padding(line, (0, 0, 0, 2), expand=False))
