"""How far each audience's labels can be trusted, and which questions rest on weak labels.

The models' docstrings are published in `report.schema.json`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pipelines.audits.agreement.estimates import Estimate
from pipelines.audits.labels.archive import newest_audits, rule_id
from pipelines.audits.labels.audit import LabelAudit, LabelBrief, Score, TaskScore
from pipelines.audits.labels.figures import SMALL_REVIEWS
from pipelines.audits.labels.rounds import FixtureKind
from pipelines.audits.labels.scales import Task
from pipelines.method.questions.registry import FAMILIES
from pipelines.publishing.validity import ValidityEvidence, validity
from pipelines.scoring.run import Run
from pipelines.store.files import Document
from pipelines.store.store import AudienceStore

MIN_COVERAGE = 0.8
"""The share of its cases that a labeller must answer, and of a run's themes that must be rated."""


class Standing(Document):
    (
        "Of one kind of label. Only a hold-out can pass it, but either fixture "
        "can show that it is weak."
    )  # fmt: skip

    families: list[str]
    status: Literal["passes", "weak", "pending"]
    reason: str
    fixture: FixtureKind | None = None
    kappa: Estimate | None = None
    weak_topics: Sequence[str] = ()
    """Themes or features that fall short by themselves, on enough cases to tell."""


class AudienceTrust(Document):
    audience: str
    standings: dict[Task, Standing]
    validity: dict[str, ValidityEvidence]
    audits: list[LabelBrief]
    """The newest of each labeller. Runs use the default one, so it alone decides the standings."""


class Trust(Document):
    status: Literal["pending", "audited"]
    min_kappa: float
    audiences: list[AudienceTrust]
    labelled_sets: list[LabelBrief]
    """Reviews of other apps, which mark no family."""

    def kappas(self, family: str) -> list[float]:
        """The κ of a family's labels in each audience where they are not pending."""
        values = []
        for audience in self.audiences:
            for standing in audience.standings.values():
                applies = standing.status != "pending" and family in standing.families
                if applies and standing.kappa and standing.kappa.value is not None:
                    values.append(standing.kappa.value)
        return values


@dataclass(frozen=True)
class WeakLabels:
    """The labels that an audit found weak. The pages mark the questions that rest on them."""

    tasks: Mapping[str, Sequence[Task]] = field(default_factory=dict)
    """By audience, the kinds of label that are weak as a whole."""
    topics: Mapping[tuple[str, Task], Sequence[str]] = field(default_factory=dict)
    """By audience and kind of label, the single themes or features that are weak."""

    @classmethod
    def of(cls, audiences: Sequence[AudienceTrust]) -> "WeakLabels":
        tasks: dict[str, list[Task]] = {}
        topics = {}
        for trust in audiences:
            for task, standing in trust.standings.items():
                if standing.status == "weak":
                    tasks.setdefault(trust.audience, []).append(task)
                if standing.weak_topics:
                    topics[trust.audience, task] = standing.weak_topics
        return cls(tasks, topics)

    def on_family(self, audience: str, family: str) -> bool:
        """Whether every question of a family rests on weak labels."""
        return _label_task(family) in self.tasks.get(audience, ())

    def on_question(self, audience: str, question_id: str) -> bool:
        """Whether a question rests on weak labels, through its family or one of its topics."""
        if not (self.tasks or self.topics):
            return False
        family, *topics = question_id.split(":")
        task = _label_task(family)
        weak_topics = self.topics.get((audience, task), ()) if task else ()
        return self.on_family(audience, family) or any(topic in weak_topics for topic in topics)


def audience_trust(
    audience_store: AudienceStore, run: Run | None, min_kappa: float
) -> AudienceTrust:
    """Judge an audience's labels by its newest audits. `run` is its newest run."""
    audits = newest_audits(audience_store)
    usable_in_runs = [audit for audit in audits if not audit.model]
    of_this_run = [audit for audit in usable_in_runs if audit.labeller == _labeller_of(run)]
    audit = next(iter(of_this_run or usable_in_runs), None)
    return AudienceTrust(
        audience=audience_store.audience,
        standings={
            "themes": _standing("themes", audit, run, min_kappa),
            "tone": _standing("tone", audit, run, min_kappa),
        },
        validity=validity(audit, run),
        audits=[each.public() for each in audits],
    )


def _labeller_of(run: Run | None) -> str:
    return str((run and run.method.get("labeller")) or "default")


def _standing(task: Task, audit: LabelAudit | None, run: Run | None, min_kappa: float) -> Standing:
    families = [name for name, family in FAMILIES.items() if family.required_label == task]
    fixtures = audit.fixtures if audit else {}
    scores = {kind: each.tasks[task] for kind, each in fixtures.items() if task in each.tasks}
    if not (audit and scores):
        return Standing(families=families, status="pending", reason="nobody has rated these labels")
    if "holdout" in scores and not scores["holdout"].small:
        scores = {"holdout": scores["holdout"]}
    # Report the first fixture that shows a weakness, or else simply the first.
    weak_fixtures = [kind for kind, score in scores.items() if _why_weak(score, min_kappa)]
    kind = weak_fixtures[0] if weak_fixtures else next(iter(scores))
    score = scores[kind]
    weakness = _why_weak(score, min_kappa)
    doubt = _why_inconclusive(task, kind, score, audit, run)
    status: Literal["passes", "weak", "pending"]
    if weakness:
        status = "weak"
        reason = f"{weakness}, but {doubt}" if doubt else weakness
    elif doubt:
        status, reason = "pending", doubt
    else:
        status, reason = "passes", f"κ is {min_kappa:g} or more"
    weak_topics = [name for name, each in score.by_topic.items() if _is_weak_topic(each, min_kappa)]
    return Standing(
        families=families,
        status=status,
        reason=reason,
        fixture=kind,
        kappa=score.kappa,
        weak_topics=sorted(weak_topics),
    )


def _is_weak_topic(topic: Score, min_kappa: float) -> bool:
    """Whether a topic's κ is too low. For a small group, its whole interval must be."""
    kappa = topic.kappa.value
    if topic.small:
        kappa = topic.kappa.interval[1] if topic.kappa.interval else None
    return kappa is not None and kappa < min_kappa and topic.reviews >= SMALL_REVIEWS


def _why_weak(score: TaskScore, min_kappa: float) -> str | None:
    if score.kappa.value is not None and score.kappa.value < min_kappa:
        return f"κ is under {min_kappa:g}"
    if score.coverage < MIN_COVERAGE:
        return f"the labeller answers under {MIN_COVERAGE:.0%} of the cases"
    return None


def _why_inconclusive(
    task: Task, kind: FixtureKind, score: TaskScore, audit: LabelAudit, run: Run | None
) -> str | None:
    """Why even a good κ would not show that the newest run's labels are sound, or None."""
    audited = audit.rules.get(task, {})
    rules = {}
    if run:
        topics = run.themes if task == "themes" else run.features
        rules = {topic.name: rule_id(topic) for topic in topics}
        has_changed_rule = any(audited.get(name, rule) != rule for name, rule in rules.items())
        has_other_tones = task == "tone" and _labeller_of(run) != audit.labeller
        if has_changed_rule or has_other_tones or run.method["version"] != audit.method_version:
            return "the newest run has another labeller than the one that was audited"
    if score.small or score.kappa.value is None:
        return "too few cases are rated to be sure"
    cases_with_rarer_label = score.submitted * (1 - score.commonest)
    if score.undecided > cases_with_rarer_label / 2:
        return "people left too many of the telling cases undecided"
    rated = len(rules.keys() & audited.keys())
    if task == "themes" and rated < MIN_COVERAGE * len(rules):
        return f"only {rated} of the newest run's {len(rules)} themes are rated"
    if kind == "regression":
        return "only a regression fixture is rated, which is not unseen"
    return None


def _label_task(family: str) -> Task | None:
    """The kind of label by which a family's real answers are counted, if it needs any."""
    return next((each.required_label for name, each in FAMILIES.items() if name == family), None)
