"""A rater's spreadsheet. It shows neither the labeller's labels nor the stars."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from pipelines.audits.labels.rounds import Round

DONE, ABOUT, TONE, SECONDS = "done", "about", "tone", "seconds"
OTHER_COLUMNS = ("rater", "item", "text", ABOUT, DONE, SECONDS, "note")

_LONGEST_CELL = 32_000
_WIDTHS = {"rater": 9, "item": 12, "text": 70, ABOUT: 20, TONE: 14, "note": 30}


def build_workbook(round_: Round, rater: str, texts: Mapping[str, str]) -> bytes:
    """An Excel file with a sheet for each task that the rater has items of.

    `texts` are the reviews' texts by version. An item with no text there is left out.
    """
    # Of the commands that import this module, only `audit labels sample` writes workbooks.
    import xlsxwriter

    feature_labels = {feature.name: feature.label for feature in round_.features}
    theme_rows, tone_rows = [], []
    for item in round_.sheets[rater]:
        if item.version not in texts:
            continue
        # The library takes a string that ends in </r> for its own markup.
        text = texts[item.version][:_LONGEST_CELL].replace("</r>", "</r> ")
        row = {"rater": rater, "item": item.id, "text": text}
        if item.task == "themes":
            theme_rows.append(row)
        else:
            tone_rows.append(row | {ABOUT: feature_labels.get(item.feature or "", "")})

    theme_choices = round_.choices("themes")
    theme_columns = dict.fromkeys(round_.headings.values(), theme_choices.answers)
    if not theme_choices.numeric:
        theme_columns[DONE] = ["x"]

    content = io.BytesIO()
    book = xlsxwriter.Workbook(content, {"in_memory": True})
    if theme_rows:
        _add_sheet(book, "themes", theme_rows, theme_columns)
    if tone_rows:
        _add_sheet(book, "tone", tone_rows, {TONE: round_.choices("tone").answers})
    book.close()
    return content.getvalue()


def _add_sheet(
    book: Any,
    name: str,
    rows: Sequence[Mapping[str, str]],
    answer_columns: Mapping[str, Sequence[str]],
) -> None:
    """Write the rows, followed by empty columns that each offer a list of answers."""
    sheet = book.add_worksheet(name)
    cell_format = book.add_format({"text_wrap": True, "valign": "top", "quote_prefix": True})
    heading_format = book.add_format({"bold": True, "text_wrap": True, "bottom": 1})
    for column, heading in enumerate([*rows[0], *answer_columns, SECONDS, "note"]):
        sheet.write_string(0, column, heading, heading_format)
        sheet.set_column(column, column, _WIDTHS.get(heading, 11))
        if heading in answer_columns:
            answers = list(answer_columns[heading])
            dropdown = {"validate": "list", "source": answers, "show_error": False}
            sheet.data_validation(1, column, len(rows), column, dropdown)
    for number, row in enumerate(rows, 1):
        for column, cell in enumerate(row.values()):
            sheet.write_string(number, column, cell, cell_format)
    sheet.freeze_panes(1, 3)
