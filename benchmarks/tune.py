"""Search for the forecast's constants, and score each corpus with those that were found without it."""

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
"""Round numbers, since every corpus had a part in choosing the shipped ones."""
_LEAST_GAIN = 1e-5


def search(scores: Callable[[Tuning], Scores], among: NDArray[np.bool_]) -> Tuning:
    """Double or halve one constant at a time, for as long as that raises the mean NDAM of these corpora."""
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
    everyone = search(scores, np.ones(len(names), bool))
    rows = {
        "Trend prior": by_corpus(windows, lambda window: window.baseline("trend_prior")),
        "Constants found without the corpus": np.array(
            [scores(tuning)[at] for at, tuning in enumerate(without)]
        ),
        "Constants found on all": scores(everyone),
        "Shipped constants": scores(SHIPPED),
    }
    show(rows, windows)
    for name, tuning in zip(
        [*(f"without {name}" for name in names), "on all"], [*without, everyone], strict=True
    ):
        print(f"{name}: {tuning}")


if __name__ == "__main__":
    main()
