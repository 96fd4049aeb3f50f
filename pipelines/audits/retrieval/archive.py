"""The newest audit of each audience, frame and judged set."""

from pathlib import Path

from pipelines.audits.retrieval.audit import Audit
from pipelines.audits.retrieval.concepts import Judgements
from pipelines.audits.retrieval.subjects import Subject
from pipelines.store.files import Document, digest, read_document, write_document
from pipelines.store.store import Shelf, Store


class Kept(Document):
    audit: Audit
    judgements: Judgements | None
    """For a frame to fix."""


def keep_audit(store: Store, subject: Subject, audit: Audit, judgements: Judgements | None) -> Path:
    path = subject.evaluation.shelf.retrieval if subject.evaluation else store.audits / f"{digest(subject.name)}.json"
    write_document(path, Kept(audit=audit, judgements=judgements))
    return path


def newest_audit(shelf: Shelf) -> Kept | None:
    return read_document(shelf.retrieval, Kept) if shelf.retrieval.exists() else None


def judged_sets(store: Store) -> list[Audit]:
    return [read_document(path, Kept).audit for path in sorted(store.audits.glob("[!.]*.json"))]
