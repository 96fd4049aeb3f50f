"""How far each audience's labels can be trusted, and which families are marked for it."""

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

MOST = 0.8
"""The share of its cases that a labeller must answer, and of a run's themes that an audit must cover."""


class Standing(Document):
    """Of one kind of label. Only a hold-out can pass it, but either fixture can show that it is weak."""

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
        """Of the audiences in which this family's labels are not pending."""
        standings = (
            each
            for entry in self.audiences
            for each in entry.standings.values()
            if each.status != "pending"
        )
        found = (each.kappa for each in standings if family in each.families)
        return [kappa.value for kappa in found if kappa and kappa.value is not None]


@dataclass(frozen=True)
class Marks:
    """What the pages mark, by audience and kind of label."""

    families: Mapping[str, Sequence[Task]] = field(default_factory=dict)
    topics: Mapping[tuple[str, Task], Sequence[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, audiences: Sequence[AudienceTrust]) -> "Marks":
        found = [
            (each.audience, task, standing)
            for each in audiences
            for task, standing in each.standings.items()
        ]
        weak = [(name, task) for name, task, standing in found if standing.status == "weak"]
        return cls(
            {name: [task for other, task in weak if other == name] for name, _ in weak},
            {
                (name, task): standing.weak_topics
                for name, task, standing in found
                if standing.weak_topics
            },
        )

    def on_family(self, audience: str, family: str) -> bool:
        return _rests_on(family) in self.families.get(audience, ())

    def on_question(self, audience: str, question_id: str) -> bool:
        family, *topics = question_id.split(":")
        weak = self.topics.get((audience, task), ()) if (task := _rests_on(family)) else ()
        return self.on_family(audience, family) or any(topic in weak for topic in topics)


def audience_trust(audience_store: AudienceStore, run: Run | None, bar: float) -> AudienceTrust:
    audits = newest_audits(audience_store)
    default = next((audit for audit in audits if audit.labeller == "default"), None)
    return AudienceTrust(
        audience=audience_store.audience,
        standings={
            "themes": _standing("themes", default, run, bar),
            "tone": _standing("tone", default, run, bar),
        },
        validity=validity(default, run),
        audits=[audit.public() for audit in audits],
    )


def _standing(task: Task, audit: LabelAudit | None, run: Run | None, bar: float) -> Standing:
    families = [name for name, family in FAMILIES.items() if family.rests_on == task]
    scores = (
        {kind: each.tasks[task] for kind, each in audit.fixtures.items() if task in each.tasks}
        if audit
        else {}
    )
    if not (audit and scores):
        return Standing(families=families, status="pending", reason="nobody has rated these labels")
    if "holdout" in scores and not scores["holdout"].small:
        scores = {"holdout": scores["holdout"]}
    kind = next(
        (kind for kind, score in scores.items() if _shortfall(score, bar)), next(iter(scores))
    )
    shortfall, doubt = _shortfall(score := scores[kind], bar), _doubt(task, kind, score, audit, run)
    return Standing(
        families=families,
        status="weak" if shortfall else "pending" if doubt else "passes",
        reason=", but ".join(filter(None, (shortfall, doubt))) or f"κ is {bar:g} or more",
        fixture=kind,
        kappa=score.kappa,
        weak_topics=sorted(
            name for name, each in score.by_topic.items() if _falls_short(each, bar)
        ),
    )


def _falls_short(topic: Score, bar: float) -> bool:
    """A small group does so only if its whole interval does."""
    kappa = (topic.kappa.interval or (None, None))[1] if topic.small else topic.kappa.value
    return kappa is not None and kappa < bar and topic.reviews >= SMALL_REVIEWS


def _shortfall(score: TaskScore, bar: float) -> str | None:
    if score.kappa.value is not None and score.kappa.value < bar:
        return f"κ is under {bar:g}"
    return f"the labeller answers under {MOST:.0%} of the cases" if score.coverage < MOST else None


def _doubt(
    task: Task, kind: FixtureKind, score: TaskScore, audit: LabelAudit, run: Run | None
) -> str | None:
    """Why a good figure would not be enough."""
    rules = (
        {each.name: rule_id(each) for each in (run.themes if task == "themes" else run.features)}
        if run
        else {}
    )
    audited = audit.rules.get(task, {})
    changed = any(audited.get(name, rule) != rule for name, rule in rules.items())
    if run and (changed or run.method["version"] != audit.method_version):
        return "the newest run has another labeller than the one that was audited"
    if score.small or score.kappa.value is None:
        return "too few cases are rated to be sure"
    if score.undecided > score.submitted * (1 - score.commonest) / 2:
        return "people left too many of the telling cases undecided"
    if task == "themes" and (covered := len(rules.keys() & audited.keys())) < MOST * len(rules):
        return f"only {covered} of the newest run's {len(rules)} themes are rated"
    return (
        "only a regression fixture is rated, which is not unseen" if kind == "regression" else None
    )


def _rests_on(family: str) -> Task | None:
    return next((each.rests_on for name, each in FAMILIES.items() if name == family), None)
