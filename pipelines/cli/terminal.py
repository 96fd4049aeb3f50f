"""Writing to the terminal. Results go to standard output and everything else to standard error."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.text import Text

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


def complain(text: str) -> None:
    note(text, "red")


def emit_json(document: str) -> None:
    """Always UTF-8, whatever the locale."""
    sys.stdout.buffer.write(f"{document}\n".encode())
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
