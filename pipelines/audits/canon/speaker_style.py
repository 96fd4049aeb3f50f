"""Measuring whether a speaker's new lines sound like their own earlier ones."""

from collections.abc import Mapping, Sequence

import numpy as np

from pipelines.audits.canon.claims import SpokenLine
from pipelines.audits.cases import Case


def match_speakers(
    canon_lines: Mapping[str, Sequence[str]], lines: Sequence[SpokenLine]
) -> list[Case]:
    """Score whether each line's most similar earlier line is by the same speaker.

    The baseline is the probability of that for an earlier line picked at random. Style shows in
    small words and endings, which search drops, so similarity is by character n-grams.
    """
    # scikit-learn is slow to import, and only this figure needs it.
    from sklearn.feature_extraction.text import TfidfVectorizer

    given = [SpokenLine(0, name, text) for name, texts in canon_lines.items() for text in texts]
    all_lines = [*given, *lines]
    if len({line.speaker for line in all_lines}) < 2:
        return []
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4))
    vectors = vectoriser.fit_transform([line.text for line in all_lines])

    cases: list[Case] = []
    references = list(range(len(given)))
    for position, line in enumerate(lines, len(given)):
        is_own = np.array([all_lines[each].speaker == line.speaker for each in references], bool)
        if is_own.any() and not is_own.all():
            similarity = (vectors[references] @ vectors[position].T).toarray()[:, 0]
            is_nearest = np.isclose(similarity, similarity.max())
            cases.append((line.passage, float(is_own[is_nearest].mean()), float(is_own.mean())))
        # A speaker who has lines in the canon is compared with those alone. Otherwise a style that
        # is wrong throughout would pass.
        if not canon_lines.get(line.speaker):
            references.append(position)
    return cases
