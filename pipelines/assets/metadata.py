"""What the Dagster UI shows for each step's result. Tables keep users' words as plain text."""

from collections.abc import Mapping, Sequence

import dagster as dg

from pipelines.evaluation.step_definition import Metadata
from pipelines.method.answerers.answers import Answers, SyntheticAnswers
from pipelines.method.answerers.personas import Personas
from pipelines.method.labels.codebook import Codebook
from pipelines.method.questions.family import Questionnaire
from pipelines.method.text.escaping import without_controls
from pipelines.publishing.wording import leakage_label, run_verdict
from pipelines.reviews.selection import Selection
from pipelines.scoring.real_answers import RealAnswers
from pipelines.scoring.run import Run
from pipelines.scoring.surveys.scores import ExternalScores

ROWS = "dagster/row_count"


def table(rows: Sequence[Mapping[str, str | int | float | None]]) -> dg.TableMetadataValue | str:
    records = [
        dg.TableRecord(
            {
                name: without_controls(cell) if isinstance(cell, str) else cell
                for name, cell in row.items()
            }
        )
        for row in rows
    ]
    return dg.MetadataValue.table(records) if records else "none"


def of_reviews(reviews: Selection) -> Metadata:
    facts = reviews.facts
    return {
        ROWS: len(reviews),
        "first_day": str(facts["day"].min()),
        "last_day": str(facts["day"].max()),
        "with_text": int(facts["has_text"].sum()),
        "mean_rating": facts["rating"].mean(),
    }


def of_codebook(codebook: Codebook) -> Metadata:
    shown = {"name", "source", "training_mentions", "pattern"}
    return {
        ROWS: len(codebook.themes) + len(codebook.features),
        "themes": table([theme.model_dump(include=shown) for theme in codebook.themes]),
        "features": table([feature.model_dump(include=shown) for feature in codebook.features]),
    }


def of_personas(personas: Personas) -> Metadata:
    rows = [
        {"name": p.name, "weight": f"{p.weight:.1%}", "profile": p.description}
        for p in personas.personas
    ]
    return {ROWS: len(rows), "built_through": str(personas.built_through), "personas": table(rows)}


def of_real_answers(real: RealAnswers) -> Metadata:
    return {
        ROWS: len(real.answers),
        "fewest_answers": min(int(answer.counts.sum()) for answer in real.answers),
        "skipped": table([{"id": skipped.id, "n": skipped.n} for skipped in real.skipped]),
    }


def of_questions(questionnaire: Questionnaire) -> Metadata:
    rows = [
        {"id": q.id, "text": q.text, "options": ", ".join(q.options)}
        for q in questionnaire.questions
    ]
    return {ROWS: len(rows), "questions": table(rows)}


def of_answers(answers: Answers) -> Metadata:
    metadata: Metadata = {ROWS: sum(map(len, answers.by_answerer.values()))}
    for answerer, given in answers.by_answerer.items():
        metadata[f"abstentions/{answerer}"] = sum(
            answer.shares is None for answer in given.values()
        )
    if isinstance(answers, SyntheticAnswers):
        metadata["fewest_reviews_retrieved"] = min(
            found.matches for found in answers.evidence.values()
        )
        if answers.usage:
            metadata |= {
                f"usage/{name}": value for name, value in answers.usage if value is not None
            }
    return metadata


def of_external(external: ExternalScores) -> Metadata:
    rows: list[dict[str, str | int | float]] = [
        {
            "survey": each.name,
            "questions": len(each.questions),
            "coverage": each.coverage,
            "ndam": each.ndam,
        }
        for each in external.surveys
    ]
    return {ROWS: len(rows), "surveys": table(rows)}


def of_run(run: Run) -> Metadata:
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
