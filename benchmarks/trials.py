"""What trials of one, three and six rounds conclude about entrants whose quality is known."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from tables import markdown
from windows import SlidingWindow, from_command_line

from pipelines.comparisons.trials.record import distance_from_history, trial_finding
from pipelines.method.questions.family import Shares
from pipelines.publishing.wording import signed
from pipelines.scoring.findings import Finding
from pipelines.scoring.metrics import ndam
from pipelines.scoring.pooling import WindowLead, pool
from pipelines.scoring.question_scores import ScoredQuestion
from pipelines.scoring.summary import summarise

TEST_DAYS = 90
ROUNDS = (1, 3, 6)
DRAWS = 2_000

Entrant = Callable[[ScoredQuestion], Shares]


class Outcome(NamedTuple):
    lead: WindowLead
    distance: float


def answer_of(name: str) -> Entrant:
    return lambda question: np.array(question.answers[name])


def with_an_edge(edge: float) -> Entrant:
    """History, moved this share of the way to the real answers."""
    history = answer_of("trend_prior")
    return lambda question: (1 - edge) * history(question) + edge * np.array(question.real)


def rounded_history(question: ScoredQuestion) -> Shares:
    shares = answer_of("trend_prior")(question).round(2)
    return np.asarray(shares / shares.sum())


ENTRANTS = {
    "A flat guess": answer_of("uniform"),
    "Copies history, in whole percentages": rounded_history,
    "Repeats the last window": answer_of("recent_prior"),
    "A quarter of the way to the real answers": with_an_edge(0.25),
    "Halfway to the real answers": with_an_edge(0.5),
}


def outcome(window: SlidingWindow, entrant: Entrant) -> Outcome:
    questions = []
    for question in window.questions:
        history = question.answers["trend_prior"]
        if history:
            shares = entrant(question)
            scores = {
                "audience": float(ndam(shares, np.array(question.real))),
                "trend_prior": question.ndam["trend_prior"],
            }
            answers = {"audience": shares.tolist(), "trend_prior": history}
            questions.append(question.model_copy(update={"answers": answers, "ndam": scores}))
    summary = summarise(questions, TEST_DAYS, np.random.default_rng(0), DRAWS)
    comparison = summary.versus["trend_prior"]
    assert comparison
    lead = WindowLead(comparison.difference, comparison.interval)
    return Outcome(lead, distance_from_history(questions))


def trials(windows: Sequence[SlidingWindow], rounds: int) -> Iterator[list[int]]:
    """The positions of the windows of each trial whose rounds follow one another in a corpus."""
    positions = {(each.corpus, each.as_of.toordinal()): at for at, each in enumerate(windows)}
    for corpus, day in positions:
        wanted = [(corpus, day + TEST_DAYS * later) for later in range(rounds)]
        if all(key in positions for key in wanted):
            yield [positions[key] for key in wanted]


def finding(outcomes: Sequence[Outcome]) -> Finding:
    pooled = pool([[each.lead for each in outcomes]])
    return trial_finding(pooled.finding, fmean(each.distance for each in outcomes))


def main() -> None:
    windows = from_command_line(__doc__)
    rows = []
    for name, entrant in ENTRANTS.items():
        outcomes = [outcome(window, entrant) for window in windows]
        row = {"Entrant": name, "Mean lead": signed(fmean(each.lead.lead for each in outcomes))}
        for rounds in ROUNDS:
            found = Counter(
                finding([outcomes[at] for at in each]) for each in trials(windows, rounds)
            )
            undecided = found["not enough evidence"]
            ruled_out = found.total() - found["beats"] - undecided
            shares = (f"{count / found.total():.0%}" for count in (found["beats"], ruled_out))
            row[f"{rounds} ({found.total()} trials)"] = " / ".join(shares)
        rows.append(row)
    print("By the number of rounds: the share of trials that say buy / don't buy.")
    markdown(rows)


if __name__ == "__main__":
    main()
