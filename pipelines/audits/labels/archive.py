"""Every label audit is kept, under its number."""

from collections.abc import Sequence
from pathlib import Path

from pipelines.audits.labels.audit import LabelAudit
from pipelines.audits.labels.rounds import next_number, numbered, read_numbered, write_numbered
from pipelines.audits.labels.scales import Task
from pipelines.method.labels.topics import Topic
from pipelines.store.files import digest, read_document
from pipelines.store.store import AudienceStore

Rules = dict[Task, dict[str, str]]

_OF_THE_OCCASION = {"version", "measured_at", "holdout_versions"}


def save_label_audit(audience_store: AudienceStore, audit: LabelAudit) -> Path:
    """A result that repeats its labeller's last one is not stored again. The caller holds the lock."""
    earlier = list(
        zip(
            numbered(audience_store.label_audits),
            read_numbered(audience_store.label_audits, LabelAudit),
            strict=True,
        )
    )
    alike = [
        (path, each)
        for path, each in earlier
        if (each.labeller, each.model) == (audit.labeller, audit.model)
    ]
    for path, last in alike[-1:]:
        if last.model_dump(exclude=_OF_THE_OCCASION) == audit.model_dump(exclude=_OF_THE_OCCASION):
            return path
    held = (number for number, kind in audit.rounds.items() if kind == "holdout")
    versions = max(
        (wear([each for _, each in earlier], number, audit.rules) for number in held), default=0
    )
    numbers = {"version": next_number(audience_store.label_audits), "holdout_versions": versions}
    return write_numbered(audience_store.label_audits, audit.model_copy(update=numbers))


def wear(earlier: Sequence[LabelAudit], number: int, rules: Rules) -> int:
    """The most versions of any one pattern that this round has been held against, with these."""
    tried = [rules, *(audit.rules for audit in earlier if number in audit.rounds)]
    names = [(task, name) for task, each in rules.items() for name in each]
    return max(
        (len({each.get(task, {}).get(name) for each in tried} - {None}) for task, name in names),
        default=1,
    )


def rule_id(topic: Topic) -> str:
    """Discovery is learnt from training, so its spellings are nobody's tuning."""
    return "discovered" if topic.source == "discovered" else digest(topic.rule)[:8]


def newest_audits(audience_store: AudienceStore) -> list[LabelAudit]:
    """One for each labeller, the default first."""
    audits = (read_document(path, LabelAudit) for path in numbered(audience_store.label_audits))
    newest = {audit.model or "": audit for audit in audits}
    return [newest[name] for name in sorted(newest)]
