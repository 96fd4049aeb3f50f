"""Search for the forecast's constants, with leave-one-corpus-out cross-validation."""

import dataclasses
import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from tables import show
from windows import by_corpus, forecast, from_command_line

from pipelines.method.answerers.forecast.tuning import SHIPPED, Tuning
from pipelines.scoring.metrics import Scores

NAMES = [field.name for field in dataclasses.fields(Tuning)]
START = Tuning(**{name: 16 if name.endswith("weight") else 1 / 8 for name in NAMES})
"""The search starts from round numbers, since every corpus helped to choose the shipped ones."""
_LEAST_GAIN = 1e-5


def search(scores: Callable[[Tuning], Scores], among: NDArray[np.bool_]) -> Tuning:
    """Double or halve one constant at a time, while that raises the mean NDAM `among` corpora."""
    best, settled = START, False
    while not settled:
        settled = True
        for name in NAMES:
            for factor in (2, 0.5):
                while True:
                    tried = dataclasses.replace(best, **{name: factor * getattr(best, name)})
                    if (scores(tried) - scores(best))[among].mean() < _LEAST_GAIN:
                        break
                    best, settled = tried, False
    return best


def main() -> None:
    windows = from_command_line(__doc__)
    names = np.unique([window.corpus for window in windows])
    if len(names) < 2:
        raise SystemExit(
            "Leaving a corpus out needs two or more; put more CSV files in the folder."
        )

    @functools.cache
    def scores(tuning: Tuning) -> Scores:
        return by_corpus(windows, lambda window: window.score(forecast(window.history, tuning)[0]))

    without = [search(scores, names != name) for name in names]
    on_all = search(scores, np.ones(len(names), bool))
    rows = {
        "Recent prior": by_corpus(windows, lambda window: window.baseline("recent_prior")),
        "Constants found without the corpus": np.array(
            [scores(tuning)[at] for at, tuning in enumerate(without)]
        ),
        "Constants found on all": scores(on_all),
        "Shipped constants": scores(SHIPPED),
    }
    show(rows, windows)
    for name, tuning in zip(names, without, strict=True):
        print(f"without {name}: {tuning}")
    print(f"on all: {on_all}")


if __name__ == "__main__":
    main()
