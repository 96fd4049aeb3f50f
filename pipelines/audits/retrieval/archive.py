"""The newest audit of each audience, frame and judged set."""

from pathlib import Path

from pipelines.audits.retrieval.audit import RetrievalAudit
from pipelines.audits.retrieval.concepts import Judgements
from pipelines.store.files import Document, digest, read_document, write_document
from pipelines.store.store import AudienceStore, Store


class StoredRetrievalAudit(Document):
    audit: RetrievalAudit
    judgements: Judgements | None
    """For a frame to fix."""


def save_retrieval_audit(
    store: Store,
    audience_store: AudienceStore | None,
    audit: RetrievalAudit,
    judgements: Judgements | None,
) -> Path:
    path = (
        audience_store.retrieval
        if audience_store
        else store.audits / f"{digest(audit.subject)}.json"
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
