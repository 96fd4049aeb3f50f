"""The steps of an evaluation. No path leads from `heldout_reviews` to `themes` or `personas`."""

import datetime as dt

from pipelines.assets import metadata
from pipelines.config.settings import Method
from pipelines.errors import RefusalError
from pipelines.evaluation.checks.answers import (
    answers_are_distributions,
    evidence_is_from_training,
    no_suspected_leak,
)
from pipelines.evaluation.checks.holdout import (
    enough_real_answers,
    no_review_on_both_sides,
    windows_do_not_overlap,
)
from pipelines.evaluation.context import Evaluation
from pipelines.evaluation.step_definition import step
from pipelines.evaluation.surveys import score_surveys
from pipelines.evaluation.uncovered import is_uncovered, withdraw_uncovered_runs
from pipelines.method.answerers.answers import BaselineAnswers, SyntheticAnswers
from pipelines.method.answerers.baselines import answer_as_baselines
from pipelines.method.answerers.llm_engine import answer_by_model
from pipelines.method.answerers.local_engine import answer_as_audience
from pipelines.method.answerers.outside import Submission, answer_from_outside
from pipelines.method.answerers.personas import Personas, build_personas
from pipelines.method.labels.codebook import Codebook, build_codebook
from pipelines.method.questions.family import Questionnaire
from pipelines.reviews.corpus import Corpus
from pipelines.reviews.heldout import HeldOutReviews
from pipelines.reviews.insufficient import no_question, too_few_reviews, uncovered_window
from pipelines.reviews.split import all_reviews, split
from pipelines.reviews.training import TrainingReviews
from pipelines.reviews.windows import Insufficient, Windows
from pipelines.scoring.archive import store_outcome
from pipelines.scoring.real_answers import RealAnswers, count_real_answers
from pipelines.scoring.run import Run, score_run
from pipelines.scoring.surveys.scores import ExternalScores
from pipelines.store.files import read_document, verified


@step("Splitting by time", metadata.of_reviews, checks=[windows_do_not_overlap])
def training_reviews(
    raw_reviews: Corpus, windows: Windows, method: Method
) -> TrainingReviews | Insufficient:
    """One row per review written before the test window, as it stood at the cut-off."""
    sides, needed = split(raw_reviews, windows), method.questions.min_answers
    return (
        sides.training if len(sides.training) >= needed else too_few_reviews(sides.heldout, method)
    )


@step("Hiding the test window", metadata.of_reviews, checks=[no_review_on_both_sides])
def heldout_reviews(
    raw_reviews: Corpus, windows: Windows, method: Method, evaluation: Evaluation
) -> HeldOutReviews | Insufficient:
    """One row per other review in the test window, as it stood on the as-of date. No answerer sees these."""
    heldout = split(raw_reviews, windows).heldout
    if len(heldout) < method.questions.min_answers:
        return too_few_reviews(heldout, method)
    if (
        evaluation.frame
    ):  # Its window was judged when it was frozen, on reviews of which it keeps only some.
        return heldout
    return uncovered_window(heldout) or heldout


@step("Finding themes and features", metadata.of_codebook)
def themes(training_reviews: TrainingReviews, method: Method, evaluation: Evaluation) -> Codebook:
    """One row per theme or feature: built in, configured, or discovered in the training window."""
    frame = evaluation.frame
    return (
        frame.codebook(evaluation.audience) if frame else build_codebook(training_reviews, method)
    )


@step("Building personas", metadata.of_personas)
def personas(training_reviews: TrainingReviews, themes: Codebook, method: Method) -> Personas:
    """One row per persona, clustered from the training window alone."""
    return build_personas(training_reviews, themes, method.persona_count)


@step("Building production personas", metadata.of_personas)
def production_personas(
    raw_reviews: Corpus, themes: Codebook, windows: Windows, method: Method
) -> Personas:
    """One row per persona, from every review up to the as-of date. A run that uses these is not leakage-safe."""
    return build_personas(all_reviews(raw_reviews, windows), themes, method.persona_count)


@step("Counting the real answers", metadata.of_real_answers, checks=[enough_real_answers])
def real_answers(
    heldout_reviews: HeldOutReviews, themes: Codebook, method: Method, evaluation: Evaluation
) -> RealAnswers | Insufficient:
    """One row per question with enough held-out answers: how many picked each option, week by week."""
    if evaluation.frame:
        return evaluation.frame.real_answers(evaluation.audience)
    real = count_real_answers(heldout_reviews, themes, method.questions)
    return real if real.answers else no_question(heldout_reviews, method)


@step("Writing the questions", metadata.of_questions)
def questions(real_answers: RealAnswers) -> Questionnaire:
    """One row per question: its id, wording and options, and nothing else of the real answers."""
    return real_answers.blind()


@step(
    "Asking the personas",
    metadata.of_answers,
    checks=[evidence_is_from_training, answers_are_distributions],
)
def synthetic_answers(
    questions: Questionnaire,
    personas: Personas,
    themes: Codebook,
    training_reviews: TrainingReviews,
    evaluation: Evaluation,
) -> SyntheticAnswers:
    """One row per question for the audience, which retrieves training reviews, and one for its twin, which does not."""
    method = evaluation.method
    if method.llm:
        return answer_by_model(
            questions, personas, themes, training_reviews, method.llm, evaluation.caller()
        )
    ours = answer_as_audience(questions, personas, themes, training_reviews, method.retriever)
    if method.outside:
        submission = read_document(
            verified(evaluation.audience_store.outside / method.outside.answers), Submission
        )
        return answer_from_outside(submission, questions, ours)
    return ours


@step("Counting the baselines", metadata.of_answers, checks=[answers_are_distributions])
def baseline_answers(
    questions: Questionnaire, themes: Codebook, training_reviews: TrainingReviews
) -> BaselineAnswers:
    """One row per question for each of the flat guess and the corpus, recent and trend priors."""
    return answer_as_baselines(questions, themes, training_reviews)


def _archive(outcome: Run | Insufficient, evaluation: Evaluation) -> Run | Insufficient:
    kept = store_outcome(evaluation.audience_store, outcome, experiment=evaluation.experiment)
    if isinstance(kept, Insufficient):
        withdraw_uncovered_runs(evaluation)
    return kept


@step("Scoring", metadata.of_run, checks=[no_suspected_leak], commit=_archive)
def scores(
    real_answers: RealAnswers,
    synthetic_answers: SyntheticAnswers,
    baseline_answers: BaselineAnswers,
    evaluation: Evaluation,
    reviews_digest: str,
) -> Run:
    """The stored run: one row per question with every answerer's score, then the means, intervals and verdicts."""
    return score_run(
        synthetic_answers,
        baseline_answers,
        real_answers,
        audience=evaluation.audience,
        reviews_digest=reviews_digest,
        method=evaluation.method,
        experiment=evaluation.experiment,
        simulated=evaluation.audience_store.store.manifest.simulated,
        now=dt.datetime.now(dt.UTC),
        occasion=evaluation.occasion,
        frame=evaluation.frame,
        by_time=twin.stored_run() if (twin := evaluation.by_time) else None,
    )


@step("Asking the surveys", metadata.of_external)
def external_scores(raw_reviews: Corpus, evaluation: Evaluation) -> ExternalScores | Insufficient:
    """One row per attached survey, answered from reviews before both its fieldwork and the test window."""
    if not evaluation.is_stored or is_uncovered(evaluation):  # They are kept under the run's id.
        if isinstance(outcome := scores.current(evaluation), Insufficient):
            return outcome
        raise RefusalError(
            "scores was made from earlier reviews; rematerialise it and all downstream."
        )
    return score_surveys(raw_reviews, evaluation)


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
    external_scores,
)
"""Each after those that it reads."""

SCORING = tuple(each for each in STEPS if each is not production_personas)
"""Those that a leakage-safe run needs."""
