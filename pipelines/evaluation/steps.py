"""The pipeline: how raw reviews become a score, from the top of this file to the bottom.

Each function is an asset, and its parameters are all that it can read. `raw_reviews` is what
`reviews/ingestion/ingest.py` has stored. No path leads from `heldout_reviews` to `themes` or
`personas`, and the only path to an answerer goes through `questions`, which holds no counts.

A step that finds too few reviews returns `Insufficient`, and the later steps pass that on.
"""

import datetime as dt
from collections.abc import Callable, Sequence

from pipelines.config.settings import Method
from pipelines.config.surveys import SurveySettings
from pipelines.evaluation.checks.answers import (
    answers_are_distributions,
    evidence_is_from_training,
    no_suspected_leak,
    unseen_answers_are_distributions,
)
from pipelines.evaluation.checks.holdout import (
    enough_real_answers,
    no_review_on_both_sides,
    windows_do_not_overlap,
)
from pipelines.evaluation.step import step
from pipelines.evaluation.step_settings import RunLabels
from pipelines.evaluation.surveys import SurveyScorer, score_surveys
from pipelines.method.answerers.answers import BaselineAnswers, SyntheticAnswers
from pipelines.method.answerers.baselines import answer_as_baselines
from pipelines.method.answerers.llm_engine import answer_by_model
from pipelines.method.answerers.local_engine import answer_as_audience
from pipelines.method.answerers.outside import Submission, answer_from_outside
from pipelines.method.answerers.personas import Personas, build_personas
from pipelines.method.answerers.unseen.engine import UnseenAnswers, answer_unseen
from pipelines.method.labels.codebook import Codebook, build_codebook
from pipelines.method.labels.topics import Topic
from pipelines.method.llm.caller import Caller
from pipelines.method.questions.family import Questionnaire
from pipelines.reviews.corpus import Corpus
from pipelines.reviews.heldout import HeldOutReviews
from pipelines.reviews.insufficient import no_question, too_few_reviews, uncovered_window
from pipelines.reviews.split import all_reviews
from pipelines.reviews.training import TrainingReviews
from pipelines.reviews.windows import Insufficient, Windows
from pipelines.scoring.changes import find_changes
from pipelines.scoring.real_answers import RealAnswers, count_real_answers, count_theme_ratings
from pipelines.scoring.run import Run, run_id, score_run
from pipelines.scoring.surveys.scores import ExternalScores
from pipelines.scoring.unseen.scores import UnseenScores, score_questions, unseen_scores_of
from pipelines.scoring.unseen.withholding import split_without


@step("Splitting by time", checks=[windows_do_not_overlap])
def training_reviews(
    raw_reviews: Corpus, windows: Windows, method: Method, withheld_themes: Sequence[Topic]
) -> TrainingReviews | Insufficient:
    """One row per review written before the test window, as it stood at the cut-off."""
    sides = split_without(raw_reviews, windows, withheld_themes)
    if len(sides.training) < method.questions.min_answers:
        return too_few_reviews(sides, method)
    return sides.training


@step("Hiding the test window", checks=[no_review_on_both_sides])
def heldout_reviews(
    raw_reviews: Corpus,
    windows: Windows,
    method: Method,
    is_frozen: bool,
    withheld_themes: Sequence[Topic],
) -> HeldOutReviews | Insufficient:
    """One row per review dated in the test window that training lacks. No answerer sees these."""
    sides = split_without(raw_reviews, windows, withheld_themes)
    if len(sides.heldout) < method.questions.min_answers:
        return too_few_reviews(sides, method)
    if is_frozen:
        # The window was checked for gaps at freezing. A frame keeps too few reviews to check again.
        return sides.heldout
    uncovered = uncovered_window(sides)
    if uncovered:
        return uncovered
    return sides.heldout


@step("Finding themes and features")
def themes(
    training_reviews: TrainingReviews, method: Method, frozen_codebook: Codebook | None
) -> Codebook:
    """One row per theme or feature: built in, configured, or discovered in the training window."""
    return frozen_codebook or build_codebook(training_reviews, method)


@step("Building personas")
def personas(training_reviews: TrainingReviews, themes: Codebook, method: Method) -> Personas:
    """One row per persona, a segment of the training window alone."""
    return build_personas(training_reviews, themes, method.persona_count)


@step("Building production personas")
def production_personas(
    raw_reviews: Corpus, themes: Codebook, windows: Windows, method: Method
) -> Personas:
    """One row per persona, from held-out reviews too. A run on these is not leakage-safe."""
    return build_personas(all_reviews(raw_reviews, windows), themes, method.persona_count)


@step("Counting the real answers", checks=[enough_real_answers])
def real_answers(
    heldout_reviews: HeldOutReviews,
    training_reviews: TrainingReviews,
    themes: Codebook,
    method: Method,
    frozen_real_answers: RealAnswers | None,
    fixed_questions: Questionnaire | None,
) -> RealAnswers | Insufficient:
    """One row per question with enough held-out answers: how many picked each option, by week."""
    if frozen_real_answers:
        return frozen_real_answers
    real = count_real_answers(heldout_reviews, themes, method.questions, fixed_questions)
    if not real.answers:
        return no_question(heldout_reviews, method)
    if fixed_questions:
        return real
    changes = find_changes(training_reviews, heldout_reviews, themes.themes)
    unseen = count_theme_ratings(heldout_reviews, themes, method.questions.min_answers)
    return real.model_copy(update={"changes": changes, "unseen": unseen})


@step("Writing the questions")
def questions(real_answers: RealAnswers) -> Questionnaire:
    """One row per question: its id, wording and options, and nothing else of the real answers."""
    return real_answers.blind()


@step("Asking the personas", checks=[evidence_is_from_training, answers_are_distributions])
def synthetic_answers(
    questions: Questionnaire,
    personas: Personas,
    themes: Codebook,
    training_reviews: TrainingReviews,
    method: Method,
    connect_model: Callable[[], Caller],
    submission: Submission | None,
) -> SyntheticAnswers:
    """One row per question and answerer: personas that read reviews, and their profiles alone."""
    if method.llm:
        return answer_by_model(
            questions, personas, themes, training_reviews, method.llm, connect_model()
        )
    local = answer_as_audience(questions, personas, themes, training_reviews, method.retriever)
    if submission:
        return answer_from_outside(submission, questions, local)
    return local


@step("Counting the baselines", checks=[answers_are_distributions])
def baseline_answers(
    questions: Questionnaire, themes: Codebook, training_reviews: TrainingReviews
) -> BaselineAnswers:
    """One row per question and baseline: a flat guess, and three ways of repeating history."""
    return answer_as_baselines(questions, themes, training_reviews)


@step("Scoring", checks=[no_suspected_leak])
def scores(
    real_answers: RealAnswers,
    synthetic_answers: SyntheticAnswers,
    baseline_answers: BaselineAnswers,
    method: Method,
    run_labels: RunLabels,
    reviews_digest: str,
) -> Run:
    """The run: one row per question with each answerer's score, then the means and verdicts."""
    return score_run(
        synthetic_answers,
        baseline_answers,
        real_answers,
        reviews_digest=reviews_digest,
        method=method,
        now=dt.datetime.now(dt.UTC),
        **run_labels,
    )


@step("Asking about unseen themes", checks=[unseen_answers_are_distributions])
def unseen_answers(
    questions: Questionnaire,
    themes: Codebook,
    training_reviews: TrainingReviews,
    method: Method,
    connect_model: Callable[[], Caller],
) -> UnseenAnswers:
    """One row per theme and answerer: its ratings, from the reviews that never mention it."""
    return answer_unseen(questions.unseen, themes, training_reviews, method, connect_model)


@step("Scoring the unseen themes")
def unseen_scores(
    real_answers: RealAnswers,
    unseen_answers: UnseenAnswers,
    method: Method,
    run_labels: RunLabels,
    reviews_digest: str,
) -> UnseenScores:
    """One row per theme with each answerer's score. One date in each test window has them."""
    audience, experiment = run_labels["audience"], run_labels["experiment"]
    as_of = real_answers.holdout.test_end
    return unseen_scores_of(
        score_questions(real_answers.unseen, unseen_answers.by_answerer),
        real_answers.holdout,
        method,
        audience=audience,
        run_id=run_id(audience, as_of, reviews_digest, method.digest, experiment=experiment),
        experiment=experiment,
        simulated=run_labels["simulated"],
        usage=unseen_answers.usage,
    )


@step("Asking the surveys")
def external_scores(
    raw_reviews: Corpus,
    scores: Run,
    surveys: Sequence[SurveySettings],
    windows: Windows,
    method: Method,
    connect_model: Callable[[], Caller],
) -> ExternalScores:
    """One row per attached survey, answered from the training reviews before its fieldwork."""
    scorers = [SurveyScorer(each, raw_reviews, windows, method, connect_model) for each in surveys]
    return score_surveys(scorers, raw_reviews.audience_store, scores.run_id)


STEPS = (
    training_reviews,
    heldout_reviews,
    themes,
    personas,
    production_personas,
    real_answers,
    questions,
    synthetic_answers,
    baseline_answers,
    scores,
    unseen_answers,
    unseen_scores,
    external_scores,
)
"""Every step, in an order in which each comes after the steps that it reads."""

SCORING = tuple(each for each in STEPS if each is not production_personas)
"""The steps of a leakage-safe run."""

UNSEEN = (unseen_answers, unseen_scores)
UNSEEN_ALONE = (training_reviews, heldout_reviews, themes, real_answers, questions, *UNSEEN)
"""The steps that score the new questions without asking any other."""
