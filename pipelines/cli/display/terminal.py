"""Writing to the terminal. Results go to standard output and everything else to standard error.

Rich's tables are imported where they are used, so that `hindcast --help` starts quickly.
"""

import contextlib
import functools
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from pipelines.method.text.escaping import json_with_escaped_controls
from pipelines.progress import listening
from pipelines.publishing.terms import NDAM_EXPLAINED as NDAM_EXPLAINED

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
_SECONDS_BETWEEN_LINES = 15

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def plain(text: str, style: str = "") -> Text:
    """Text that is safe to print: one line, with no markup and no escape sequences."""
    return Text(_CONTROLS.sub(" ", text), style=style)


def say(text: str = "", style: str = "", *, wrap: bool = True) -> None:
    """Print a line of a result. Turn `wrap` off for a path that must be copied whole."""
    break_between_words = wrap and out.is_terminal
    out.print(plain(text, style), soft_wrap=not break_between_words)


def say_indented(text: str, style: str = "", indent: int = 2) -> None:
    from rich.padding import Padding

    if out.is_terminal:
        out.print(Padding(plain(text, style), (0, 0, 0, indent), expand=False))
    else:
        say(" " * indent + text, style)


def note(text: str, style: str = "dim") -> None:
    """Print a line that is not part of the result, to standard error."""
    err.print(plain(text, style), soft_wrap=True)


def warn(warnings: Sequence[str]) -> None:
    for warning in warnings:
        note(warning, "yellow")


def complain(text: str) -> None:
    """Print an error."""
    note(text, "red")


class Fact(NamedTuple):
    """One labelled line of `show_facts`."""

    name: str
    value: str
    style: str = ""


def show_facts(title: str, facts: Sequence[Fact]) -> None:
    """Print a title, and under it an indented list of names and values."""
    from rich.padding import Padding
    from rich.table import Column, Table

    table = Table.grid(Column(style="dim"), Column(overflow="fold"), padding=(0, 2))
    for fact in facts:
        table.add_row(fact.name, plain(fact.value, fact.style))
    say(title, "bold", wrap=False)
    out.print(Padding(table, (0, 0, 0, 2), expand=False))
    say()


def show_rows(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a table whose first column is never cut short, since it holds ids to be copied."""
    from rich import box
    from rich.table import Column, Table

    first = Column(header[0], no_wrap=True, min_width=max(len(str(row[0])) for row in rows))
    table = Table(first, *header[1:], box=box.SIMPLE_HEAD, pad_edge=False, header_style="dim")
    for row in rows:
        table.add_row(*(_format_value(value) for value in row))
    out.print(table, crop=False)


def _format_value(value: object) -> Text:
    if value is None:
        return plain("")
    if isinstance(value, int):
        return plain(f"{value:,}")
    return plain(str(value))


def show_figures(header: Sequence[str], rows: Sequence[Sequence[str | tuple[str, ...]]]) -> None:
    """Print a table with a column of names, followed by right-aligned figures.

    A cell that is a tuple takes several lines, and those after the first are dim.
    """
    from rich import box
    from rich.table import Column, Table

    figures = (Column(plain(name), justify="right", overflow="fold") for name in header[1:])
    first = Column(plain(header[0]), overflow="fold", max_width=36)
    table = Table(
        first,
        *figures,
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        padding=(0, 0, 0, 1),
        header_style="dim",
    )
    for row in rows:
        table.add_row(*(_format_lines(cell) for cell in row))
    out.print(table)


def _format_lines(cell: str | tuple[str, ...]) -> Text:
    if isinstance(cell, str):
        return plain(cell)
    lines = [plain(line, "dim" if number else "") for number, line in enumerate(cell)]
    return Text("\n").join(lines)


def emit_json(document: str) -> None:
    """Print one line of JSON, in UTF-8 whatever the locale."""
    sys.stdout.buffer.write(f"{json_with_escaped_controls(document)}\n".encode())
    sys.stdout.buffer.flush()


@contextlib.contextmanager
def working(task: str) -> Iterator[Callable[[str], None]]:
    """Show a spinner during a task, and yield a function that names its current step.

    A long loop adds how far it has got. Outside a terminal, the task gets one line, and that
    progress a line now and then.
    """
    if not err.is_terminal:
        note(f"{task} …")
        with listening(_logging_now_and_then(task)):
            yield lambda _: None
        return
    with err.status(plain(task)) as status:
        parts = {"step": "", "count": ""}

        def show(part: str, text: str) -> None:
            parts[part] = text[0].lower() + text[1:]
            status.update(plain(f"{task}: {'; '.join(filter(None, parts.values()))}"))

        with listening(functools.partial(show, "count")):
            yield functools.partial(show, "step")


def _logging_now_and_then(task: str) -> Callable[[str], None]:
    last_line = time.monotonic()

    def log(progress: str) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            note(f"{task}: {progress} …")

    return log
