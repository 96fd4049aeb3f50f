"""Leaving the reviews of some themes out of both sides of a split, as a trial may."""

import dataclasses
from collections.abc import Sequence

from pipelines.method.answerers.unseen.blind import without
from pipelines.method.labels.topics import Topic
from pipelines.reviews.corpus import Corpus
from pipelines.reviews.split import Split, split
from pipelines.reviews.windows import Windows


def split_without(corpus: Corpus, windows: Windows, withheld: Sequence[Topic]) -> Split:
    """The split, without any review that mentions a withheld theme.

    The hidden ones go too. History would otherwise be counted on other reviews than it is scored
    on, and so be easy to beat.
    """
    sides = split(corpus, windows)
    if not withheld:
        return sides
    training, heldout = without(sides.training, withheld), without(sides.heldout, withheld)
    sizes = {"train_reviews": len(training), "test_reviews": len(heldout)}
    holdout = heldout.windows.model_copy(update=sizes)
    return Split(corpus, training, dataclasses.replace(heldout, windows=holdout))
