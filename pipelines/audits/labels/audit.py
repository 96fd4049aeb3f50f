"""The stored result of a label audit."""

import datetime as dt
from typing import Literal

from pipelines.audits.agreement.agreement import Dispute
from pipelines.audits.agreement.estimates import Estimate
from pipelines.audits.agreement.panel import FittedModel, Rater
from pipelines.audits.agreement.ratings import Level
from pipelines.audits.labels.rounds import FixtureKind
from pipelines.audits.labels.scales import Task
from pipelines.config.labels import LabellerName
from pipelines.store.files import Document

AuditedLabeller = Literal[LabellerName, "llm"]


class Score(Document):
    """How often the labeller answered a set of cases, and how often it was right.

    A case is one theme, or one feature's tone, in one review. A case that the labeller calls
    unknown counts as submitted and not as answered.
    """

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
    """The share of submitted cases that always giving people's commonest label would get right."""
    kappa: Estimate
    """Cohen's κ on the answered cases. Chance is worked out within each theme."""
    small: bool
    """True with under 30 answered reviews, or under 10 cases outside people's commonest label."""


class TaskScore(Score):
    """The score for all themes or all tones, with its breakdowns."""

    undecided: int
    """Cases that are not submitted, since people tied or were unsure."""
    confusion: dict[str, dict[str, int]]
    """Counts of cases by people's label, and then by the labeller's or `unknown`."""
    by_topic: dict[str, Score]
    by_language: dict[str, Score]
    by_script: dict[str, Score]
    by_platform: dict[str, Score]


class Fixture(Document):
    """The scores on the hold-out or on the regression fixture."""

    kind: FixtureKind
    """A hold-out played no part in building the labeller. A regression fixture may have."""
    tasks: dict[Task, TaskScore]
    no_theme_share: float | None
    """Of the reviews that people rated for every theme, the share in which they found none."""
    tone_and_stars: float | None
    """Spearman's correlation of people's tone with stars they did not see. Null under 30 cases."""


class Reliability(Document):
    """How far the raters of one task agree with each other."""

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
    """Krippendorff's α for each theme."""


class LabelBrief(Document):
    """The part of a label audit that may be published. It names no rater, item or file."""

    schema_version: Literal[1] = 1
    version: int
    """The audit's number among those of its audience or labelled set."""
    measured_at: dt.datetime
    audience: str | None
    """Null for a labelled set."""
    simulated: bool
    labeller: AuditedLabeller
    model: str | None
    method_version: int
    rules: dict[Task, dict[str, str]]
    """A hash of each audited theme's and feature's pattern."""
    fixtures: dict[FixtureKind, Fixture]
    reliability: list[Reliability]
    holdout_versions: int
    """How many versions of the patterns were scored on the hold-out. Each makes it less unseen."""


class RatersReport(Document):
    """The raters of one task, the items worth asking again, and the most disputed items."""

    task: Task
    model: FittedModel
    raters: list[Rater]
    next_items: list[str]
    disputed: list[Dispute]


class Miss(Document):
    """A case that the labeller got wrong or did not answer."""

    item: str
    topic: str
    people: str
    labeller: str | None


class LabelAudit(LabelBrief):
    """A whole label audit, with the parts that stay private."""

    subject: str
    """The audience, or the labelled set's file."""
    rounds: dict[int, FixtureKind]
    """The fixture that each rated round counts in. A labelled set is round 0."""
    deliveries: int
    """How many filled sheets had been loaded."""
    panels: list[RatersReport]
    misses: list[Miss]
    """Misses on the regression fixture only, so that nothing can be fitted to the hold-out."""
    warnings: list[str]

    def public(self) -> LabelBrief:
        return LabelBrief(**dict(self))
