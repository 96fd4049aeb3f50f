"""Whether a speaker's new lines sound like their own earlier ones."""

from collections.abc import Mapping, Sequence

import numpy as np

from pipelines.audits.canon.claims import SpokenLine
from pipelines.audits.cases import Case


def nearest_own(voices: Mapping[str, Sequence[str]], lines: Sequence[SpokenLine]) -> list[Case]:
    """For each line: whether the nearest earlier one is its speaker's, and the chance of that at random.

    A voice is in small words and endings, which search drops, so nearness is by runs of two to four characters.
    A speaker whom the canon gives lines is held to those alone, or a voice that is wrong throughout would pass.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer

    given = [SpokenLine(0, speaker, text) for speaker, texts in voices.items() for text in texts]
    every = [*given, *lines]
    if len({line.speaker for line in every}) < 2:
        return []
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4)).fit_transform(
        [line.text for line in every]
    )
    cases: list[Case] = []
    for at, line in enumerate(lines, len(given)):
        earlier = [i for i in range(at) if i < len(given) or not voices.get(every[i].speaker)]
        own = np.array([every[i].speaker == line.speaker for i in earlier], bool)
        if own.any() and not own.all():
            nearness = (vectors[earlier] @ vectors[at].T).toarray()[:, 0]
            cases.append(
                (
                    line.passage,
                    float(own[np.isclose(nearness, nearness.max())].mean()),
                    float(own.mean()),
                )
            )
    return cases
