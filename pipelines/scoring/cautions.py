"""What a reader must be told about who answered."""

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
    if (
        method.llm
        and method.llm.knowledge_cutoff
        and method.llm.knowledge_cutoff >= holdout.test_start
    ):
        yield (
            f"The knowledge cut-off of {method.llm.model}, {method.llm.knowledge_cutoff}, is not before the test "
            f"window starts on {holdout.test_start}, so the model may have read the answers; score a later date."
        )
    asked = [reply for reply in synthetic.replies if reply.answerer == "audience"]
    answers = synthetic.by_answerer["audience"]
    if silent := [reply for reply in asked if not reply.shares and answers[reply.question].shares]:
        yield (
            f"In {len({reply.question for reply in silent})} of the answered questions, some personas abstained "
            f"({len(silent):,} of {len(asked):,} replies), so those answers speak for only part of the audience."
        )
    if method.outside and synthetic.personas_built_through >= holdout.test_start:
        yield (
            f"A pack with reviews up to {synthetic.personas_built_through} has been exported, and it holds reviews "
            "that this date hides; export and score dates from the oldest to the newest."
        )
    # An outsider chooses which questions to answer, and so could keep the alarm from sounding.
    if method.outside and (copies := near_copies(questions)) >= _SUSPICIOUS_COPIES:
        yield f"{copies} answers match the real ones almost exactly, which luck hardly ever does; look for a leak."
    if method.outside and leak_alarm(questions).ratio is None:
        yield f"It answered too few questions for the leak alarm, which needs {LEAST_QUESTIONS}; ask it for more."
