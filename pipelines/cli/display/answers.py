"""The answer to a new question, in a terminal."""

import textwrap

from rich import box
from rich.padding import Padding
from rich.table import Column, Table

from pipelines.cli.display.terminal import out, plain, say
from pipelines.config.settings import MIN_ANSWERS
from pipelines.operations.asking import Accuracy, AskResult
from pipelines.publishing.wording import counted, leakage_sentence, percent, usage_sentence

_BAR = 30


def show_answer(asked: AskResult) -> None:
    kinds = ["simulated reviews"] * asked.simulated + [asked.model or f"{asked.engine} engine"]
    say(asked.question, "bold")
    say(f"{asked.audience}, from its reviews up to {asked.as_of} ({', '.join(kinds)})", "dim")
    say()
    if asked.shares is None:
        say(f"No answer: {(asked.abstention or '').rstrip('.')}.", "yellow")
    else:
        _show_shares(asked, asked.shares)
    if asked.reviews:
        say("The reviews behind it" if asked.shares else "The nearest reviews", "bold")
    for review in asked.reviews:
        line = (
            f"{review.rating}★ {review.day}  {textwrap.shorten(review.text, 200, placeholder=' …')}"
        )
        out.print(Padding(plain(line), (0, 0, 0, 2), expand=False))
    if asked.shares:
        say()
        say(_accuracy(asked), "bold")
    if asked.usage:
        say(usage_sentence(asked.usage), "dim")


def _show_shares(asked: AskResult, shares: list[float]) -> None:
    bars = Table.grid(Column(overflow="fold"), Column(justify="right"), padding=(0, 2))
    for at, (option, share) in enumerate(zip(asked.options, shares, strict=True)):
        ranges = [
            f"{percent(each.low[at])} to {percent(each.high[at])}"
            for each in [asked.expected]
            if each
        ]
        bar = plain("█" * round(_BAR * share), "blue")
        bars.add_row(plain(option), percent(share), *(plain(each, "dim") for each in ranges), bar)
    out.print(Padding(bars, (0, 0, 1, 2), expand=False))
    if asked.coverage < 1:
        say(
            f"Coverage is {percent(asked.coverage)}: the rest of the audience abstained, and is left out.",
            "yellow",
        )
    say(_expectation(asked))
    if asked.enough_evidence:
        say(f"From {counted(asked.evidence, 'review')}. {asked.reading or ''}".strip())
    else:
        found = counted(asked.evidence, "review")
        lack = f"{found} came up, and under {MIN_ANSWERS} can be counted as answers"
        say(f"Too little evidence: {lack}. This is the model's guess.", "yellow")
    figures = (
        Column(plain(name), justify="right", overflow="fold")
        for name in ("Weight", "Reviews", *asked.options)
    )
    table = Table(
        Column("Persona", overflow="fold"),
        *figures,
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        header_style="dim",
    )
    for each in sorted(asked.personas, key=lambda persona: -persona.weight):
        said = map(percent, each.shares) if each.shares else ["–"] * len(shares)
        table.add_row(plain(each.name), percent(each.weight), f"{each.reviews:,}", *said)
    out.print(table)


def _expectation(asked: AskResult) -> str:
    if (expected := asked.expected) is None:
        return f"No expected error: {asked.no_expected_reason}."
    record = asked.accuracy and asked.accuracy.calibration
    held = (
        f" In the newest run such ranges held {percent(record.held)} of the time." if record else ""
    )
    few = f" They hold only if {MIN_ANSWERS} or more answer, and about {expected.answers:.0f} are expected to."
    return (
        f"Expected error {expected.error:.3f} (1 − NDAM), with 80% ranges, from {expected.backtests} earlier windows "
        f"and the usual miss on other apps. Both describe the reviews of the next "
        f"{counted(asked.expected_days, 'day')}, and not people who are asked."
        f"{few if expected.answers < MIN_ANSWERS else held}"
    )


def _accuracy(asked: AskResult) -> str:
    if (record := asked.accuracy) is None:
        return f"This audience has {asked.no_accuracy_reason}."
    sentences = [
        f"On the nearest task, {record.title.lower()}, as of {record.as_of}, {_scores(record)}."
    ]
    if record.weak_labels:
        sentences.append("Its labels are weak: they agree too little with those of people.")
    if not record.leakage_safe:
        sentences.append(leakage_sentence(record))
    return " ".join([*sentences, "This answer itself has not been measured."])


def _scores(record: Accuracy) -> str:
    """The audience and the recent prior, on the questions that both answered."""
    coverage = f"a coverage of {percent(record.coverage['audience'])}"
    if (compared := record.compared) is None:
        return f"this audience had {coverage}, and answered no question that repeating the last window did"
    questions = counted(compared.questions, "question")
    if compared.questions < record.questions:
        questions = (
            f"the {compared.questions:,} of {record.questions:,} questions that both answered"
        )
    return (
        f"this audience scored NDAM {compared.ndam['audience']:.3f} on {questions}, with {coverage}; "
        f"repeating the last window scored {compared.ndam['recent_prior']:.3f}"
    )
