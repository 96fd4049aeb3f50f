"""What the labeller `nli` asks its model. A codebook stores the statements, and so fixes them."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.method.text import entailment
from pipelines.store.files import Document


class Inference(Document):
    """Two opposite statements that a local model tests against a text, to find its tone."""

    model: entailment.ModelName
    positive: str
    negative: str
    weight: float
    """It brings the difference of log-odds to about the range of a valence, from −1 to 1."""

    def score(self, texts: pl.Series) -> NDArray[np.float64]:
        """weight × (log-odds of `positive` − log-odds of `negative`); 0 for a blank text."""
        has_words = texts.str.contains(r"\S").to_numpy()
        worded = texts.filter(has_words)
        positive = entailment.log_odds(self.model, worded, self.positive)
        negative = entailment.log_odds(self.model, worded, self.negative)
        scores = np.zeros(len(texts))
        scores[has_words] = self.weight * (positive - negative)
        return scores


TONE = Inference(
    model=entailment.MODEL,
    positive="This app review is positive.",
    negative="This app review is negative.",
    weight=1 / 8,
)
