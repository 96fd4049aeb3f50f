"""Writing to the terminal. Results go to standard output and everything else to standard error."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from pipelines.method.text.escaping import json_with_escaped_controls

NDAM_EXPLAINED = "NDAM is the overlap of the audience's answers with the real ones, from 0 to 1."

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def plain(text: str, style: str = "") -> Text:
    """Users' words as text on one line: no markup and no escape sequences."""
    return Text(_CONTROLS.sub(" ", text), style=style)


def say(text: str = "", style: str = "", *, wrap: bool = True) -> None:
    """A terminal gets lines broken between words, unless they hold a path that must be copied whole."""
    out.print(plain(text, style), soft_wrap=not (wrap and out.is_terminal))


def note(text: str, style: str = "dim") -> None:
    err.print(plain(text, style), soft_wrap=True)


def warn(warnings: Sequence[str]) -> None:
    for warning in warnings:
        note(warning, "yellow")


def complain(text: str) -> None:
    note(text, "red")


class Fact(NamedTuple):
    name: str
    value: str
    style: str = ""


def show_facts(title: str, facts: Sequence[Fact]) -> None:
    from rich.padding import Padding
    from rich.table import Column, Table

    table = Table.grid(Column(style="dim"), Column(overflow="fold"), padding=(0, 2))
    for fact in facts:
        table.add_row(fact.name, plain(fact.value, fact.style))
    say(title, "bold", wrap=False)
    out.print(Padding(table, (0, 0, 0, 2), expand=False))
    say()


def show_rows(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """The first column is never cut, since it is there to be copied."""
    from rich import box
    from rich.table import Column, Table

    first = Column(header[0], no_wrap=True, min_width=max(len(str(row[0])) for row in rows))
    table = Table(first, *header[1:], box=box.SIMPLE_HEAD, pad_edge=False, header_style="dim")
    for row in rows:
        table.add_row(
            *(
                plain("" if cell is None else f"{cell:,}" if isinstance(cell, int) else str(cell))
                for cell in row
            )
        )
    out.print(table, crop=False)


def show_figures(header: Sequence[str], rows: Sequence[Sequence[str | tuple[str, ...]]]) -> None:
    """Words and then figures. Of a cell with several lines, those under the first are dim."""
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
        cells = ((cell,) if isinstance(cell, str) else cell for cell in row)
        lines = ([plain(line, "dim" * bool(at)) for at, line in enumerate(cell)] for cell in cells)
        table.add_row(*(Text("\n").join(each) for each in lines))
    out.print(table)


def emit_json(document: str) -> None:
    """Always UTF-8, whatever the locale."""
    sys.stdout.buffer.write(f"{json_with_escaped_controls(document)}\n".encode())
    sys.stdout.buffer.flush()


@contextlib.contextmanager
def working(task: str) -> Iterator[Callable[[str], None]]:
    """A spinner that names the current step; in a log, one line for the whole task."""
    if not err.is_terminal:
        note(f"{task} …")
        yield lambda _: None
        return
    with err.status(plain(task)) as status:
        yield lambda step: status.update(plain(f"{task}: {step[0].lower()}{step[1:]}"))
