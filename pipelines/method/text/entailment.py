"""Whether a text implies a statement, by a local model from the optional extra `nli`."""

import functools
import threading
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.errors import InputError

ModelName = Literal["MoritzLaurer/deberta-v3-base-zeroshot-v2.0"]
"""The names are listed, so that a codebook from someone else cannot choose what is downloaded."""

MODEL: ModelName = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
_REVISIONS = {MODEL: "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8"}
"""Each model is pinned, so that a stored codebook goes on giving the same labels."""

_MOST_TOKENS = 160
_MOST_CHARACTERS = 2_000
_BATCH = 16
_RUNNING = threading.Lock()
"""The tokenizer cannot be shared between threads, and the model uses every core anyway."""


def log_odds(model: ModelName, texts: pl.Series, statement: str) -> NDArray[np.float64]:
    """For each text, the log-odds that its beginning implies the statement."""
    texts = texts.str.strip_chars().str.head(_MOST_CHARACTERS)
    # Texts of similar length need little padding, and sorting makes the rows' order irrelevant.
    distinct = texts.unique().to_frame().sort(pl.first().str.len_chars(), pl.first()).to_series()
    scores: list[float] = []
    with _RUNNING:
        for start in range(0, len(distinct), _BATCH):
            scores += _score(model, distinct.slice(start, _BATCH).to_list(), statement)
    # Rounding hides the last digits, which depend on the batch and the processor.
    found = texts.replace_strict(distinct, pl.Series(scores, dtype=pl.Float64))
    return found.cast(pl.Float64).round(2).to_numpy()


def _score(model: ModelName, texts: list[str], statement: str) -> list[float]:
    tokenizer, network = _load(model)
    pairs = tokenizer(
        texts,
        [statement] * len(texts),
        padding=True,
        truncation="only_first",
        max_length=_MOST_TOKENS,
        return_tensors="pt",
    )
    implied, not_implied = network(**pairs).logits.T
    return list((implied - not_implied).tolist())


@functools.cache
def _load(model: ModelName) -> tuple[Any, Any]:
    """The model's tokenizer and network. It is downloaded once, and none of its code is run."""
    # These are optional, and slow to import.
    try:
        import torch  # noqa: F401  Without it, transformers imports and then fails obscurely.
        import transformers
    except ImportError:
        raise InputError(
            'The labeller "nli" needs an optional extra; install it with `pip install ".[nli]"`.'
        ) from None
    transformers.logging.disable_progress_bar()
    source = {"revision": _REVISIONS[model], "trust_remote_code": False}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(model, **source)
        network = transformers.AutoModelForSequenceClassification.from_pretrained(
            model, use_safetensors=True, **source
        )
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0][:200].rstrip(".")
        raise InputError(
            f"The model {model} cannot be loaded ({cause}); check the connection to Hugging Face, "
            "or set HF_HOME to a folder that has it."
        ) from None
    # In half precision, scores would change with the batch by enough to move labels.
    return tokenizer, network.float().eval().requires_grad_(False)
