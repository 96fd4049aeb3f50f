"""Printing the scores of sliding windows."""

from collections.abc import Mapping, Sequence

import polars as pl
from windows import SlidingWindow, by_corpus

from pipelines.scoring.metrics import Scores


def show(rows: Mapping[str, Scores], windows: Sequence[SlidingWindow]) -> None:
    """Print each row's NDAM, its lead over the trend prior, and the share of the gap closed.

    The gap is from the trend prior to the noise limit. A row has the mean NDAM of each corpus.
    """
    names = sorted({window.corpus for window in windows})
    history = by_corpus(windows, lambda window: window.baseline("trend_prior"))
    gap = by_corpus(windows, lambda window: window.noise_limit) - history
    print(
        f"{len(windows)} windows. Trend prior {history.mean():.4f}, "
        f"noise limit {(history + gap).mean():.4f}."
    )
    table = []
    for label, scores in rows.items():
        gain = scores - history
        cells = {
            "": label,
            "NDAM": f"{scores.mean():.4f}",
            "Lead": f"{gain.mean():+.4f}",
            "Gap closed": f"{gain.sum() / gap.sum():.1%}",
        }
        for name, closed in zip(names, gain / gap, strict=True):
            cells[name] = f"{closed:.0%}"
        table.append(cells)
    markdown(table)


def markdown(rows: Sequence[Mapping[str, str]]) -> None:
    with pl.Config(
        tbl_formatting="MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=-1,
        fmt_str_lengths=100,
    ):
        print(pl.DataFrame(rows), end="\n\n")
