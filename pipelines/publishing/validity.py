"""The evidence that the labels mean what they are taken to mean, and what is missing."""

from pipelines.audits.labels.audit import LabelAudit
from pipelines.audits.labels.gates import FIXTURES
from pipelines.publishing.label_wording import TASKS, coefficient
from pipelines.publishing.wording import counted, percent
from pipelines.scoring.run import Run
from pipelines.store.files import Document


class ValidityEvidence(Document):
    exists: list[str]
    missing: list[str]


def validity(audit: LabelAudit | None, run: Run | None) -> dict[str, ValidityEvidence]:
    """The evidence for each of the four usual kinds of validity. Empty without an audit."""
    if audit is None:
        return {}
    return {
        "criterion": _criterion(audit),
        "construct": _construct(audit),
        "content": _content(audit, run),
        "face": _face(audit),
    }


def _criterion(audit: LabelAudit) -> ValidityEvidence:
    """Whether the labels match a standard, which here is people's labels."""
    scores = audit.fixtures["holdout"].tasks if "holdout" in audit.fixtures else {}
    exists = [
        f"{TASKS[task]} against people’s on the hold-out: κ {coefficient(score.kappa)} on "
        f"{counted(score.reviews, 'review')}."
        for task, score in scores.items()
    ]
    unscored = [name for task, name in TASKS.items() if task not in scores]
    missing = [f"{name} against people’s on a hold-out." for name in unscored]
    if audit.holdout_versions > 1:
        missing.append(
            f"A fresh hold-out: {audit.holdout_versions} versions of a pattern have been tried on "
            "this one."
        )
    missing.append("A test against anything but readers, such as crash logs or cancellations.")
    return ValidityEvidence(exists=exists, missing=missing)


def _construct(audit: LabelAudit) -> ValidityEvidence:
    """Whether the labels behave as the idea behind them should."""
    exists = []
    for kind, fixture in audit.fixtures.items():
        if fixture.tone_and_stars is not None:
            correlation = f"{fixture.tone_and_stars:.2f}".replace("-", "−")
            exists.append(
                "People’s tone correlates with the stars, which they did not see, at "
                f"{correlation} on the {FIXTURES[kind]} fixture."
            )
    missing = [] if exists else ["Enough rated tones to compare with the stars."]
    missing.append("A test that the themes are distinct from one another.")
    return ValidityEvidence(exists=exists, missing=missing)


def _content(audit: LabelAudit, run: Run | None) -> ValidityEvidence:
    """Whether the themes cover what reviewers say."""
    rated = audit.rules.get("themes", {})
    exists = [
        f"People found none of the {counted(len(rated), 'rated theme')} in "
        f"{percent(fixture.no_theme_share)} of the {FIXTURES[kind]} fixture’s reviews."
        for kind, fixture in audit.fixtures.items()
        if fixture.no_theme_share is not None
    ]
    unrated = [theme.name for theme in run.themes if theme.name not in rated] if run else []
    missing = [f"Ratings of {len(unrated)} of the newest run’s themes."] if unrated else []
    missing.append("A judgement by those who know the app of which themes are lacking.")
    return ValidityEvidence(exists=exists, missing=missing)


def _face(audit: LabelAudit) -> ValidityEvidence:
    """Whether the labels make sense to a reader."""
    answers = sum(task.answers for task in audit.reliability)
    unsure = sum(task.unsure for task in audit.reliability)
    return ValidityEvidence(
        exists=[
            f"Raters were unsure how to apply the definitions in {unsure:,} of {answers:,} answers."
        ],
        missing=["Raters’ own view of whether the themes make sense."],
    )
