"""A trial in plain words, which are the same on its page, in the terminal and in its alert.

Vendors state their accuracy as a percentage, so NDAM is one here too, and a lead is in points.
"""

import datetime as dt
from typing import NamedTuple

from pipelines.comparisons.trials.record import Part, TrialRecord
from pipelines.comparisons.trials.result import Decision, EntryResult, TrialResult
from pipelines.comparisons.trials.rounds import RoundResult, WindowResult
from pipelines.comparisons.trials.sensitivity import Sensitivity
from pipelines.publishing.wording import counted, day, names, percent
from pipelines.scoring.findings import WORTHWHILE_LEAD
from pipelines.scoring.intervals import LEAST_WEEKS
from pipelines.scoring.pooling import LEAST_WINDOWS, PooledLead

BUILTIN = "Hindcast’s own audience"
HISTORY = "History alone"
LIMIT = "A perfect forecast"
ACCURACY_EXPLAINED = (
    "Accuracy is NDAM: how much the predicted answers overlap the real ones. History means simply "
    "counting the earlier reviews, with recent ones counting most, which costs nothing."
)
WHAT_A_SEAL_PROVES = (
    "A seal shows whoever runs this trial that an entry has not changed since it was stored, "
    "before the reviews were written. An entrant can check its hashes against its own receipt. "
    "The time is from the organiser’s own clock, so it proves nothing to anyone else, unless they "
    "were given the hashes before the window began."
)
SCREENING_CAUTION = (
    "This is a screening, and is unverified: the hidden reviews had been written, and an entrant "
    "may have read them. It can rule an entrant out, and never in."
)
DECISIONS: dict[Decision, str] = {
    "buy": "Buy",
    "don't buy": "Don’t buy",
    "can't tell yet": "Can’t tell yet",
}
_TOO_CLOSE = (
    "Its answers are closer to the real ones than even a perfect forecast usually gets. Make sure "
    "that it could not have seen the reviews."
)


class ScoreRow(NamedTuple):
    """A line of the page's chart. `marker` is the class of its symbol."""

    name: str
    ndam: float
    marker: str
    claim: float | None = None
    note: str = ""


def accuracy(ndam: float) -> str:
    return f"{ndam:.1%}"


def claimed(claim: float) -> str:
    return f"{100 * claim:g}%"


def points(lead: float) -> str:
    """A lead in percentage points, with its sign."""
    return f"{100 * lead:+.1f}".replace("-", "−") if round(lead, 3) else "0.0"


def moment(time: dt.datetime) -> str:
    return f"{day(time)}, {time:%H:%M:%S} UTC"


def headline(result: TrialResult) -> str:
    """Each decision with its entrants or, until there is a score, when there will be one."""
    if result.builtin:
        return decisions(result) or "No entrant has a score yet."
    if any(round_.stage == "over" for round_ in result.rounds):
        return "No result: the window has not been scored."
    return f"No result yet: {counted(result.rounds[0].days_left, 'day')} to go."


def decisions(result: TrialResult) -> str:
    """A sentence for each decision, with every entrant that has been judged and gets it."""
    sentences = []
    for decision, words in DECISIONS.items():
        entrants = [
            each.name for each in result.entries if each.is_judged and each.decision == decision
        ]
        if entrants:
            sentences.append(f"{words}: {', '.join(entrants)}.")
    return " ".join(sentences)


def announcement(result: TrialResult) -> str:
    """The decisions, with whatever casts doubt on them or has kept a window from being scored."""
    sentences = [decisions(result)]
    for entry in result.entries:
        if entry.record and entry.record.is_suspiciously_close:
            sentences.append(f"{entry.name}: {_TOO_CLOSE}")
    for round_ in result.rounds:
        for window in round_.windows:
            if window.no_score_reason:
                sentences.append(f"Round {round_.number} has no scores for {window.audience}.")
    return " ".join(filter(None, sentences)) or "Nobody entered."


def score_rows(result: TrialResult, builtin: TrialRecord) -> list[ScoreRow]:
    """The references, and the entrants that were scored in the same windows, best first."""
    rows = [
        ScoreRow(BUILTIN, builtin.ndam, "dot", note="free, for comparison"),
        ScoreRow(HISTORY, builtin.history_ndam, "square"),
        ScoreRow(LIMIT, builtin.noise_limit, "limit", note="real reviews are too noisy for 100%"),
    ]
    for entry in result.entries:
        if entry.rank and entry.record:
            coverage = entry.record.conclusion.coverage
            note = f"answered {percent(coverage)}" if coverage < 1 else ""
            rows.append(ScoreRow(entry.name, entry.record.ndam, "dot ours", entry.claim, note))
    return sorted(rows, key=lambda row: -row.ndam)


def task(result: TrialResult) -> str:
    """What the entrants had to do, and what they are judged against."""
    audiences = names(result.audiences)
    scored = [window for each in result.rounds for window in each.windows if window.leaderboard]
    if scored:
        reviews = counted(sum(window.test_reviews or 0 for window in scored), "review")
        when = "before they were written" if result.sealed else "without being shown them"
        first = f"The entrants predicted what {reviews} of {audiences} would say, {when}."
    else:
        which = "future" if result.sealed else "hidden"
        first = f"Each entrant predicts what the {which} reviews of {audiences} say."
    return f"{first} To be worth buying, one must beat simply counting the earlier reviews."


def reason(entry: EntryResult) -> str:
    """Why the entrant gets its decision."""
    if entry.record is None:
        return "It has no score." if entry.refused_rounds else "It has no score yet."
    overall = entry.record.conclusion.overall
    if overall is None:
        return "It answered none of the questions that were scored."
    sentences = [_finding(overall), _lead(overall)]
    if overall.finding == "beats" and not entry.leakage_safe:
        sentences[0] = "It scored above history, but it may have read these reviews."
        sentences.append("Only a sealed trial can confirm that.")
    elif overall.finding == "beats" and entry.decision != "buy":
        sentences[0] = "It beat history, but only on the questions that it chose to answer."
    elif entry.verdict == "no better" and overall.finding == "not enough evidence":
        distance = 100 * (entry.record.distance or 0)
        sentences = [
            f"It is no better than history. Its answers differ from history’s by {distance:.1f} "
            "points, so it could not lead by a whole point whatever the reviews said."
        ]
    elif overall.finding == "not enough evidence":
        sentences.append(_what_would_decide(overall))
    return " ".join(sentences)


def cautions(entry: EntryResult) -> list[str]:
    """What a buyer should know before trusting the entrant's figures."""
    sentences = []
    if entry.refused_rounds:
        sentences.append(
            f"Answers that it gave in {_rounds(entry.refused_rounds)} were not scored, since no "
            "honest prediction is so close to the real ones. Find out whether it saw the reviews."
        )
    elif entry.leakage_safe is False:
        sentences.append(f"Its score may flatter: {entry.leakage_reason}.")
    if entry.record and entry.record.is_suspiciously_close:
        sentences.append(_TOO_CLOSE)
    if entry.missed_rounds and entry.is_judged:
        sentences.append(
            f"It did not enter {_rounds(entry.missed_rounds)}, and is judged on fewer reviews."
        )
    return sentences


def claim_sentence(entry: EntryResult) -> str:
    if entry.claim is None:
        return ""
    claim = f"Its claim of {claimed(entry.claim)}"
    if entry.claim_ndam is None or entry.record is None:
        return f"{claim} has not been tested yet."
    scored = f"it scored {accuracy(entry.claim_ndam)}"
    if entry.claim_ndam != entry.ndam:
        scored += " in the rounds since it made the claim"
    if not entry.claim_holds:
        sentence = f"{claim} did not hold: {scored}."
    elif entry.leakage_safe:
        sentence = f"{claim} held: {scored}."
    else:
        sentence = f"{claim} held, unverified: {scored}."
    if entry.record.history_ndam >= entry.claim:
        return f"{sentence} History alone reaches that claim too."
    if entry.record.noise_limit < entry.claim and not entry.claim_holds:
        limit = accuracy(entry.record.noise_limit)
        return f"{sentence} With so few reviews, even a perfect forecast would score about {limit}."
    return sentence


def score_sentence(entry: EntryResult) -> str:
    if entry.record is None:
        return ""
    record = entry.record
    coverage = percent(record.conclusion.coverage)
    scores = (
        f"It scored {accuracy(record.ndam)}, and history alone {accuracy(record.history_ndam)}."
    )
    if record.conclusion.coverage == 1:
        return f"{scores} It answered every question."
    if record.conclusion.answered_share < 1:
        return f"{scores} It gave {coverage} of the answers, and an unanswered question scores 0."
    return f"{scores} Part of its audience abstained, so it gave {coverage} of the answers."


def better_and_worse(record: TrialRecord) -> list[tuple[str, str]]:
    """Headings with the tasks and audiences on each side of history, and their leads in points."""
    parts = [(part.title.lower(), part) for part in record.by_task]
    if len(record.by_audience) > 1:
        parts += [(f"reviews of {part.title}", part) for part in record.by_audience]
    better = [(title, part) for title, part in parts if part.lead >= WORTHWHILE_LEAD]
    worse = [(title, part) for title, part in parts if part.lead <= -WORTHWHILE_LEAD]
    worse.sort(key=lambda each: each[1].lead)
    return [("Better than history on", _listed(better)), ("Worse than history on", _listed(worse))]


def stage(round_: RoundResult, *, sealed: bool) -> str:
    """Where a round has got to."""
    result_due = f"The result is due on {day(round_.scored_on)}."
    if round_.stage == "open":
        return f"Entries close as {day(round_.first_day)} begins, at 00:00 UTC. {result_due}"
    if round_.stage == "running":
        return f"Entries are closed, and the reviews are coming in. {result_due}"
    if round_.stage == "waiting":
        return f"The window has ended, and late reviews are awaited. {result_due}"
    return "It is over." if sealed else "It still takes entries."


def window_progress(window: WindowResult) -> str:
    if window.no_score_reason:
        return window.no_score_reason
    if window.questions_ready is None or window.test_reviews is None:
        return f"{counted(window.questions, 'question')}; no answers counted yet."
    reviews = counted(window.test_reviews, "review")
    ready = f"{window.questions_ready:,} of {counted(window.questions, 'question')}"
    if window.leaderboard:
        return f"{reviews}; {ready} had {window.min_answers} answers or more, and were scored."
    return f"{reviews} so far; {ready} have the {window.min_answers} answers that they need."


def sensitivity_sentences(estimate: Sensitivity, test_days: int) -> list[str]:
    """How small a lead the trial can detect, and what would sharpen it."""
    sentences = []
    if estimate.thin_audiences:
        sentences.append(
            f"The last {counted(test_days, 'day')} of {names(estimate.thin_audiences)} had too few "
            "reviews to score; a longer window may have enough."
        )
    if estimate.history_ndam is None or estimate.noise_limit is None:
        return sentences
    room = max(0.0, estimate.noise_limit - estimate.history_ndam)
    sentences.append(
        f"In the last window of this length, {counted(estimate.expected_questions, 'question')} "
        f"had enough answers. History alone scored {accuracy(estimate.history_ndam)}, and a "
        f"perfect forecast would have scored about {accuracy(estimate.noise_limit)}."
    )
    rounds = "one round" if estimate.rounds == 1 else f"{estimate.rounds} rounds"
    if estimate.smallest_lead is None:
        sentences.append(
            f"With under {LEAST_WEEKS} weeks of reviews in a window, there is no verdict until "
            f"round {LEAST_WINDOWS}. A window of {7 * LEAST_WEEKS} days or more can give one."
        )
    else:
        sentences.append(
            f"After {rounds}, a verdict needs a lead or a loss of about "
            f"{100 * estimate.smallest_lead:.1f} points against history."
        )
        if estimate.smallest_lead > room:
            sentences.append(
                f"Only {100 * room:.1f} points were there to win, so expect this to expose a weak "
                "entrant, and not yet to confirm a good one."
            )
    sentences.append(
        f"More rounds sharpen it: after {estimate.sharper_rounds}, about "
        f"{100 * estimate.sharper_lead:.1f} points will do, or less if the lead is steady. "
        "Shorter windows get there sooner. More audiences make it broader, and no sharper."
    )
    return sentences


def _finding(overall: PooledLead) -> str:
    return {
        "beats": "It beat history.",
        "barely beats": "It beat history by too little to matter.",
        "no better": "It was no better than history.",
        "the same": "It gave the same answers as history.",
        "loses": "It did worse than history.",
        "not enough evidence": "There is not enough evidence that it beats history.",
    }[overall.finding]


def _lead(overall: PooledLead) -> str:
    if overall.finding == "the same":
        return "You can have those for nothing."
    lead = f"Over {counted(overall.windows, 'window')}, its lead was {points(overall.lead)} points"
    if overall.interval is None:
        return f"{lead}, on too few weeks to say how much of that is luck."
    low, high = overall.interval
    return f"{lead}; allowing for luck, from {points(low)} to {points(high)}."


def _what_would_decide(overall: PooledLead) -> str:
    if overall.fewest_windows < LEAST_WINDOWS or not overall.more_windows:
        return "More rounds would narrow that."
    if overall.more_windows > 40:
        return "It would take a great many more rounds to decide."
    return f"About {counted(overall.more_windows, 'more round')} may decide."


def _rounds(numbers: list[int]) -> str:
    return f"round{'s' if len(numbers) > 1 else ''} {names(list(map(str, numbers)))}"


def _listed(parts: list[tuple[str, Part]]) -> str:
    listed = "; ".join(f"{title} ({points(part.lead)})" for title, part in parts)
    return listed or "nothing, by a point or more"
