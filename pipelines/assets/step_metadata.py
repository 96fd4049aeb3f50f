"""What the Dagster UI shows about each step's result."""

import functools
from collections.abc import Iterable

from pipelines.assets.columns import PREVIEWED_ANSWERERS
from pipelines.assets.failures import for_ui
from pipelines.assets.metadata import PREVIEW_ROWS, ROWS, Cell, Metadata, preview
from pipelines.assets.review_metadata import review_metadata
from pipelines.assets.score_over_time import SCORE_OVER_TIME, score_over_time
from pipelines.assets.site_links import SiteLinks
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.runner import PassedOver, StepResult
from pipelines.method.answerers.answers import Answer, Answers, SyntheticAnswers
from pipelines.method.answerers.personas import Personas
from pipelines.method.answerers.unseen.baselines import BASELINES
from pipelines.method.labels.codebook import Codebook
from pipelines.method.questions.family import Questionnaire
from pipelines.method.text.escaping import without_controls
from pipelines.publishing.verdict_wording import window_lead
from pipelines.publishing.wording import leakage_label, percent
from pipelines.reviews.selection import Selection
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.real_answers import RealAnswers
from pipelines.scoring.run import Run
from pipelines.scoring.surveys.scores import ExternalScores
from pipelines.scoring.unseen.scores import UnseenScores


def step_metadata(
    evaluation: Evaluation,
    result: StepResult,
    *,
    site: SiteLinks | None = None,
    with_chart: bool = False,
) -> Metadata:
    """The metadata of one materialisation, with links to the site if it is given.

    `with_chart` adds the audience's score over time to a scored run. The chart reads other dates'
    runs, so ask for it once in a Dagster run and not for every date.
    """
    metadata: Metadata = {}
    scored = result.value if isinstance(result.value, Run) else None
    if scored and with_chart:
        metadata[SCORE_OVER_TIME] = score_over_time(evaluation.audience_store)
    if site and not isinstance(result.value, Insufficient):
        run_id = scored.run_id if scored else evaluation.run_id
        metadata["run_page"] = site.run_page(evaluation.audience, run_id)
    if site and scored:
        metadata |= site.audience_page(evaluation.audience)
    metadata |= describe(result.value)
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
    return {"outcome": outcome.status, "reason": for_ui(outcome.reason), **holdout}


@describe.register
def _reviews(reviews: Selection) -> Metadata:
    facts = reviews.facts
    return {
        "first_day": str(facts["day"].min()),
        "last_day": str(facts["day"].max()),
        "with_text": int(facts["has_text"].sum()),
        "mean_rating": facts["rating"].mean(),
        **review_metadata(facts),
    }


@describe.register
def _codebook(codebook: Codebook) -> Metadata:
    rows: list[dict[str, Cell]] = [
        {
            "name": topic.name,
            "kind": kind,
            "source": topic.source,
            "training_mentions": topic.training_mentions,
            "pattern": topic.pattern,
        }
        for kind, topics in (("theme", codebook.themes), ("feature", codebook.features))
        for topic in topics
    ]
    return {
        ROWS: len(rows),
        "themes": _listed(theme.name for theme in codebook.themes) or "none",
        "features": _listed(feature.name for feature in codebook.features) or "none",
        **preview(rows[:PREVIEW_ROWS]),
    }


@describe.register
def _personas(personas: Personas) -> Metadata:
    rows: list[dict[str, Cell]] = [
        {"name": persona.name, "weight": persona.weight, "description": persona.description}
        for persona in personas.personas
    ]
    return {ROWS: len(rows), "built_through": str(personas.built_through), **preview(rows)}


@describe.register
def _real_answers(real: RealAnswers) -> Metadata:
    rows: list[dict[str, Cell]] = [
        {
            "question": answer.question.id,
            "options": _listed(answer.question.options),
            "counts": _listed(answer.counts),
            "n": int(answer.counts.sum()),
        }
        for answer in real.answers[:PREVIEW_ROWS]
    ]
    return {
        ROWS: len(real.answers),
        "fewest_answers": min(int(answer.counts.sum()) for answer in real.answers),
        "skipped": _listed(skipped.id for skipped in real.skipped) or "none",
        **preview(rows),
    }


@describe.register
def _questions(questionnaire: Questionnaire) -> Metadata:
    rows = [
        {"question": question.id, "text": question.text, "options": _listed(question.options)}
        for question in questionnaire.questions[:PREVIEW_ROWS]
    ]
    return {ROWS: len(questionnaire.questions), **preview(rows)}


@describe.register
def _answers(answers: Answers) -> Metadata:
    metadata: Metadata = {ROWS: sum(len(given) for given in answers.by_answerer.values())}
    for answerer, given in answers.by_answerer.items():
        abstentions = [answer for answer in given.values() if answer.shares is None]
        metadata[f"abstentions/{answerer}"] = len(abstentions)
    question_ids = list(next(iter(answers.by_answerer.values()), {}))
    rows = [
        _answer_row(question_id, answerer, given[question_id])
        for question_id in question_ids[:PREVIEW_ROWS]
        for answerer, given in answers.by_answerer.items()
    ]
    return metadata | preview(rows[:PREVIEW_ROWS])


def _answer_row(question_id: str, answerer: str, answer: Answer) -> dict[str, Cell]:
    return {
        "question": question_id,
        "answerer": answerer,
        "shares": _listed(answer.shares, ".3f") if answer.shares else None,
        "abstention": answer.abstention,
    }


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
    rows: list[dict[str, Cell]] = [
        {
            "question": question.id,
            "n": question.n,
            **{answerer: question.ndam.get(answerer) for answerer in PREVIEWED_ANSWERERS},
        }
        for question in run.questions[:PREVIEW_ROWS]
    ]
    return {
        ROWS: summary.questions,
        "outcome": run.status,
        "verdict": window_lead(run),
        "train_reviews": run.holdout.train_reviews,
        "test_reviews": run.holdout.test_reviews,
        **{f"ndam/{answerer}": score for answerer, score in summary.ndam.items()},
        # These are text, since Dagster would plot numbers by the clock and mix the audiences.
        "coverage": percent(summary.coverage["audience"]),
        "human_ceiling": f"{summary.ceiling:.3f}",
        "noise_limit": f"{summary.noise_limit:.3f}",
        "leakage_safe": run.leakage_safe,
        "leakage": leakage_label(run),
        "leakage_reason": run.leakage_reason,
        "leak_alarm": run.leak_alarm.status,
        "warnings": without_controls(" ".join(map(for_ui, run.warnings))) or "none",
        "run_id": run.run_id,
        **preview(rows),
    }


@describe.register
def _passed_over(passed_over: PassedOver) -> Metadata:
    return {ROWS: 0, "passed_over": passed_over.reason, **preview([])}


@describe.register
def _unseen(unseen: UnseenScores) -> Metadata:
    rows: list[dict[str, Cell]] = [
        {"question": question.id, "n": question.n, **question.ndam}
        for question in unseen.questions[:PREVIEW_ROWS]
    ]
    means = {f"ndam/{name}": unseen.mean_ndam(name) for name in ("audience", *BASELINES)}
    return {
        ROWS: len(unseen.questions),
        **{name: mean for name, mean in means.items() if mean is not None},
        "leakage": leakage_label(unseen),
        "run_id": unseen.run_id,
        **preview(rows),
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
    return {ROWS: len(rows), **preview(rows)}


def _listed(values: Iterable[object], style: str = "") -> str:
    return without_controls(", ".join(format(value, style) for value in values))
