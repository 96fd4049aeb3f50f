"""Storing and reading the newest retrieval audit of each audience, frame and judged set."""

from pathlib import Path

from pipelines.audits.retrieval.audit import RetrievalAudit
from pipelines.audits.retrieval.concepts import Judgements
from pipelines.store.files import Document, digest, read_document, write_document
from pipelines.store.store import AudienceStore, Store


class StoredRetrievalAudit(Document):
    """The content of a retrieval audit's file."""

    audit: RetrievalAudit
    judgements: Judgements | None
    """The judgements that the audit used, so that a frame can freeze them."""


def save_retrieval_audit(
    store: Store,
    audience_store: AudienceStore | None,
    audit: RetrievalAudit,
    judgements: Judgements | None,
) -> Path:
    """Replace the subject's stored audit. A judged set has no `audience_store`."""
    if audience_store:
        path = audience_store.retrieval
    else:
        path = store.audits / f"{digest(audit.subject)}.json"
    write_document(path, StoredRetrievalAudit(audit=audit, judgements=judgements))
    return path


def newest_audit(audience_store: AudienceStore) -> StoredRetrievalAudit | None:
    if not audience_store.retrieval.exists():
        return None
    return read_document(audience_store.retrieval, StoredRetrievalAudit)


def judged_sets(store: Store) -> list[RetrievalAudit]:
    """The newest audit of each judged set."""
    return [
        read_document(path, StoredRetrievalAudit).audit
        for path in sorted(store.audits.glob("[!.]*.json"))
    ]
