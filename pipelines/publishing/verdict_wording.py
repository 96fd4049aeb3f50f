"""The verdict in words, which are the same on the pages, the badge, the feed and the terminal."""

from typing import NamedTuple

from pipelines.publishing.wording import (
    counted,
    difference,
    leakage_sentence,
    percent,
    signed,
    signed_span,
)
from pipelines.scoring.conclusion import Conclusion, TaskLead, conclude_from_runs
from pipelines.scoring.findings import WORTHWHILE_LEAD, Finding
from pipelines.scoring.pooling import LEAST_WINDOWS, PooledLead
from pipelines.scoring.run import Run

HISTORY = "recency-weighted history"
NO_TASK = "no task so far"
_COUNTING = "simply counting past reviews, with recent ones counting most"

_CLAIMS: dict[Finding, str] = {
    "beats": f"the synthetic audience beats {HISTORY}",
    "barely beats": f"the synthetic audience beats {HISTORY} by too little to matter",
    "no better": f"the synthetic audience is no better than {HISTORY}",
    "the same": f"the synthetic audience is the same as {HISTORY}",
    "loses": f"the synthetic audience loses to {HISTORY}",
    "not enough evidence": (
        f"there is not enough evidence yet that the synthetic audience beats {HISTORY}"
    ),
}
_MEANINGS: dict[Finding, str] = {
    "beats": f"it predicted later reviews better than {_COUNTING}.",
    "barely beats": f"you lose next to nothing by {_COUNTING}.",
    "no better": f"you learn as much by {_COUNTING}.",
    "the same": f"you learn as much by {_COUNTING}.",
    "loses": f"you learn more by {_COUNTING}.",
    "not enough evidence": f"rely for now on {_COUNTING}.",
}
_TASK_GROUPS: dict[Finding, str] = {
    "beats": "Better than history",
    "barely beats": "Barely better",
    "no better": "No better than history",
    "loses": "Worse than history",
    "not enough evidence": "Too early to say",
}
_MOST_WINDOWS_NAMED = 40
"""Ten years of 90-day windows. A larger estimate rests on too little to be given."""


class TaskGroup(NamedTuple):
    """The tasks that have one finding."""

    finding: Finding
    heading: str
    tasks: list[TaskLead]


def verdict_sentence(conclusion: Conclusion) -> str:
    overall = conclusion.overall
    if overall is None:
        return (
            f"There is no verdict, because the synthetic audience and {HISTORY} answered no "
            "question in common."
        )
    return f"{extent(overall).capitalize()}, {_CLAIMS[overall.finding]}{_scope(conclusion)}."


def labelled_verdict(conclusion: Conclusion) -> str:
    """The verdict, followed by why the score is unverified or not leakage-safe, if it is."""
    return f"{verdict_sentence(conclusion)} {leakage_sentence(conclusion)}".rstrip()


def window_lead(run: Run) -> str:
    """One window's own lead, which is no verdict on the audience, with any warning of leakage."""
    comparison = run.summary.versus["trend_prior"]
    lead = difference(comparison) if comparison else "no question in common"
    sentence = f"Against {HISTORY} in this window: {lead}{_scope(conclude_from_runs([run]))}."
    return f"{sentence} {leakage_sentence(run)}".rstrip()


def extent(pooled: PooledLead) -> str:
    """How much evidence a lead rests on, as in "over 9 windows"."""
    if pooled.windows == 1:
        return "in one window"
    if pooled.audiences == 1:
        return f"over {pooled.windows:,} windows"
    if pooled.windows == pooled.audiences:
        return f"in one window each of {pooled.audiences:,} audiences"
    return f"over {pooled.windows:,} windows of {pooled.audiences:,} audiences"


def meaning(conclusion: Conclusion) -> str:
    """What the verdict means for someone who has the reviews."""
    if conclusion.overall is None:
        return ""
    return f"On questions with a history, {_MEANINGS[conclusion.overall.finding]}"


def evidence(conclusion: Conclusion) -> str:
    """The lead, how sure it is, and what it would take to be surer."""
    overall = conclusion.overall
    if overall is None:
        return ""
    if overall.finding == "the same":
        return "The two gave identical answers."
    lead = f"On a score from 0 to 1, the audience’s lead is {signed(overall.lead)}"
    if overall.interval is None:
        sentence = f"{lead}, with no interval because {conclusion.no_interval_reason}."
    else:
        sentence = f"{lead} (95% interval {signed_span(overall.interval)}){_margin(overall)}."
    return f"{sentence} {_what_would_decide(overall)}".rstrip()


def task_groups(conclusion: Conclusion) -> list[TaskGroup]:
    """The tasks by finding, best first. The winners' group is there even when it is empty."""
    if not conclusion.by_task:
        return []
    groups = [
        TaskGroup(finding, heading, [t for t in conclusion.by_task if t.finding == finding])
        for finding, heading in _TASK_GROUPS.items()
    ]
    return [group for group in groups if group.tasks or group.finding == "beats"]


def more_windows(pooled: PooledLead) -> str:
    """How many more windows would decide, as in "about 5 more windows". Empty if it is decided."""
    if pooled.more_windows is None:
        return ""
    each = " of each audience" if pooled.audiences > 1 else ""
    if pooled.more_windows > _MOST_WINDOWS_NAMED:
        return f"over {_MOST_WINDOWS_NAMED} more windows{each}"
    qualifier = "at least" if pooled.fewest_windows < LEAST_WINDOWS else "about"
    return f"{qualifier} {counted(pooled.more_windows, 'more window')}{each}"


def _margin(overall: PooledLead) -> str:
    """A clause that sets the interval beside the smallest lead that is worth having."""
    worthwhile = f"the {WORTHWHILE_LEAD:g} that is worth having"
    if overall.finding in ("no better", "barely beats"):
        return f", which rules out {worthwhile}"
    if overall.finding == "not enough evidence":
        return f", so it could be behind, or ahead by {worthwhile}"
    if overall.finding == "beats" and overall.interval and overall.interval[0] < WORTHWHILE_LEAD:
        return f", so the true lead may be under {worthwhile}"
    return ""


def _what_would_decide(overall: PooledLead) -> str:
    if overall.more_windows:
        if overall.fewest_windows < LEAST_WINDOWS:
            return f"A track record needs {more_windows(overall)}."
        return f"It may take {more_windows(overall)} to decide."
    if overall.fewest_windows < LEAST_WINDOWS:
        whose = "Not every audience has" if overall.audiences > 1 else "That is not"
        return f"{whose} a track record, and another window may differ."
    return ""


def _scope(conclusion: Conclusion) -> str:
    """A clause on how much was answered, so that answering only easy questions is no clear win."""
    answered, coverage = conclusion.answered_share, conclusion.coverage
    is_the_same = conclusion.overall and conclusion.overall.finding == "the same"
    clause = ""
    if is_the_same and conclusion.compared_share < answered:
        clause = f", on the {percent(conclusion.compared_share)} of questions that both answered"
    elif answered < 1:
        clause = f", on the {percent(answered)} of questions that it answered"
    if coverage < answered:
        clause += f", with a coverage of {percent(coverage)} because part of the audience abstained"
    return clause
