"""Every label audit is kept, under its number."""

from pathlib import Path

from pipelines.audits.labels.audit import LabelAudit
from pipelines.audits.labels.rounds import next_number, numbered, read_numbered, write_numbered
from pipelines.store.files import read_document
from pipelines.store.store import Shelf

_OF_THE_OCCASION = {"version", "measured_at", "holdout_versions"}


def keep_audit(shelf: Shelf, audit: LabelAudit) -> Path:
    """A result that repeats its labeller's last one is not stored again. The caller holds the lock."""
    earlier = list(zip(numbered(shelf.label_audits), read_numbered(shelf.label_audits, LabelAudit), strict=True))
    alike = [(path, each) for path, each in earlier if (each.labeller, each.model) == (audit.labeller, audit.model)]
    for path, last in alike[-1:]:
        if last.model_dump(exclude=_OF_THE_OCCASION) == audit.model_dump(exclude=_OF_THE_OCCASION):
            return path
    tried = [each.rules for each in (*(each for _, each in alike), audit) if "holdout" in each.fixtures]
    versions = max((len({rules[name] for rules in tried if name in rules}) for name in audit.rules), default=1)
    numbers = {"version": next_number(shelf.label_audits), "holdout_versions": versions * bool(tried)}
    return write_numbered(shelf.label_audits, audit.model_copy(update=numbers))


def newest_audits(shelf: Shelf) -> list[LabelAudit]:
    """One for each labeller, the default first."""
    audits = (read_document(path, LabelAudit) for path in numbered(shelf.label_audits))
    newest = {audit.model or "": audit for audit in audits}
    return [newest[name] for name in sorted(newest)]
