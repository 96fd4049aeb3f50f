"""A cross-encoder, from the optional extra `rerank`."""

from collections.abc import Sequence

from pipelines.audits.retrieval.retrievers import Reranker
from pipelines.errors import InputError


def load_reranker(model: str) -> Reranker:
    """Load a cross-encoder from a folder, or download it by its name on Hugging Face.

    No code that comes with the model is run.
    """
    try:
        from sentence_transformers import CrossEncoder
    except ImportError:
        raise InputError(
            '--rerank needs an optional extra; install it with `pip install ".[rerank]"`.'
        ) from None
    try:
        encoder = CrossEncoder(model, trust_remote_code=False)
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0][:200].rstrip(".")
        raise InputError(
            f"The cross-encoder {model} cannot be loaded ({cause}); check its name or folder."
        ) from None

    def rerank(query: str, texts: Sequence[str]) -> list[float]:
        pairs = [(query, text) for text in texts]
        return [float(score) for score in encoder.predict(pairs, show_progress_bar=False)]

    return rerank
