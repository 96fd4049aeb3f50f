"""Putting a new question to an audience that is built from all its reviews."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipelines.config.llm import LlmMethod
from pipelines.config.settings import MIN_ANSWERS
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.method.answerers.answers import NOT_BACKTESTED, Answer, abstained_weights
from pipelines.method.answerers.briefing import first_of_each, quotes_at
from pipelines.method.answerers.forecast.expected_error import TOO_LITTLE_HISTORY, Expected
from pipelines.method.answerers.forecast.history import Timeline
from pipelines.method.answerers.llm_engine import open_question_panel
from pipelines.method.answerers.open_questions.engine import answer_openly
from pipelines.method.answerers.open_questions.evidence import OpenEvidence, find_evidence
from pipelines.method.answerers.panel import mix
from pipelines.method.answerers.personas import Personas, build_personas
from pipelines.method.labels.codebook import build_codebook
from pipelines.method.llm.caller import Caller
from pipelines.method.llm.meter import Usage
from pipelines.method.questions.family import OpenQuestion
from pipelines.publishing.breakdown import FamilyFigures, break_down
from pipelines.publishing.history import history_of
from pipelines.publishing.trust import WeakLabels, audience_trust
from pipelines.reviews.corpus import QUOTED
from pipelines.reviews.split import all_reviews
from pipelines.reviews.training import TrainingReviews
from pipelines.scoring.archive import load_run
from pipelines.scoring.calibration import Calibration
from pipelines.scoring.leakage import Leakage
from pipelines.store.files import Document, digest

NO_RECORD = "no track record for this kind of question"
_REVIEWS_SHOWN = 6


class PersonaAnswer(Document):
    """One persona's part in an answer."""

    name: str
    weight: float
    reviews: int
    shares: list[float] | None
    abstention: str | None


class QuotedReview(Document):
    """One of the reviews that an answer rests on."""

    persona: str
    day: dt.date
    rating: int
    text: str


class FamilyAccuracy(Leakage, FamilyFigures):
    """The score on the most similar family of questions, in the newest run of the same method."""

    run_id: str
    as_of: dt.date
    calibration: Calibration | None
    """How often the ranges held, over all of that run's questions."""


class AudienceAnswer(Document):
    """An answer with its evidence and accuracy, as `hindcast ask --json` prints it."""

    audience: str
    as_of: dt.date
    simulated: bool
    engine: str
    model: str | None
    question: str
    options: list[str]
    shares: list[float] | None
    abstention: str | None
    coverage: float
    """The share of the personas' weight that answered, or 0 where there is no answer."""
    expected: Expected | None
    """The expected error against the reviews of the next `expected_days` days."""
    expected_days: int
    no_expected_reason: str | None
    evidence: int
    """How many reviews were retrieved."""
    enough_evidence: bool
    """Whether 30 or more of them could be counted as answers."""
    reading: str | None
    """How the local engine counted a review as an answer."""
    personas: list[PersonaAnswer]
    reviews: list[QuotedReview]
    accuracy: FamilyAccuracy | None
    no_accuracy_reason: str | None
    usage: Usage | None


@dataclass(frozen=True)
class _Sources:
    """What an engine answers from."""

    training: TrainingReviews
    personas: Personas
    timeline: Timeline
    evidence: OpenEvidence

    @property
    def evidence_with_text(self) -> NDArray[np.intp]:
        """The positions of the retrieved reviews that can be quoted."""
        positions = self.evidence.positions
        has_text: NDArray[np.bool_] = self.training.facts["has_text"].to_numpy()[positions]
        return positions[has_text]


@dataclass(frozen=True)
class _EngineAnswer:
    """What either engine makes of a question."""

    answer: Answer
    persona_answers: list[Answer]
    persona_weights: list[float]
    quotable: NDArray[np.intp]
    """The positions of the reviews with text that the engine drew on."""
    abstained_weight: float = 0.0
    expected: Expected | None = None
    usage: Usage | None = None


def new_question(text: str, options: Sequence[str]) -> OpenQuestion:
    """Check a user's question and options, and tidy their white space."""
    text = _tidy(text)
    options = [_tidy(option) for option in options]
    if not text:
        raise InputError(
            'The question is blank; give one, such as "How would you rate the search?".'
        )
    distinct = {option.casefold() for option in options}
    if len(options) < 2 or not all(options) or len(distinct) < len(options):
        raise InputError("A question needs two or more different options; give each with --option.")
    return OpenQuestion(id=f"ask-{digest(text, *options)}", text=text, options=tuple(options))


def _tidy(text: str) -> str:
    valid_unicode = text.encode(errors="replace").decode()
    return " ".join(valid_unicode.split())


def answer_question(
    question: OpenQuestion, evaluation: Evaluation, min_kappa: float
) -> AudienceAnswer:
    """Build the personas and let them answer. Labels with a kappa under `min_kappa` are weak."""
    method = evaluation.method
    with evaluation.locked():
        sources = _gather_sources(question, evaluation)
        if method.llm:
            result = _ask_model(question, sources, method.llm, evaluation.caller())
        else:
            result = _ask_local_engine(sources)
        reviews = _quote_reviews(sources, result.quotable[:_REVIEWS_SHOWN])

    evidence, answer = sources.evidence, result.answer
    accuracy, no_accuracy_reason = _accuracy(evaluation, evidence.family, min_kappa)
    # Without votes, the reviews only share words with the question, and cannot be counted.
    enough_evidence = evidence.votes is not None and len(evidence.positions) >= MIN_ANSWERS
    return AudienceAnswer(
        audience=evaluation.audience,
        as_of=evaluation.as_of,
        simulated=evaluation.store.manifest.simulated,
        engine=method.engine,
        model=method.llm.model if method.llm else None,
        question=question.text,
        options=list(question.options),
        shares=answer.shares,
        abstention=answer.abstention,
        coverage=1 - result.abstained_weight if answer.shares else 0,
        expected=result.expected,
        expected_days=method.test_days,
        no_expected_reason=_no_expected_reason(result, method.llm),
        evidence=len(evidence.positions),
        enough_evidence=enough_evidence,
        reading=None if method.llm else evidence.reading,
        personas=_persona_answers(sources, result),
        reviews=reviews,
        accuracy=accuracy,
        no_accuracy_reason=no_accuracy_reason,
        usage=result.usage,
    )


def _gather_sources(question: OpenQuestion, evaluation: Evaluation) -> _Sources:
    method = evaluation.method
    training = all_reviews(evaluation.corpus, evaluation.windows)
    if not len(training):
        raise InputError(
            f"{evaluation.audience} has no reviews up to {evaluation.as_of}; give a later --as-of."
        )
    codebook = build_codebook(training, method)
    personas = build_personas(training, codebook, method.persona_count)
    (evidence,) = find_evidence([question], codebook, training)
    return _Sources(training, personas, personas.timeline(training, method.test_days), evidence)


def _ask_local_engine(sources: _Sources) -> _EngineAnswer:
    local = answer_openly(sources.evidence, sources.timeline, sources.personas)
    votes = local.by_persona
    return _EngineAnswer(
        answer=local.answer,
        persona_answers=[vote.answer for vote in votes],
        persona_weights=[vote.weight for vote in votes],
        quotable=sources.evidence_with_text,
        expected=local.expected,
    )


def _ask_model(
    question: OpenQuestion, sources: _Sources, llm: LlmMethod, caller: Caller
) -> _EngineAnswer:
    panel = open_question_panel(
        [question], [sources.evidence], sources.personas, sources.training, llm, twin=False
    )
    answers, replies = panel.ask(caller)
    weights = panel.questions[0].weights.tolist()
    abstained = abstained_weights(replies, weights).get(question.id, {})

    persona_count = len(sources.personas.personas)
    persona_answers = []
    for persona in range(persona_count):
        own_replies = [reply for reply in replies if reply.persona == persona]
        persona_answers.append(mix(own_replies, np.ones(persona_count)))

    # Quote only the reviews that were in a prompt.
    with_text = sources.evidence_with_text
    in_prompts = first_of_each(with_text, sources.timeline.members, persona_count, llm.quotes)
    return _EngineAnswer(
        answer=answers["audience"][question.id],
        persona_answers=persona_answers,
        persona_weights=weights,
        quotable=with_text[np.isin(with_text, np.concatenate(in_prompts))],
        abstained_weight=abstained.get("audience", 0.0),
        usage=caller.usage(),
    )


def _no_expected_reason(result: _EngineAnswer, llm: LlmMethod | None) -> str | None:
    if result.expected:
        return None
    if result.answer.shares is None:
        return "there is no answer"
    return NOT_BACKTESTED if llm else TOO_LITTLE_HISTORY


def _persona_answers(sources: _Sources, result: _EngineAnswer) -> list[PersonaAnswer]:
    personas = sources.personas.personas
    authors = sources.timeline.members[sources.evidence.positions]
    review_counts = np.bincount(authors, minlength=len(personas))
    return [
        PersonaAnswer(
            name=persona.name,
            weight=weight,
            reviews=count,
            shares=answer.shares,
            abstention=answer.abstention,
        )
        for persona, weight, count, answer in zip(
            personas, result.persona_weights, review_counts, result.persona_answers, strict=True
        )
    ]


def _quote_reviews(sources: _Sources, positions: NDArray[np.intp]) -> list[QuotedReview]:
    quotes = quotes_at([positions], sources.training, QUOTED)
    reviews = []
    for position in positions:
        quote = quotes[position]
        persona = sources.personas.personas[sources.timeline.members[position]]
        reviews.append(
            QuotedReview(persona=persona.name, day=quote.day, rating=quote.rating, text=quote.text)
        )
    return reviews


def _accuracy(
    evaluation: Evaluation, family: str | None, min_kappa: float
) -> tuple[FamilyAccuracy | None, str | None]:
    """The audience's score on a family of questions, or else the reason that it has none."""
    if family is None:
        return None, NO_RECORD
    audience_store = evaluation.audience_store
    history = history_of(audience_store)
    # The score of another engine or model would say nothing about this answer.
    same_method = [
        point
        for point in (*history.experiments, *history.points)
        if point.method_id == evaluation.method.digest
    ]
    if not same_method:
        reason = f"{NO_RECORD}, since no run has been scored with this engine and these settings"
        return None, reason
    newest = max(same_method, key=lambda point: (point.as_of, point.measured_at))
    run = load_run(audience_store, newest.run_id)
    weak_labels = WeakLabels.of([audience_trust(audience_store, run, min_kappa)])
    for figures in break_down([run], weak_labels).families:
        if figures.family == family:
            of_run = run.model_dump(include={"run_id", "as_of", "leakage_safe", "leakage_reason"})
            calibration = run.summary.calibration
            return FamilyAccuracy(**dict(figures), **of_run, calibration=calibration), None
    return None, f"{NO_RECORD}, since the newest run asked none like it"
