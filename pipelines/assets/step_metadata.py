"""What the Dagster UI shows about each step's result."""

import functools

from pipelines.assets.metadata import ROWS, Cell, Metadata, table
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import StepResult
from pipelines.method.answerers.answers import Answers, SyntheticAnswers
from pipelines.method.answerers.personas import Personas
from pipelines.method.labels.codebook import Codebook
from pipelines.method.questions.family import Questionnaire
from pipelines.method.text.escaping import without_controls
from pipelines.publishing.wording import leakage_label, run_verdict
from pipelines.reviews.selection import Selection
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.real_answers import RealAnswers
from pipelines.scoring.run import Run
from pipelines.scoring.surveys.scores import ExternalScores


def step_metadata(evaluation: Evaluation, result: StepResult) -> Metadata:
    metadata = describe(result.value)
    if evaluation.store.manifest.simulated:
        metadata["simulated"] = True
    run = result.reused_run
    if run:
        metadata["reused"] = (
            f"Run {run.run_id} is stored, from {run.measured_at:%Y-%m-%d %H:%M} UTC."
        )
    return metadata


@functools.singledispatch
def describe(value: object) -> Metadata:
    """The metadata of a step's result. The functions below give it for each type of result."""
    return {}


@describe.register
def _shortage(outcome: Insufficient) -> Metadata:
    holdout = outcome.holdout.model_dump(mode="json")
    return {"outcome": outcome.status, "reason": outcome.reason, **holdout}


@describe.register
def _reviews(reviews: Selection) -> Metadata:
    facts = reviews.facts
    return {
        ROWS: len(reviews),
        "first_day": str(facts["day"].min()),
        "last_day": str(facts["day"].max()),
        "with_text": int(facts["has_text"].sum()),
        "mean_rating": facts["rating"].mean(),
    }


@describe.register
def _codebook(codebook: Codebook) -> Metadata:
    columns = {"name", "source", "training_mentions", "pattern"}
    return {
        ROWS: len(codebook.themes) + len(codebook.features),
        "themes": table([theme.model_dump(include=columns) for theme in codebook.themes]),
        "features": table([feature.model_dump(include=columns) for feature in codebook.features]),
    }


@describe.register
def _personas(personas: Personas) -> Metadata:
    rows = [
        {"name": persona.name, "weight": f"{persona.weight:.1%}", "profile": persona.description}
        for persona in personas.personas
    ]
    return {ROWS: len(rows), "built_through": str(personas.built_through), "personas": table(rows)}


@describe.register
def _real_answers(real: RealAnswers) -> Metadata:
    return {
        ROWS: len(real.answers),
        "fewest_answers": min(int(answer.counts.sum()) for answer in real.answers),
        "skipped": table([{"id": skipped.id, "n": skipped.n} for skipped in real.skipped]),
    }


@describe.register
def _questions(questionnaire: Questionnaire) -> Metadata:
    rows = [
        {"id": question.id, "text": question.text, "options": ", ".join(question.options)}
        for question in questionnaire.questions
    ]
    return {ROWS: len(rows), "questions": table(rows)}


@describe.register
def _answers(answers: Answers) -> Metadata:
    metadata: Metadata = {ROWS: sum(len(given) for given in answers.by_answerer.values())}
    for answerer, given in answers.by_answerer.items():
        abstentions = [answer for answer in given.values() if answer.shares is None]
        metadata[f"abstentions/{answerer}"] = len(abstentions)
    return metadata


@describe.register
def _synthetic_answers(answers: SyntheticAnswers) -> Metadata:
    metadata = _answers(answers)
    metadata["fewest_reviews_retrieved"] = min(each.matches for each in answers.evidence.values())
    if answers.usage:
        metadata |= {f"usage/{name}": value for name, value in answers.usage if value is not None}
    return metadata


@describe.register
def _run(run: Run) -> Metadata:
    summary = run.summary
    return {
        ROWS: summary.questions,
        "outcome": run.status,
        "verdict": run_verdict(run),
        "train_reviews": run.holdout.train_reviews,
        "test_reviews": run.holdout.test_reviews,
        **{f"ndam/{answerer}": score for answerer, score in summary.ndam.items()},
        "coverage": summary.coverage["audience"],
        "human_ceiling": summary.ceiling,
        "noise_limit": summary.noise_limit,
        "leakage_safe": run.leakage_safe,
        "leakage": leakage_label(run),
        "leakage_reason": run.leakage_reason,
        "leak_alarm": run.leak_alarm.status,
        "warnings": without_controls(" ".join(run.warnings)) or "none",
        "run_id": run.run_id,
    }


@describe.register
def _surveys(external: ExternalScores) -> Metadata:
    rows: list[dict[str, Cell]] = [
        {
            "survey": survey.name,
            "questions": len(survey.questions),
            "coverage": survey.coverage,
            "ndam": survey.ndam,
        }
        for survey in external.surveys
    ]
    return {ROWS: len(rows), "surveys": table(rows)}
