"""An answer in words, which are the same in the terminal, in Python and in the app."""

from pipelines.config.settings import MIN_ANSWERS
from pipelines.method.answerers.forecast.expected_error import Expected
from pipelines.operations.asking.answer import (
    AudienceAnswer,
    FamilyAccuracy,
    OptionCount,
    PersonaAnswer,
    RelatedReviews,
)
from pipelines.publishing import unseen_wording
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


def reading_sentence(answer: AudienceAnswer) -> str:
    return f"How it was read: {answer.reading}"


def columns_sentence(answer: AudienceAnswer) -> str:
    """What the shares, the counts and the trend each cover, since they can differ."""
    trend = (
        f"The trend is from the {answer.expected_days} days before to the last "
        f"{answer.expected_days}."
    )
    if answer.model:
        return f"Shares are of the reviews that the model found to answer. {trend}"
    return f"Shares count recent reviews most, and the counts cover all time. {trend}"


def range_of(expected: Expected, option: int) -> str:
    return f"{percent(expected.low[option])} to {percent(expected.high[option])}"


def trend_of(count: OptionCount) -> str:
    trend = count.trend
    if trend is None:
        return "too few to tell"
    change = f"{percent(trend.before)} to {percent(trend.after)}"
    return change if trend.direction == "steady" else f"{trend.direction}, {change}"


def option_heading(count: OptionCount) -> str:
    """An option, with what it was taken to mean and how many reviews count for it."""
    searched = f", read as {count.searched}" if count.searched else ""
    return f"{count.option}{searched} ({counted(count.reviews, 'review')})"


def related_sentence(related: RelatedReviews) -> str:
    themes = f" Their main themes: {', '.join(related.themes)}." if related.themes else ""
    return (
        f"Related: {counted(related.reviews, 'review')} on {related.searched}, with a mean rating "
        f"of {related.mean_rating:.1f}.{themes}"
    )


def answering_personas(answer: AudienceAnswer) -> list[PersonaAnswer]:
    """Those with enough reviews for an answer of their own, the heaviest first."""
    return sorted((each for each in answer.personas if each.shares), key=lambda each: -each.weight)


def first_choice(persona: PersonaAnswer, answer: AudienceAnswer) -> str:
    share, option = max(zip(persona.shares or [], answer.options, strict=True))
    return f"{option}, {percent(share)}"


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
    """How the audience scored on new topics, or else on the most similar family of questions."""
    accuracy, unseen = answer.accuracy, answer.unseen_accuracy
    if unseen:
        verdict, evidence = unseen_wording.verdict_sentence(unseen), unseen_wording.evidence(unseen)
        caveat = (
            "That is for topics which people did go on to write about, and this may not be one."
        )
        parts = (verdict, evidence, leakage_sentence(unseen), caveat)
        return " ".join(filter(None, parts))
    if accuracy is None:
        return f"This audience has {answer.no_accuracy_reason}."
    task = accuracy.title.lower()
    sentences = [
        f"This topic has a history. On the nearest task, {task}, as of {accuracy.as_of}, "
        f"{_scores(accuracy)}."
    ]
    if accuracy.weak_labels:
        sentences.append("Its labels are weak: they agree too little with those of people.")
    if not accuracy.leakage_safe:
        sentences.append(leakage_sentence(accuracy))
    sentences.append("That measures the forecast of such counts, and not how this was read.")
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
