"""Answering a question: by counting the reviews that bear on it, or as a new topic."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipelines.config.settings import MIN_ANSWERS, Method
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.method.answerers.answers import Answer
from pipelines.method.answerers.forecast.expected_error import TOO_LITTLE_HISTORY, Expected
from pipelines.method.answerers.forecast.history import Timeline
from pipelines.method.answerers.open_questions.engine import (
    PersonaVote,
    answer_openly,
    count_plainly,
)
from pipelines.method.answerers.open_questions.evidence import EvidenceFinder
from pipelines.method.answerers.open_questions.judging import judge_reviews
from pipelines.method.answerers.open_questions.reading import UnanswerableError
from pipelines.method.answerers.open_questions.votes import NewTopic, OpenEvidence
from pipelines.method.answerers.personas import Personas, build_personas
from pipelines.method.answerers.unseen.engine import answer_locally, ask_panel, panel_for
from pipelines.method.labels.codebook import build_codebook
from pipelines.method.llm.meter import Usage
from pipelines.method.questions.family import OpenQuestion
from pipelines.method.questions.registry import FAMILIES
from pipelines.method.questions.theme_rating import rating_question
from pipelines.operations.asking.accuracy import family_accuracy, unseen_accuracy
from pipelines.operations.asking.answer import AudienceAnswer, Kind, PersonaAnswer
from pipelines.operations.asking.details import Details
from pipelines.reviews.split import all_reviews
from pipelines.store.files import digest

LONGEST_TEXT = 500
MOST_OPTIONS = 30


@dataclass(frozen=True)
class _Result:
    """What an engine makes of a question."""

    evidence: OpenEvidence
    answer: Answer
    kind: Kind = "history"
    by_persona: Sequence[PersonaVote] = ()
    expected: Expected | None = None
    no_expected_reason: str = TOO_LITTLE_HISTORY
    usage: Usage | None = None


def new_question(text: str, options: Sequence[str]) -> OpenQuestion:
    """Check a user's question and options, and tidy their white space. It may have no options."""
    if len(options) > MOST_OPTIONS or any(len(each) > LONGEST_TEXT for each in (text, *options)):
        raise InputError(
            f"A question can have {MOST_OPTIONS} options, and it and each of them "
            f"{LONGEST_TEXT} characters; shorten it."
        )
    text = _tidy(text)
    options = [_tidy(option) for option in options]
    if not text:
        raise InputError(
            'The question is blank; give one, such as "How would you rate the search?".'
        )
    distinct = {option.casefold() for option in options}
    if len(options) == 1 or not all(options) or len(distinct) < len(options):
        raise InputError(
            "A question needs two or more different options, or none; give each with --option."
        )
    return OpenQuestion(id=f"ask-{digest(text, *options)}", text=text, options=tuple(options))


def _tidy(text: str) -> str:
    valid_unicode = text.encode(errors="replace").decode()
    return " ".join(valid_unicode.split())


def answer_question(
    question: OpenQuestion, evaluation: Evaluation, local_method: Method, min_kappa: float
) -> AudienceAnswer:
    """Answer from every review up to the date. Labels with a kappa under `min_kappa` are weak.

    `local_method` answers in a language model's place where the reviews' ratings are the votes.
    """
    with evaluation.locked():
        training = all_reviews(evaluation.corpus, evaluation.windows)
        if not len(training):
            raise InputError(
                f"{evaluation.audience} has no reviews up to {evaluation.as_of}; "
                "give a later --as-of."
            )
        method = evaluation.method
        finder = EvidenceFinder(build_codebook(training, method), training)
        personas = build_personas(training, finder.codebook, method.persona_count)
        timeline = personas.timeline(training, method.test_days)
        question, evidence = _find_evidence(question, finder, personas, timeline)
        result = _answer(question, evidence, finder, personas, timeline, evaluation)
        if result.usage is None:
            evaluation = dataclasses.replace(evaluation, method=local_method)
        names = [persona.name for persona in personas.personas]
        details = Details(question, result.evidence, finder, names, timeline.members)
        return _describe(result, details, evaluation, min_kappa)


def _find_evidence(
    question: OpenQuestion, finder: EvidenceFinder, personas: Personas, timeline: Timeline
) -> tuple[OpenQuestion, OpenEvidence]:
    """The question, with options if it had none, and the local engine's evidence for it."""
    if question.options:
        return question, finder.find(question)
    try:
        options = finder.options_for(question.text)
    except UnanswerableError as reason:
        return question, finder.related(question, str(reason))
    question = question.model_copy(update={"options": tuple(options)})
    evidence = finder.find(question)
    shares = answer_openly(evidence, timeline, personas).answer.shares
    if not (shares and evidence.option_matches):
        return question, evidence
    ranked = tuple(options[at] for at in np.argsort(-np.array(shares), kind="stable"))
    question = question.model_copy(update={"options": ranked})
    return question, finder.find(question)


def _answer(
    question: OpenQuestion,
    evidence: OpenEvidence,
    finder: EvidenceFinder,
    personas: Personas,
    timeline: Timeline,
    evaluation: Evaluation,
) -> _Result:
    llm = evaluation.method.llm
    if evidence.new_topic and len(evidence.positions) < MIN_ANSWERS:
        return _answer_as_new(question, evidence, evidence.new_topic, finder, evaluation)
    needs_no_judging = evidence.family is not None and FAMILIES[evidence.family].by_rating
    if llm is None or needs_no_judging or not question.options:
        local = answer_openly(evidence, timeline, personas)
        return _Result(evidence, local.answer, "history", local.by_persona, local.expected)

    caller = evaluation.caller()
    judged = judge_reviews(question, finder, llm.model, caller)
    counted = count_plainly(judged.evidence, timeline.members, len(personas.personas))
    return _Result(
        judged.evidence,
        counted.answer.model_copy(update={"abstained_weight": judged.refused_share}),
        by_persona=counted.by_persona,
        no_expected_reason="only the local engine's counts are tested on earlier windows",
        usage=caller.usage(),
    )


def _answer_as_new(
    question: OpenQuestion,
    evidence: OpenEvidence,
    new: NewTopic,
    finder: EvidenceFinder,
    evaluation: Evaluation,
) -> _Result:
    """Forecast the ratings as `backtest --unseen` does, so that its scores apply to the answer."""
    training, method = finder.training, evaluation.method
    blind = training.take(np.delete(np.arange(len(training)), evidence.positions))
    usage = None
    if method.llm:
        text = rating_question(new.topic, finder.codebook)
        rating = OpenQuestion(id=question.id, text=text, options=tuple(map(str, training.scale)))
        caller = evaluation.caller()
        answer = ask_panel(panel_for(rating, new.topic, blind, method), caller)
        usage = caller.usage()
    else:
        answer = answer_locally(new.topic, blind)
    if answer.shares:
        answer = answer.model_copy(update={"shares": (answer.shares @ new.spread).tolist()})
    source = "the model's guess" if method.llm else "a forecast from reviews with similar words"
    reading = (
        f"“{new.topic.label}” is a new topic, with {len(evidence.positions)} of the {MIN_ANSWERS} "
        f"reviews that a count needs. This is {source}, of how those who mention it would rate."
    )
    return _Result(
        dataclasses.replace(evidence, reading=reading),
        answer,
        "new",
        no_expected_reason="a new topic has no earlier windows",
        usage=usage,
    )


def _describe(
    result: _Result, details: Details, evaluation: Evaluation, min_kappa: float
) -> AudienceAnswer:
    """The answer with its evidence, and with the accuracy that was measured for its kind."""
    evidence, answer, method = result.evidence, result.answer, evaluation.method
    is_answered = answer.shares is not None
    accuracy, unseen = None, None
    no_accuracy_reason: str | None = "no answer to be accurate about"
    if is_answered and result.kind == "new":
        unseen, no_accuracy_reason = unseen_accuracy(evaluation)
    elif is_answered:
        accuracy, no_accuracy_reason = family_accuracy(evaluation, evidence.family, min_kappa)
    no_expected_reason = result.no_expected_reason if is_answered else "there is no answer"
    return AudienceAnswer(
        audience=evaluation.audience,
        as_of=evaluation.as_of,
        simulated=evaluation.store.manifest.simulated,
        engine=method.engine,
        model=method.llm.model if method.llm else None,
        question=details.question.text,
        options=list(details.question.options),
        kind=result.kind if is_answered else None,
        shares=answer.shares,
        abstention=answer.abstention,
        coverage=1 - answer.abstained_weight if is_answered else 0,
        expected=result.expected,
        expected_days=method.test_days,
        no_expected_reason=None if result.expected else no_expected_reason,
        evidence=len(evidence.positions),
        enough_evidence=evidence.votes is not None and len(evidence.positions) >= MIN_ANSWERS,
        reading=None if evidence.votes is None else evidence.reading,
        counts=details.counts(method.test_days),
        personas=[
            PersonaAnswer(
                name=name,
                weight=vote.weight,
                reviews=vote.reviews,
                shares=vote.answer.shares,
                abstention=vote.answer.abstention,
            )
            for name, vote in zip(details.authors, result.by_persona, strict=False)
        ],
        reviews=details.quotes(),
        related=None if is_answered else details.related(),
        suggestion=None if is_answered else details.suggestion(),
        accuracy=accuracy,
        unseen_accuracy=unseen,
        no_accuracy_reason=no_accuracy_reason,
        usage=result.usage,
    )
