"""Storing and reading label audits. Each has a number, and none is ever replaced."""

from collections.abc import Sequence
from pathlib import Path

from pipelines.audits.labels.audit import LabelAudit
from pipelines.audits.labels.rounds import (
    next_number,
    numbered_paths,
    read_numbered,
    write_numbered,
)
from pipelines.audits.labels.scales import Task
from pipelines.method.labels.topics import Topic
from pipelines.store.files import digest
from pipelines.store.store import AudienceStore

Rules = dict[Task, dict[str, str]]
"""A hash of each theme's and feature's pattern, by task and then by name."""

_FIELDS_THAT_MAY_DIFFER = {"version", "measured_at", "holdout_versions"}


def save_label_audit(audience_store: AudienceStore, audit: LabelAudit) -> Path:
    """Store the audit under the next number, unless it repeats its labeller's last result.

    The caller holds the audience's lock on its labels.
    """
    folder = audience_store.label_audits
    earlier = read_numbered(folder, LabelAudit)
    same_labeller = [
        (path, stored)
        for path, stored in zip(numbered_paths(folder), earlier, strict=True)
        if (stored.labeller, stored.model) == (audit.labeller, audit.model)
    ]
    if same_labeller:
        last_path, last = same_labeller[-1]
        if _result(last) == _result(audit):
            return last_path

    holdouts = [number for number, kind in audit.rounds.items() if kind == "holdout"]
    versions = [count_pattern_versions(earlier, number, audit.rules) for number in holdouts]
    numbers = {"version": next_number(folder), "holdout_versions": max(versions, default=0)}
    return write_numbered(folder, audit.model_copy(update=numbers))


def count_pattern_versions(earlier: Sequence[LabelAudit], round_number: int, rules: Rules) -> int:
    """The most versions of any one pattern that were scored on a round, counting `rules` too."""
    tried = [rules, *(audit.rules for audit in earlier if round_number in audit.rounds)]
    counts = []
    for task, patterns in rules.items():
        for name in patterns:
            versions = {attempt.get(task, {}).get(name) for attempt in tried}
            counts.append(len(versions - {None}))
    return max(counts, default=1)


def rule_id(topic: Topic) -> str:
    """A short hash of a topic's pattern.

    Discovered topics share one id. They are learnt from training, so a change is nobody's tuning.
    """
    return "discovered" if topic.source == "discovered" else digest(topic.patterns)[:8]


def newest_audits(audience_store: AudienceStore) -> list[LabelAudit]:
    """The newest audit of each labeller, with the default labeller's first."""
    audits = read_numbered(audience_store.label_audits, LabelAudit)
    newest = {(audit.model or "", audit.labeller): audit for audit in audits}
    return [newest[name] for name in sorted(newest)]


def _result(audit: LabelAudit) -> dict[str, object]:
    return audit.model_dump(exclude=_FIELDS_THAT_MAY_DIFFER)
