"""The verdict of each corpus's first run, and how often verdicts are wrong."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from tables import markdown
from windows import SlidingWindow, from_command_line

from pipelines.operations.earlier_windows import DEFAULT_COUNT
from pipelines.publishing.wording import signed, signed_span
from pipelines.scoring.metrics import Scores
from pipelines.scoring.pooling import PooledLead, WindowLead, pool

WINDOWS = 1 + DEFAULT_COUNT
TEST_DAYS = 90
TRIALS = 10_000
TRUE_LEADS = (0, 0.01, 0.02)

Noise = Callable[[int], Scores]
"""Draws that many windows' departures from the true lead."""


def lead(window: SlidingWindow) -> float:
    """The audience's lead over recency-weighted history, on the questions that both answered."""
    by_family: dict[str, list[float]] = {}
    for question in window.questions:
        audience, history = question.ndam["audience"], question.ndam["trend_prior"]
        if audience is not None and history is not None:
            by_family.setdefault(question.family, []).append(audience - history)
    return float(np.mean([np.mean(leads) for leads in by_family.values()]))


def pooled(leads: Sequence[float] | Scores) -> PooledLead:
    return pool([[WindowLead(float(each)) for each in leads]])


def first_run(windows: Sequence[SlidingWindow]) -> dict[str, str]:
    """The verdict over one corpus's newest window and those of the eight before that are here."""
    newest = max(window.as_of for window in windows)
    ages = range(0, WINDOWS * TEST_DAYS, TEST_DAYS)
    result = pooled([lead(each) for each in windows if (newest - each.as_of).days in ages])
    return {
        "Reviews of": windows[0].corpus,
        "Windows": str(result.windows),
        "Lead": signed(result.lead),
        "95% interval": signed_span(result.interval) if result.interval else "none",
        "Verdict": result.finding,
        "More windows": str(result.more_windows or ""),
    }


def error_rates(label: str, true_lead: float, noises: Sequence[Noise]) -> dict[str, str]:
    """The share of simulated first runs that get each verdict. The corpora take turns."""
    findings: Counter[str] = Counter()
    decided_later = []
    for trial in range(TRIALS):
        noise = noises[trial % len(noises)]
        leads = true_lead + noise(WINDOWS)
        result = pooled(leads)
        findings[result.finding] += 1
        if result.more_windows:
            longer = pooled(np.concatenate([leads, true_lead + noise(result.more_windows)]))
            decided_later.append(longer.more_windows is None)
    shown = ("beats", "barely beats", "no better", "loses", "not enough evidence")
    return {
        "Windows vary": label,
        "True lead": f"{true_lead:g}",
        **{finding: f"{findings[finding] / TRIALS:.1%}" for finding in shown},
        "Decided after the windows named": f"{np.mean(decided_later):.0%}" if decided_later else "",
    }


def main() -> None:
    windows = from_command_line(__doc__)
    names = sorted({window.corpus for window in windows})
    corpora = [[window for window in windows if window.corpus == name] for name in names]
    markdown([first_run(corpus) for corpus in corpora])

    random = np.random.default_rng(0)

    def as_real(departures: Scores) -> Noise:
        return lambda count: random.choice(departures, count)

    def as_normal(departures: Scores) -> Noise:
        return lambda count: random.normal(0, departures.std(), count)

    leads = [np.array([lead(window) for window in corpus]) for corpus in corpora]
    departures = [each - each.mean() for each in leads]
    print("Spread of a window's lead:", ", ".join(f"{each.std():.4f}" for each in departures))
    rows = []
    for label, shape in (("as in the corpora", as_real), ("normally, as widely", as_normal)):
        noises = [shape(each) for each in departures]
        rows += [error_rates(label, true_lead, noises) for true_lead in TRUE_LEADS]
    markdown(rows)


if __name__ == "__main__":
    main()
