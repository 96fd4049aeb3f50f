"""Putting a new question to an audience that is built from all its reviews."""

import datetime as dt
from collections.abc import Sequence

import numpy as np

from pipelines.config.settings import MIN_ANSWERS
from pipelines.errors import InputError
from pipelines.evaluation.context import Evaluation
from pipelines.method.answerers.answers import NOT_BACKTESTED, abstained_weights
from pipelines.method.answerers.briefing import first_of_each, quotes_at
from pipelines.method.answerers.forecast.expected_error import TOO_LITTLE_HISTORY, Expected
from pipelines.method.answerers.llm_engine import open_question_panel
from pipelines.method.answerers.open_questions.engine import answer_openly
from pipelines.method.answerers.open_questions.evidence import find_evidence
from pipelines.method.answerers.panel import mix
from pipelines.method.answerers.personas import build_personas
from pipelines.method.labels.codebook import build_codebook
from pipelines.method.llm.meter import Usage
from pipelines.method.questions.family import OpenQuestion
from pipelines.publishing.breakdown import FamilyFigures, break_down
from pipelines.publishing.history import history_of
from pipelines.publishing.trust import Marks, audience_trust
from pipelines.reviews.corpus import QUOTED
from pipelines.reviews.split import all_reviews
from pipelines.scoring.archive import load_run
from pipelines.scoring.calibration import Calibration
from pipelines.scoring.leakage import Leakage
from pipelines.store.files import Document, digest

NO_RECORD = "no track record for this kind of question"
_SHOWN = 6


class PersonaAnswer(Document):
    name: str
    weight: float
    reviews: int
    shares: list[float] | None
    abstention: str | None


class Review(Document):
    persona: str
    day: dt.date
    rating: int
    text: str


class Accuracy(Leakage, FamilyFigures):
    """On the nearest family, in the newest run of the same method."""

    run_id: str
    as_of: dt.date
    calibration: Calibration | None
    """Of all that run's questions."""


class AskResult(Document):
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
    """The share of the personas' weight that `shares` speaks for, or 0 where there is no answer."""
    expected: Expected | None
    """Against the reviews of the next `expected_days`, counted as these were."""
    expected_days: int
    no_expected_reason: str | None
    evidence: int
    """How many reviews were retrieved."""
    enough_evidence: bool
    """Whether 30 or more of them could be counted as answers."""
    reading: str | None
    personas: list[PersonaAnswer]
    reviews: list[Review]
    accuracy: Accuracy | None
    no_accuracy_reason: str | None
    usage: Usage | None


def new_question(text: str, options: Sequence[str]) -> OpenQuestion:
    text, *tidy = (
        " ".join(each.encode(errors="replace").decode().split()) for each in (text, *options)
    )
    if not text:
        raise InputError(
            'The question is blank; give one, such as "How would you rate the search?".'
        )
    if len(tidy) < 2 or not all(tidy) or len({option.casefold() for option in tidy}) < len(tidy):
        raise InputError("A question needs two or more different options; give each with --option.")
    return OpenQuestion(id=f"ask-{digest(text, *tidy)}", text=text, options=tuple(tidy))


def ask(question: OpenQuestion, evaluation: Evaluation, min_kappa: float) -> AskResult:
    method, usage, expected, abstained = evaluation.method, None, None, 0.0
    with evaluation.locked():
        training = all_reviews(evaluation.corpus, evaluation.windows)
        if not len(training):
            raise InputError(
                f"{evaluation.audience} has no reviews up to {evaluation.as_of}; give a later --as-of."
            )
        codebook = build_codebook(training, method)
        personas = build_personas(training, codebook, method.persona_count)
        (found,), timeline = (
            find_evidence([question], codebook, training),
            personas.timeline(training, method.test_days),
        )
        members, size = timeline.members, len(personas.personas)
        worded = found.positions[training.facts["has_text"].to_numpy()[found.positions]]
        if method.llm:
            panel, caller = (
                open_question_panel(
                    [question], [found], personas, training, method.llm, twin=False
                ),
                evaluation.caller(),
            )
            answers, replies = panel.ask(caller)
            answer, weights, usage = (
                answers["audience"][question.id],
                panel.sittings[0].weights,
                caller.usage(),
            )
            abstained = (
                abstained_weights(replies, weights.tolist())
                .get(question.id, {})
                .get("audience", 0.0)
            )
            voices = [
                mix([each for each in replies if each.persona == at], np.ones(size))
                for at in range(size)
            ]
            worded = worded[
                np.isin(
                    worded, np.concatenate(first_of_each(worded, members, size, method.llm.quotes))
                )
            ]
        else:
            local = answer_openly(found, timeline, personas)
            answer, expected, voices = (
                local.answer,
                local.expected,
                [voice.answer for voice in local.voices],
            )
            weights = np.array([voice.weight for voice in local.voices])
        quotes = quotes_at([worded[:_SHOWN]], training, QUOTED)
    accuracy, reason = _accuracy(evaluation, found.family, min_kappa)
    counts = np.bincount(members[found.positions], minlength=size)
    counted = found.votes is not None  # Otherwise the reviews only share words with the question.
    unexpected = (
        "there is no answer"
        if answer.shares is None
        else NOT_BACKTESTED
        if method.llm
        else TOO_LITTLE_HISTORY
    )
    return AskResult(
        audience=evaluation.audience,
        as_of=evaluation.as_of,
        simulated=evaluation.store.manifest.simulated,
        engine=method.engine,
        model=method.llm.model if method.llm else None,
        question=question.text,
        options=list(question.options),
        shares=answer.shares,
        abstention=answer.abstention,
        coverage=1 - abstained if answer.shares else 0,
        expected=expected,
        expected_days=method.test_days,
        no_expected_reason=None if expected else unexpected,
        evidence=len(found.positions),
        enough_evidence=counted and len(found.positions) >= MIN_ANSWERS,
        reading=None if method.llm else found.reading,
        personas=[
            PersonaAnswer(
                name=persona.name,
                weight=weight,
                reviews=count,
                shares=voice.shares,
                abstention=voice.abstention,
            )
            for persona, weight, count, voice in zip(
                personas.personas, weights, counts, voices, strict=True
            )
        ],
        reviews=[
            Review(
                persona=personas.personas[members[at]].name,
                day=quotes[at].day,
                rating=quotes[at].rating,
                text=quotes[at].text,
            )
            for at in worded[:_SHOWN]
        ],
        accuracy=accuracy,
        no_accuracy_reason=reason,
        usage=usage,
    )


def _accuracy(
    evaluation: Evaluation, family: str | None, bar: float
) -> tuple[Accuracy | None, str | None]:
    """A score of another engine or model would say nothing about this answer."""
    if family is None:
        return None, NO_RECORD
    history = history_of(evaluation.audience_store)
    points = [
        each
        for each in (*history.experiments, *history.points)
        if each.method_id == evaluation.method.digest
    ]
    if not points:
        return (
            None,
            f"{NO_RECORD}, since no run has been scored with this engine and these settings",
        )
    run = load_run(
        evaluation.audience_store,
        max(points, key=lambda each: (each.as_of, each.measured_at)).run_id,
    )
    for figures in break_down(
        [run], Marks.of([audience_trust(evaluation.audience_store, run, bar)])
    ).families:
        if figures.family == family:
            about = run.model_dump(include={"run_id", "as_of", "leakage_safe", "leakage_reason"})
            return Accuracy(**dict(figures), **about, calibration=run.summary.calibration), None
    return None, f"{NO_RECORD}, since the newest run asked none like it"
