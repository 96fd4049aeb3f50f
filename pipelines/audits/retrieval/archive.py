"""The newest audit of each audience, frame and judged set."""

from pathlib import Path

from pipelines.audits.retrieval.audit import RetrievalAudit
from pipelines.audits.retrieval.concepts import Judgements
from pipelines.audits.retrieval.subjects import RetrievalSubject
from pipelines.store.files import Document, digest, read_document, write_document
from pipelines.store.store import AudienceStore, Store


class StoredRetrievalAudit(Document):
    audit: RetrievalAudit
    judgements: Judgements | None
    """For a frame to fix."""


def keep_audit(
    store: Store, subject: RetrievalSubject, audit: RetrievalAudit, judgements: Judgements | None
) -> Path:
    path = (
        subject.evaluation.audience_store.retrieval
        if subject.evaluation
        else store.audits / f"{digest(subject.name)}.json"
    )
    write_document(path, StoredRetrievalAudit(audit=audit, judgements=judgements))
    return path


def newest_audit(audience_store: AudienceStore) -> StoredRetrievalAudit | None:
    return (
        read_document(audience_store.retrieval, StoredRetrievalAudit)
        if audience_store.retrieval.exists()
        else None
    )


def judged_sets(store: Store) -> list[RetrievalAudit]:
    return [
        read_document(path, StoredRetrievalAudit).audit
        for path in sorted(store.audits.glob("[!.]*.json"))
    ]
