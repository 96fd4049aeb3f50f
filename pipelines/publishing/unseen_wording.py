"""The verdict on new questions in words, for the pages and the terminal."""

from pipelines.publishing.trial_wording import BUILTIN, accuracy
from pipelines.publishing.wording import counted, percent, signed, signed_span
from pipelines.scoring.findings import Finding
from pipelines.scoring.pooling import LEAST_WINDOWS
from pipelines.scoring.unseen.conclusion import LEAST_THEMES, UnseenConclusion

BASELINE = "counting other topics"
NOT_MEASURED = "On new questions, it has not been measured yet."
HOW = (
    "Each theme in turn is removed from the earlier reviews, and the audience predicts how the "
    "hidden reviews that mention it will rate. The baseline counts the reviews of the other themes."
)

_CLAIMS: dict[Finding, str] = {
    "beats": f"it beats {BASELINE}",
    "barely beats": f"it beats {BASELINE} by too little to matter",
    "no better": f"it is no better than {BASELINE}",
    "the same": f"it is the same as {BASELINE}",
    "loses": f"it loses to {BASELINE}",
    "not enough evidence": f"there is not enough evidence yet that it beats {BASELINE}",
}


def verdict_sentence(conclusion: UnseenConclusion | None) -> str:
    if conclusion is None:
        return NOT_MEASURED
    return f"On new questions, {_CLAIMS[conclusion.finding]}."


def evidence(conclusion: UnseenConclusion) -> str:
    """The two scores, and how sure the lead is."""
    ndam = conclusion.ndam
    scores = (
        f"With a topic’s reviews removed, it scored {ndam['audience']:.3f} against "
        f"{ndam['other_topics']:.3f} over {_extent(conclusion)}"
    )
    if conclusion.coverage < 1:
        scores += f", with a coverage of {percent(conclusion.coverage)}"
    if conclusion.interval is None:
        scores += f". A verdict needs {LEAST_WINDOWS} windows and {LEAST_THEMES} themes."
    else:
        interval = signed_span(conclusion.interval)
        scores += f": a lead of {signed(conclusion.lead)} (95% interval {interval})."
    return f"{scores} {_stronger_baseline(conclusion)}".rstrip()


def _stronger_baseline(conclusion: UnseenConclusion) -> str:
    """A sentence for when the baseline that the verdict is not against did best of the three."""
    overall, ours, other = (
        conclusion.ndam[name] for name in ("overall", "audience", "other_topics")
    )
    if overall is None or ours is None or other is None or overall <= max(ours, other):
        return ""
    return f"Simply counting all other reviews did better, with {overall:.3f}."


def references(conclusion: UnseenConclusion) -> str:
    """How far the score is from what the removed reviews, and the true shares, would give."""
    limit = f"knowing the true shares {conclusion.noise_limit:.3f}"
    sighted = conclusion.ndam["sighted"]
    if sighted is None:
        return f"For scale, one would score by {limit}."
    return f"Counting the removed reviews would score {sighted:.3f}, and {limit}."


def entrant_sentence(conclusion: UnseenConclusion) -> str:
    """A trial entrant's result on the withheld themes."""
    ours, baseline = _accuracies(conclusion)
    verdict = "too few for a verdict"
    if conclusion.interval:
        verdict = f"so {_CLAIMS[conclusion.finding]}"
    coverage = (
        f" Its coverage was {percent(conclusion.coverage)}." if conclusion.coverage < 1 else ""
    )
    return (
        f"On the withheld themes it scored {ours}, and {BASELINE} {baseline}, in "
        f"{counted(conclusion.questions, 'question')}: {verdict}.{coverage} This is unverified, "
        "since those reviews may be public, and plays no part in the decision."
    )


def builtin_sentence(conclusion: UnseenConclusion) -> str:
    ours, baseline = _accuracies(conclusion)
    return f"On the withheld themes, {BUILTIN} scored {ours}, and {BASELINE} {baseline}."


def _accuracies(conclusion: UnseenConclusion) -> tuple[str, str]:
    ours, baseline = conclusion.ndam["audience"], conclusion.ndam["other_topics"]
    assert ours is not None
    assert baseline is not None
    return accuracy(ours), accuracy(baseline)


def _extent(conclusion: UnseenConclusion) -> str:
    windows = counted(conclusion.windows, "window")
    if len(conclusion.by_audience) == 1:
        return windows
    if conclusion.audiences == 1:
        (name,) = (name for name, own in conclusion.by_audience.items() if own.interval)
        return f"{windows} of {name}"
    return f"{windows} of {conclusion.audiences:,} audiences"
