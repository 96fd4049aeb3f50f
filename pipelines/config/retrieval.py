"""`[retrieval]`: how reviews are searched, and how that search is audited."""

from typing import Literal

from pipelines.config.names import Label
from pipelines.config.section import Section

Retriever = Literal["keyword", "vector", "hybrid"]
DEFAULT_RETRIEVER: Retriever = "hybrid"


class RetrievalSettings(Section):
    retriever: Retriever = DEFAULT_RETRIEVER
    vetters: list[Label] = []
    """The language models that vet the concepts which the retrieval audit searches for."""
