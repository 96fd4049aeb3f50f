"""What evidence there is that the labels mean what they are taken to mean, and what is missing."""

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
    if audit is None:
        return {}
    return {
        "criterion": _criterion(audit),
        "construct": _construct(audit),
        "content": _content(audit, run),
        "face": _face(audit),
    }


def _criterion(audit: LabelAudit) -> ValidityEvidence:
    scores = audit.fixtures["holdout"].tasks if "holdout" in audit.fixtures else {}
    worn = f"A fresh hold-out: {audit.holdout_versions} versions of a pattern have been tried on this one."
    return ValidityEvidence(
        exists=[
            f"{TASKS[task]} against people’s on the hold-out: κ {coefficient(score.kappa)} on "
            f"{counted(score.reviews, 'review')}."
            for task, score in scores.items()
        ],
        missing=[
            *(
                f"{name} against people’s on a hold-out."
                for task, name in TASKS.items()
                if task not in scores
            ),
            *[worn] * (audit.holdout_versions > 1),
            "A test against anything but readers, such as crash logs or cancellations.",
        ],
    )


def _construct(audit: LabelAudit) -> ValidityEvidence:
    exists = [
        f"People’s tone correlates with the stars, which they did not see, at {each.tone_and_stars:.2f} on the "
        f"{FIXTURES[kind]} fixture.".replace("at -", "at −")
        for kind, each in audit.fixtures.items()
        if each.tone_and_stars is not None
    ]
    missing = ["Enough rated tones to compare with the stars."] * (not exists)
    return ValidityEvidence(
        exists=exists, missing=[*missing, "A test that the themes are distinct from one another."]
    )


def _content(audit: LabelAudit, run: Run | None) -> ValidityEvidence:
    rated = audit.rules.get("themes", {})
    unrated = [theme.name for theme in run.themes if theme.name not in rated] if run else []
    return ValidityEvidence(
        exists=[
            f"People found none of the {counted(len(rated), 'rated theme')} in {percent(each.no_theme_share)} "
            f"of the {FIXTURES[kind]} fixture’s reviews."
            for kind, each in audit.fixtures.items()
            if each.no_theme_share is not None
        ],
        missing=[
            *[f"Ratings of {len(unrated)} of the newest run’s themes."] * bool(unrated),
            "A judgement by those who know the app of which themes are lacking.",
        ],
    )


def _face(audit: LabelAudit) -> ValidityEvidence:
    answers, unsure = (
        sum(getattr(each, name) for each in audit.reliability) for name in ("answers", "unsure")
    )
    return ValidityEvidence(
        exists=[
            f"Raters were unsure how to apply the definitions in {unsure:,} of {answers:,} answers."
        ],
        missing=["Raters’ own view of whether the themes make sense."],
    )
