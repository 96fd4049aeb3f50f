"""The themes that a round withholds from its pack, on which entrants answer new questions."""

from collections.abc import Sequence

from pipelines.comparisons.trials.archive import Round
from pipelines.method.answerers.outside import UNANSWERED, Submission
from pipelines.method.answerers.unseen.baselines import BaselineCounter
from pipelines.method.answerers.unseen.blind import mention_any, without
from pipelines.method.answerers.unseen.engine import answer_locally, theme_of
from pipelines.reviews.corpus import Corpus, current_corpus
from pipelines.reviews.split import split
from pipelines.scoring.leakage import Leakage
from pipelines.scoring.real_answers import count_theme_ratings
from pipelines.scoring.run import Run
from pipelines.scoring.unseen.scores import UnseenQuestion, UnseenWindow

_UNVERIFIED = Leakage(
    leakage_safe=None, leakage_reason="the reviews that were withheld from the pack may be public"
)


def score_withheld(round_: Round, audience: str, corpus: Corpus) -> list[UnseenQuestion]:
    """The built-in audience's score on each withheld theme that has enough hidden reviews."""
    own, labeller = round_.terms.audiences[audience], round_.labeller(audience)
    if not labeller.withheld:
        return []
    sides = split(corpus, own.windows)
    in_pack = without(sides.training, labeller.withheld)
    baselines = BaselineCounter(sides.training, labeller.codebook.themes)
    scored = []
    for truth in count_theme_ratings(sides.heldout, labeller.of_withheld, own.min_answers):
        theme = theme_of(truth.question, labeller.withheld)
        answers = baselines.answers(theme, labeller.withheld)
        answers = {"audience": answer_locally(theme, in_pack)} | answers
        scored.append(UnseenQuestion.of(truth.question, truth.counts.tolist(), answers))
    return scored


def thin_theme_warnings(round_: Round) -> list[str]:
    """A warning for each withheld theme that had too few reviews in the last earlier window."""
    warnings = []
    for audience, own in round_.terms.audiences.items():
        if not own.withheld:
            continue
        corpus = current_corpus(round_.store.for_audience(audience), own.scope)
        training = split(corpus, own.windows).training
        is_recent = training.ages < training.ages.min() + own.windows.test_days
        for theme in round_.labeller(audience).withheld:
            count = int(mention_any(training, [theme])[is_recent].sum())
            if count < own.min_answers:
                warnings.append(
                    f"{theme.name} had {count} reviews of {audience} in the last window of this "
                    f"length, and is scored only if it gets {own.min_answers}."
                )
    return warnings


def withheld_window(
    run: Run, builtin: Sequence[UnseenQuestion], submission: Submission | None
) -> UnseenWindow:
    """The built-in audience's questions or, given an entrant's answers, that entrant's."""
    questions = list(builtin)
    leakage = Leakage(leakage_safe=True)
    if submission:
        given = submission.answers
        questions = [each.rescored(given.get(each.id, UNANSWERED)) for each in builtin]
        leakage = _UNVERIFIED
    return UnseenWindow(
        **dict(leakage),
        audience=run.audience,
        as_of=run.as_of,
        test_start=run.holdout.test_start,
        questions=questions,
    )
