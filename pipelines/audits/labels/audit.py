"""The stored result of a label audit."""

import datetime as dt
from typing import Literal

from pipelines.audits.agreement.agreement import Dispute
from pipelines.audits.agreement.estimates import Estimate
from pipelines.audits.agreement.panel import FittedModel, Rater
from pipelines.audits.agreement.ratings import Level
from pipelines.audits.labels.rounds import FixtureKind
from pipelines.audits.labels.scales import Task
from pipelines.store.files import Document


class Score(Document):
    """A case is one theme, or one feature's tone, in one review. An unknown is submitted and not answered."""

    reviews: int
    submitted: int
    answered: int
    correct: int
    coverage: float
    """Answered ÷ submitted."""
    accuracy: float | None
    """Correct ÷ answered."""
    end_to_end: float
    """Correct ÷ submitted."""
    commonest: float
    """What always giving people's commonest label would get right, of those submitted."""
    kappa: Estimate
    """Cohen's, on the answered cases. Chance is worked out within each theme."""
    small: bool
    """Whether it has under 30 answered reviews, or under 10 cases outside people's commonest label."""


class TaskScore(Score):
    undecided: int
    """Cases that are not submitted, since people tied or were unsure."""
    confusion: dict[str, dict[str, int]]
    """By people's label, and then the labeller's or `unknown`."""
    by_topic: dict[str, Score]
    by_language: dict[str, Score]
    by_script: dict[str, Score]
    by_platform: dict[str, Score]


class Fixture(Document):
    kind: FixtureKind
    """A hold-out played no part in building the labeller. A regression fixture may have, and is not unseen."""
    tasks: dict[Task, TaskScore]
    no_theme_share: float | None
    """Of the reviews that people rated for every theme, those in which they found none."""
    tone_and_stars: float | None
    """Spearman's correlation of people's tone with the stars, which they did not see. Null under 30 cases."""


class Reliability(Document):
    task: Task
    scale: str
    level: Level
    raters: int
    shared_reviews: int
    answers: int
    unsure: int
    krippendorff_alpha: Estimate
    fleiss_kappa: Estimate
    by_topic: dict[str, Estimate]
    """α for each theme."""


class LabelBrief(Document):
    """What may be public: no rater, item or file is named."""

    schema_version: Literal[1] = 1
    version: int
    """It counts up for each audience or labelled set."""
    measured_at: dt.datetime
    audience: str | None
    """Null for a labelled set."""
    simulated: bool
    labeller: Literal["default", "llm"]
    model: str | None
    method_version: int
    rules: dict[Task, dict[str, str]]
    """A hash of each audited theme's and feature's pattern."""
    fixtures: dict[FixtureKind, Fixture]
    reliability: list[Reliability]
    holdout_versions: int
    """How many sets of the default labeller's patterns have been held against the hold-out. Each one wears it out."""


class RatersReport(Document):
    task: Task
    model: FittedModel
    raters: list[Rater]
    next_items: list[str]
    disputed: list[Dispute]


class Miss(Document):
    item: str
    topic: str
    people: str
    labeller: str | None


class LabelAudit(LabelBrief):
    subject: str
    """The audience, or the labelled set's file."""
    rounds: dict[int, FixtureKind]
    """The fixture that each rated round counts in. A labelled set is round 0."""
    deliveries: int
    """How many filled sheets had been loaded."""
    panels: list[RatersReport]
    misses: list[Miss]
    """Only from the regression fixture, so that nothing can be fitted to the hold-out."""
    warnings: list[str]

    def public(self) -> LabelBrief:
        return LabelBrief(**dict(self))
