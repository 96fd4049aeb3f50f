"""Showing a result as text in a console, and as HTML in a notebook.

Reviews, questions and names are other people's text, so every string is escaped here.
"""

import abc
import datetime as dt
import html
import textwrap
from dataclasses import dataclass

import polars as pl

from pipelines.method.text.escaping import without_controls

_MOST_ROWS = 20
_WIDEST_CELL = 120
_LINE_WIDTH = 100
_NULL = "–"


@dataclass(frozen=True)
class Display:
    """A title, followed by sentences and tables. An empty sentence or table is left out."""

    title: str
    parts: list[str | pl.DataFrame]


class Displayable(abc.ABC):
    """A result whose text and HTML are drawn from one `Display`, so that both say the same."""

    @abc.abstractmethod
    def _display(self) -> Display: ...

    def __repr__(self) -> str:
        display = self._display()
        lines = [_one_line(display.title)]
        for part in filter(len, display.parts):
            if isinstance(part, str):
                lines.append(_wrapped(part))
            else:
                lines += ["", *_text_table(part), ""]
        return "\n".join(lines).replace("\n\n\n", "\n\n").rstrip()

    def _repr_html_(self) -> str:
        display = self._display()
        blocks = [f"<p><strong>{_escaped(display.title)}</strong></p>"]
        for part in filter(len, display.parts):
            if isinstance(part, str):
                blocks.append(f"<p>{_escaped(part)}</p>")
            else:
                blocks.append(_html_table(part))
        # Without these classes, a notebook would typeset whatever lies between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def _text_table(table: pl.DataFrame) -> list[str]:
    columns = []
    for column in table.head(_MOST_ROWS):
        cells = [column.name, *map(_cell, column)]
        width = max(map(len, cells))
        justify = str.rjust if column.dtype.is_numeric() else str.ljust
        columns.append([justify(cell, width) for cell in cells])
    lines = ["  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    if table.height > _MOST_ROWS:
        lines.append(f"  {_rows_left_out(table)}")
    return lines


def _html_table(table: pl.DataFrame) -> str:
    sides = ["right" if dtype.is_numeric() else "left" for dtype in table.dtypes]

    def row(tag: str, cells: list[str]) -> str:
        tagged = (
            f'<{tag} style="text-align: {side}">{_escaped(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(tagged)}</tr>"

    body = "".join(row("td", list(map(_cell, values))) for values in table.head(_MOST_ROWS).rows())
    markup = f"<table><thead>{row('th', table.columns)}</thead><tbody>{body}</tbody></table>"
    if table.height > _MOST_ROWS:
        markup += f"<p>{_rows_left_out(table)}</p>"
    return markup


def _rows_left_out(table: pl.DataFrame) -> str:
    return f"… and {table.height - _MOST_ROWS:,} more"


def _cell(value: object) -> str:
    if value is None:
        return _NULL
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, dt.date):
        return f"{value:%Y-%m-%d}"
    text = _one_line(str(value))
    return text if len(text) <= _WIDEST_CELL else f"{text[: _WIDEST_CELL - 1]}…"


def _wrapped(sentence: str) -> str:
    """Break only at spaces, so that a path can be copied whole."""
    return textwrap.fill(
        _one_line(sentence), _LINE_WIDTH, break_long_words=False, break_on_hyphens=False
    )


def _one_line(text: str) -> str:
    return " ".join(without_controls(text).split())


def _escaped(text: str) -> str:
    return html.escape(_one_line(text))
