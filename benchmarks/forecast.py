"""Ablate the forecast on many sliding windows, and measure how often its 80% ranges held."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np
from tables import markdown, show
from windows import MEMORIES, SlidingWindow, by_corpus, forecast, from_command_line, with_memory

from pipelines.method.answerers.forecast.history import EVER, History, Writers, per_slot
from pipelines.method.answerers.forecast.tuning import SHIPPED
from pipelines.method.questions.family import Shares
from pipelines.scoring.calibration import Calibration, calibration

Variant = Callable[[SlidingWindow], Shares]


def as_shipped(window: SlidingWindow) -> Shares:
    return np.asarray(forecast(window.history)[0])


def tuned(**constants: float) -> Variant:
    return lambda window: forecast(window.history, dataclasses.replace(SHIPPED, **constants))[0]


def _recounted(history: History, change: Callable[[Shares], Shares], steady: Shares) -> Shares:
    """Forecast with `change` applied to the history's counts, and with these `steady` counts."""
    writers = Writers(change(history.writers.written), steady, history.writers.days)
    changed = dataclasses.replace(history, writers=writers, chosen=change(history.chosen))
    return np.asarray(forecast(changed)[0])


def one_persona(window: SlidingWindow) -> Shares:
    return _recounted(
        window.history,
        lambda counts: counts.sum(axis=2, keepdims=True),
        window.history.writers.steady,
    )


def no_recency(window: SlidingWindow) -> Shares:
    ever = [EVER] * len(window.history.chosen)
    return _recounted(
        window.history, lambda counts: counts[ever], window.history.writers.steady[ever]
    )


def undamped(window: SlidingWindow) -> Shares:
    return _recounted(
        window.history, lambda counts: counts, window.history.writers.written.sum(axis=2)
    )


def chosen_by_inner_backtests(window: SlidingWindow) -> Shares:
    """Forecast each family with the memory that did best in this audience's inner backtests."""
    family_errors = window.inner_errors @ (window.families[:, None] == window.families)
    best = np.where(family_errors.any(axis=0), family_errors.argmin(axis=0), MEMORIES.index(1))
    shares = np.array([forecast(window.history, with_memory(factor))[0] for factor in MEMORIES])
    best_by_slot = per_slot(best, window.history.starts, shares.shape[1]).astype(int)
    return np.asarray(np.choose(best_by_slot, shares))


def with_the_trend_prior(window: SlidingWindow) -> Shares:
    trend = [
        each.answers["trend_prior"] or each.answers["audience"] or [] for each in window.questions
    ]
    return np.asarray(0.75 * as_shipped(window) + 0.25 * np.concatenate(trend))


VARIANTS: dict[str, Variant] = {
    "As shipped": as_shipped,
    "Without personas": one_persona,
    "Without recency": no_recency,
    "Without change points": tuned(mood_weight=1e12, break_weight=1e12),
    "Without damping busy days": undamped,
    "Without borrowing across ratings": tuned(rating_reach=1e-3),
    "Without aiming at the median": tuned(median_pull=0),
    "Without near matches": tuned(near_power=0),
    "With memory chosen by inner backtests": chosen_by_inner_backtests,
    "With a quarter of the trend prior": with_the_trend_prior,
}


def show_ranges(windows: Sequence[SlidingWindow]) -> None:
    corpora = {
        name: Calibration.mean(
            [calibration(window.questions) for window in windows if window.corpus == name]
        )
        for name in sorted({window.corpus for window in windows})
    }
    families = {
        family: Calibration.mean(
            [calibration([q for q in each.questions if q.family == family]) for each in windows]
        )
        for family in sorted({str(family) for window in windows for family in window.families})
    }
    groups = corpora | {"Mean of the corpora": Calibration.mean(list(corpora.values()))} | families
    markdown(
        [
            {
                "": name,
                "80% range held": f"{found.held:.1%}" if found else "too little history",
                "Expected error": f"{found.expected_error:.4f}" if found else "",
                "Error": f"{found.error:.4f}" if found else "",
            }
            for name, found in groups.items()
        ]
    )


def main() -> None:
    windows = from_command_line(__doc__)

    def scores(variant: Variant) -> Shares:
        return by_corpus(windows, lambda window: window.score(variant(window)))

    def baseline(name: str) -> Shares:
        return by_corpus(windows, lambda window: window.baseline(name))

    baselines = {
        "Profiles alone (ungrounded)": "ungrounded",
        "Trend prior": "trend_prior",
        "Corpus prior": "corpus_prior",
    }
    rows = {label: scores(variant) for label, variant in VARIANTS.items()}
    show(rows | {label: baseline(name) for label, name in baselines.items()}, windows)
    show_ranges(windows)


if __name__ == "__main__":
    main()
