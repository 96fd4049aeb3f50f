"""Simulated raters, and filling in a round's sheets."""

from pathlib import Path

import numpy as np
import openpyxl
import polars as pl

from pipelines.audits.agreement.ratings import Ratings


def from_grid(grid, seconds=None, turns=None):
    """Ratings from a matrix of items × raters, with NaN for no rating."""
    items, raters = np.nonzero(~np.isnan(grid))
    values = np.unique(grid[items, raters])
    table = pl.DataFrame(
        {
            "item": [f"{item:05}" for item in items],
            "question": "",
            "rater": [f"r{rater}" for rater in raters],
            "label": [f"{value:g}" for value in grid[items, raters]],
            "turn": items if turns is None else turns[items, raters],
            "seconds": None if seconds is None else seconds[items, raters],
        }
    )
    return Ratings.of(table, [f"{value:g}" for value in values], values)


def on_a_scale(random, items, raters, shift=0, noise=0.6):
    """Each item's true value, and ratings from 1 to 7."""
    truth = random.normal(4, 1.1, items)
    return truth, np.clip(np.rint(truth[:, None] + shift + noise * random.normal(size=(items, raters))), 1, 7)


def in_categories(random, items, raters, accuracy=0.8, shares=(0.5, 0.3, 0.2)):
    truth = random.choice(len(shares), items, p=shares)
    guesses = random.choice(len(shares), (items, raters), p=shares)
    return truth, np.where(random.random((items, raters)) < accuracy, truth[:, None], guesses).astype(float)


def rows_of(path):
    return [
        dict(zip(next(sheet.values), row, strict=True))
        for sheet in openpyxl.load_workbook(path)
        for row in list(sheet.values)[1:]
    ]


def fill(folder, answer):
    """Fill in a folder's workbooks. `answer` is given a row, and returns its new cells by column."""
    for path in sorted(Path(folder).glob("*.xlsx")):
        book = openpyxl.load_workbook(path)
        for sheet in book:
            header = next(sheet.values)
            for cells in sheet.iter_rows(min_row=2):
                row = dict(zip(header, cells, strict=True))
                for column, value in answer({name: cell.value for name, cell in row.items()}).items():
                    row[column].value = value
        book.save(path)
