"""Sentences that say how far to trust the answer to a new question, for the terminal and Python."""

from pipelines.config.settings import MIN_ANSWERS
from pipelines.operations.asking import AudienceAnswer, FamilyAccuracy
from pipelines.publishing.wording import counted, leakage_sentence, percent


def origin_sentence(answer: AudienceAnswer) -> str:
    """Who answered, and from which reviews."""
    labels = ["simulated reviews"] if answer.simulated else []
    labels.append(answer.model or f"{answer.engine} engine")
    return f"{answer.audience}, from its reviews up to {answer.as_of} ({', '.join(labels)})"


def abstention_sentence(answer: AudienceAnswer) -> str:
    return f"No answer: {(answer.abstention or '').rstrip('.')}."


def coverage_sentence(answer: AudienceAnswer) -> str:
    return (
        f"Coverage is {percent(answer.coverage)}: "
        "the rest of the audience abstained, and is left out."
    )


def evidence_sentence(answer: AudienceAnswer) -> str:
    """How many reviews are behind the answer, or that it is only the model's guess."""
    reviews = counted(answer.evidence, "review")
    if answer.enough_evidence:
        return f"From {reviews}. {answer.reading or ''}".strip()
    return (
        f"Too little evidence: {reviews} came up, and under {MIN_ANSWERS} can be counted as "
        "answers. This is the model's guess."
    )


def expected_error_sentence(answer: AudienceAnswer) -> str:
    """How far off the answer is likely to be, and how often such ranges have held."""
    expected = answer.expected
    if expected is None:
        return f"No expected error: {answer.no_expected_reason}."
    sentence = (
        f"Expected error {expected.error:.3f} (1 − NDAM), with 80% ranges, from "
        f"{expected.backtests} earlier windows and the usual miss on other apps. Both describe the "
        f"reviews of the next {counted(answer.expected_days, 'day')}, and not people who are asked."
    )
    if expected.answers < MIN_ANSWERS:
        return (
            f"{sentence} They hold only if {MIN_ANSWERS} or more answer, "
            f"and about {expected.answers:.0f} are expected to."
        )
    if answer.accuracy and answer.accuracy.calibration:
        held = percent(answer.accuracy.calibration.held)
        return f"{sentence} In the newest run such ranges held {held} of the time."
    return sentence


def accuracy_sentence(answer: AudienceAnswer) -> str:
    """How the audience scored on the most similar family of questions."""
    accuracy = answer.accuracy
    if accuracy is None:
        return f"This audience has {answer.no_accuracy_reason}."
    task = accuracy.title.lower()
    sentences = [f"On the nearest task, {task}, as of {accuracy.as_of}, {_scores(accuracy)}."]
    if accuracy.weak_labels:
        sentences.append("Its labels are weak: they agree too little with those of people.")
    if not accuracy.leakage_safe:
        sentences.append(leakage_sentence(accuracy))
    sentences.append("This answer itself has not been measured.")
    return " ".join(sentences)


def _scores(accuracy: FamilyAccuracy) -> str:
    """The scores of the audience and weighted history, on the questions that both answered."""
    coverage = f"a coverage of {percent(accuracy.coverage['audience'])}"
    compared = accuracy.compared
    if compared is None:
        return (
            f"this audience had {coverage}, "
            "and answered no question that recency-weighted history did"
        )
    if compared.questions < accuracy.questions:
        questions = (
            f"the {compared.questions:,} of {accuracy.questions:,} questions that both answered"
        )
    else:
        questions = counted(compared.questions, "question")
    return (
        f"this audience scored NDAM {compared.ndam['audience']:.3f} on {questions}, with "
        f"{coverage}; recency-weighted history scored {compared.ndam['trend_prior']:.3f}"
    )
