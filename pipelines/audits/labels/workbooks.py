"""A rater's spreadsheet. It shows neither the labeller's labels nor the stars."""

import io
from collections.abc import Mapping, Sequence

from pipelines.audits.labels.rounds import Round, SheetItem

DONE, ABOUT, TONE, SECONDS = "done", "about", "tone", "seconds"
OTHER_COLUMNS = ("rater", "item", "text", ABOUT, DONE, SECONDS, "note")

_LONGEST_CELL = 32_000
_WIDTHS = {"rater": 9, "item": 12, "text": 70, ABOUT: 20, TONE: 14, "note": 30}


def workbook(asked: Round, rater: str, texts: Mapping[str, str]) -> bytes:
    """`texts` are by version. A sheet for each task that the rater has items of."""
    import xlsxwriter

    saved, labels = io.BytesIO(), {feature.name: feature.label for feature in asked.features}
    book = xlsxwriter.Workbook(saved, {"in_memory": True})

    def sheet(
        name: str,
        items: Sequence[SheetItem],
        given: Sequence[str],
        answers: Mapping[str, Sequence[str]],
    ) -> None:
        if not items:
            return
        page, columns = (
            book.add_worksheet(name),
            ["rater", "item", "text", *given, *answers, SECONDS, "note"],
        )
        prose = book.add_format({"text_wrap": True, "valign": "top", "quote_prefix": True})
        heading = book.add_format({"bold": True, "text_wrap": True, "bottom": 1})
        for at, column in enumerate(columns):
            page.write_string(0, at, column, heading)
            page.set_column(at, at, _WIDTHS.get(column, 11))
            if column in answers:
                choice = {"validate": "list", "source": list(answers[column]), "show_error": False}
                page.data_validation(1, at, len(items), at, choice)
        for row, item in enumerate(items, 1):
            # The library takes a string that ends in </r> for its own markup.
            text = texts[item.version][:_LONGEST_CELL].replace("</r>", "</r> ")
            for at, cell in enumerate(
                (rater, item.id, text, *[labels.get(item.feature or "", "")] * len(given))
            ):
                page.write_string(row, at, cell, prose)
        page.freeze_panes(1, 3)

    mine = [item for item in asked.sheets[rater] if item.version in texts]
    themes = asked.choices("themes")
    ticks = dict.fromkeys(asked.headings.values(), themes.answers) | (
        {} if themes.numeric else {DONE: ["x"]}
    )
    sheet("themes", [item for item in mine if item.task == "themes"], (), ticks)
    sheet(
        "tone",
        [item for item in mine if item.task == "tone"],
        [ABOUT],
        {TONE: asked.choices("tone").answers},
    )
    book.close()
    return saved.getvalue()
