"""The warnings that a run carries about its answerer: possible leaks and partial answers."""

from collections.abc import Iterator, Sequence

from pipelines.config.settings import Method
from pipelines.method.answerers.answers import SyntheticAnswers
from pipelines.reviews.windows import Holdout
from pipelines.scoring.leak_alarm import LEAST_QUESTIONS, leak_alarm, near_copies
from pipelines.scoring.question_scores import ScoredQuestion

_SUSPICIOUS_COPIES = 3


def cautions(
    method: Method,
    holdout: Holdout,
    synthetic: SyntheticAnswers,
    questions: Sequence[ScoredQuestion],
) -> Iterator[str]:
    """Yield one sentence for each warning that applies."""
    llm = method.llm
    if llm and llm.knowledge_cutoff and llm.knowledge_cutoff >= holdout.test_start:
        yield (
            f"The knowledge cut-off of {llm.model}, {llm.knowledge_cutoff}, is not before the "
            f"test window starts on {holdout.test_start}, so the model may have read the answers; "
            "score a later date."
        )

    replies = [reply for reply in synthetic.replies if reply.answerer == "audience"]
    answers = synthetic.by_answerer["audience"]
    abstained = [reply for reply in replies if not reply.shares and answers[reply.question].shares]
    if abstained:
        partly_answered = {reply.question for reply in abstained}
        yield (
            f"In {len(partly_answered)} of the answered questions, some personas abstained "
            f"({len(abstained):,} of {len(replies):,} replies), "
            "so those answers speak for only part of the audience."
        )

    if method.outside:
        yield from _outside_audience_cautions(holdout, synthetic, questions)


def _outside_audience_cautions(
    holdout: Holdout, synthetic: SyntheticAnswers, questions: Sequence[ScoredQuestion]
) -> Iterator[str]:
    if synthetic.personas_built_through >= holdout.test_start:
        yield (
            f"A pack with reviews up to {synthetic.personas_built_through} has been exported, "
            "and it holds reviews that this date hides; "
            "export and score dates from the oldest to the newest."
        )
    # An outside audience chooses which questions to answer, so it could evade the leak alarm.
    copies = near_copies(questions)
    if copies >= _SUSPICIOUS_COPIES:
        yield (
            f"{copies} answers match the real ones almost exactly, which luck hardly ever does; "
            "look for a leak."
        )
    if leak_alarm(questions).ratio is None:
        yield (
            f"It answered too few questions for the leak alarm, which needs {LEAST_QUESTIONS}; "
            "ask it for more."
        )
