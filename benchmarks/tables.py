"""Printing the scores of sliding windows."""

from collections.abc import Mapping, Sequence

import polars as pl
from windows import Window, by_corpus

from pipelines.scoring.metrics import Scores


def show(rows: Mapping[str, Scores], windows: Sequence[Window]) -> None:
    """From each corpus's mean NDAM, the share of the gap from the recent prior to the noise limit that is closed."""
    names = sorted({window.corpus for window in windows})
    recent = by_corpus(windows, lambda window: window.baseline("recent_prior"))
    gap = by_corpus(windows, lambda window: window.noise_limit) - recent
    print(
        f"{len(windows)} windows. Recent prior {recent.mean():.4f}, noise limit {(recent + gap).mean():.4f}."
    )
    markdown(
        [
            {
                "": label,
                "NDAM": f"{scores.mean():.4f}",
                "Gap closed": f"{(scores - recent).sum() / gap.sum():.1%}",
            }
            | {
                name: f"{closed:.0%}"
                for name, closed in zip(names, (scores - recent) / gap, strict=True)
            }
            for label, scores in rows.items()
        ]
    )


def markdown(rows: Sequence[Mapping[str, str]]) -> None:
    table = {
        "tbl_formatting": "MARKDOWN",
        "tbl_hide_column_data_types": True,
        "tbl_hide_dataframe_shape": True,
    }
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=-1, fmt_str_lengths=100, **table):  # type: ignore[arg-type]
        print(pl.DataFrame(rows), end="\n\n")
